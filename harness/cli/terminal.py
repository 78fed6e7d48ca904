"""Printing in which text from users and models stays text."""

import contextlib
import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from checks.intervals import Estimate
from harness.formatting import OUTSIDE_AUTHOR_NOTE, printable
from harness.matches.executor import MatchProgress, Watch

SECONDS_BETWEEN_REPEATS = 60
UNWRAPPED_WIDTH = 200


def new_console(stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else UNWRAPPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def show(text: str = "") -> None:
    print(printable(text), flush=True)


def show_json(data: object) -> None:
    """Dollars become numbers. JSON has no NaN or infinity, so those become strings."""
    print(json.dumps(json.loads(json.dumps(data, default=float), parse_constant=str), indent=2))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[int] = (0,)) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        table.add_column(
            Text(printable(heading)), justify="left" if index in text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    new_console().print(table)


def show_columns(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[int] = (0,)) -> None:
    """For long tables, which rich takes a second to lay out. It never wraps."""
    cells = [[printable(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.ljust if index in text_columns else str.rjust for index in range(len(widths))]
    lines = ["  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)) for row in cells]
    show("\n".join(line.rstrip() for line in (lines[0], "─" * len(lines[0]), *lines[1:])))


def marked(name: str, outside_author: bool) -> str:
    return f"{name} †" if outside_author else name


def show_outside_note(is_needed: bool) -> None:
    if is_needed:
        show(OUTSIDE_AUTHOR_NOTE)


@contextlib.contextmanager
def counting() -> Iterator[Watch]:
    """Counts games on a terminal's error stream. Elsewhere only notices are printed, and not often twice."""
    console, quiet_until = new_console(stderr=True), dict[str, float]()
    with console.status("Starting") as status:

        def watch(progress: MatchProgress) -> None:
            status.update(f"{progress.games:,} of {progress.of:,} games")
            if progress.notice and time.monotonic() > quiet_until.get(progress.notice, 0):
                quiet_until[progress.notice] = time.monotonic() + SECONDS_BETWEEN_REPEATS
                console.print(printable(progress.notice), soft_wrap=True)

        yield watch


def estimate_json(score: Estimate) -> dict[str, object]:
    forfeit = {"forfeit": True} if score.is_forfeit else {}
    return {"score": score.mean, "ci95": score.interval, "games": score.count, **forfeit}
