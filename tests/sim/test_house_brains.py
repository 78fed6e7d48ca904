import ast
import itertools
import sys

import pytest

from checks.copying import copied_share
from checks.imports import imported_names
from harness.arenas.registry import house_brains
from harness.matches.match import Match, Player
from sim.soccer.arena import ARENA, TEAM

HOUSE = house_brains("soccer")
VISIBLE = [name for name in TEAM.rivals if name not in ARENA.sealed]


def match(name, opponent, games, **options):
    players = Player(name, HOUSE[name]), Player(opponent, HOUSE[opponent])
    return Match("soccer", *players, games, seed=5, **options)


def test_the_planner_beats_the_yardstick_by_eighteen(executor):
    (result,) = executor.play([match("planner", "daa", 32)])
    assert result.forfeits == (0, 0)
    assert result.scores.mean() >= 18


@pytest.mark.slow
def test_every_visible_rival_is_between_the_starter_and_the_planner(executor):
    matches = [match(name, TEAM.starter, 32) for name in VISIBLE if name != TEAM.starter]
    matches += [match("planner", name, 4) for name in VISIBLE]
    for result in executor.play(matches):
        pairing = result.match.player.name, result.match.opponent.name
        assert result.forfeits == (0, 0), pairing
        assert result.scores.mean() > 1, pairing


@pytest.mark.parametrize("name", TEAM.rivals)
def test_a_rival_plays_a_game_the_same_in_any_batch(executor, name):
    whole, first, rest = executor.play(
        [match(name, "chaser", games, ticks=2000, first_game=start) for games, start in ((8, 0), (2, 0), (6, 2))]
    )
    assert whole.scores.any()
    assert whole.scores.tolist() == [*first.scores, *rest.scores]


@pytest.mark.parametrize("name", TEAM.rivals)
def test_a_rival_states_its_style_in_one_line_and_stands_alone(name):
    tree = HOUSE[name].tree
    assert len(ast.get_docstring(tree).splitlines()) == 1
    packages = {imported.partition(".")[0] for imported in imported_names(tree)}
    assert packages <= {"numba", "numpy", "sim", *sys.stdlib_module_names}


def test_six_rivals_are_visible_and_none_gives_away_a_hidden_brain():
    assert len(VISIBLE) >= 6
    for name in VISIBLE:
        source = HOUSE[name].source.lower()
        assert not [word for word in (*ARENA.sealed, *TEAM.yardsticks, "yardstick", "run_ups") if word in source]


def test_the_yardsticks_resemble_no_other_house_brain_and_one_outplays_the_planner(executor):
    assert len(TEAM.yardsticks) >= 4
    for name, other in itertools.product(TEAM.yardsticks, HOUSE):
        assert name == other or copied_share(HOUSE[other].tree, HOUSE[name].tree) < 0.2
    assert executor.play([match("passmaster", "planner", 4)])[0].score.low > 5
