from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import seasons
from checks.draw import after_byes, draw, wave_count
from checks.intervals import Estimate
from checks.ladder import cycles, reversals
from checks.ratings import lead, ratings
from checks.standings import Meeting, pooled, records
from checks.title import challenge, leader_too_new


@pytest.fixture
def rng():
    return np.random.default_rng(6)


def met(one, other, margin):
    return Meeting.of(one, other, margin + np.tile([-1.0, 1.0], 12))


def test_among_equals_the_title_seldom_changes_hands(rng):
    assert seasons.changes_a_round(8, seasons.goals([0] * 8, 3.5, rng), rng, 2500) < 0.01


@pytest.mark.parametrize("strengths", [[0] * 7 + [1], [0] * 6 + [1, 1]])
def test_a_better_brain_takes_the_title_within_five_rounds_even_with_an_equal_beside_it(rng, strengths):
    assert seasons.takeovers(strengths, 3.5, rng, 150) >= 0.9


@pytest.mark.parametrize("brains", [6, 11])
def test_ratings_cover_the_truth_though_play_is_no_ladder(rng, brains):
    surprises = rng.normal(0, 3, (brains, brains))
    means = np.subtract.outer(*[rng.normal(0, 4, brains)] * 2) + surprises - surprises.T
    covered = seasons.coverage(means.mean(axis=1), lambda a, b: rng.normal(means[a, b], 3, 24), rng, 100, window=2)
    assert 0.92 < covered < 0.98


def test_a_title_needs_three_rounds_and_a_newcomer_neither_wins_nor_blocks_it():
    old = [met("a", "b", 2), met("a", "c", 2), met("b", "c", 0)]
    new = [*old, *(met("star", name, 9) for name in "abc")]
    names = ["a", "b", "c", "star"]
    assert challenge([old, old], names, None) is None
    assert challenge([old, new, new], names, "b").holder == "a"
    assert challenge([new, new, new], names, "a").holder == "star"
    assert challenge([new, new, new], names, "star") is None


def test_a_vacant_title_waits_for_a_newcomer_that_tops_the_table():
    old = [met("a", "b", 2), met("a", "c", 2), met("b", "c", 0)]
    strong, weak = ([*old, *(met("new", name, margin) for name in "abc")] for margin in (9, -9))
    names = ["a", "b", "c", "new"]
    assert challenge([old, strong, strong], names, None) is None
    assert leader_too_new([old, strong, strong], names) == "new"
    assert challenge([strong] * 3, names, None).holder == "new"
    assert challenge([old, weak, weak], names, None).holder == "a"


def test_a_holder_that_mostly_forfeits_loses_the_title():
    played = [met("a", "b", 1), Meeting("a", "broken", 24, won=24), Meeting("b", "broken", 24, won=24)]
    assert challenge([played] * 3, ["a", "b", "broken"], "broken").holder == "a"
    assert (
        challenge([[*played, met("broken", "c", 9), met("a", "c", 1)]] * 3, [*"abc", "broken"], "broken").holder == "a"
    )
    assert records(pooled(played))["broken"].lost == 48 and "broken" not in ratings(pooled(played), dict.fromkeys("ab"))


def test_an_easier_draw_gives_no_lead():
    meetings = pooled([met("a", "weak", 30), met("a", "c", 1), met("b", "c", 1), met("b", "strong", -9)])
    assert lead(meetings, "a", "b").mean == 0


@given(st.integers(2, 8), st.integers(0, 999))
def test_after_a_round_robin_a_lead_is_the_difference_of_ratings(brains, seed):
    rng = np.random.default_rng(seed)
    meetings = pooled(next(seasons.rounds(brains, lambda a, b: rng.normal(a * b - a, 2, 4), rng)))
    rated = ratings(meetings, dict.fromkeys(meetings))
    assert lead(meetings, "0", "1").mean == pytest.approx(rated["0"].mean - rated["1"].mean)
    assert sum(each.mean for each in rated.values()) == pytest.approx(0, abs=1e-9)


@given(st.integers(9, 21), st.integers(0, 999))
def test_swiss_waves_never_repeat_a_pairing_and_share_the_byes(brains, seed):
    rng, roles = np.random.default_rng(seed), dict.fromkeys(map(str, range(brains)), "")
    queue, byes = list(roles), Counter(dict.fromkeys(roles, 0))
    for _ in range(3):
        played = []
        for wave in range(wave_count(brains)):
            pairs = draw(roles, False, played, queue, seed + wave)
            playing = [name for pair in pairs for name in pair]
            assert len(set(playing)) == len(playing) == brains // 2 * 2
            byes.update(set(roles) - set(playing))
            queue = after_byes(queue, pairs)
            played += [met(*pair, rng.normal(0, 3)) for pair in pairs]
        assert len({frozenset(each[:2]) for each in played}) == len(played)
    assert max(byes.values()) - min(byes.values()) <= 1


def test_swiss_pairs_winners_with_winners_and_only_unlike_roles():
    roles = dict.fromkeys("abcdefghijkl", "")
    first = [met(one, other, 5) for one, other in zip("abcdef", "ghijkl", strict=True)]
    assert all((one < "g") == (other < "g") for one, other in draw(roles, False, first, list(roles), 1))
    mixed = {name: name < "e" for name in roles}
    pairs = draw(mixed, True, [], list(roles), 1)
    assert len(pairs) == 4 and all(mixed[one] != mixed[other] for one, other in pairs)


@pytest.mark.parametrize(
    ("margins", "found"),
    [
        ({"ab": 2, "bc": 2, "ca": 2, "ad": 2}, [("a", "b", "c")]),
        ({"ab": 2, "bc": 2, "cd": 2, "da": 2, "ac": 0}, [("a", "b", "c", "d")]),
        ({"ab": 2, "bc": 2, "ca": 0.2}, []),
    ],
)
def test_only_significant_cycles_are_named(margins, found):
    assert cycles(pooled(met(*pair, margin) for pair, margin in margins.items()), list("abcd")) == found


def test_only_clear_reversals_are_named():
    meetings = pooled([met("a", "b", 2), met("a", "c", 2), met("b", "c", 2)])
    held_out = {name: {"y": Estimate(mean, 1, 16)} for name, mean in (("a", 7), ("b", 20), ("c", 7.5))}
    assert [(each.league_prefers, each.yardsticks_prefer) for each in reversals(meetings, held_out)] == [("a", "b")]
