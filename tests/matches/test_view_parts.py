"""Named state, logs and arrays in a brain's view, and the light records that keep a log."""

import io
from dataclasses import replace

import numpy as np
import pytest

from harness.arenas.brain import BadBrain, Brain
from harness.arenas.registry import house_brains
from harness.matches.match import Match, Player
from sim.arena import Field
from sim.npz import packed
from sim.soccer.roles import TEAM
from tests.scripts import STICKS

COUNTING = """
from numba import njit
STATE = {{"moves": int, "piles": (2, 3)}}
LOG = {{"seen": 3, "late": float, "never": 2}}
{decorator}
def move(view):
    alias = view
    alias.state.moves += 1
    view.log.seen[:] = float(view.pile), float(alias.state.moves), alias.state.piles[1, 2]
    alias.state.piles[1, 2] = view.pile
    if view.pile < 5:
        view.log.late = view.arrays.table[1] + len(view.arrays.seen) + view.memory[6]
    return 1
"""


def records(executor, brain, arena=STICKS, opponent="timid", games=4, kept=4, **more):
    opponent = Player(opponent, house_brains(arena)[opponent])
    [result] = executor.play([Match(arena, Player("a", brain), opponent, games, 0, kept_games=kept, **more)])
    assert not result.fault, result.fault
    return result, {game: dict(np.load(io.BytesIO(each))) for game, each in result.kept.items()}


@pytest.mark.parametrize("decorator", ["", "@njit"])
def test_state_lasts_through_a_game_and_a_log_through_a_tick(executor, decorator):
    _, kept = records(executor, Brain(COUNTING.format(decorator=decorator), packed({"table": np.array([0, 70])})))
    assert len(kept) == 4
    for game in kept.values():
        piles, moves, before = game["log.seen"].T
        assert (piles == game["pile"]).all() and (moves == np.arange(1, len(piles) + 1)).all()
        assert before.tolist() == [0, *piles[:-1]]
        np.testing.assert_equal(game["log.late"], np.where(piles < 5, 70 + piles, np.nan))
        assert np.isnan(game["log.never"]).all()


SELDOM = """
LOG = {"rare": float}
def move(view):
    view.memory[0] += 1
    if view.memory[0] % 37 == 5:
        view.log.rare = view.memory[0]
    return view.ball_pos - view.my_pos
"""


def test_a_long_game_keeps_regular_rows_all_rare_ones_and_every_event_however_it_is_batched(executor):
    result, kept = records(executor, Brain(SELDOM), "soccer", "chaser", games=6, kept=3, ticks=1500)
    assert list(kept) == [0, 1, 2]
    for number, game in kept.items():
        logged = ~np.isnan(game["log.rare"])
        assert game["tick"][logged].tolist() == list(range(4, 1500, 37)) and {*range(0, 1500, 10)} <= {*game["tick"]}
        assert len(game["tick"]) < 200 and (game["state"][:, -1, :2] == game["ball_pos"]).all()
        goals = np.cumsum([0, *game["events.goal"]]) * 9000 / 1500
        assert goals[-1] == result.scores[number] and (game["score_so_far"] == goals[game["tick"]]).all()
    assert any(game["events.goal"].any() for game in kept.values())
    [alone] = executor.play([replace(result.match, games=1, first_game=2)])
    assert alone.kept[2] == result.kept[2]


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ('STATE = {"a": (40, 40)}', "up to 1,000 numbers"),
        ('STATE = {"a": str}', "float or int"),
        ('STATE = {"a": SIZE}', "literal table"),
        ('STATE = {"a b": 1}', "literal table"),
        ('STATE = {"size": 1}', "Rename it"),
        ('LOG = {"a": 0}', "literal table"),
        ('TUNABLE = {"a": (1, 0, 2, 3)}', "A description"),
    ],
)
def test_a_table_that_cannot_be_read_says_what_it_should_be(table, complaint):
    with pytest.raises(BadBrain, match=complaint):
        Brain(f"{table}\ndef move(view):\n    return view.state, view.log\n").program.view_parts(TEAM)


def test_a_brain_may_use_those_names_for_its_own_ends(executor):
    source = (
        "STATE = {'a': 'b'}\nLOG = []\ndef move(view):\n    *_, memory, params, rng = view\n    return len(STATE)\n"
    )
    assert len(records(executor, Brain(source))[1]) == 4


def test_an_arena_s_own_field_comes_before_a_part_of_the_same_name():
    source = "STATE = {'idle': 0}\nLOG = {'a': 1}\ndef move(view):\n    return view.state, view.log\n"
    assert Brain(source).program.view_parts(replace(TEAM, view=(Field("state"),))) == ("log",)


def test_a_tunable_s_description_is_kept_through_tuning_and_costs_no_lines():
    bare, described = (
        Brain(f'TUNABLE = {{"lead": (1, 0, 5{more})}}\ndef move(view):\n    return 1\n')
        for more in ("", ', "How many ticks ahead of the ball a chaser aims, at its present speed"')
    )
    assert described.lines == bare.lines and described.program.code == bare.program.code
    value, *_, description = described.retuned({"lead": 2}).program.tunables["lead"]
    assert value == 2 and description.startswith("How many")
