"""What `harness compare` prints before and during a study."""

import contextlib
import sys
import textwrap
from decimal import Decimal

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from checks.arms import fewest_lines
from harness.cli.output.compare import show_differences
from harness.cli.output.run_progress import spending
from harness.cli.terminal import new_console, show, show_json
from harness.formatting import counted, dollars, printable
from harness.matches.executor import Executor
from harness.models.call_progress import CallProgress
from harness.models.naming import HOW_TO_NAME_A_MODEL
from harness.reports.study import ArmDifferences
from harness.run.progress import Status
from harness.workflow.study.design import Design
from harness.workflow.study.runner import StudyWatcher, run_study
from harness.workflow.study.store import LineEnding
from harness.workspace.folder import Workspace
from harness.workspace.records import RELAY, Version


def show_design(design: Design, scoring_usd: Decimal, as_json: bool, dry_run: bool) -> None:
    """Print a study's arms and the most that it can cost. Beside a JSON report, this goes to the error stream."""
    study = design.study
    if as_json and dry_run:
        return show_json(
            {
                "study": study.name,
                "replay": study.is_replay,
                "arms": {arm.name: arm.lines for arm in study.arms},
                "differences": design.differences,
                "spent_usd": design.spent_usd,
                "most_usd": design.most_usd + scoring_usd,
                "scoring_usd": scoring_usd,
            }
        )
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        _show_authors(design)
        values = {key: [[value] for value in by_arm] for key, by_arm in design.differences.items()}
        show_differences(ArmDifferences([arm.name for arm in study.arms], values))
        return _show_ceiling(design, scoring_usd)


def _show_authors(design: Design) -> None:
    study = design.study
    models, repeats = {arm.model for arm in study.arms}, len(study.arms[0].lines)
    has_one_model = len(models) == 1 and not (study.is_replay or study.has_learners)
    author = f", written by {study.arms[0].model}" if has_one_model else ""
    show(f"Study `{study.name}`: {len(study.arms)} arms of {counted(repeats, 'line')}{author}.")
    if study.is_replay:
        gates = "The authors' turns and the gates' verdicts are as recorded (--live-gates plays the gates again)."
        gates = gates if design.keeps_verdicts else "The gates run live."
        what = "The briefs' arms are" if study.has_learners else "This is"
        show(f"{what} a REPLAY of recorded lines. No model is called, and no tokens bought.\n{gates}")
        if study.has_learners:
            show("A recorded line cost what it did, whatever --budget says: compare by score against dollars.")
        show(f"Every score below is played live.\n{HOW_TO_NAME_A_MODEL}")
    if repeats < (fewest := fewest_lines(len(study.arms))):
        show(f"No conclusion can follow from so few. That takes --repeats {fewest} or more.")
    if RELAY in models:
        show("Give each line its own author, with `harness relay next --line LINE`.")
    if len(labels := dict.fromkeys(str(arm.model) for arm in study.arms if arm.command)) > 1:
        show(f"The commands are called {', '.join(labels)}, in the order that they had when the study began.")


def _show_ceiling(design: Design, scoring_usd: Decimal) -> None:
    budgets = " or ".join(dict.fromkeys(dollars(plan.limits.budget_usd) for plan in design.plans.values()))
    spent = f", less {dollars(design.spent_usd)} spent," if design.spent_usd else ""
    what = " of this machine's CPU" if design.study.is_replay else ""
    for arm, usd in design.inherited_usd.items():
        show(f"`{arm}` builds on brains that cost {dollars(usd)}, which counts in its lineage and not its budget.")
    if design.learners_cpu_hours:
        show(f"The learners' budgets come to {design.learners_cpu_hours:,.1f} CPU-hours.")
    show(
        f"It can spend at most {dollars(design.most_usd + scoring_usd)}{what}: {len(design.plans)} lines at "
        f"{budgets}{spent} and {dollars(scoring_usd)} of CPU to score them.\n"
    )


def show_study(workspace: Workspace, design: Design, executor: Executor, parallel: int | None, as_json: bool) -> None:
    """Run the study's lines with their progress on show."""
    display = _StudyDisplay(new_console(stderr=as_json))
    with Live(console=display.console, get_renderable=display.table, transient=True):
        run_study(workspace, design, executor, display, parallel)
    display.console.print("Scoring the lines.")


class _StudyDisplay(StudyWatcher):
    """Prints a study's events, above a row for each line that is running."""

    def __init__(self, console: Console) -> None:
        self.console, self._running = console, dict[str, Status]()
        self._calls: dict[str, CallProgress] = {}  # that are streaming

    def status(self, line: str, status: Status) -> None:
        self._running[line] = status
        self._calls.pop(line, None)

    def call(self, line: str, progress: CallProgress) -> None:
        self._calls[line] = progress

    def notice(self, line: str, text: str) -> None:
        self._print(f"{line}: {textwrap.indent(text, '  ').lstrip()}", "yellow")

    def verdict(self, version: Version) -> None:
        assert version.verdict
        gain = f", gaining {version.verdict.gain}" if version.accepted and version.verdict.gain else ""
        departure = f" (recorded: {version.recorded_outcome})" if version.departs_from_recording else ""
        self._print(
            f"{version.name} {version.verdict.outcome}{departure}{gain}", "green" if version.accepted else "dim"
        )

    def ending(self, line: str, ending: LineEnding) -> None:
        self._running.pop(line, None)
        self._print(f"{line} {ending.kind}. {ending.reason}".strip(), "red" if ending.kind == "failed" else "bold")

    def table(self) -> Table:
        grid = Table.grid(padding=(0, 2))
        for line, status in list(self._running.items()):
            cells = (
                line,
                status.heading.lower(),
                status.stage,
                spending(status),
                str(self._calls.get(line) or status.evidence or status.doing),
            )
            grid.add_row(*(Text(printable(cell)) for cell in cells))
        return grid

    def _print(self, text: str, style: str) -> None:
        self.console.print(Text(printable(text), style), soft_wrap=True)
