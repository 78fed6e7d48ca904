"""`make bench-gate`: the gate's error rates and cost, simulated on scores from real soccer games."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from benchmarks import fixed_pool
from checks.gains import Floats
from checks.growing_gate import Counts, PoolTerms, PoolTest, Scores, Stream
from checks.pool_choice import weights_by_weakness
from harness.evaluation.pool.choice import MAX_VARIANTS
from sim.soccer.arena import ARENA

TRIALS = 2000


@dataclass(frozen=True)
class Scenario:
    """A brain's real scores, (opponents, seeds), and the share of games in which an edit shows at all."""

    name: str
    scores: Floats
    share: float = 1.0
    has_a_pool: bool = True  # with itself and variants beside those opponents
    useless_before: int = 0  # candidates that were rejected on the same bank


@dataclass(frozen=True)
class Rates:
    accepted: float
    games: float  # of both brains, less those that were already banked
    published: float  # the mean gain of those that were accepted


class _Resampled:
    """Games drawn from the real ones. The candidate's are shifted, so that its true gain is known."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self._rng, self._share = rng, scenario.share
        means = scenario.scores.mean(axis=1)
        rows, self.itself, self.variants = list(range(len(means))), None, dict[int, int]()
        if scenario.has_a_pool:
            self.itself, rows = len(rows), [*rows, int(abs(means).argmin())]
        self.weights = weights_by_weakness(means[rows], ARENA.smallest_gain)
        for row in np.argsort(-self.weights)[: MAX_VARIANTS if scenario.has_a_pool else 0].tolist():
            self.variants[row], rows = len(rows), [*rows, rows[row]]
            self.weights[row] /= 2
            self.weights = np.append(self.weights, self.weights[row])
        self._real, self._means = scenario.scores[rows], means[rows]
        self._old: dict[Stream, Floats] = {"test": np.empty((len(rows), 0))}
        self.next_candidate(0)

    def next_candidate(self, gain: float) -> None:
        none = np.empty((len(self._real), 0))
        self._gain, self._old["confirmation"] = gain, none
        self._new: dict[Stream, Floats] = {"test": none, "confirmation": none}

    def scores(self, stream: Stream, new: Counts, old: Counts) -> Scores:
        width = max(new.max(), old.max())
        self._old[stream] = np.hstack([self._old[stream], self._draw(width - self._old[stream].shape[1])])
        same = self._old[stream][:, self._new[stream].shape[1] : width]
        changed = self._draw(same.shape[1]) + self._gain / self._share
        self._new[stream] = np.hstack(
            [self._new[stream], np.where(self._rng.random(same.shape) < self._share, changed, same)]
        )
        baseline = _first(self._old[stream], old)
        levels = baseline.copy()
        if self.itself is not None:
            levels[self.itself] = 0 * baseline[self.itself] + self._means[self.itself]
        return Scores(_first(self._new[stream], new), baseline, levels)

    def _draw(self, games: int) -> Floats:
        picks = self._rng.integers(self._real.shape[1], size=(len(self._real), max(games, 0)))
        return np.take_along_axis(self._real, picks, axis=1)


def _first(table: Floats, counts: Counts) -> Floats:
    return np.where(np.arange(counts.max()) < counts[:, None], table[:, : counts.max()], np.nan)


def simulate(scenario: Scenario, gain: float, trials: int, allowed_loss: float = 0) -> Rates:
    rng, ends = np.random.default_rng(0), list[tuple[bool, int, float]]()
    while len(ends) < trials:
        games = _Resampled(scenario, rng)
        rows, banked = np.eye(len(games.weights)), np.full(len(games.weights), 2)
        groups = {} if games.itself is None else {"itself": rows[games.itself], "rivals": rows[: games.itself].sum(0)}
        for earlier in range(scenario.useless_before + 1):
            is_last = earlier == scenario.useless_before
            games.next_candidate(gain if is_last else 0)
            terms = PoolTerms(
                games.weights,
                ARENA.smallest_gain,
                max_games=10_000,
                banked=banked,
                earlier_candidates=earlier,
                itself=games.itself,
                incumbent=games.itself,
                groups=groups,
                variants=games.variants,
            )
            result = (test := PoolTest(games, terms, allowed_loss)).run()
            banked = test.old_games["test"]
            if is_last and result.gain:
                ends.append((result.outcome == "accepted", test.games_asked_for(), result.gain.mean))
            elif result.outcome == "accepted":  # which would have had a bank of its own
                break
    accepted, played, published = np.array(ends).T
    return Rates(accepted.mean(), played.mean(), published[accepted == 1].mean() if accepted.any() else np.nan)


def scenarios(scores: Mapping[str, Floats]) -> Iterator[Scenario]:
    yield from (Scenario(name, scores[name]) for name in ("wall", "snooker", "planner"))
    yield Scenario("planner, after 3 rejections", scores["planner"], useless_before=3)
    yield from (Scenario(f"{share:.0%} of games change", scores["wall"], share) for share in (0.2, 0.05))
    yield Scenario("5% change, one opponent", scores["wall"][:1], 0.05, has_a_pool=False)


def main(trials: int) -> None:
    print(f"{'A growing pool':<28}{'false accepts':>14}{'power':>7}{'games: none, δ, +5':>22}{'gain given at δ':>17}")
    for scenario in scenarios(np.load(fixed_pool.SCORES)):
        none, smallest = (simulate(scenario, gain, trials) for gain in (0, ARENA.smallest_gain))
        games = f"{none.games:.0f}, {smallest.games:.0f}, {simulate(scenario, 5, trials // 10).games:.0f}"
        rates = f"{none.accepted:>14.1%}{smallest.accepted:>7.1%}"
        print(f"{scenario.name:<28}{rates}{games:>22}{smallest.published:>17.2f}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else TRIALS)
    fixed_pool.main()
