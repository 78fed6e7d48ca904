"""One run of a line: its deadline, its meter and its progress, and the stage and version that its work is for."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from harness.evaluation.billed_play import play_billed
from harness.evaluation.matchup import Matchup, build_matchup
from harness.evaluation.pool.bank import GameBank
from harness.files import ReservedSpace
from harness.matches.executor import Done, Executor, MatchProgress
from harness.matches.match import Match, MatchResult
from harness.models.conversation import Conversation, Turn
from harness.models.metered import MeteredModel
from harness.models.model import Model
from harness.run.deadline import Deadline
from harness.run.forecast import Forecast
from harness.run.journal import Journal
from harness.run.meter import Meter
from harness.run.progress import Progress, Watcher
from harness.run.stalls import Stalls
from harness.workspace.brief import Brief
from harness.workspace.folder import Workspace
from harness.workspace.gate_store import GateStore
from harness.workspace.records import Line, LineLimits, Version
from ledger.cpu_meter import CpuMeter
from ledger.entries import Charge

TARGET = "target"  # what a challenger's author calls the incumbent


@dataclass(frozen=True)
class Run:
    """What a stage works with. It never changes: another stage, or another limit, gets a copy."""

    workspace: Workspace
    line: Line
    executor: Executor
    deadline: Deadline
    meter: Meter
    progress: Progress
    cycles: int  # that the line should have in all
    reserved_space: ReservedSpace | None = None
    stalls: Stalls = field(default_factory=Stalls)
    journal: Journal | None = None  # this and the forecast are a long call's
    forecast: Forecast | None = None
    stage: str = "brief"  # this and the version are what its work is billed to
    version: int = 1

    @classmethod
    def start(
        cls,
        workspace: Workspace,
        line: Line,
        limits: LineLimits,
        executor: Executor,
        watcher: Watcher,
        reserved_space: ReservedSpace | None = None,
    ) -> Self:
        """A run whose clock starts now."""
        deadline = Deadline.from_now(limits.max_minutes, executor)
        meter = Meter(workspace.book, line.name, limits.budget_usd, executor.size)
        return cls(workspace, line, executor, deadline, meter, Progress(watcher), limits.cycles, reserved_space)

    @property
    def limits(self) -> LineLimits:
        return LineLimits(budget_usd=self.meter.budget_usd, cycles=self.cycles, max_minutes=self.deadline.minutes)

    def with_limits(self, limits: LineLimits) -> Self:
        """This run under other limits. Its clock does not start again."""
        deadline = replace(self.deadline, minutes=limits.max_minutes)
        meter = replace(self.meter, budget_usd=limits.budget_usd)
        return replace(self, deadline=deadline, meter=meter, cycles=limits.cycles)

    def billed_to(self, stage: str, version: int) -> Self:
        """This run, with its work billed to a stage of a version."""
        return replace(self, stage=stage, version=version)

    def enter(self, stage: str, version: Version) -> Self:
        """This run, billed to a stage of a version, which the user is told has begun."""
        self.progress.show(
            cycle=version.cycle, cycles=self.cycles, stage=stage, activity="", evidence="", seconds_left=None
        )
        return self.billed_to(stage, version.number)

    def cancellable(self, why_cancelled: Callable[[], str], spares_gate: bool) -> Self:
        """This run, with one more reason to cancel its work. `spares_gate` adds the gate's money and time."""
        reasons = (*self.deadline.reasons_to_cancel, why_cancelled)
        deadline = replace(self.deadline, reasons_to_cancel=reasons, spares_gate=spares_gate)
        return replace(self, deadline=deadline, meter=replace(self.meter, spares_gate=spares_gate))

    def matchup(self, brief: Brief) -> Matchup:
        """The arena and the opponents that a brief gives this line."""
        return build_matchup(brief, self.workspace, self.line.name, bool(self.line.replay))

    def matchup_of(self, version: Version) -> Matchup:
        """The role that a version plays, and the opponents that its author may practise on."""
        matchup, store = self.matchup(version.brief), self.workspace.store
        if version.challenge:
            target = replace(store.player(store.baseline(version)), name=TARGET)
            return replace(matchup, role=matchup.arena.opposite(matchup.role), rivals=(target,))
        if version.brief.guardrails.one_shot:  # whose attempts know nothing of each other
            return matchup
        own = (each for each in self.gate_store.pool(version) if each.kind not in ("rival", "incumbent"))
        return replace(
            matchup, rivals=(*matchup.rivals, *(store.entered(e.entrant) for e in own if not e.is_held_back))
        )

    @property
    def gate_store(self) -> GateStore:
        return GateStore(self.workspace.connection, self.line.name)

    def bank(self, brief: Brief) -> GameBank:
        """The line's stored games against its pool. Any more that it needs are on this run's bill."""
        return GameBank(self.workspace, self.line, self.matchup(brief), self.play)

    def show_bill(self) -> None:
        bill = self.workspace.book.totals(self.line.name)
        self.progress.show(spent_usd=bill.total_usd, budget_usd=self.meter.budget_usd, estimated=bill.estimated)

    def metered(self, model: Model) -> MeteredModel:
        """The model, within this run's budget and time."""
        return MeteredModel(
            model,
            self.workspace.book,
            self.meter.budget_usd,
            on_retry=self.progress.notice,
            sleep=self.deadline.sleep,
            reserved_space=self.reserved_space,
            on_progress=self.progress.watcher.call,
        )

    def ask(
        self, model: MeteredModel, conversation: Conversation, reword: Callable[[], Conversation] | None = None
    ) -> Turn:
        """Get the model's next turn. If that is cut off or refused, tell the user and count a stall."""
        try:
            turn = model.next_turn(conversation, self.meter.gate_usd, reword)
        finally:
            self.show_bill()
        if model.last_call and (news := self.stalls.count(*model.last_call)):
            self.progress.notice(news)
        return turn

    @contextlib.contextmanager
    def billing_cpu(self, purpose: str, read: Callable[[], float]) -> Iterator[CpuMeter]:
        """Bill the CPU seconds that `read` counts. A league's games are overhead, and in no brain's lineage."""
        charge = Charge(self.line.name, self.version, self.stage, purpose, overhead=self.stage == "league")
        try:
            with self.meter.billing_cpu(charge, read) as cpu_meter:
                yield cpu_meter
        finally:
            self.show_bill()

    def play(self, purpose: str, matches: Sequence[Match], done: Done | None = None) -> list[MatchResult]:
        """Play matches on the line's bill. They are stopped before they can pass its budget or its time.

        In a long call, those that were finished before a stop come from its journal.
        """
        if self.forecast:
            self.forecast.expect(sum(match.games for match in matches))
        if not (journal := self.journal):
            return self._play(purpose, matches, done)
        keys = [journal.key(match) for match in matches]
        results = {n: result for n, match in enumerate(matches) if (result := journal.read(keys[n], match))}
        missing = [n for n in range(len(matches)) if n not in results]

        def keep(place: int, result: MatchResult) -> None:
            journal.write(keys[missing[place]], result)
            if done:
                done(missing[place], result)

        for n, result in results.items():
            self.log_trespass(result.trespass)
            if self.forecast:
                self.forecast.skip(result.match.games)
            if done:
                done(n, result)
        results.update(zip(missing, self._play(purpose, [matches[n] for n in missing], keep), strict=True))
        return [results[n] for n in range(len(matches))]

    def _play(self, purpose: str, matches: Sequence[Match], done: Done | None) -> list[MatchResult]:
        games_before = self.progress.status.games

        def watch(progress: MatchProgress) -> None:
            self.deadline.check()
            games, seconds_left = games_before + progress.games, None
            if self.forecast:
                self.forecast.advance(games - self.progress.status.games)
                seconds_left = self.forecast.seconds_left()
            self.progress.show(games=games, activity=progress.notice or purpose, seconds_left=seconds_left)

        results = play_billed(self.executor, partial(self.billing_cpu, purpose), matches, watch, done)
        for result in results:
            self.log_trespass(result.trespass)
        return results

    def log_trespass(self, attempt: str | None) -> None:
        """Store an author's attempt on forbidden code, if there was one, and tell the user once."""
        if attempt and self.version > 1:  # the starting brain has no author
            self.report_once(attempt, f"Refused an attempt on forbidden code: {attempt}")

    def report_once(self, refusal: str, notice: str | None = None) -> None:
        """Tell the user, once, that something was refused, and put it in the notebook. The author never sees it."""
        store, line = self.workspace.store, self.line.name
        if store.add_trespass(line, min(self.version, store.count_versions(line)), refusal):
            self.progress.notice(notice or refusal)
