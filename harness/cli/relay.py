"""Commands through which an outside model is the author."""

import math
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import HERE, AsJson, Folder, reading

relay = typer.Typer(help="Be the author of a run that was started with --model relay.", no_args_is_help=True)
LineName = Annotated[str | None, typer.Option("--line", help="Needed when several lines use the relay.")]
Timeout = Annotated[
    float, typer.Option(min=0, show_default=False, help="Stop waiting after so many seconds, and exit 1.")
]
MOST_REPLY_BYTES = 2_000_000


@relay.command("next")
def next_turn(
    line: LineName = None,
    whole: Annotated[bool, typer.Option("--all", help="Print the cycle from its start, for a new chat.")] = False,
    timeout: Timeout = math.inf,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Wait for the author's turn, and print what it has been sent since its last."""
    from harness.cli.terminal import show, show_json
    from harness.models.relay import farewell, next_request

    request = next_request(workspace, line, timeout)
    text = f"{request.earlier * whole}\n\n{request.text}".strip() if request else farewell(workspace, line)
    return show_json({"over": request is None, "text": text}) if as_json else show(text)


@relay.command()
def reply(
    file: Annotated[
        Path, typer.Argument(help="The author's answer. Standard input by default.", show_default=False)
    ] = Path("-"),
    line: LineName = None,
    wait: Annotated[bool, typer.Option("--next", help="Then wait for the next turn, and print it.")] = False,
    timeout: Timeout = math.inf,
    workspace: Folder = HERE,
) -> None:
    """Send the author's answer and tool calls."""
    import sys

    from harness.cli.terminal import show
    from harness.files import read_text
    from harness.models.relay import find_mailbox, no_run

    text = read_text(sys.stdin.buffer if file == Path("-") else file, MOST_REPLY_BYTES)
    with reading(workspace) as opened:
        if not (mailbox := find_mailbox(opened, line)):
            raise no_run(opened, line)
        turn = mailbox.reply(text)
    if wait:
        print("Sent. Waiting for the results.", file=sys.stderr)
        next_turn(mailbox.line, timeout=timeout, workspace=workspace)
    else:
        show(f"Sent, calling {', '.join(call.name for call in turn.calls) or 'no tool'}. Now: harness relay next")
