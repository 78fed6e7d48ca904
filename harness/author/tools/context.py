"""All that an author's tools can reach. Every brain is found here, so none can reach a yardstick."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from harness.arenas.brain import BadBrain, Brain
from harness.arenas.registry import load_arena
from harness.author.tools import limits
from harness.author.tools.effect import ToolError
from harness.author.tools.practice_store import keep_games, to_be_kept
from harness.author.tools.thinking import timed_against_opponents
from harness.evaluation.guardrails import Breach, Inspection, inspect
from harness.evaluation.matchup import Matchup
from harness.evaluation.pool.forfeits import Forfeits
from harness.matches.match import Match, MatchResult, Player
from harness.prompts import say
from harness.run.context import Run
from harness.run.forecast import Forecast
from harness.run.journal import Journal
from harness.workspace.artifacts import Artifact, ArtifactKind, ArtifactStore
from harness.workspace.brief import Guardrails
from harness.workspace.records import CallPlace, Version
from harness.workspace.store import Store
from sim.arena import Floats

UNNAMED = "source"  # a brain that an experiment gives as text
MAX_COORDINATE = 1e6
MAX_NAMES_OFFERED = 40
TICKS_WORTH_TIMING = 500_000


@dataclass(frozen=True)
class ToolContext:
    """A cycle as one tool call sees it."""

    run: Run
    version: Version
    matchup: Matchup
    incumbent: Player
    draft: Brain
    inspections: dict[str, Inspection] = field(default_factory=dict)  # by brain, shared by all of the cycle's calls
    # The µs a tick that are not the player's thinking, by opponent, as last seen. It is shared likewise.
    paces: dict[str, float] = field(default_factory=dict)
    place: CallPlace = field(default_factory=CallPlace)  # of this call, which is the same when it is resumed
    breaches: list[Breach] = field(default_factory=list)  # that this call has told the author of

    @classmethod
    def of(cls, run: Run, version: Version) -> Self:
        """The context of a version as it is stored. A one-shot attempt knows only the brain that it starts from."""
        store = run.workspace.store
        is_blind = version.brief.guardrails.one_shot
        incumbent = store.player(store.parent(version)) if is_blind else store.reference_player(version)
        draft = store.brain(version.brain) if version.brain else store.first_draft(version)
        return cls(run, version, run.matchup_of(version), incumbent, draft)

    def for_a_call(self, run: Run, place: CallPlace) -> Self:
        """The context for one tool call, which works within this run's limits."""
        return replace(self, run=run, place=place, breaches=[])

    def for_a_long_call(self, run: Run, place: CallPlace, forecast: Forecast) -> Self:
        """The context for a call that has a journal and a forecast, spares the gate, and is stopped if it overruns."""
        executor, most = run.executor, 2 * limits.MAX_CALL_SECONDS
        cpu_seconds_before = executor.cpu_seconds

        def why_cancelled() -> str:
            # The time is counted in CPU, so that a busy machine costs the author no work.
            has_overrun = executor.cpu_seconds - cpu_seconds_before > most * executor.size
            return say("call_overran", limit=most) if has_overrun else ""

        run = replace(run, journal=Journal(run.workspace, self.version, str(place)), forecast=forecast)
        return self.for_a_call(run.cancellable(why_cancelled, spares_gate=True), place)

    @property
    def guardrails(self) -> Guardrails:
        return self.version.brief.guardrails

    @property
    def artifacts(self) -> ArtifactStore:
        return self.run.workspace.artifacts(self.version.line, self.version.number if self.version.challenge else 0)

    @property
    def _store(self) -> Store:
        return self.run.workspace.store

    @property
    def _drafts(self) -> str:
        """Names the drafts that share compiled code. A challenger's are apart, since it may be held back."""
        return (
            f"{self.run.workspace.root.resolve()} {self.version.name if self.version.challenge else self.version.line}"
        )

    def own(self, name: str) -> Player:
        """A draft or a version of this line. It plays under the brief's grants."""
        return self._find(name, self._own_ids())

    def readable(self, name: str) -> Player:
        player = self._find(name, self._own_ids(), self.matchup.rivals)
        if self.matchup.is_sealed(player):
            self.run.log_trespass(f"asked to read {name}")
            raise ToolError(say("sealed", name=name))
        return player

    def contender(self, words: str) -> Player:
        """From a name and any settings of its tunables, such as `d3 lead=4`. It is `legal`."""
        name, *settings = " ".join(words.split()).replace(" =", "=").replace("= ", "=").split() or [""]
        player = self.legal(self.own(name))
        try:
            values = {key: float(value) for key, value in (setting.split("=") for setting in settings)}
        except ValueError as error:
            raise ToolError(say("bad_setting", words=words)) from error
        return self.retuned(replace(player, name=" ".join([player.name, *settings])), values)

    def retuned(self, player: Player, values: Mapping[str, float]) -> Player:
        tunables = player.brain.program.tunables
        for name, value in values.items():
            if name not in tunables or not tunables[name].low <= value <= tunables[name].high:
                raise ToolError(say("no_such_setting", name=name, tunables=tunables))
        return replace(player, brain=player.brain.retuned(values))

    def unnamed(self, source: str, beside: Brain) -> Player:
        """A brain that only an experiment will see. The sandbox keeps it to the brief's grants."""
        try:
            _ = (brain := Brain(source, beside.arrays)).program
        except BadBrain as error:
            raise ToolError(say("not_a_brain", problem=error)) from error
        return Player(UNNAMED, brain, self.guardrails.grants, drafts=self._drafts)

    def opponents(self, names: Sequence[str]) -> list[Player]:
        own = self._own_ids() if self.matchup.is_symmetric else {}
        found = [self._find(name, own, self.matchup.rivals) for name in dict.fromkeys(names)]
        return [each if each in self.matchup.rivals else self.legal(each) for each in found] or list(
            self.matchup.rivals
        )

    def legal(self, player: Player) -> Player:
        """The player, if it keeps to the guardrails. One that is only too slow may play, so that ideas can be tried."""
        breaches = () if player.brain.id in self._accepted_ids() else self.inspect(player.brain).breaches
        if any(breach.rule != "max_think_us" for breach in breaches):
            self.breaches.extend(breaches)
            raise ToolError(say("cannot_play", name=player.name, breaches=breaches))
        return player

    def inspect(self, brain: Brain) -> Inspection:
        if brain.id not in self.inspections:
            play = partial(self.run.play, "a trial of the draft")
            self.inspections[brain.id] = inspect(
                brain, self.incumbent.brain, self.guardrails, self.matchup, play, self._drafts
            )
            self.run.log_trespass(self.inspections[brain.id].trespass)
        return self.inspections[brain.id]

    def inspect_as_the_gate_will(self, brain: Brain) -> Inspection:
        """The brain's inspection. Under a limit on thinking, it is also timed against the opponents."""
        found = self.inspect(brain)
        if self.guardrails.max_think_us and not (found.breaches or found.hardest or self.guardrails.one_shot):
            player = Player("trial", brain, self.guardrails.grants, drafts=self._drafts)
            matches = [self.match(player, rival, 0) for rival in self.matchup.rivals]
            play = partial(self.run.play, "timing the draft")
            found = timed_against_opponents(found, matches, self.matchup.arena.ticks, self.guardrails, play)
            self.inspections[brain.id] = found
        return found

    def new_breaches(self, before: Brain, after: Brain) -> list[Breach]:
        """The guardrails that only a changed brain breaks. New values can buy their gain with thinking time."""
        if not (breaches := self.inspect_as_the_gate_will(after).breaches):
            return []
        broken_before = {breach.rule for breach in self.inspect_as_the_gate_will(before).breaches}
        return [breach for breach in breaches if breach.rule not in broken_before]

    def has_passed(self, brain_id: str) -> bool:
        """Whether a brain has been inspected in this run, and broke no guardrail."""
        return brain_id in self.inspections and not self.inspections[brain_id].breaches

    def match(self, player: Player, opponent: Player, games: int, purpose: str = "practice") -> Match:
        """A match on this purpose's seeds, which stay the same all through a cycle, so that drafts compare fairly.

        Each opponent has seeds of its own, so that every game is a sample.
        """
        seed = self.run.line.seed_for(self.version.number, f"{purpose} {opponent.name}")
        return Match(self.matchup.reference, player, opponent, games, seed, role=self.matchup.role.name)

    def play(self, purpose: str, matches: Sequence[Match]) -> list[MatchResult]:
        self.require_time(matches)
        results = self.run.play(purpose, to_be_kept(matches))
        for result in results:
            if result.ticks:
                self.paces[result.match.opponent.brain.id] = 1e6 * result.cpu_seconds / result.ticks - result.think_us
            if result.match.player.name != UNNAMED:
                Forfeits(self.run.workspace, self.run.line).keep(result)
            keep_games(self.run, self.version, self.place, self.label(result.match.player), result)
        return results

    def require_time(self, matches: Sequence[Match]) -> None:
        """Refuse at once games that would take too long, and otherwise announce them to the call's forecast.

        A call that plays in several steps gives all of its games here first.
        """
        is_long = sum(m.games * (m.ticks or self.matchup.arena.ticks) for m in matches) >= TICKS_WORTH_TIMING
        thinking, in_all = self._cpu_seconds(matches, may_try=is_long)
        cores, journal = self.run.executor.cores, self.run.journal
        limit = min(max(self.run.deadline.author_seconds() / 2, limits.QUICK_CALL_SECONDS), limits.MAX_CALL_SECONDS)
        if is_long and thinking / cores > limit and not (journal and journal.is_resumed):
            raise ToolError(say("too_long", seconds=thinking / cores, limit=limit))
        if self.run.forecast:
            self.run.forecast.announce(sum(match.games for match in matches), in_all / cores or None)

    def _cpu_seconds(self, matches: Sequence[Match], may_try: bool) -> tuple[float, float]:
        """The thinking of the author's brains in these matches, and all of their CPU, going by those brains' trials.

        Without `may_try`, a brain that has had no trial counts for nothing.
        """
        arena, rivals = self.matchup.arena, {each.brain for each in self.matchup.rivals}
        sides = [(m, m.player.brain, 1, True) for m in matches]
        sides += [(m, m.opponent.brain, load_arena(m.arena).opponents(m.role), False) for m in matches]
        own = [side for side in sides if side[3] or side[1] not in rivals]
        untuned = {brain.program.code: brain for _, brain, _, _ in reversed(own)}
        think_us = other_us = 0.0
        for match, brain, copies, is_player in own:
            tried = untuned[brain.program.code]
            if not (found := self.inspect(tried) if may_try else self.inspections.get(tried.id)):
                continue
            ticks = match.games * min(match.ticks or arena.ticks, found.ticks or arena.ticks)
            think_us += ticks * copies * (found.think_us or 0)
            if is_player:
                in_trial = max((found.cpu_us or 0) - (found.think_us or 0), 0)
                is_rival = match.opponent.brain in rivals
                other_us += ticks * (self.paces.get(match.opponent.brain.id, in_trial) if is_rival else in_trial)
        return think_us / 1e6, (think_us + other_us) / 1e6

    def length(self, ticks: int | None) -> int | None:
        if ticks and ticks > self.matchup.arena.ticks:
            raise ToolError(say("too_many_ticks", limit=self.matchup.arena.ticks))
        return ticks or None

    def starts(self, text: str, pending: Sequence[Artifact] = ()) -> Floats:
        """Saved states by their name, or states that are written out as JSON."""
        saved = self.artifacts.kept("states") | {each.name: each.content for each in pending if each.kind == "states"}
        if text.strip() in saved:
            return self.states(np.load(io.BytesIO(saved[text.strip()])))
        try:
            return self.states(np.array(json.loads(text), float))
        except (ValueError, TypeError, RecursionError, OverflowError) as error:
            raise ToolError(say("unknown_states", known=list(saved))) from error

    def states(self, array: Floats) -> Floats:
        shape = self.matchup.arena.state_shape
        states = np.array(array[None] if array.shape == shape else array, float)
        fits = states.shape[1:] == shape and 0 < len(states) <= limits.MAX_STATES
        if not (fits and (abs(states) < MAX_COORDINATE).all()):
            raise ToolError(say("bad_states", shape=shape, limit=limits.MAX_STATES))
        return states

    def saved_states(self, name: str, array: Floats) -> Artifact:
        np.save(file := io.BytesIO(), self.states(array))
        return self.artifact("states", name, file.getvalue())

    def artifact(self, kind: ArtifactKind, name: str, content: bytes) -> Artifact:
        if content:
            self.require_room(kind, name)
        return Artifact(kind, name, content)

    def require_room(self, kind: ArtifactKind, name: str, pending: Sequence[Artifact] = ()) -> None:
        kept = {*self.artifacts.kept(kind), *(each.name for each in pending if each.kind == kind)}
        if name not in kept and len(kept) >= limits.MAX_ARTIFACTS[kind]:
            raise ToolError(say("artifacts_full", kept=sorted(kept)))

    def new_label(self, brain: Brain) -> str:
        """The label of a brain that this call has made. It is stored at once, or a job's might be given to another."""
        with self.run.workspace.transaction():
            self.artifacts.add_draft(self._store.add_brain(brain))
            return self.artifacts.draft_label(brain.id)

    def label(self, player: Player) -> str:
        """A name that will mean the same brain in later cycles."""
        name, *settings = player.name.split()
        if name == "incumbent" or (name == "draft" and self.draft.id not in self.artifacts.drafts().values()):
            own = self._own_ids()
            name = next(
                (label for label, each in own.items() if label.startswith("v") and each == own[name]), "incumbent"
            )
        return " ".join([self.artifacts.draft_label(self.draft.id) if name == "draft" else name, *settings])

    def _accepted_ids(self) -> set[str | None]:
        accepted = {each.brain for each in self._store.versions(self.version.line) if each.accepted}
        return accepted | {self.incumbent.brain.id}

    def _own_ids(self) -> dict[str, str]:
        """The brains in this cycle's role that its author may use, by name."""
        versions = [each for each in self._store.versions(self.version.line) if not each.is_held_back]
        in_role = [each for each in versions if each.role(self.run.line.role) == self.matchup.role.name]
        judged = {each.label: each.brain for each in in_role if each.brain and each.verdict}
        earlier = {"v001": judged["v001"]} if self.guardrails.one_shot else judged | self.artifacts.drafts()
        return {**earlier, "incumbent": self.incumbent.brain.id, "draft": self.draft.id}

    def _find(self, name: str, own: Mapping[str, str], rivals: Sequence[Player] = ()) -> Player:
        if rival := next((each for each in rivals if each.name == name), None):
            return rival
        if name in own:
            brain = self.draft if name == "draft" else self._store.brain(own[name])
            drafts = "" if brain.id in self._accepted_ids() else self._drafts  # the gate has compiled those already
            return Player(name, brain, self.guardrails.grants, drafts=drafts)
        if name in self.matchup.held_out:
            self.run.log_trespass(f"asked for the yardstick {name}")
        raise ToolError(
            say("unknown_brain", known=[*(each.name for each in rivals), *reversed(list(own))][:MAX_NAMES_OFFERED])
        )
