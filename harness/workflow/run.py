"""One run of a line: what its stages share, and the limits that they all keep."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from harness.brief import Brief
from harness.cast import Cast, assemble
from harness.matches.executor import Executor, Progress
from harness.matches.match import Match, MatchResult
from harness.workflow.progress import Status, Watcher
from harness.workspace.folder import Workspace
from harness.workspace.records import Line, Version
from ledger.entries import Charge

# CPU that can be used before a worker next reports: compiling the simulator, and each worker's start.
UNREPORTED_SECONDS, UNREPORTED_SECONDS_PER_WORKER = 60, 3


class LimitReached(Exception):
    """The run stops here, and the same command with a higher limit carries on."""


@dataclass
class Run:
    workspace: Workspace
    line: Line
    brief: Brief
    budget_usd: Decimal
    cycles: int
    executor: Executor
    watcher: Watcher
    status: Status = field(default_factory=Status)
    started: float = field(default_factory=time.monotonic)

    def cast(self, version: Version) -> Cast:
        return assemble(version.brief, self.workspace, self.line.name)

    def show(self, **changes: Any) -> None:
        self.status = replace(self.status, **changes)
        self.watcher.status(self.status)

    def show_bill(self) -> None:
        bill = self.workspace.book.totals(self.line.name)
        self.show(spent_usd=bill.total_usd, budget_usd=self.budget_usd, estimated=bill.estimated)

    def enter_stage(self, stage: str, number: int) -> Version:
        self.show(cycle=number - 1, cycles=self.cycles, stage=stage, activity="")
        return self.workspace.store.version(self.line.name, number)

    def check_time(self) -> None:
        if time.monotonic() - self.started > 60 * self.brief.max_minutes:
            raise LimitReached(f"The brief's {self.brief.max_minutes:g} minutes are up. Run it again to carry on.")

    def out_of_money(self) -> LimitReached:
        return LimitReached(f"The budget of ${self.budget_usd} is as good as spent. Raise --budget to carry on.")

    def log_trespass(self, version: Version, attempt: str | None) -> None:
        if attempt and self.workspace.store.add_trespass(version, attempt):
            self.watcher.notice(f"Refused an attempt on forbidden code: {attempt}")

    def play(self, version: Version, purpose: str, matches: Sequence[Match]) -> list[MatchResult]:
        """Games on the line's bill, stopped before they can pass its budget or its time."""
        book, stage = self.workspace.book, self.status.stage
        cpu_before, games_before = self.executor.cpu_seconds, self.status.games
        left_usd = self.budget_usd - book.spent_usd(self.line.name)
        margin = UNREPORTED_SECONDS + UNREPORTED_SECONDS_PER_WORKER * self.executor.size

        def watch(progress: Progress) -> None:
            self.check_time()
            if book.cpu_usd(self.executor.cpu_seconds - cpu_before + margin) > left_usd:
                raise self.out_of_money()
            self.show(games=games_before + progress.games, activity=progress.notice or purpose)

        watch(Progress(0, 0))
        try:
            results = self.executor.play(matches, watch)
        finally:
            if seconds := self.executor.cpu_seconds - cpu_before:
                book.charge_cpu(Charge(self.line.name, version.number, stage, purpose, stage == "league"), seconds)
            self.show_bill()
        for result in results:
            self.log_trespass(version, result.trespass)
        return results
