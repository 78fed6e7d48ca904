import itertools

import numpy as np
import pytest

from benchmarks import toolkit_errors as errors
from benchmarks.toolkit_errors import ANYWHERE, GOAL_MOUTH, OPEN_PLAY, SIDE_WALL, path_of, scatter
from sim.soccer.physics import advance
from sim.soccer.toolkit import (
    all_players,
    arrival_ticks,
    assign,
    follow_runs,
    path_gaps,
    race,
    runs_to_ball,
    runs_to_points,
    separations,
    steer,
    try_runs,
    velocities_to,
)

PATH = path_of(np.array([900.0, 400, 0, 0]))
PLAYERS = np.array([[800.0, 400, 0, 0], [850, 460, 0, 0]])
FIRST = np.zeros(1, np.int64)
CHARGE = np.array([[[7.5, 0, 30]]])


@pytest.mark.parametrize(("box", "share"), [(OPEN_PLAY, 0.99), (SIDE_WALL, 0.99), (GOAL_MOUTH, 0.9)])
def test_runs_touch_the_ball_as_the_referee_says(box, share):
    found = errors.run_errors(box, 30)
    assert len(found) > 300 and np.mean(found < 0.01) > share


def test_a_run_ends_with_its_last_leg():
    tick = try_runs(PLAYERS, FIRST, CHARGE, PATH).tick[0]
    runs = np.array([[[7.5, 0, ticks]] for ticks in (tick - 1, tick, 0, -5, np.nan, np.inf)])
    assert sorted(try_runs(PLAYERS, np.zeros(6, np.int64), runs, PATH).run) == [1, 5]


@pytest.mark.parametrize(("other", "gap"), [((852.5, 460, 0, 0), 12), ((852.5, 490, 0, -10), -48)])
def test_clearance_is_the_least_gap_to_another_player_who_coasts(other, gap):
    touches = try_runs(np.array([PLAYERS[0], other]), FIRST, CHARGE, PATH)
    assert touches.clearance[0] == pytest.approx(gap, abs=0.01)


def test_a_run_to_a_point_within_reach_gets_there():
    stated, true = errors.point_errors(500)
    assert true.max() < 1 and abs(stated - true).max() < 0.01


def test_a_run_to_a_point_out_of_reach_heads_for_it_and_states_its_miss():
    runs, misses = runs_to_points(PLAYERS, FIRST, np.array([[10.0, 1000, 400]]))
    assert runs[0, 0] == pytest.approx([7.5, 0, 10], abs=1e-4) and misses[0] == pytest.approx(140)


def test_a_run_to_the_ball_knocks_it_the_way_that_was_asked():
    found = errors.aim_errors(30)
    assert len(found) > 100 and np.quantile(found, 0.95) < 1


@pytest.mark.parametrize("time", [2, 0, -1, 61, np.nan, np.inf])
def test_a_hopeless_aim_gives_a_run_with_no_ticks(time):
    runs, misses = runs_to_ball(PLAYERS, FIRST, np.array([[time, 1.0, 0, 0]]), PATH)
    assert not runs.any() and misses[0] > 24


def test_a_race_follows_free_balls_closely():
    found, wrong_goals = errors.flight_errors(3000)
    assert np.quantile(found, 0.95) < 8 and wrong_goals < 0.01


def test_a_race_measures_to_each_teams_nearest_player_but_the_one_left_out():
    rng, times = np.random.default_rng(0), np.array([0.0, 2.5, 30])
    players, balls = scatter(rng, 10, ANYWHERE, 7.5), scatter(rng, 77, ANYWHERE, 15)
    ticks, who = rng.integers(0, 20, 77), rng.integers(-1, 10, 77)
    result = race(players, balls, ticks, who, times, 6.0)
    elapsed = (times[:, None] + ticks)[..., None, None]
    places = players[:, :2] + players[:, 2:] * 6 * elapsed / (6 + elapsed)
    distances = np.linalg.norm(places - np.dstack([result.x, result.y])[:, :, None], axis=3)
    distances[:, who[:, None] == np.arange(10)] = np.inf
    np.testing.assert_allclose(result.ours, distances[..., :5].min(axis=2), atol=0.01)
    np.testing.assert_allclose(result.theirs, distances[..., 5:].min(axis=2), atol=0.01)


def test_arrivals_are_within_a_tick_of_the_best_straight_run():
    found = errors.arrival_errors(OPEN_PLAY, 120)
    assert len(found) > 50 and np.mean(found <= 1) > 0.95


def test_a_gap_closes_in_the_tick_of_arrival():
    players = scatter(np.random.default_rng(0), 50, OPEN_PLAY, 7.5)
    balls = np.array([[900.0, 400, 2, 1], [700, 300, 4, 0]])
    for ball, arrivals in zip(balls, arrival_ticks(players, balls, 60).T, strict=True):
        is_closed = path_gaps(players, path_of(ball))[:, 1:] <= 0
        assert (np.where(is_closed.any(axis=1), is_closed.argmax(axis=1) + 1, np.inf) == arrivals).all()


def test_players_steered_to_points_stop_on_them():
    rng, ball = np.random.default_rng(0), [100, 100, 0, 0]
    states = np.array([[player, ball] for player in scatter(rng, 50, OPEN_PLAY, 7.5)])
    points, flags = states[:, 0, :2] + rng.uniform(-100, 100, (50, 2)), np.zeros((2, 50), np.int64)
    for _ in range(40):
        advance(states, steer(states[:, 0], velocities_to(states[:, 0], points)).reshape(50, 1, 2), 1, *flags)
    np.testing.assert_allclose(states[:, 0], np.hstack([points, np.zeros((50, 2))]), atol=1e-6)


def test_a_run_that_is_followed_makes_the_touch_that_was_foretold():
    runs, flags = np.array([[[0, -5, 4], [9, 9, 0], [7, 2, 30.0]]]), np.zeros((2, 1), np.int64)
    touches, states = try_runs(PLAYERS, FIRST, runs, PATH), np.array([[PLAYERS[0], PATH[0]]])
    for _ in range(touches.tick[0]):
        advance(states, steer(states[:, 0], follow_runs(runs))[None], 1, *flags)
    np.testing.assert_allclose(states[0], [touches.player[0], touches.ball[0]], atol=0.01)
    assert list(runs[0, :, 2]) == [0, 0, 34 - touches.tick[0]]


def test_players_who_will_be_too_near_are_shifted_apart():
    players = np.array([[100.0, 100, 5, 0], [170, 100, 0, 0], [170, 140, 0, 0], [900, 400, 0, 0]])
    np.testing.assert_allclose(separations(players, 4.0, 60.0), [[-10, 0], [10, -20], [0, 20], [0, 0]])


def test_all_players_lists_ours_first():
    rows = np.arange(40.0).reshape(10, 4)
    assert (all_players(rows[:5, :2], rows[:5, 2:], rows[5:, :2], rows[5:, 2:]) == rows).all()


@pytest.mark.parametrize("shape", [(1, 1), (3, 6), (5, 5)])
def test_no_assignment_is_cheaper(shape):
    rng, rows = np.random.default_rng(0), np.arange(shape[0])
    every = np.array(list(itertools.permutations(range(shape[1]), shape[0])))
    for _ in range(200):
        costs = rng.integers(-3, rng.choice([3, 100]), shape).astype(float)
        columns = assign(costs)
        assert len(set(columns)) == len(rows) and costs[rows, columns].sum() == costs[rows, every].sum(axis=1).min()


def test_empty_batches_give_empty_answers():
    nobody = FIRST[:0]
    runs, _ = runs_to_ball(PLAYERS, nobody, np.zeros((0, 4)), PATH)
    touches = try_runs(PLAYERS, nobody, runs, PATH)
    assert race(PLAYERS, touches.ball, touches.tick, touches.who, np.ones(3), 4.0).x.shape == (3, 0)


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        (all_players, (PLAYERS, PLAYERS, PLAYERS, PLAYERS)),
        (arrival_ticks, (PLAYERS, PATH[:, :2], 5)),
        (assign, (np.zeros((3, 2)),)),
        (assign, (np.full((2, 2), np.nan),)),
        (follow_runs, (np.zeros((1, 1, 2)),)),
        (separations, (PLAYERS[:, :2], 1.0, 48.0)),
        (path_gaps, (PLAYERS[:, :2], PATH)),
        (race, (PLAYERS, PATH, FIRST, FIRST, np.ones(2), 4.0)),
        (runs_to_ball, (PLAYERS, FIRST + 2, np.ones((1, 4)), PATH)),
        (runs_to_ball, (PLAYERS, FIRST, np.ones((1, 4)), PATH[:1])),
        (runs_to_points, (PLAYERS, FIRST, np.ones((2, 3)))),
        (steer, (PLAYERS, np.zeros((1, 2)))),
        (try_runs, (PLAYERS, FIRST - 1, CHARGE, PATH)),
        (try_runs, (PLAYERS, FIRST, np.zeros((1, 9, 3)), PATH)),
        (try_runs, (np.zeros((11, 4)), FIRST, CHARGE, PATH)),
        (velocities_to, (PLAYERS, PLAYERS)),
    ],
)
def test_a_wrong_argument_is_refused_by_name(call, arguments):
    with pytest.raises(ValueError, match=f"^{call.__name__}: "):
        call(*arguments)
