"""Turns the text after `command:` into a command that can start in any folder, or refuses it."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
OPTION_WITH_VALUE = re.compile(r"(--[\w-]+=)(.+)", re.DOTALL)
SHELL_OPERATOR = re.compile(r"\|\|?|&&?|;|<|\d?>>?(&\d|/\S+)?")
SCRIPT = re.compile(r"[^-\s]\S*\.(py|sh|js|mjs|ts|rb|pl)")


@dataclass(frozen=True)
class Command:
    """A program with its arguments, and the variables that were set for it."""

    words: tuple[str, ...]  # the program's absolute path, then its arguments
    variables: dict[str, str]  # from NAME=VALUE before the program


def parse_command(text: str, folder: Path) -> Command:
    """The command, with its relative paths taken from `folder`. It may hold a secret, so no error quotes it all."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise BadInput(f"The text after `command:` cannot be split into words: {str(error).lower()}.") from error
    variables = {}
    while words and (assignment := ASSIGNMENT.fullmatch(words[0])):
        variables[assignment[1]] = assignment[2]
        del words[0]
    if not words:
        raise BadInput("Name the program to start, as in --model 'command:./agent.sh'.")
    if operator := next(filter(SHELL_OPERATOR.fullmatch, words), None):
        raise BadInput(
            f"No shell reads the command, so `{operator}` would not work. Put it in a script, and name that."
        )
    program = _program(words[0], folder, variables.get("PATH"))
    arguments = [_absolute(word, folder) for word in words[1:]]
    # As in `python agent.py`, where the script is the real program.
    if arguments and SCRIPT.fullmatch(arguments[0]) and not os.path.exists(arguments[0]):  # noqa: PTH110
        raise BadInput(f"The command's script `{words[1]}` was not found from {folder.absolute()}. Check its path.")
    return Command((program, *arguments), variables)


def _program(word: str, folder: Path, search_path: str | None) -> str:
    """The program's absolute path. Links are not followed, since a virtual environment's Python is one."""
    file = folder / os.path.expanduser(word)  # noqa: PTH111 (which, unlike Path's, leaves an unknown user alone)
    if found := shutil.which(file.absolute() if "/" in word else word, path=search_path):
        return str(Path(found).absolute())
    if not os.path.isfile(file):  # noqa: PTH113
        where = f"from {folder.absolute()}" if "/" in word else "on the PATH"
        raise BadInput(f"The command's program `{word}` was not found {where}. Install it, or give its full path.")
    if "/" not in word:
        raise BadInput(f"`{word}` is not on the PATH. For the file of that name, write command:./{word}")
    raise BadInput(f"`{word}` is not executable. Run `chmod +x {word}`, or put its interpreter before it.")


def _absolute(argument: str, folder: Path) -> str:
    """The argument with an absolute path, if it names a file that exists, or a folder and has a slash."""
    option = OPTION_WITH_VALUE.fullmatch(argument)
    prefix, value = option.groups() if option else ("", argument)
    path = (folder / os.path.expanduser(value)).absolute()  # noqa: PTH111
    # Path's own tests raise an error for text that is too long to be a file's name, such as a prompt.
    if os.path.isfile(path) or ("/" in value and os.path.isdir(path)):  # noqa: PTH112, PTH113
        return f"{prefix}{path}"
    return argument
