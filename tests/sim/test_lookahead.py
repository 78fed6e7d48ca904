import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from sim.soccer import lookahead
from sim.soccer.lookahead import ball_path, earliest_touches, goal_crossings, run_ups
from sim.soccer.physics import advance

seeds = st.integers(0, 2**32)
PLACES = {
    "open play": [(900, 400)],
    "side walls": [(700, 30), (1100, 770)],
    "posts": [(30, 200), (30, 600), (1769, 200), (1769, 600)],
    "corners": [(40, 30), (40, 770), (1759, 30), (1759, 770)],
    "goal mouths": [(50, 400), (1749, 400)],
}
everywhere = pytest.mark.parametrize("place", PLACES)


def scatter(rng, centre, count, spread, speed):
    """Some start in a wall or a post, or over their top speed, as they can after a contact."""
    positions = np.clip(centre + rng.normal(0, spread, (count, 2)), (21, 4), (1778, 796))
    return np.hstack([positions, rng.uniform(-speed, speed, (count, 2))])


def scene(seed, place, balls=1):
    rng = np.random.default_rng(seed)
    centre, ball_speed = rng.choice(PLACES[place]), rng.choice([1, 5, 16])
    return rng, scatter(rng, centre, 1, 60, 7)[0], scatter(rng, centre, balls, 30, ball_speed)


def path_of(ball, ticks):
    path = np.empty((ticks + 1, 4))
    ball_path(ball[:2], ball[2:], path)
    return path


def refereed(states, steer, ticks):
    """States, goals and touches after each tick, where index 0 is the start."""
    states, history = states.copy(), []
    for tick in range(ticks + 1):
        goal, touched = np.empty(len(states), int), np.empty(len(states), int)
        advance(states, steer(states), min(tick, 1), goal, touched)
        history.append((states.copy(), goal, touched))
    return [np.array(each) for each in zip(*history, strict=True)]


def refereed_balls(balls, ticks):
    states, goals, _ = refereed(balls[:, None], lambda _: np.empty((len(balls), 0, 2)), ticks)
    return states[:, :, 0], goals


def first_tick(happened):
    return np.where(happened.any(axis=0), happened.argmax(axis=0), np.inf)


def touches_of(player, pushes, path):
    outputs = np.empty(len(pushes)), np.empty((len(pushes), 4)), np.empty((len(pushes), 4))
    return run_ups(player[:2], player[2:], pushes, path, *outputs), *outputs


def earliest_of(player, path):
    ticks = np.empty(1)
    earliest_touches(player[None, :2], player[None, 2:], path, ticks)
    return ticks[0]


def crossings_of(balls, horizon):
    outputs = np.empty(len(balls)), np.empty((len(balls), 2)), np.empty(len(balls))
    goal_crossings(np.array(balls, float), horizon, *outputs)
    return outputs


def fan(count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return 1.5 * np.column_stack([np.cos(angles), np.sin(angles)])


@everywhere
@given(seeds)
def test_the_balls_path_is_the_referees(place, seed):
    _, _, balls = scene(seed, place, 20)
    states, goals = refereed_balls(balls, 60)
    path = np.empty((61, 4))
    for index, ball in enumerate(balls):
        assert ball_path(ball[:2], ball[2:], path) == goals[-1, index]
        assert np.abs(path - states[:, index]).max() < 1e-9


@everywhere
@given(seeds, st.integers(1, 130), st.integers(0, 60))
def test_run_ups_touch_when_and_how_the_referee_says(place, seed, count, horizon):
    rng, player, balls = scene(seed, place, 4)
    pushes = rng.normal(0, 1, (count, 2))
    pushes[rng.integers(count)] = np.nan, 1e300
    for ball in balls:
        worlds = np.tile([player, ball], (count, 1, 1))
        states, _, touched = refereed(worlds, lambda _: pushes[:, None], horizon)
        total, ticks, out_balls, out_players = touches_of(player, pushes, path_of(ball, horizon))
        assert (ticks == first_tick(touched)).all()
        hit, after = np.isfinite(ticks), np.stack([out_players, out_balls], axis=1)
        assert total == hit.sum()
        assert np.allclose(after[hit], states[ticks[hit].astype(int), hit], rtol=0, atol=1e-8)
        assert np.isnan(after[~hit]).all()


def test_a_head_on_meeting_at_the_edge_of_range_is_found():
    player, ball = np.array([400, 400, 7.5, 0]), np.array([400 + 32 + 40 * 22.5 - 1, 400, -15, 0])
    assert touches_of(player, fan(1), path_of(ball, 40))[1] == 40
    assert earliest_of(player, path_of(ball, 40)) == 40
    assert earliest_of(player, path_of(ball, 39)) == np.inf


@everywhere
@given(seeds)
def test_no_steering_touches_before_the_earliest_tick(place, seed):
    rng, player, balls = scene(seed, place, 4)
    leads = rng.uniform(0, 30, (64, 2, 1))

    def steer(states):
        ahead = states[64:, :, :2] + leads * states[64:, :, 2:]
        return np.vstack([fan(64), ahead[:, 1] - ahead[:, 0]])[:, None]

    for ball in balls:
        _, _, touched = refereed(np.tile([player, ball], (128, 1, 1)), steer, 40)
        assert earliest_of(player, path_of(ball, 40)) <= first_tick(touched).min()


@given(seeds)
def test_the_earliest_tick_is_exact_from_rest_to_a_still_ball(seed):
    offset = fan(360)[seed % 360] * np.random.default_rng(seed).uniform(25, 200)
    player, path = (
        np.array([900.0, 400, 0, 0]),
        path_of(np.array([900 + offset[0], 400 + offset[1], 0, 0]), 60),
    )
    assert earliest_of(player, path) == touches_of(player, offset[None], path)[1][0] < np.inf


def test_in_open_play_the_earliest_tick_is_seldom_more_than_two_early():
    rng = np.random.default_rng(0)
    players, balls = scatter(rng, (900, 400), 300, 80, 5), scatter(rng, (900, 400), 300, 80, 3)
    paths = [path_of(ball, 150) for ball in balls]
    early = [
        touches_of(player, fan(180), path)[1].min() - earliest_of(player, path)
        for player, path in zip(players, paths, strict=True)
    ]
    assert np.mean(np.array(early) <= 2) > 0.9


@everywhere
@given(seeds, st.integers(0, 200))
def test_balls_reach_an_end_when_and_where_the_referee_says(place, seed, horizon):
    _, _, balls = scene(seed, place, 30)
    states, goals = refereed_balls(balls, horizon)
    ticks, points, scored = crossings_of(balls, horizon)
    # From outside, a post's bounce looks like a wall's, so a turn beside a post may be either.
    turned = np.diff(np.sign(states[..., 2]), axis=0, prepend=np.sign(states[:1, :, 2])) != 0
    by_post = (np.abs(np.abs(states[..., 1] - 400) - 200) < 30) & (np.abs(states[..., 0] - 899.5) > 849.5)
    assert (ticks <= first_tick((goals != 0) | (turned & ~by_post))).all()
    for index in np.isfinite(ticks).nonzero()[0]:
        tick, point = int(ticks[index]), points[index]
        assert scored[index] == goals[tick, index]
        if scored[index]:
            assert np.abs(point - states[tick, index, :2]).max() < 1e-6
        else:
            assert abs(point[0] - 899.5) > 871.5 and not 200 < point[1] < 600
            if not by_post[tick, index]:
                start, end = states[tick - 1 : tick + 1, index]
                halfway = end[:2] - end[2:] / 2
                assert turned[tick, index]
                assert min(np.abs(point - start[:2]).max(), np.abs(point - halfway).max()) < 1e-6
    assert np.isnan(points[np.isinf(ticks)]).all() and not scored[np.isinf(ticks)].any()


def test_a_ball_is_followed_off_a_post_and_those_going_nowhere_never_cross():
    off_post, in_goal = (1700, 202, 15, 0), (5, 400, -3, 0)
    nowhere = [(900, 400, 0, 0), (900, 400, 0, 9), (np.nan, 400, 1, 1), (900, 400, np.inf, 0)]
    ticks, points, goals = crossings_of([off_post, in_goal, *nowhere], 1000)
    assert ticks[0] > 100 and points[0, 0] < 28
    assert (ticks[1], goals[1]) == (0, -1)
    assert np.isinf(ticks[2:]).all()


SHAPES = {
    ball_path: [(2,), (2,), (9, 4)],
    run_ups: [(2,), (2,), (3, 2), (9, 4), (3,), (3, 4), (3, 4)],
    earliest_touches: [(5, 2), (5, 2), (9, 4), (5,)],
    goal_crossings: [(3, 4), None, (3,), (3, 2), (3,)],
}


@pytest.mark.parametrize("name", lookahead.__all__)
def test_every_wrong_shape_is_refused(name):
    function = getattr(lookahead, name)
    right = [np.zeros(shape) if shape else 10 for shape in SHAPES[function]]
    function(*right)
    for index, shape in enumerate(SHAPES[function]):
        wrong = [np.delete(right[index], slice(None), axis) for axis in range(len(shape))] if shape else [-1]
        for argument in wrong:
            with pytest.raises(ValueError, match=f"{name}: .* must be"):
                function(*right[:index], argument, *right[index + 1 :])


def test_compiled_code_can_pass_constant_arrays_and_slices():
    pushes, state = fan(98), np.array([[500, 400, 1, 0], [600, 420, -5, 0]], float)

    @njit
    def compiled(state, path, out):
        ball_path(state[1, :2], state[1, 2:], path)
        return run_ups(state[0, :2], state[0, 2:], pushes[::2], path, out[:, 0], out[:, 1:5], out[:, 5:])

    out = np.empty((49, 9))
    total, *expected = touches_of(state[0], pushes[::2].copy(), path_of(state[1], 40))
    assert compiled(np.asfortranarray(state), np.empty((41, 4)), out) == total > 0
    assert np.array_equal(out, np.column_stack(expected), equal_nan=True)
