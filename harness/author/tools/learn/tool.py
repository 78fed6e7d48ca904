"""Plays and fits in turn, and then tests the new network on opponents that were left out, and in play."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from brains.learners import fitting
from checks.intervals import Estimate
from harness.arenas.brain import Brain
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.author.tools.learn.examples import Data, Task, read_examples
from harness.author.tools.learn.networks import networks_of, without_networks
from harness.author.tools.practice_store import MAX_KEPT_AT_ONCE, call_order, game_store
from harness.author.tools.schemas import LearnArguments
from harness.evaluation.scoreboard import over_opponents
from harness.matches.child_object import ChildObject
from harness.matches.match import Match, MatchResult, Player
from harness.prompts import say
from harness.run.context import Run
from harness.workspace.game_store import GameFacts
from harness.workspace.records import Note
from ledger.cpu_meter import CpuMeter
from sim.cache import digest_of
from sim.network_format import MAX_UNITS, pack
from sim.npz import packed

LEFT_OUT_SHARE = 0.25  # of the opponents
MIN_CONFIRMING_GAMES = 4  # against each opponent


@dataclass(frozen=True)
class Round:
    """One turn of playing and fitting."""

    score: Estimate | None  # in its games, with the network of the round before
    games: int  # that it was fitted to
    rows: int
    accuracy: fitting.Accuracy


def learn(context: ToolContext, call: LearnArguments) -> ToolEffect:
    if "play" in context.guardrails.withheld:
        raise ToolError(say("switched_off", name="play"))
    if call.afresh and context.inspect(context.draft).breaches:  # perhaps for a network that no longer suits it
        stale = [name for name in networks_of(context.draft) if call.inputs in ("", name)]
        context = replace(context, draft=without_networks(context.draft, stale))
        context.new_label(context.draft)
    learning = _Learning(context, call)
    context.require_time(learning.all_matches())
    with learning.fitter() as fit:
        rounds = [learning.round(number, fit) for number in range(1, call.rounds + 1)]
        left_out = learning.accuracy_when_left_out(fit)
    learned, label = learning.player, learning.player.name
    context.breaches.extend(breaches := context.new_breaches(learning.draft.brain, learned.brain))
    gain, is_unread = (None, False) if breaches else learning.confirm()
    is_confirmed = gain is not None and gain.low > 0
    facts = {"task": learning.task, "name": context.label(learning.draft), "label": label, "gain": gain}
    measured = say("learning_measured", last=rounds[-1], left_out=left_out, opponents=learning.opponents, **facts)
    outcome = say("learning_outcome", confirmed=is_confirmed, is_unread=is_unread, breaches=breaches, **facts)
    details = say(
        "learning_rounds", rounds=rounds, unfinite=learning.data.unfinite_rows, unused=learning.unused, **facts
    )
    note = Note(version=context.version.number, text=say("learning_hypothesis", task=learning.task))
    note = note.model_copy(update={"measured": (measured,), "outcome": outcome})
    effect = ToolEffect(f"{measured} {outcome}\n{details}", measured=measured, note=note)
    return replace(effect, draft=learned.brain) if is_confirmed else replace(effect, aside=learned.brain)


class _Learning:
    """One call's draft, as its network changes from round to round."""

    def __init__(self, context: ToolContext, call: LearnArguments) -> None:
        self._context, self._call = context, call
        self.draft = self.player = context.contender("draft")
        self._exploring = context.contender(f"draft {call.explore}")
        self.task, self.opponents = _task(context, call, self.draft), context.opponents(call.opponents)
        self._purpose = f"learning {context.place}"  # so that no two calls share a seed
        self._arrays = self.draft.brain.read_arrays()
        self._network = pack([]) if call.afresh else networks_of(self.draft.brain).get(self.task.inputs, pack([]))
        self._seed = context.run.line.seed_for(context.version.number, self._purpose)
        self._store, self._order = game_store(context.run, context.version), call_order(context.version, context.place)
        # After a stop, each round must see only what it saw before. A game is numbered anew when it is stored again.
        self._from_before_a_stop = {n for n, each in self._store.facts().items() if each.call == self._order}
        self.unused = 0  # stored games that log the same names from other code
        self.data: Data

    def all_matches(self) -> list[Match]:
        """As many games as the call will play, by which to tell how long it will take."""
        return [*self._practice(0) * self._call.rounds, *self._confirming()]

    @contextmanager
    def fitter(self) -> Iterator[Any]:
        """A function that calls one of `fitting`'s in a process of its own, on the line's bill."""
        run = self._context.run
        with ChildObject(fitting.__name__, ending="The process that fits the network ended.") as process:

            def fit(*request: object) -> Any:
                run.progress.show(activity="fitting the network")
                with run.billing_cpu("fitting a network", process.cpu_seconds) as meter:
                    return process.call(partial(_watch, run, meter), *request)

            yield fit

    def round(self, number: int, fit: Any) -> Round:
        results, matches = [], self._practice(number)
        while matches:  # a few at a time, so that all of their games can be kept
            count = max(MAX_KEPT_AT_ONCE // max(each.games for each in matches), 1)
            results += self._play(f"learning, round {number} of {self._call.rounds}", matches[:count])
            matches = matches[count:]
        self.data = self._read()
        examples = self.data.examples
        fitted: fitting.Fit = fit("fit", examples, self.task.method, self._units(), self._network, self._seed + number)
        self._network = fitted.network
        brain = Brain(self.draft.brain.source, packed(self._arrays | {self.task.inputs: fitted.network}))
        self.player = replace(self.draft, name=self._context.new_label(brain), brain=brain)
        by_opponent = [[r.scores for r in results if r.match.opponent == each] for each in self.opponents]
        score = over_opponents([np.concatenate(each) for each in by_opponent]) if results else None
        return Round(score, examples.game_count, len(examples.inputs), fitted.accuracy)

    def accuracy_when_left_out(self, fit: Any) -> tuple[list[str], fitting.Accuracy] | None:
        """Some opponents, and the accuracy against them of a second network that never saw them."""
        names = sorted(set(self.data.opponents))
        chosen = np.random.default_rng(self._seed).permutation(names)[: max(round(LEFT_OUT_SHARE * len(names)), 1)]
        is_left_out = np.isin(self.data.opponents, chosen)
        if (~is_left_out).sum() < 2:
            return None
        terms = self.data.examples, is_left_out, self.task.method, self._units(), self._seed
        return sorted(chosen.tolist()), fit("accuracy_when_left_out", *terms)

    def confirm(self) -> tuple[Estimate | None, bool]:
        """The gain over the draft on fresh seeds, and whether the two played exactly alike."""
        results = self._play("fresh games, to confirm the learning", self._confirming())
        pairs = list(zip(results[::2], results[1::2], strict=True))
        are_alike = all(new.diagnostics == old.diagnostics and (new.scores == old.scores).all() for new, old in pairs)
        return over_opponents([new.scores - old.scores for new, old in pairs]), are_alike

    def _units(self) -> tuple[int, ...]:
        """The size of each of the network's layers."""
        is_classes = self.task.method == "classification"
        return *self._call.hidden, self._call.classes if is_classes else self.data.examples.targets.shape[1]

    def _practice(self, number: int) -> list[Match]:
        name = " ".join([self.player.name, *self._exploring.name.split()[1:]])
        player = replace(self.player, name=name, brain=Brain(self._exploring.brain.source, self.player.brain.arrays))
        games = self._each_opponent(self._call.games)
        matches = [self._match(player, each, games, f"round {number}") for each in self.opponents if games]
        starts = range(0, games, MAX_KEPT_AT_ONCE)
        return [replace(m, first_game=at, games=min(games - at, MAX_KEPT_AT_ONCE)) for at in starts for m in matches]

    def _confirming(self) -> list[Match]:
        games = max(self._each_opponent(self._call.confirm // 2), MIN_CONFIRMING_GAMES)
        return [
            self._match(player, each, games, "fresh") for each in self.opponents for player in (self.player, self.draft)
        ]

    def _each_opponent(self, games: int) -> int:
        """An opponent's share of so many games, rounded up so that each seat has as many."""
        rotation = self._context.matchup.arena.rotation(self._context.matchup.role.name)
        return -(-games // (rotation * len(self.opponents))) * rotation

    def _match(self, player: Player, opponent: Player, games: int, part: str) -> Match:
        return self._context.match(player, opponent, games, f"{self._purpose} {part}")

    def _play(self, purpose: str, matches: Sequence[Match]) -> list[MatchResult]:
        results = self._context.play(purpose, matches)
        if broken := next((each for each in results if any(each.forfeits)), None):
            raise ToolError(say("learning_broke", result=broken))
        return results

    def _read(self) -> Data:
        store, task = self._store, self.task
        stored = (each for each in store.facts().items() if each[0] not in self._from_before_a_stop)
        # A later call's games are left out, since only timing decides whether a job would see them.
        usable = {number: each for number, each in stored if each.call <= self._order and self._logs_the_same(each)}
        code = digest_of(self.draft.brain.program.code)
        chosen = {number: each for number, each in usable.items() if self._call.reuse or each.code == code}
        self.unused = len(usable) - len(chosen)
        if not (data := read_examples(store, chosen, task)):
            raise ToolError(say("nothing_logged", task=task, games=len(chosen), unused=self.unused))
        if task.method == "classification" and not np.isin(data.examples.targets, range(self._call.classes)).all():
            raise ToolError(say("not_classes", task=task, limit=self._call.classes))
        return data

    def _logs_the_same(self, game: GameFacts) -> bool:
        """Whether a game has the task's names in the draft's shapes. A drill's score is on another scale."""
        shapes = self.draft.brain.program.logged_shapes
        has_names = all(game.logged.get(name) == shapes[name] for name in (self.task.inputs, self.task.target) if name)
        return has_names and (game.is_standard or bool(self.task.target))


def _task(context: ToolContext, call: LearnArguments, draft: Player) -> Task:
    shapes: Mapping[str, tuple[int, ...]] = draft.brain.program.logged_shapes
    inputs = call.inputs or next(iter(shapes), "")
    method = call.method or ("regression" if call.target else "temporal_differences")
    if inputs not in shapes or (call.target and call.target not in shapes):
        raise ToolError(say("not_logged", known=list(shapes)))
    arena = context.matchup.arena
    task = Task(inputs, method, call.target, call.horizon, arena.ticks, ends_at_a_score=bool(arena.scoreline))
    if (method == "temporal_differences") == bool(call.target):
        raise ToolError(say("target_or_not"))
    if call.target and np.prod(shapes[call.target]) > (1 if method == "classification" else MAX_UNITS):
        raise ToolError(say("not_classes", task=task, limit=call.classes if method == "classification" else MAX_UNITS))
    return task


def _watch(run: Run, meter: CpuMeter) -> None:
    run.deadline.check()
    meter.tick()
