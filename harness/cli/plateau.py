"""Commands for a line that has stopped gaining: `plateau` and `steer`."""

from typing import Annotated

import typer

from harness.cli.options import HERE, AsJson, Folder, open_workspace
from harness.cli.terminal import show, show_json


def plateau(
    line: str,
    cycles: Annotated[int | None, typer.Option(min=1, help="How many of the last to look at.")] = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Say whether a line has stopped gaining, and which rules it is pressing against."""
    from harness.reports.as_json import score_fields
    from harness.workflow.plateau_report import plateau_report

    with open_workspace(workspace) as opened:
        found = plateau_report(opened.store, line, cycles=cycles)
    gap = found.gap and vars(found.gap) | score_fields(found.gap.score)
    return show_json(vars(found) | {"gap": gap}) if as_json else show(str(found))


def steer(
    line: str,
    text: Annotated[list[str], typer.Argument(help="What to tell the author.")],
    workspace: Folder = HERE,
) -> None:
    """Give a line's author a word from outside the loop, from its next cycle on."""
    from harness.author import steering

    with open_workspace(workspace) as opened:
        steering.steer(opened, line, " ".join(text))
        is_running = opened.is_running(line)
    told = f"The author of `{line}` will be told at its next cycle."
    show(told if is_running else f"{told} The line is not running now.")
