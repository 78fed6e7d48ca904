"""The `relay` commands, through which an outside model is the author."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.options import HERE, AsJson, Folder, open_workspace
from harness.cli.terminal import show, show_json

if TYPE_CHECKING:
    from harness.models.conversation import Turn

relay = typer.Typer(help="Be the author of a run that was started with --model relay.", no_args_is_help=True)
LineName = Annotated[str | None, typer.Option("--line", help="Needed when several lines use the relay.")]
Timeout = Annotated[
    float, typer.Option(min=0, show_default=False, help="Stop waiting after so many seconds, and exit 1.")
]
Whole = Annotated[bool, typer.Option("--all", help="Print the cycle from its start, for a new chat.")]
ReplyFile = Annotated[Path, typer.Argument(help="The author's answer. Standard input by default.", show_default=False)]
ThenWait = Annotated[bool, typer.Option("--next", help="Then wait for the next turn, and print it.")]
MAX_REPLY_BYTES = 2_000_000


@relay.command("next")
def next_turn(
    line: LineName = None,
    whole: Whole = False,
    timeout: Timeout = math.inf,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Wait for the author's turn, and print what it has been sent since its last."""
    from harness.author.relay.mailbox import farewell, next_request

    if request := next_request(workspace, line, timeout):
        show_turn(request.whole_text if whole else request.text, False, as_json)
    else:
        show_turn(farewell(workspace, line), True, as_json)


@relay.command()
def reply(
    file: ReplyFile = Path("-"),
    line: LineName = None,
    wait: ThenWait = False,
    timeout: Timeout = math.inf,
    workspace: Folder = HERE,
) -> None:
    """Send the author's answer and tool calls."""
    from harness.author.relay.mailbox import find_mailbox, no_run

    text = read_reply(file)
    with open_workspace(workspace) as opened:
        if not (mailbox := find_mailbox(opened, line)):
            raise no_run(opened, line)
        turn = mailbox.reply(text)
    show_sent(turn, wait)
    if wait:
        next_turn(mailbox.line, timeout=timeout, workspace=workspace)


def read_reply(file: Path) -> str:
    from harness.files import read_text

    return read_text(sys.stdin.buffer if file == Path("-") else file, MAX_REPLY_BYTES)


def show_turn(text: str, is_over: bool, as_json: bool) -> None:

    return show_json({"over": is_over, "text": text}) if as_json else show(text)


def show_sent(turn: "Turn", waits: bool) -> None:

    if waits:
        print("Sent. Waiting for the results.", file=sys.stderr)
    else:
        show(f"Sent, calling {', '.join(call.name for call in turn.calls) or 'no tool'}. Now: harness relay next")
