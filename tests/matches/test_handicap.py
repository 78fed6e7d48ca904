"""A handicap changes an opponent's moves in the same way, however its games are batched."""

from dataclasses import replace

import numpy as np
import pytest

from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains
from harness.matches.match import Handicap, Match, Player
from tests.duel.authors import DUEL, brain

RISING = Player("rising", Brain("def move(view):\n    return 10 * view.round, 3\n"))  # whose mean skill is 55


def mean_skill(executor, handicap):
    [result] = executor.play([Match(DUEL, Player("idle", Brain(brain())), RISING, 400, 1, handicap=handicap)])
    return -result.scores.mean()


@pytest.mark.parametrize(("delay", "skill"), [(1, 550 / 12), (3, 360 / 12)])
def test_a_delay_plays_each_move_late_and_the_first_until_then(executor, delay, skill):
    assert mean_skill(executor, Handicap(delay=delay)) == pytest.approx(skill, abs=0.2)


def test_noise_repeats_the_last_move_with_its_chance(executor):
    lags = [sum(0.25**back for back in range(1, move + 1)) for move in range(12)]
    assert mean_skill(executor, Handicap(noise=0.25)) == pytest.approx(55 - 10 * np.mean(lags), abs=0.35)


@pytest.mark.parametrize(
    ("arena", "names", "ticks"),
    [
        ("soccer", ("chaser", "wall"), 300),
        ("passrush", ("bull", "anchor"), 200),
    ],
)
@pytest.mark.parametrize("handicap", [Handicap(delay=2), Handicap(noise=0.25)])
def test_a_game_is_the_same_alone_as_in_a_batch(executor, arena, names, ticks, handicap):
    player, opponent = (Player(name, house_brains(arena)[name]) for name in names)
    match = Match(arena, player, opponent, 6, 3, ticks, handicap=handicap)
    whole, alone, plain = executor.play([match, replace(match, games=1, first_game=4), replace(match, handicap=None)])
    assert not any(whole.forfeits) and whole.diagnostics != plain.diagnostics
    for name, values in whole.measures.items():
        np.testing.assert_equal(values[4], alone.measures[name][0])


def test_a_move_that_a_handicap_makes_illegal_is_the_opponents_forfeit(executor):
    player, opponent = (Player(name, house_brains("territory")[name]) for name in ("grazer", "hunter"))
    [result] = executor.play([Match("territory", player, opponent, 6, 3, 200, handicap=Handicap(delay=2))])
    assert result.fault is None and result.opponent_fault.kind == "illegal"
