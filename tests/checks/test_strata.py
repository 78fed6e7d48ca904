import numpy as np
import pytest

from checks.intervals import estimate
from checks.strata import stratified_mean


def test_one_group_has_students_interval():
    samples = np.array([1.0, 4, 2, 8])
    assert stratified_mean([samples]).margin == pytest.approx(estimate(samples).margin)


@pytest.mark.parametrize("games", [2, 4])
def test_a_few_games_against_each_of_nine_unlike_opponents_give_a_steady_interval_that_holds(games):
    rng, truths, spreads = np.random.default_rng(0), np.linspace(-40, 40, 9), np.linspace(2, 6, 9)
    found = [stratified_mean(list(rng.normal(truths, spreads, (games, 9)).T)) for _ in range(2000)]
    margins = [each.margin for each in found]
    assert 0.93 < np.mean([each.low < 0 < each.high for each in found]) < 0.98
    assert np.quantile(margins, 0.95) < 4 * np.quantile(margins, 0.05) and found[0].count == 9 * games
