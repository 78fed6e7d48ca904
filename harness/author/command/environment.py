"""What a command starts with: an empty folder, a `harness` that knows its candidate, and an environment."""

import os
import shlex
import sys
import tempfile
from pathlib import Path

from harness.author.command.candidate import Candidate
from harness.author.command.parsing import Command
from harness.errors import HarnessError
from harness.models.providers import PROVIDERS
from harness.settings import Settings
from sim.cache import cache_root

ENTRY_MODULE = "harness.cli.candidate"


def make_scratch(workspace_root: Path) -> Path:
    """A new private folder outside the workspace, on a disk from which programs can run."""
    for parent in map(Path, (tempfile.gettempdir(), "/tmp", "/var/tmp")):
        is_outside = not parent.resolve().is_relative_to(workspace_root.resolve())
        if is_outside and os.access(parent, os.W_OK) and not os.statvfs(parent).f_flag & getattr(os, "ST_NOEXEC", 0):
            return Path(tempfile.mkdtemp(prefix="harness-command-", dir=parent))
    raise HarnessError(
        "The command needs a folder outside the workspace, in which programs can run. Set TMPDIR to one."
    )


def write_wrapper(file: Path, candidate: Candidate) -> None:
    """Writes the command's `harness`. It relies on no variable, since an MCP client passes on almost none."""
    variables = {
        "PYTHONPATH": os.pathsep.join(str(Path(each).absolute()) for each in sys.path if each),
        "HARNESS_CACHE": str(cache_root().absolute()),
    }
    if libraries := os.environ.get("LD_LIBRARY_PATH"):
        variables["LD_LIBRARY_PATH"] = libraries
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    words = shlex.join([sys.executable, "-P", "-m", ENTRY_MODULE, candidate.model_dump_json()])
    file.parent.mkdir()
    file.write_text(f'#!/bin/sh\n{exports}exec {words} "$@"\n')
    file.chmod(0o700)


def withheld_keys(command: Command, settings: Settings) -> list[str]:
    """The API keys that are set for the harness's own models. With one, an agent could spend outside the budget."""
    named = [each.key_variable for each in PROVIDERS.values()] + [
        each.key_variable for each in settings.models.values()
    ]
    keys = set(filter(None, named))
    return sorted(key for key in keys - {*settings.command_keys, *command.variables} if key in os.environ)


def variables(command: Command, settings: Settings, folder: Path, wrapper: Path) -> dict[str, str]:
    """The command's environment: the user's own, less the harness's keys and whatever leads to the workspace."""
    dropped = {*withheld_keys(command, settings), "OLDPWD", "HARNESS_WORKSPACE", "HARNESS_MODEL"}
    variables = {name: value for name, value in os.environ.copy().items() if name not in dropped} | command.variables
    path = os.pathsep.join((str(wrapper.parent), variables.get("PATH", os.defpath)))
    return variables | {"PATH": path, "PWD": str(folder)}
