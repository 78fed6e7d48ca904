"""One run of a line: what its stages share, and the limits that they all keep."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from harness.evaluation.matchup import Matchup, build_matchup
from harness.files import ReservedSpace
from harness.formatting import dollars
from harness.matches.executor import Done, Executor, Progress
from harness.matches.match import Match, MatchResult
from harness.models.conversation import Conversation, Turn
from harness.models.metered import MeteredModel
from harness.models.model import Model
from harness.prompts import render
from harness.run.progress import Status, Watcher
from harness.run.stalls import Stalls
from harness.workspace.brief import Brief
from harness.workspace.folder import Workspace
from harness.workspace.records import Line, LineLimits, Version
from ledger.budget import BudgetSpent
from ledger.entries import Charge
from ledger.meter import CpuMeter

# CPU that can be used before a worker next reports: compiling the simulator, and each worker's start.
UNREPORTED_SECONDS, UNREPORTED_SECONDS_PER_WORKER = 60, 3
GATE_SHARE, MAX_GATE_SECONDS = 0.15, 1200  # of a run's time, kept back so that its last draft can be judged
GATE_CPU_SECONDS, GATE_BUDGET_SHARE = 1800, Decimal("0.05")  # likewise of its budget, whichever is less
SECONDS_AN_ENTRY = 10  # of CPU, for each worker


def reserved_seconds(workers: int) -> tuple[float, float]:
    """The CPU that a budget must have room for: one entry's, and what may not have been reported."""
    return SECONDS_AN_ENTRY * workers, UNREPORTED_SECONDS + UNREPORTED_SECONDS_PER_WORKER * workers


class LimitReached(Exception):
    """The run stops here, and the same command with a higher limit carries on."""


class Cancelled(Exception):
    """The tool call that is running must stop. The message tells the author why."""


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
    minutes: float | None = None  # in place of the brief's
    other_brief: Brief | None = None  # for a plateau
    recorded_briefs: Sequence[Brief] = ()  # of a replay, cycle by cycle
    in_study: bool = False  # so it plays no league, and is scored once the study is over
    follow_edits: Callable[[], object] = object
    reserved_space: ReservedSpace | None = None
    stalls: Stalls = field(default_factory=Stalls)
    _why_cancelled: Callable[[], str] = str
    _spares_the_gate: bool = False

    def __post_init__(self) -> None:
        self.started -= self.executor.queued_seconds  # what it lost before this run is not this run's to make up

    def matchup(self, version: Version) -> Matchup:
        return self.matchup_for(version.brief)

    def matchup_for(self, brief: Brief) -> Matchup:
        return build_matchup(brief, self.workspace, self.line.name, bool(self.line.replay))

    @property
    def limits(self) -> LineLimits:
        return LineLimits(budget_usd=self.budget_usd, cycles=self.cycles, max_minutes=self._seconds / 60)

    def show(self, **changes: Any) -> None:
        self.status = replace(self.status, **changes)
        self.watcher.status(self.status)

    def show_bill(self) -> None:
        bill = self.workspace.book.totals(self.line.name)
        self.show(spent_usd=bill.total_usd, budget_usd=self.budget_usd, estimated=bill.estimated)

    def enter_stage(self, stage: str, number: int) -> Version:
        self.show(cycle=number - 1, cycles=self.cycles, stage=stage, activity="")
        return self.workspace.store.version(self.line.name, number)

    @contextlib.contextmanager
    def cancellable(self, why_cancelled: Callable[[], str]) -> Iterator[None]:
        self._why_cancelled = why_cancelled
        try:
            yield
        finally:
            self._why_cancelled = str

    @contextlib.contextmanager
    def sparing_the_gate(self) -> Iterator[None]:
        """Work in this block is cancelled when it reaches the money or the time that is kept for the gate."""
        self._spares_the_gate = True
        try:
            yield
        finally:
            self._spares_the_gate = False

    @property
    def gates_usd(self) -> Decimal:
        """What is kept back from the author, so that its last draft can be judged."""
        usual = min(self.workspace.book.cpu_usd(GATE_CPU_SECONDS), GATE_BUDGET_SHARE * self.budget_usd)
        # Games cannot start without room for their reservation, so that is kept on top of as much again.
        least = 2 * self.workspace.book.cpu_usd(sum(reserved_seconds(self.executor.size)))
        return max(usual, least)

    def check_time(self) -> None:
        if why := self._why_cancelled():
            raise Cancelled(why)
        if self._spares_the_gate and self.authors_seconds() <= 0:
            raise Cancelled(render("reserve", what="time"))
        if self._seconds_left() <= 0:
            raise self.out_of_time()

    def out_of_time(self) -> LimitReached:
        return LimitReached(
            f"The run's {self._seconds / 60:g} minutes are up, or too nearly for a cycle. Run it again to carry on. "
            "Unfinished games start over, so raise --minutes if that repeats."
        )

    def authors_seconds(self) -> float:
        return self._seconds_left() - self._gates_seconds

    def has_time_for_a_cycle(self) -> bool:
        """An author with only moments left pays for its opening prompt, and can only submit the incumbent."""
        return self.authors_seconds() > self._gates_seconds / 2

    @property
    def _gates_seconds(self) -> float:
        return min(GATE_SHARE * self._seconds, MAX_GATE_SECONDS)

    @property
    def _seconds(self) -> float:
        return 60 * (self.minutes or self.brief.max_minutes)

    def _seconds_left(self) -> float:
        return self.started + self._seconds + self.executor.queued_seconds - time.monotonic()

    def _wait(self, seconds: float) -> None:
        time.sleep(max(min(seconds, self._seconds_left()), 0))
        self.check_time()

    def metered(self, model: Model) -> MeteredModel:
        """The model, within this run's budget and time."""
        book = self.workspace.book
        notice, progress = self.watcher.notice, self.watcher.call
        return MeteredModel(model, book, self.budget_usd, notice, self._wait, self.reserved_space, progress)

    def ask(
        self, model: MeteredModel, conversation: Conversation, reword: Callable[[], Conversation] | None = None
    ) -> Turn:
        """Gets the model's next turn. If that is cut off or refused, it tells the user and counts a stall."""
        try:
            turn = model.next_turn(conversation, self.gates_usd, reword)
        finally:
            self.show_bill()
        if model.last_call and (news := self.stalls.count(*model.last_call)):
            self.watcher.notice(news)
        return turn

    @contextlib.contextmanager
    def billing_cpu(self, version: Version, purpose: str, read: Callable[[], float]) -> Iterator[CpuMeter]:
        """Puts the CPU seconds that `read` counts on the bill. Tick the meter often: it stops work at the budget."""
        stage = self.status.stage
        charge = Charge(self.line.name, version.number, stage, purpose, overhead=stage == "league")
        step, unseen = reserved_seconds(self.executor.size)
        budget_usd = self.budget_usd - self.gates_usd if self._spares_the_gate else self.budget_usd
        try:
            with CpuMeter(self.workspace.book, charge, budget_usd, read, step, unseen) as meter:
                yield meter
        except BudgetSpent as error:
            if self._spares_the_gate:
                raise Cancelled(render("reserve", what="money")) from error
            raise self.out_of_money() from error
        finally:
            self.show_bill()

    def out_of_money(self) -> LimitReached:
        bill = self.workspace.book.totals(self.line.name)
        left = dollars(max(self.budget_usd - bill.total_usd, Decimal(0)))
        held = f", with {dollars(bill.uncertain_usd)} held for calls that were lost" if bill.uncertain_usd else ""
        return LimitReached(
            f"The budget of ${self.budget_usd} is as good as spent{held}: the {left} left would not cover useful work. "
            "Raise --budget to carry on."
        )

    def log_trespass(self, version: Version, attempt: str | None) -> None:
        is_authored = version.number > 1
        if attempt and is_authored and self.workspace.store.add_trespass(version, attempt):
            self.watcher.notice(f"Refused an attempt on forbidden code: {attempt}")

    def report_refusal(self, version: Version, text: str) -> None:
        """Of a person's words. It goes to them and their notebook once, and never to the author."""
        if self.workspace.store.add_trespass(version, text):
            self.watcher.notice(text)

    def play(
        self, version: Version, purpose: str, matches: Sequence[Match], done: Done | None = None
    ) -> list[MatchResult]:
        """Games on the line's bill, stopped before they can pass its budget or its time."""
        games_before = self.status.games

        def watch(progress: Progress) -> None:
            self.check_time()
            meter.tick()
            self.show(games=games_before + progress.games, activity=progress.notice or purpose)

        if not matches:
            return []
        with self.billing_cpu(version, purpose, lambda: self.executor.cpu_seconds) as meter:
            watch(Progress(0, 0))
            results = self.executor.play(matches, watch, done)
        for result in results:
            self.log_trespass(version, result.trespass)
        return results
