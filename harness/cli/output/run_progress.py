"""Shows a run as it goes: a live panel on a terminal, and plain lines anywhere else."""

import textwrap
import threading
import time
from decimal import Decimal
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from harness.formatting import dollars, printable
from harness.models.call_progress import CallProgress
from harness.models.conversation import ToolCall, ToolResult, Turn
from harness.run.progress import Status, Watcher
from harness.workspace.records import Version

STAGES = ("brief", "measure", "propose", "gate", "league")
MAX_LINES = 12  # of one turn or tool result
MAX_LINE = 400
SECONDS_BETWEEN_LINES = 10  # about one call or one gate, where there is no panel
SECONDS_BETWEEN_ESTIMATES = 30


class Display(Watcher):
    """Prints a run's events, and on a terminal keeps a panel of its status below them."""

    def __init__(self, console: Console) -> None:
        self._console, self._status = console, Status()
        self._call: CallProgress | None = None  # that is streaming
        self._call_printed_at = self._evidence_printed_at = 0.0
        self._background: dict[str, Status] = {}  # replaced whole, since other threads change it
        self._changing = threading.Lock()
        self._time_left_printed_at = 0.0
        self._spinner = Spinner("dots")
        self._live = Live(console=console, get_renderable=self._panel, transient=True)

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._live.stop()

    def status(self, status: Status) -> None:
        before, self._status, self._call = self._status, status, None
        if (status.cycle, status.stage) != (before.cycle, before.stage):
            self._print(f"{status.heading}: {status.stage} ({status.games:,} games, {spending(status)})", "bold")
        if status.score != before.score:
            self._print(f"  {status.score}", "cyan")
        is_due = time.monotonic() > self._evidence_printed_at + SECONDS_BETWEEN_LINES
        if not self._live.is_started and status.evidence not in ("", before.evidence) and is_due:
            self._evidence_printed_at = time.monotonic()
            self._print(f"  ({status.evidence})")
        if not self._live.is_started and status.activity not in ("", before.activity):
            self._print(f"  ({status.activity})")
        self._print_time_left(status.doing, status)

    def background(self, name: str, status: Status | None) -> None:
        with self._changing:
            before, others = self._background.get(name), {k: v for k, v in self._background.items() if k != name}
            self._background = dict(sorted({**others, name: status}.items())) if status else others
        if not status:
            return
        if not (before or self._live.is_started):
            self._print(f"  ({name} goes on in the background)")
        if status.score != (before.score if before else ""):
            self._print(f"  {status.score}", "cyan")
        self._print_time_left(f"{name}: {status.doing}", status)

    def _print_time_left(self, text: str, status: Status) -> None:
        """Where there is no panel, print now and then how long a long call has to go."""
        is_due = time.monotonic() > self._time_left_printed_at + SECONDS_BETWEEN_ESTIMATES
        if (status.seconds_left or 0) > SECONDS_BETWEEN_LINES and is_due and not self._live.is_started:
            self._time_left_printed_at = time.monotonic()
            self._print(f"  ({text})")

    @property
    def budget_usd(self) -> Decimal:
        """The budget as last shown, since an edit to the brief can change it."""
        return self._status.budget_usd

    def notice(self, text: str) -> None:
        self._call = None  # so that a failed call does not seem to go on through the wait
        self._print(text, "yellow")

    def call(self, progress: CallProgress) -> None:
        before, self._call = self._call, None if progress.is_over else progress
        is_new_part = progress.part != (before.part if before else "")
        is_due = is_new_part or time.monotonic() > max(self._call_printed_at, progress.started) + SECONDS_BETWEEN_LINES
        if progress.is_over:
            self._print(f"  The model {progress}.", "dim")
        elif is_due and not self._live.is_started:
            self._call_printed_at = time.monotonic()
            self._print(f"  ({progress})")

    def turn(self, turn: Turn, recorded: bool) -> None:
        if turn.text.strip():
            self._print(_excerpt("author", turn.text, recorded))

    def tool(self, call: ToolCall, result: ToolResult, recorded: bool) -> None:
        said = call.arguments if call.arguments and call.name in ("note", "submit") and not result.failed else {}
        text = "\n".join(f"{name}: {words}" for name, words in said.items()) or result.text
        self._print(_excerpt(call.name, text, recorded), "dim")

    def verdict(self, version: Version) -> None:
        assert version.verdict
        style = "green" if version.verdict.outcome in ("accepted", "joined") else "red"
        self._print(_excerpt(f"{version.name} {version.verdict.outcome}", version.verdict.reason), style)
        if version.departs_from_recording:
            self.notice(f"  This departs from the recording, in which it was {version.recorded_outcome}.")

    def _print(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style), soft_wrap=True)

    def _panel(self) -> Panel:
        status, grid = self._status, Table.grid(padding=(0, 2))
        stages = (Text(stage, "bold reverse" if stage == status.stage else "dim") for stage in STAGES)
        self._spinner.update(text=Text(printable(status.doing)))
        grid.add_row("Stage", Text(" → ").join(stages))
        grid.add_row("Doing", self._spinner)
        if call := self._call:
            grid.add_row("Call", Text(printable(str(call))))
        for name, other in self._background.items():
            grid.add_row("Meanwhile", Text(printable(f"{name}: {other.doing}")))
        if status.evidence:
            grid.add_row("Gate", Text(printable(status.evidence)))
        grid.add_row("Games", f"{status.games:,}")
        grid.add_row("Score", Text(printable(status.score)))
        grid.add_row("Spent", spending(status))
        return Panel(grid, title=status.heading, title_align="left")


def spending(status: Status) -> str:
    """What a line has spent of its budget."""
    return f"{dollars(status.spent_usd, status.estimated)} of {dollars(status.budget_usd)}"


def _excerpt(label: str, text: str, recorded: bool = False) -> str:
    lines = [line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}…" for line in text.splitlines() if line.strip()]
    if len(lines) > MAX_LINES:
        lines = [*lines[: MAX_LINES - 1], f"… {len(lines) - MAX_LINES + 1} more lines"]
    heading = f"[recorded] {label}" if recorded else label
    return f"  {heading}: " + textwrap.indent("\n".join(lines), " " * 6).lstrip()
