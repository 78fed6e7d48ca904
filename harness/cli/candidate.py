"""The `harness` that a started command finds on its PATH: `python -m harness.cli.candidate CANDIDATE WORDS…`.

It has only `relay` and `mcp`, for one candidate, so an agent can neither read held-out scores nor start a run with it.
"""

import math
import sys
from pathlib import Path

import typer

from harness.author.command.candidate import Candidate
from harness.cli.options import AsJson, new_app
from harness.cli.relay import ReplyFile, ThenWait, Timeout, Whole, read_reply, show_sent, show_turn
from harness.cli.terminal import explaining_errors, show
from harness.workspace.folder import Workspace

app = new_app()
relay = typer.Typer(help="Read your turn, and answer it.", no_args_is_help=True)
app.add_typer(relay, name="relay")


@relay.command("next")
def next_turn(
    context: typer.Context, whole: Whole = False, timeout: Timeout = math.inf, as_json: AsJson = False
) -> None:
    """Wait for your turn, and print what you have not yet seen."""
    candidate: Candidate = context.obj
    with Workspace.open(candidate.root, create=False) as workspace:
        text = candidate.next_text(workspace, whole, timeout)
        show_turn(text or candidate.farewell(workspace), text is None, as_json)


@relay.command()
def reply(
    context: typer.Context, file: ReplyFile = Path("-"), wait: ThenWait = False, timeout: Timeout = math.inf
) -> None:
    """Send your answer and tool calls."""
    candidate: Candidate = context.obj
    text = read_reply(file)
    with Workspace.open(candidate.root, create=False) as workspace:
        if not (turn := candidate.reply(workspace, text)):
            show(candidate.farewell(workspace))
            return
    show_sent(turn, wait)
    if wait:
        next_turn(context, timeout=timeout)


@app.command()
def mcp(context: typer.Context) -> None:
    """Serve the same tools over the Model Context Protocol, on standard input and output."""
    from harness.cli.mcp_server.line import ServedCandidate
    from harness.cli.mcp_server.server import serve

    candidate: Candidate = context.obj
    with Workspace.open(candidate.root, create=False) as workspace:
        serve(ServedCandidate(workspace, candidate))


def main() -> None:
    with explaining_errors():
        app(sys.argv[2:], prog_name="harness", obj=Candidate.model_validate_json(sys.argv[1]))


if __name__ == "__main__":
    main()
