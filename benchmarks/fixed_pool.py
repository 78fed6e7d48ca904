"""The error rates and cost of the gate's test for a fixed pool, simulated on scores from real soccer games.

The scores are kept with the tests. Delete their file to have the games played again, which takes minutes.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

import numpy as np

from checks.fixed_gate import judge, looks
from harness.arenas.registry import house_brains
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from harness.workspace.brief import FrontMatter
from sim.arena import Floats
from sim.soccer.arena import ARENA, TEAM

SCORES = Path(__file__).parents[1] / "tests" / "checks" / "soccer_scores.npz"
BRAINS, SEEDS = ("chaser", "wall", "snooker", "planner"), 128
TRIALS = 10_000
PAIRS = (("wall", "chaser"), ("snooker", "wall"), ("planner", "snooker"), ("planner", "planner"))
FIXED_TEST = (NormalDist().inv_cdf(0.95) + NormalDist().inv_cdf(0.9)) ** 2  # seeds, per unit of variance / gain²


@dataclass(frozen=True)
class Scenario:
    """Two brains' real scores, (opponents, seeds), and the share of games in which the edit shows at all."""

    name: str
    candidate: Floats
    incumbent: Floats
    share: float = 1.0

    def draw(self, gain: float, seeds: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Games are resampled, and the candidate's are shifted so that its true gain is `gain`."""
        new, old = (
            np.take_along_axis(scores - scores.mean(axis=1, keepdims=True), picks, axis=1)
            for scores in (self.candidate, self.incumbent)
            for picks in [rng.integers(scores.shape[1], size=(len(scores), seeds))]
        )
        shows = rng.random(old.shape) < self.share
        return np.where(shows, new + gain / self.share, old).mean(axis=0), old.mean(axis=0)


@dataclass(frozen=True)
class Rates:
    accepted: float
    within_32: float  # accepted so soon
    seeds: float
    fixed_seeds: float  # what a fixed-size test with the same error rates needs, if told the true variance


def simulate(scenario: Scenario, gain: float, trials: int, smallest_gain: float = ARENA.smallest_gain) -> Rates:
    rng = np.random.default_rng(0)
    cap = FrontMatter().max_gate_games // (2 * len(scenario.candidate))
    ends = np.array([_run(*scenario.draw(gain, cap, rng), smallest_gain) for _ in range(trials)])
    accepted, seeds = ends[:, 0] == 1, ends[:, 1]
    variance = np.subtract(*scenario.draw(smallest_gain, 100_000, rng)).var()
    fixed = math.ceil(FIXED_TEST * variance / smallest_gain**2)
    return Rates(accepted.mean(), (accepted & (seeds <= 32)).mean(), seeds.mean(), fixed)


def _run(new: Floats, old: Floats, smallest_gain: float) -> tuple[bool, int]:
    for seeds in looks(len(new)):
        if (outcome := judge(new[:seeds], old[:seeds], smallest_gain)) != "inconclusive":
            break
    return outcome == "accepted", seeds


def scenarios(scores: Mapping[str, Floats]) -> Iterator[Scenario]:
    yield from (Scenario(f"{new} after {old}", scores[new], scores[old]) for new, old in PAIRS)
    yield from (
        Scenario(f"{share:.0%} of games change", scores["wall"], scores["wall"], share) for share in (0.2, 0.05)
    )
    yield Scenario("5% change, one opponent", scores["wall"][:1], scores["wall"][:1], 0.05)


def real_scores() -> dict[str, Floats]:
    players = {name: Player(name, brain) for name, brain in house_brains("soccer").items()}
    with Executor() as executor:
        return {
            name: np.array([result.scores for result in executor.play(matches)])
            for name in BRAINS
            for matches in [[Match("soccer", players[name], players[r], SEEDS, n) for n, r in enumerate(TEAM.rivals)]]
        }


def main() -> None:
    if not SCORES.exists():
        np.savez_compressed(SCORES, allow_pickle=False, **real_scores())
    print(f"{'':<24}{'false accepts':>15}{'power':>8}{'seeds: none, smallest gain':>28}{'fixed':>7}{'+5 by 32':>10}")
    for scenario in scenarios(np.load(SCORES)):
        none, smallest, large = (simulate(scenario, gain, TRIALS) for gain in (0, ARENA.smallest_gain, 5))
        seeds = f"{none.seeds:.0f}, {smallest.seeds:.0f}"
        print(
            f"{scenario.name:<24}{none.accepted:>15.1%}{smallest.accepted:>8.1%}{seeds:>28}"
            f"{none.fixed_seeds:>7}{large.within_32:>10.1%}"
        )


if __name__ == "__main__":
    main()
