import numpy as np

from checks.racing import clear_losers, looks
from checks.screening import main_effects


def test_looks_double_in_whole_rotations_and_end_with_every_game():
    assert looks(200, 1, 3) == [33, 66, 132, 200]
    assert looks(64, 9, 2) == [8, 16, 32, 64] and looks(8, 9, 2) == [8]


def test_equal_contenders_are_seldom_dropped_and_a_bad_one_nearly_always():
    rng, stages = np.random.default_rng(0), looks(256, 1, 2)[:-1]

    def dropped(scores):
        return {row for look in stages for row in clear_losers(scores[:, :look], 6 * len(stages))[1]}

    found = [dropped(rng.normal([[0], [0], [0], [-1]], 1, (4, 256))) for _ in range(400)]
    assert np.mean([3 in each for each in found]) > 0.99 and np.mean([bool(each - {3}) for each in found]) < 0.05


def test_screened_effects_hold_their_intervals_though_each_block_has_its_own():
    rng, truth, covered = np.random.default_rng(0), np.r_[2.0, -1, np.zeros(18)], []
    for _ in range(60):
        signs, in_block = rng.choice([-1.0, 1.0], (16, 8, 20)), truth + rng.normal(0, 0.5, (16, 1, 20))
        effects = main_effects(signs, (signs * in_block).sum(axis=2) + rng.normal(0, 1, (16, 8)))
        covered += [each.low < true < each.high for each, true in zip(effects, truth, strict=True)]
        assert effects[0].low > 0
    assert 0.93 < np.mean(covered) < 0.985
