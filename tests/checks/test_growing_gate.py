"""The gate's test for a growing pool, on scores from real soccer games, and the choice of that pool."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fixed_pool import SCORES
from benchmarks.gate import scenarios, simulate
from checks.gains import Gains
from checks.growing_gate import PoolTerms, PoolTest, Scores
from checks.pool_choice import most_worthwhile, profile_distance, weights_by_weakness

SCENARIOS = {scenario.name: scenario for scenario in scenarios(np.load(SCORES))}


@pytest.mark.parametrize("name", ["snooker", "5% change, one opponent"])
def test_luck_seldom_passes_and_a_real_gain_seldom_fails(name):
    assert simulate(SCENARIOS[name], 0, 600).accepted <= 0.05
    assert simulate(SCENARIOS[name], 0.5, 600).accepted >= 0.9


def test_a_version_that_need_only_be_no_worse_fails_if_it_is_worse_by_the_smallest_gain():
    assert simulate(SCENARIOS["snooker"], -0.5, 300, allowed_loss=0.5).accepted <= 0.06
    assert simulate(SCENARIOS["snooker"], 0, 300, allowed_loss=0.5).accepted >= 0.8


def test_a_bank_that_earlier_candidates_filled_saves_games():
    cold, warm = (simulate(SCENARIOS[name], 0, 100).games for name in ("planner", "planner, after 3 rejections"))
    assert warm < 0.8 * cold


@pytest.mark.parametrize(("shared_luck", "is_paired"), [(0, False), (3, True)])
def test_games_are_paired_only_where_that_helps_and_the_interval_holds_either_way(shared_luck, is_paired):
    rng, weights, misses = np.random.default_rng(0), np.array([3.0, 1.0]), 0
    for _ in range(400):
        luck = shared_luck * rng.normal(size=(2, 200))
        new, old = luck[:, :60] + rng.normal([[1], [-1]], 1, (2, 60)), luck + rng.normal(size=(2, 200))
        gains = Gains.of(new, old[:, :60], old, np.zeros(2, bool))
        gain = gains.weighted(weights).estimate()
        misses += not gain.low < 0.5 < gain.high
        assert gains.is_paired == is_paired
    assert misses <= 30


@given(st.lists(st.floats(-100, 100), min_size=1, max_size=12))
def test_a_lower_score_never_gets_less_weight(scores):
    weights = weights_by_weakness(np.sort(scores), 0.5)
    assert weights.sum() == pytest.approx(1) and (weights > 0).all() and (np.diff(weights) <= 1e-12).all()


def test_a_full_pool_prefers_an_unlike_opponent_to_a_second_of_the_same():
    rng = np.random.default_rng(0)
    one, twin, other = (rng.normal(centre, 1, (8, 6)) for centre in (0, 0, 3))
    assert profile_distance(one, twin) < 1.5 < 3 < profile_distance(one, other)
    assert most_worthwhile(np.array([0.5, 0.4, 0.1]), [one, twin, other], 2) == [0, 2]


@pytest.mark.parametrize(("gain", "allowed_loss"), [(0, 0), (-4, 4)])
@pytest.mark.parametrize("banked", [2, 400])
def test_a_short_run_of_wins_in_a_game_that_is_mostly_won_proves_nothing(gain, allowed_loss, banked):
    class WinsAndLosses:
        def __init__(self):
            self.games = {each: rng.random((2, 2, 3000)) for each in ("test", "confirmation")}

        def scores(self, stream, new, old):
            mine, theirs = (
                np.where(np.arange(counts.max()) < counts[:, None], 100.0 * (luck[:, : counts.max()] < rate), np.nan)
                for luck, counts, rate in zip(self.games[stream], (new, old), (0.95 + gain / 100, 0.95), strict=True)
            )
            return Scores(mine, theirs, theirs)

    rng, terms = np.random.default_rng(0), PoolTerms(np.ones(2), 4, 3000, np.full(2, banked))
    assert sum(PoolTest(WinsAndLosses(), terms, allowed_loss).run().outcome == "accepted" for _ in range(200)) <= 14
