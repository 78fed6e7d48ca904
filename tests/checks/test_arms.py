import numpy as np
import pytest

from checks.arms import arm_score, contrasts
from checks.intervals import Estimate, estimate

QUALITIES = {
    "normal": lambda rng, shape: rng.normal(0, 3, shape),
    "skewed": lambda rng, shape: rng.exponential(5, shape),
    "found or not": lambda rng, shape: 30.0 * (rng.random(shape) < 0.5),
    "one in five fails": lambda rng, shape: np.where(rng.random(shape) < 0.2, -10, rng.normal(30, 2, shape)),
    "alike": lambda rng, shape: np.zeros(shape),
}


def claim_rate(quality, arms, lines, planted=0.0, studies=600):
    rng, claims = np.random.default_rng(8), 0
    for truths in QUALITIES[quality](rng, (studies, arms, lines)):
        truths[-1] += planted
        scores = {str(n): [estimate(rng.normal(each, 3, 16)) for each in arm] for n, arm in enumerate(truths)}
        claims += any(each.is_clear for each in contrasts(scores))
    return claims / studies


@pytest.mark.parametrize("quality", QUALITIES)
@pytest.mark.parametrize(("arms", "lines"), [(2, 3), (2, 5), (4, 3), (4, 4)])
def test_identical_arms_are_told_apart_at_most_one_time_in_twenty(quality, arms, lines):
    assert claim_rate(quality, arms, lines) <= 0.05


def test_a_planted_difference_is_found():
    assert claim_rate("normal", 2, 5, planted=9) > 0.9


def test_no_number_of_games_makes_up_for_too_few_lines():
    for lines in (1, 2):
        arms = {
            name: [Estimate(mean + n / 100, 0.01, 10**6) for n in range(lines)] for name, mean in (("a", 0), ("b", 40))
        }
        [contrast] = contrasts(arms)
        assert contrast.difference.mean == pytest.approx(40) and not contrast.is_clear


def test_lines_that_share_a_brain_keep_its_games_noise():
    assert arm_score([Estimate(5, 2, 16)] * 5) == Estimate(5, 2, 5)
