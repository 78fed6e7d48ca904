from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brains.soccer import daa
from sim.arena import Board
from sim.soccer import rules, step
from sim.soccer.arena import ARENA, TEAM
from sim.soccer.physics import advance

PEER = dict(np.load(Path(__file__).with_name("ticks.npz")))
seeds = st.integers(0, 2**32)


def new_games(game_seeds, ticks):
    games = len(game_seeds)
    boards = [
        Board(np.zeros((games, TEAM.view_size)), np.zeros((games, 5, 2)), np.zeros(games, np.int64)) for _ in range(2)
    ]
    return ARENA.start(game_seeds, ticks, boards), boards


def seen(board, name):
    return board.views[:, TEAM.columns()[name]]


def test_every_tick_measured_on_the_peer_is_matched():
    after, goal = step(PEER["before"], PEER["accelerations"])
    assert len(after) == 1200
    assert np.abs(after - PEER["after"]).max() < 1e-9
    assert (goal == PEER["goal"]).all()


def test_daa_makes_the_peers_decisions():
    View = namedtuple("View", "my_pos ball_pos ball_vel")
    moves = [daa.move(View(state[:5, :2], state[10, :2], state[10, 2:])) for state in PEER["before"]]
    assert np.abs(np.array(moves) - PEER["daa"]).max() < 1e-9


@given(seeds, st.integers(1, 150))
def test_a_world_steps_the_same_in_any_company(seed, count):
    chosen = np.random.default_rng(seed).choice(1200, count)
    everyone, _ = step(PEER["before"], PEER["accelerations"])
    some, _ = step(PEER["before"][chosen], PEER["accelerations"][chosen])
    assert (some == everyone[chosen]).all()


@given(seeds)
def test_the_order_of_the_players_does_not_matter(seed):
    order = np.random.default_rng(seed).permutation(10)
    after, _ = step(PEER["before"][:, [*order, 10]], PEER["accelerations"][:, order])
    assert np.abs(after - PEER["after"][:, [*order, 10]]).max() < 1e-9


@given(seeds)
def test_contacts_in_open_play_keep_momentum(seed):
    rng = np.random.default_rng(seed)
    states = np.concatenate([rng.uniform(300, 500, (50, 11, 2)), rng.uniform(-5, 5, (50, 11, 2))], axis=2)
    mass = np.array([24.0**2] * 10 + [8.0**2])
    after, _ = step(states, np.zeros((50, 10, 2)))
    assert (after[..., 2:] != states[..., 2:]).any()
    assert np.allclose(mass @ after[..., 2:], mass @ states[..., 2:])


@given(st.floats(2, 1.7e308))
def test_any_long_acceleration_is_scaled_to_the_cap(size):
    state = np.array([[[500, 400, 0, 0], [900, 400, 0, 0]]])
    after, _ = step(state, np.array([[[size, -size]]]))
    assert after[0, 0, 2:] == pytest.approx([1.5 / 2**0.5, -1.5 / 2**0.5])


def test_many_ticks_at_once_equal_single_ticks_and_stop_at_a_goal():
    together, goal, touched = PEER["before"].copy(), np.empty(1200, int), np.empty(1200, int)
    advance(together, PEER["accelerations"], 12, goal, touched)
    apart = PEER["before"]
    for _ in range(12):
        apart, apart_goal = step(apart, PEER["accelerations"])
    assert (together == apart).all() and (goal == apart_goal).all()
    scored = PEER["goal"] != 0
    assert np.abs(together[scored] - PEER["after"][scored]).max() < 1e-9


def test_the_toucher_is_reported():
    states = np.array([[[100, 100, 0, 0], [500, 400, 0, 0], [540, 400, -15, 0]]], float)
    goal, touched = np.empty(1, int), np.empty(1, int)
    advance(states, np.zeros((1, 2, 2)), 1, goal, touched)
    assert touched[0] == 0b10


def test_arrays_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match="accelerations"):
        step(PEER["before"], PEER["accelerations"][:, :5])


def test_each_side_sees_the_kick_off_as_if_it_defended_x_zero():
    games, (blue, red) = new_games([7], 10)
    games.show()
    drift = (np.random.default_rng(7).random(2) - 0.5) * 1.5
    assert (seen(blue, "my_pos") == np.ravel(rules.KICK_OFF_SPOTS)).all()
    assert (seen(red, "my_pos") == seen(blue, "my_pos")).all()
    assert (seen(red, "opp_pos") == seen(blue, "opp_pos")).all()
    assert (seen(blue, "ball_vel") == drift).all()
    assert (seen(red, "ball_vel") == drift * [-1, 1]).all()


def blue_chases_until_a_goal(ticks):
    games, (blue, _) = new_games([3], ticks)
    while games.show() and not (seen(blue, "my_score") + seen(blue, "opp_score")).any():
        blue.moves[:] = seen(blue, "ball_pos") - seen(blue, "my_pos").reshape(5, 2)
        games.advance()
    return games, blue


def test_a_goal_brings_a_kick_off_and_one_in_the_last_tick_does_not_count():
    games, blue = blue_chases_until_a_goal(9000)
    goal_tick = games.ticks_played()
    second_draw = np.random.default_rng(3).random((2, 2))[1]
    assert (seen(blue, "ball_vel") == (second_draw - 0.5) * 1.5).all()
    assert seen(blue, "time") == goal_tick / 9000
    assert (blue_chases_until_a_goal(goal_tick)[0].scores() == 0).all()
    one_longer = blue_chases_until_a_goal(goal_tick + 1)[0].scores()
    assert abs(one_longer[0, 0]) == 9000 / (goal_tick + 1) and one_longer.sum() == 0
