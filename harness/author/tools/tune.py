"""The `tune` tool: CMA-ES over a draft's tunables, with the gain confirmed on fresh seeds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from checks.intervals import Estimate, estimate, widened
from checks.racing import clear_losers, looks
from harness.arenas.tables import Tunable
from harness.author.tools import schemas
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.author.tools.tunables import as_variant, chosen_tunables, share_of_range, value_at
from harness.evaluation.guardrails import read_source
from harness.matches.match import Match, MatchResult, Player
from harness.prompts import say
from harness.workspace.records import Note
from sim.arena import Floats

CONFIRMING_SHARE = 0.25
FIRST_SPREAD = 0.18  # of each range
MIN_GENERATIONS = 3

Leg = tuple[Player, int]  # an opponent, and each candidate's games against it


class _Failed(Exception):
    """The search cannot go on."""


def tune(context: ToolContext, call: schemas.TuneArguments) -> ToolEffect:
    draft, opponents = context.contender("draft"), context.opponents(call.opponents)
    space = _space(context, draft, call.params)
    search = _Search(context, draft, opponents, space, call.games)
    context.require_time([context.match(draft, each, call.games // len(opponents)) for each in opponents])
    note = Note(version=context.version.number, text=say("tuning_hypothesis", names=list(space)))
    try:
        values = search.best()
        tuned = context.retuned(draft, values)
        if breaches := context.new_breaches(draft.brain, tuned.brain):
            context.breaches.extend(breaches)
            raise _Failed(say("tuning_overstepped", breaches=breaches, changes=_changes(space, values)))
        gain = search.confirm(tuned)
    except _Failed as why:
        return ToolEffect(str(why), failed=True, note=note.model_copy(update={"outcome": str(why)}))
    is_confirmed, label = gain.low > 0, context.new_label(tuned.brain)
    measured = say(
        "tuning_measured", name=context.label(draft), label=label, gain=gain, games=search.games, opponents=opponents
    )
    outcome = say("tuning_outcome", confirmed=is_confirmed, label=label)
    note = note.model_copy(update={"measured": (measured,), "outcome": outcome})
    text = f"{measured} {outcome}\n{_changes(space, values)}\n{say('tuning_dropped', search=search, gain=gain)}"
    effect = ToolEffect(text.strip(), measured=measured, note=note)
    return replace(effect, draft=tuned.brain) if is_confirmed else replace(effect, aside=tuned.brain)


def _changes(space: Mapping[str, Tunable], values: Mapping[str, float]) -> str:
    return say("tuning_changes", changes={name: (space[name].value, value) for name, value in values.items()})


def _space(context: ToolContext, draft: Player, names: Sequence[str]) -> dict[str, Tunable]:
    space = chosen_tunables(draft, names)
    # Better now than after the games: new values are changed lines like any others.
    moved = draft.brain.retuned({name: e.low if e.value != e.low else e.high for name, e in space.items()})
    if breaches := read_source(moved, context.incumbent.brain, context.guardrails, context.matchup).breaches:
        context.breaches.extend(breaches)
        raise ToolError(say("cannot_tune", breaches=breaches))
    return space


class _Search:
    """One search, with the count of its games and of what it dropped."""

    def __init__(
        self, context: ToolContext, draft: Player, opponents: list[Player], space: Mapping[str, Tunable], budget: int
    ) -> None:
        from cmaes import CMA

        self._context, self._draft, self._opponents = context, draft, opponents
        self._space, self._budget = space, budget
        self._seats = len(context.matchup.arena.places(context.matchup.role.name))
        self._purpose = f"tuning {context.place}"  # so that no two searches share a seed
        start = np.array([share_of_range(each) for each in space.values()])
        seed = context.run.line.seed_for(context.version.number, self._purpose) % 2**32
        self._cma = CMA(start, FIRST_SPREAD, np.array([(0.0, 1.0)] * len(start)), seed=seed)
        self._legs_a_generation, self._games_a_leg = self._schedule()
        self.games = self.candidates = self.dropped = 0
        self.games_a_candidate = self._legs_a_generation * self._games_a_leg
        self.games_before_dropping = 0
        self.was_cut_short = False  # whether the confirming games stopped, as the result was clearly worse

    def best(self) -> dict[str, float]:
        """The centre of the search, which noise misleads far less than it does the luckiest candidate.

        The games that dropped candidates save go to further generations.
        """
        population, rota = self._cma.population_size, itertools.cycle(self._opponents)
        while self.games + population * self.games_a_candidate <= self._budget * (1 - CONFIRMING_SHARE):
            points = [self._cma.ask() for _ in range(population)]
            legs = [(opponent, self._games_a_leg) for opponent in itertools.islice(rota, self._legs_a_generation)]
            self._cma.tell(list(zip(points, self._ranks(points, legs), strict=True)))
            self.candidates += population
            if self._cma.should_stop():
                break
        return self._values(self._cma.mean)

    def confirm(self, tuned: Player) -> Estimate:
        """The gain over the draft, on seeds that the search never saw.

        It stops early only for a clear loss, since stopping for a gain would flatter it.
        """
        left = min(self._budget - self.games, math.ceil(2 * CONFIRMING_SHARE * self._budget))
        stages = looks(left // (2 * len(self._opponents)), len(self._opponents), self._seats)
        gains: list[float] = []
        for played, look in itertools.pairwise([0, *stages]):
            matches = [
                replace(self._context.match(each, rival, look - played, f"{self._purpose} fresh"), first_game=played)
                for rival in self._opponents
                for each in (tuned, self._draft)
            ]
            results = self._play("fresh games, to confirm the tuning", matches)
            for new, old in zip(results[::2], results[1::2], strict=True):
                gains.extend(new.scores - old.scores)
            if look != stages[-1] and widened(estimate(gains), len(stages)).high < 0:
                self.was_cut_short = True
                break
        return estimate(gains)

    def _schedule(self) -> tuple[int, int]:
        """The opponents in a generation, and a candidate's games against each. Both grow with the budget."""
        rotation = self._cma.population_size * self._seats
        to_search, to_confirm = MIN_GENERATIONS * rotation, 4 * len(self._opponents)
        if self._budget < (least := math.ceil(max(to_search / (1 - CONFIRMING_SHARE), to_confirm / CONFIRMING_SHARE))):
            raise ToolError(say("too_few_games", least=least))
        rotations = int(self._budget * (1 - CONFIRMING_SHARE)) // rotation
        per_generation = max(math.isqrt(rotations // 4), 1)
        opponents = min(per_generation, len(self._opponents))
        return opponents, per_generation // opponents * self._seats

    def _ranks(self, points: list[Floats], legs: list[Leg]) -> list[float]:
        """Each candidate's place in its generation, with 0 for the best. CMA-ES uses only their order.

        Those that are clearly behind after half of the games play no more, and come last.
        """
        first, second = self._halves(legs)
        scores = self._scores(points, first, "first")
        means, kept = scores.mean(axis=1), list(range(len(points)))
        if second:
            # The better half steers the search, so it always plays on.
            losers = sorted(clear_losers(scores)[1], key=lambda row: means[row])[: len(points) // 2]
            kept = [row for row in kept if row not in losers]
            later = self._scores([points[row] for row in kept], second, "second")
            means[kept] = np.hstack([scores[kept], later]).mean(axis=1)
            self.dropped += len(losers)
            self.games_before_dropping = scores.shape[1]
        order = sorted(range(len(points)), key=lambda row: (row not in kept, -means[row]))
        return [float(order.index(row)) for row in range(len(points))]

    def _halves(self, legs: list[Leg]) -> tuple[list[Leg], list[Leg]]:
        """A generation's games in two parts. The second is empty if there are too few to divide."""
        if later := self._games_a_leg // self._seats // 2 * self._seats:
            return [(each, games - later) for each, games in legs], [(each, later) for each, _ in legs]
        middle = math.ceil(len(legs) / 2)
        return legs[:middle], legs[middle:]

    def _scores(self, points: list[Floats], legs: list[Leg], half: str) -> Floats:
        """A row of scores for each candidate. All play the same seeds, side by side in one batch."""
        variants = tuple(as_variant(self._draft, self._values(point)) for point in points)
        generation = f"generation {self._cma.generation + 1}"
        purpose = f"{self._purpose} {generation} {half}"
        matches = [self._context.match(self._draft, each, games * len(points), purpose) for each, games in legs]
        results = self._play(f"tuning, {generation}", [replace(match, variants=variants) for match in matches])
        return np.hstack([result.scores.reshape(len(points), -1) for result in results])

    def _play(self, purpose: str, matches: Sequence[Match]) -> list[MatchResult]:
        results = self._context.run.play(purpose, matches)
        for result in results:
            if any(result.forfeits):
                raise _Failed(say("tuning_broke", result=result))
            self.games += result.match.games
        return results

    def _values(self, point: Floats) -> dict[str, float]:
        return {name: value_at(each, share) for (name, each), share in zip(self._space.items(), point, strict=True)}
