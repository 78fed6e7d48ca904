"""The `tune` tool: CMA-ES over a draft's tunables, with the gain confirmed on fresh seeds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from checks.intervals import Estimate, estimate
from harness.arenas.tables import Tunable
from harness.author.tools import schemas
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.evaluation.guardrails import read_source
from harness.matches.match import MatchResult, Player
from harness.prompts import say
from harness.workspace.records import Note
from sim.arena import Floats

CONFIRMING_SHARE = 0.25
FIRST_SPREAD = 0.18  # of each range
MIN_GENERATIONS = 3
DIGITS = 4  # of each range


class _Failed(Exception):
    """The search cannot go on."""


def tune(context: ToolContext, call: schemas.TuneArguments) -> ToolEffect:
    draft, opponents = context.contender("draft"), context.opponents(call.opponents)
    space = _space(context, draft, call.params)
    context.require_time([context.match(draft, each, call.games // len(opponents)) for each in opponents])
    search = _Search(context, draft, opponents, space, call.games)
    note = Note(version=context.version.number, text=say("tuning_hypothesis", names=list(space)))
    try:
        values = search.best()
        tuned = context.retuned(draft, values)
        if breaches := context.inspect(tuned.brain).breaches:  # a value can buy its gain with thinking time
            context.breaches.extend(breaches)
            raise _Failed(say("tuning_overstepped", breaches=breaches, changes=_changes(space, values)))
        gain = search.confirm(tuned)
    except _Failed as why:
        return ToolEffect(str(why), failed=True, note=note.model_copy(update={"outcome": str(why)}))
    is_confirmed = gain.low > 0
    facts = {
        "name": context.label(draft),
        "label": context.artifacts.draft_label(tuned.brain.id),
        "opponents": opponents,
    }
    measured = say("tuning_measured", gain=gain, games=search.games, **facts)
    outcome = say("tuning_outcome", confirmed=is_confirmed, label=facts["label"])
    note = note.model_copy(update={"measured": (measured,), "outcome": outcome})
    effect = ToolEffect(f"{measured} {outcome}\n{_changes(space, values)}", measured=measured, note=note)
    return replace(effect, draft=tuned.brain) if is_confirmed else replace(effect, aside=tuned.brain)


def _changes(space: Mapping[str, Tunable], values: Mapping[str, float]) -> str:
    return say("tuning_changes", changes={name: (space[name].value, value) for name, value in values.items()})


def _space(context: ToolContext, draft: Player, names: Sequence[str]) -> dict[str, Tunable]:
    tunables = draft.brain.program.tunables
    if unknown := [name for name in names if name not in tunables]:
        raise ToolError(say("no_such_setting", name=unknown[0], tunables=tunables))
    space = {
        name: tunables[name] for name in names or tunables if 0 < tunables[name].high - tunables[name].low < math.inf
    }
    if not space:
        raise ToolError(say("nothing_to_tune"))
    # Better now than after the games: new values are changed lines like any others.
    moved = draft.brain.retuned({name: e.low if e.value != e.low else e.high for name, e in space.items()})
    if breaches := read_source(moved, context.incumbent.brain, context.guardrails, context.matchup).breaches:
        context.breaches.extend(breaches)
        raise ToolError(say("cannot_tune", breaches=breaches))
    return space


class _Search:
    def __init__(
        self, context: ToolContext, draft: Player, opponents: list[Player], space: Mapping[str, Tunable], budget: int
    ) -> None:
        self._context, self._draft, self._opponents, self._space, self._budget = (
            context,
            draft,
            opponents,
            space,
            budget,
        )
        self._seats = len(context.matchup.arena.places(context.matchup.role.name))
        self._purpose = f"tuning {context.artifacts.next_measurement()}"  # so that no two searches share a seed
        self.games = 0

    def best(self) -> dict[str, float]:
        """The centre of the search, which noise misleads far less than it does the luckiest candidate."""
        from cmaes import CMA

        start = np.array([(each.value - each.low) / (each.high - each.low) for each in self._space.values()])
        seed = self._context.run.line.seed_for(self._context.version.number, self._purpose) % 2**32
        search = CMA(start, FIRST_SPREAD, np.array([(0.0, 1.0)] * len(start)), seed=seed)
        generations, opponents_each, games_each = self._schedule(search.population_size)
        rota = itertools.cycle(self._opponents)
        for generation in range(generations):
            points = [search.ask() for _ in range(search.population_size)]
            opponents = list(itertools.islice(rota, opponents_each))
            scores = self._scores(points, opponents, games_each, f"generation {generation + 1} of {generations}")
            search.tell(list(zip(points, -scores, strict=True)))
            if search.should_stop():
                break
        return self._values(search.mean)

    def confirm(self, tuned: Player) -> Estimate:
        """The gain over the draft, on seeds that the search never saw."""
        left = min(self._budget - self.games, math.ceil(2 * CONFIRMING_SHARE * self._budget))
        opponents = self._opponents
        matches = [
            self._context.match(
                player, opponent, left // (2 * len(opponents)), f"{self._purpose} fresh {opponent.name}"
            )
            for opponent in opponents
            for player in (tuned, self._draft)
        ]
        results = self._context.run.play("fresh games, to confirm the tuning", matches)
        self._count(results)
        return estimate(
            np.ravel([new.scores - old.scores for new, old in zip(results[::2], results[1::2], strict=True)])
        )

    def _schedule(self, population: int) -> tuple[int, int, int]:
        """Generations, the opponents in each, and a candidate's games against each. All grow with the budget."""
        matches = int(self._budget * (1 - CONFIRMING_SHARE)) // (population * self._seats)
        to_search, to_confirm = MIN_GENERATIONS * population * self._seats, 4 * len(self._opponents)
        if self._budget < (least := math.ceil(max(to_search / (1 - CONFIRMING_SHARE), to_confirm / CONFIRMING_SHARE))):
            raise ToolError(say("too_few_games", least=least))
        per_generation = max(math.isqrt(matches // 4), 1)
        opponents = min(per_generation, len(self._opponents))
        repeats = per_generation // opponents
        return matches // (opponents * repeats), opponents, repeats * self._seats

    def _scores(self, points: list[Floats], opponents: list[Player], games_each: int, progress: str) -> Floats:
        """All candidates play the same seeds, side by side in one batch."""
        variants = tuple(tuple((self._draft.brain.program.params | self._values(point)).values()) for point in points)
        games, purpose = games_each * len(points), f"{self._purpose} {progress}"
        matches = [self._context.match(self._draft, each, games, f"{purpose} {each.name}") for each in opponents]
        matches = [replace(match, variants=variants) for match in matches]
        results = self._context.run.play(f"tuning, {progress}", matches)
        self._count(results)
        scores: Floats = np.mean([result.scores.reshape(len(points), -1) for result in results], axis=(0, 2))
        return scores

    def _count(self, results: list[MatchResult]) -> None:
        for result in results:
            if any(result.forfeits):
                raise _Failed(say("tuning_broke", result=result))
            self.games += result.match.games

    def _values(self, point: Floats) -> dict[str, float]:
        values = {}
        for (name, each), share in zip(self._space.items(), point, strict=True):
            span = each.high - each.low
            value = round(float(each.low + share * span), DIGITS - 1 - math.floor(math.log10(span)))
            values[name] = min(max(value, each.low), each.high)
        return values
