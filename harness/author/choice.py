"""Chooses the kind of author from the model's name. Nothing here makes a request or starts a process."""

from pathlib import Path

from harness.author.command.author import CommandAuthor
from harness.author.command.parsing import parse_command
from harness.author.live import ApiAuthor, UnnamedAuthor
from harness.author.recorded import RecordedAuthor
from harness.author.relay.author import RelayAuthor
from harness.errors import BadInput
from harness.models.naming import HOW_TO_NAME_A_MODEL, relay_prices
from harness.run.author import Author
from harness.workspace.brief import Brief
from harness.workspace.folder import Workspace
from harness.workspace.recording import read_recording, shipped_recording
from harness.workspace.records import COMMAND, OUTSIDE_AUTHORS


def choose_author(
    workspace: Workspace, brief: Brief, model: str | None, base_url: str | None = None, price: str | None = None
) -> Author:
    """The author that `--model` names. With no name, it is the brief's shipped recording, if it has one."""
    if not model:
        if base_url or price:
            raise BadInput(f"--base-url and --price need a model. {HOW_TO_NAME_A_MODEL}")
        recording = shipped_recording(brief)
        return RecordedAuthor(recording, brief) if recording else UnnamedAuthor()
    kind, _, file = model.partition(":")
    if kind == "replay" and file:
        return RecordedAuthor(read_recording(Path(file).expanduser()), brief)
    return live_author(workspace, model, base_url, price)


def live_author(workspace: Workspace, model: str, base_url: str | None = None, price: str | None = None) -> Author:
    """The model or the outside author of this name. A command that could not start is refused here."""
    settings = workspace.settings
    table = settings.models.get(model)
    if table and is_command(table.model):
        return _command_author(workspace, table.model, workspace.root, table.price if price is None else price)
    if not table and is_command(model):
        return _command_author(workspace, model, Path(), price)
    if not table and model in OUTSIDE_AUTHORS:
        return RelayAuthor(model, relay_prices(settings, price))
    return ApiAuthor(model, settings, base_url, price)


def is_command(model: str) -> bool:
    """Whether a model's name has the form `command:CMD`."""
    return model.partition(":")[0] == COMMAND


def _command_author(workspace: Workspace, model: str, folder: Path, price: str | None) -> CommandAuthor:
    command = parse_command(model.partition(":")[2], folder)
    return CommandAuthor(command, relay_prices(workspace.settings, price))
