"""What `harness compare` prints before and during a study."""

import contextlib
import sys
import textwrap
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from checks.arms import fewest_lines
from harness.cli.terminal import new_console, show, show_json, show_table
from harness.formatting import dollars, printable
from harness.matches.executor import Executor
from harness.models.call_progress import CallProgress
from harness.models.naming import HOW_TO_NAME_A_MODEL
from harness.run.progress import Status
from harness.workflow.study.design import Design
from harness.workflow.study.runner import StudyWatcher, run_study
from harness.workflow.study.store import LineEnding
from harness.workspace.brief import UNCAPPED
from harness.workspace.brief_differences import written
from harness.workspace.folder import Workspace
from harness.workspace.records import RELAY, Version


def show_design(design: Design, scoring_usd: Decimal, as_json: bool, dry_run: bool) -> None:
    study, most = design.study, design.most_usd + scoring_usd
    if as_json and dry_run:
        money = {"spent_usd": design.spent_usd, "most_usd": most, "scoring_usd": scoring_usd}
        arms = {arm.name: arm.lines for arm in study.arms}
        return show_json(
            {"study": study.name, "replay": study.is_replay, "arms": arms, "differences": design.differences} | money
        )
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        models = {arm.model for arm in study.arms}
        author = f", written by {study.arms[0].model}" * (
            len(models) == 1 and not (study.is_replay or study.has_learners)
        )
        show(f"Study `{study.name}`: {len(study.arms)} arms of {count(len(study.arms[0].lines), 'line')}{author}.")
        if study.is_replay:
            gates = "The authors' turns and the gates' verdicts are as recorded (--live-gates plays the gates again)."
            gates = gates if design.keeps_verdicts else "The gates run live."
            what = "The briefs' arms are" if study.has_learners else "This is"
            show(f"{what} a REPLAY of recorded lines. No model is called, and no tokens bought.\n{gates}")
            if study.has_learners:
                show("A recorded line cost what it did, whatever --budget says: compare by score against dollars.")
            show(f"Every score below is played live.\n{HOW_TO_NAME_A_MODEL}")
        if len(study.arms[0].lines) < (fewest := fewest_lines(len(study.arms))):
            show(f"No conclusion can follow from so few. That takes --repeats {fewest} or more.")
        if RELAY in models:
            show("Give each line its own author, with `harness relay next --line LINE`.")
        if len(labels := dict.fromkeys(str(arm.model) for arm in study.arms if arm.command)) > 1:
            show(f"The commands are called {', '.join(labels)}, in the order that they had when the study began.")
        show_differences(
            [arm.name for arm in study.arms], {k: [[v] for v in vs] for k, vs in design.differences.items()}
        )
        budgets = " or ".join(dict.fromkeys(dollars(plan.limits.budget_usd) for plan in design.plans.values()))
        spent = f", less {dollars(design.spent_usd)} spent," * bool(design.spent_usd)
        what = " of this machine's CPU" * study.is_replay
        for arm, usd in design.inherited_usd.items():
            show(f"`{arm}` builds on brains that cost {dollars(usd)}, which counts in its lineage and not its budget.")
        if design.learners_cpu_hours:
            show(f"The learners' budgets come to {design.learners_cpu_hours:,.1f} CPU-hours.")
        show(
            f"It can spend at most {dollars(most)}{what}: {len(design.plans)} lines at {budgets}{spent} "
            f"and {dollars(scoring_usd)} of CPU to score them.\n"
        )
    return None


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def show_differences(arms: Sequence[str], differences: Mapping[str, Sequence[Sequence[Any]]]) -> None:
    """An arm has several values for a key where its lines disagree."""
    if not differences:
        return show("\nThe arms do not differ in any setting.\n")
    show("\nThe arms differ in:")
    goals = {key: values for key, values in differences.items() if key.endswith("goal")}
    rows = [
        (key, *(" / ".join(_written(key, value) for value in each) for each in values))
        for key, values in differences.items()
        if key not in goals
    ]
    if rows:
        show_table(("Setting", *arms), rows, range(len(arms) + 1))
    for key, values in goals.items():
        for arm, texts in zip(arms, values, strict=True):
            for text in filter(None, texts):
                show(f"\n{arm}, {key}:\n{textwrap.indent(text, '  ')}")
    return show()


def _written(key: str, value: Any) -> str:
    return "no limit" if key in ("cycles", "max_minutes") and (value or 0) >= UNCAPPED else written(value)


def show_study(workspace: Workspace, design: Design, executor: Executor, parallel: int | None, as_json: bool) -> None:
    board = _Board(new_console(stderr=as_json))
    with Live(console=board.console, get_renderable=board.table, transient=True):
        run_study(workspace, design, executor, board, parallel)
    board.console.print("Scoring the lines.")


class _Board(StudyWatcher):
    """Events scroll by, above a row for each line that is running."""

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
        departure = f" (recorded: {version.recorded_outcome})" * version.departs_from_recording
        self._print(
            f"{version.name} {version.verdict.outcome}{departure}{gain}", "green" if version.accepted else "dim"
        )

    def ending(self, line: str, ending: LineEnding) -> None:
        self._running.pop(line, None)
        self._print(f"{line} {ending.kind}. {ending.reason}".strip(), "red" if ending.kind == "failed" else "bold")

    def table(self) -> Table:
        grid = Table.grid(padding=(0, 2))
        for line, status in list(self._running.items()):
            spent = f"{dollars(status.spent_usd, status.estimated)} of {dollars(status.budget_usd)}"
            cells = line, status.heading.lower(), status.stage, spent, str(self._calls.get(line) or status.doing)
            grid.add_row(*(Text(printable(cell)) for cell in cells))
        return grid

    def _print(self, text: str, style: str) -> None:
        self.console.print(Text(printable(text), style), soft_wrap=True)
