"""Printing in which text from users and models stays text. Rich is imported only when needed, as it is slow."""

import contextlib
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import typer

from harness.errors import HarnessError
from harness.formatting import printable

if TYPE_CHECKING:
    from rich.console import Console

    from harness.matches.executor import MatchProgress, Watch

Report = TypeVar("Report")
INTERRUPTED = 130
STOPPED = "Stopped. The same command carries on from here."
FULL_DISK = "The disk has no room. Free some, and the same command carries on."
SECONDS_BETWEEN_REPEATS = 60
UNWRAPPED_WIDTH = 200


def new_console(stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else UNWRAPPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def show(text: str = "") -> None:
    print(printable(text), flush=True)


def show_lines(lines: Iterable[str]) -> None:
    for line in lines:
        show(line)


def show_some(lines: Sequence[str], most: int, indent: str = "") -> None:
    """Print the first lines, and how many more there are."""
    show_lines(indent + line for line in lines[:most])
    if len(lines) > most:
        show(f"{indent}… and {len(lines) - most:,} more, which --json lists.")


def show_json(report: object, indent: int | None = 2) -> None:
    from harness.reports.as_json import to_json

    print(to_json(report, indent), flush=True)


def show_report(report: Report, as_json: bool, show_text: Callable[[Report], None]) -> None:
    """Print one view, as JSON or as text."""
    if as_json:
        show_json(report)
    else:
        show_text(report)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[int] = (0,)) -> None:
    """Print a table that wraps to fit the terminal."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        table.add_column(
            Text(printable(heading)), justify="left" if index in text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    new_console().print(table)


def show_columns(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[int] = (0,)) -> None:
    """Print a table that never wraps. This is for long ones, which rich takes a second to lay out."""
    cells = [[printable(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.ljust if index in text_columns else str.rjust for index in range(len(widths))]
    lines = ["  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)) for row in cells]
    show("\n".join(line.rstrip() for line in (lines[0], "─" * len(lines[0]), *lines[1:])))


@contextlib.contextmanager
def counting() -> Iterator["Watch"]:
    """Count games on a terminal's error stream. Elsewhere only notices are printed, and not often twice."""
    console, quiet_until = new_console(stderr=True), dict[str, float]()
    with console.status("Starting") as status:

        def watch(progress: "MatchProgress") -> None:
            status.update(f"{progress.games:,} of {progress.of:,} games")
            if progress.notice and time.monotonic() > quiet_until.get(progress.notice, 0):
                quiet_until[progress.notice] = time.monotonic() + SECONDS_BETWEEN_REPEATS
                console.print(printable(progress.notice), soft_wrap=True)

        yield watch


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    """Turn Ctrl-C into exit code 130, and say that the work can be resumed."""
    try:
        yield
    except KeyboardInterrupt:
        typer.echo(STOPPED, err=True)
        raise typer.Exit(INTERRUPTED) from None


@contextlib.contextmanager
def explaining_errors() -> Iterator[None]:
    """Turn an expected error into its cause, the way out and an exit code. It goes around a whole command."""
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        yield
    except (HarnessError, OSError, sqlite3.OperationalError) as error:
        from harness.files import is_full

        way_out = f". {FULL_DISK}" if is_full(error) else ""
        print(f"Error: {printable(str(error))}{way_out}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, HarnessError) else 1)
