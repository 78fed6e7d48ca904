"""The gate's test, on scores from real soccer games."""

import numpy as np
import pytest

from benchmarks.fixed_pool import SCORES, scenarios, simulate
from checks.fixed_gate import judge, looks

SCENARIOS = list(scenarios(np.load(SCORES)))


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_luck_seldom_passes_and_a_real_gain_seldom_fails(scenario):
    assert simulate(scenario, 0, 4000).accepted <= 0.05
    assert simulate(scenario, 0.5, 4000).accepted >= 0.9


@pytest.mark.parametrize("scenario", SCENARIOS[:4], ids=lambda scenario: scenario.name)
def test_it_needs_far_fewer_games_than_a_fixed_test(scenario):
    useless = simulate(scenario, 0, 500)
    assert useless.seeds < 0.6 * useless.fixed_seeds
    assert simulate(scenario, 5, 500).within_32 == 1


def test_a_huge_gain_or_loss_is_settled_at_the_first_look():
    incumbent = np.random.default_rng(0).normal(0, 2, (2, 8))
    assert judge(incumbent[0] + 20, incumbent[1], 0.5) == "accepted"
    assert judge(incumbent[0] - 20, incumbent[1], 0.5) == "rejected"


def test_a_few_equal_games_settle_nothing_but_many_do():
    scores = np.random.default_rng(0).normal(0, 2, 200)
    assert judge(scores[:8], scores[:8], 0.5) == "inconclusive"
    assert judge(scores, scores, 0.5) == "rejected"


def test_a_game_with_no_luck_is_settled_at_once():
    assert (judge(np.ones(8), np.zeros(8), 0.5), judge(np.ones(8), np.ones(8), 0.5)) == ("accepted", "rejected")


def test_the_last_look_is_at_the_cap():
    assert list(looks(30)) == [8, 16, 24, 30] and list(looks(0)) == [8]
