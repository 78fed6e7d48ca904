"""How far the toolkit's approximate calls are from `advance`, on seeded scenes. The tests hold these to limits."""

import numpy as np

from sim.arena import Floats, Ints
from sim.soccer.lookahead import ball_path
from sim.soccer.physics import advance
from sim.soccer.toolkit import arrival_ticks, race, runs_to_ball, runs_to_points, steer, try_runs

HORIZON = 60
Box = tuple[tuple[float, float], tuple[float, float]]
OPEN_PLAY: Box = ((600, 250), (1200, 550))
SIDE_WALL: Box = ((600, 25), (1200, 80))
GOAL_MOUTH: Box = ((1650, 150), (1750, 650))
ANYWHERE: Box = ((50, 25), (1750, 775))


def velocities(rng: np.random.Generator, count: int, top_speed: float) -> Floats:
    """Velocities in all directions, of which a third are at the top speed."""
    angles, speeds = rng.uniform(0, 2 * np.pi, count), np.minimum(rng.uniform(0, 1.5, count), 1) * top_speed
    return np.column_stack([speeds * np.cos(angles), speeds * np.sin(angles)])


def scatter(rng: np.random.Generator, count: int, box: Box, top_speed: float) -> Floats:
    return np.hstack([rng.uniform(*box, (count, 2)), velocities(rng, count, top_speed)])


def path_of(ball: Floats, ticks: int = HORIZON) -> Floats:
    path = np.empty((ticks + 1, 4))
    ball_path(ball[:2], ball[2:], path)
    return path


def refereed(runners: Floats, runs: Floats, ball: Floats, ticks: int = HORIZON) -> tuple[Ints, Floats]:
    """Each run's tick of touch (0 for none), and its player and ball after that tick or after its last."""
    states = np.stack([runners, np.broadcast_to(ball, runners.shape)], axis=1)
    ends, rows = runs[:, :, 2].cumsum(axis=1), np.arange(len(runs))
    touch_ticks, after = np.zeros(len(runs), np.int64), states.copy()
    goal, touched = np.zeros_like(touch_ticks), np.zeros_like(touch_ticks)
    for tick in range(ticks):
        wanted = runs[rows, (ends > tick).argmax(axis=1), :2]
        advance(states, steer(states[:, 0], wanted).reshape(-1, 1, 2), 1, goal, touched)
        is_running = (touch_ticks == 0) & (ends[:, -1] > tick)
        after[is_running] = states[is_running]
        touch_ticks[is_running & (touched != 0)] = tick + 1
    return touch_ticks, after


def run_errors(box: Box, scenes: int) -> Floats:
    """For each random run that touches by either account, the largest error in its ball and player, or inf."""
    rng, errors = np.random.default_rng(0), []
    for _ in range(scenes):
        ball = scatter(rng, 1, box, rng.choice([3, 15]))[0]
        players = scatter(rng, 10, box, 8)
        players[:, 0] = np.minimum(ball[0] + rng.normal(0, 70, 10), 1750)
        who = rng.integers(10, size=203)
        runs = np.dstack([velocities(rng, 609, 9).reshape(203, 3, 2), rng.integers(0, 12, (203, 3))])
        touches = try_runs(players, who, runs, path_of(ball))
        true_ticks, true_after = refereed(players[who], runs, ball, 36)
        ticks, after = np.zeros_like(true_ticks), np.zeros_like(true_after)
        ticks[touches.run], after[touches.run] = touches.tick, np.stack([touches.player, touches.ball], axis=1)
        error = np.where(ticks == true_ticks, abs(after - true_after).max(axis=(1, 2)), np.inf)
        errors.append(error[ticks + true_ticks > 0])
    return np.concatenate(errors)


def point_errors(count: int) -> tuple[Floats, Floats]:
    """The stated and the true misses of runs to points that one leg is known to reach."""
    rng, far_ball = np.random.default_rng(0), np.array([100.0, 100.0, 0.0, 0.0])
    players, times = scatter(rng, count, OPEN_PLAY, 7.5), rng.integers(1, 30, count)
    known = np.column_stack([velocities(rng, count, 7.5), times])[:, None]
    points = refereed(players, known, far_ball)[1][:, 0, :2]
    runs, misses = runs_to_points(players, np.arange(count), np.column_stack([times, points]))
    return misses, np.linalg.norm(refereed(players, runs, far_ball)[1][:, 0, :2] - points, axis=1)


def aim_errors(scenes: int) -> Floats:
    """The degrees between the asked and the true knock, for aims that miss by under a pixel and touch on time."""
    rng, errors = np.random.default_rng(0), []
    for _ in range(scenes):
        ball, players = scatter(rng, 1, OPEN_PLAY, 8)[0], scatter(rng, 10, OPEN_PLAY, 7.5)
        who, sides = rng.integers(10, size=400), velocities(rng, 400, 5)
        aims = np.column_stack([rng.uniform(1, 28, 400), sides, rng.integers(0, 8, 400)])
        runs, misses = runs_to_ball(players, who, aims, path_of(ball))
        ticks, after = refereed(players[who], runs, ball, 32)
        knocks = after[:, 1, 2:] - ball[2:]
        turns = np.angle((knocks[:, 0] + 1j * knocks[:, 1]) / (sides[:, 0] + 1j * sides[:, 1]), deg=True)
        errors.append(abs(turns[(misses < 1) & (ticks == np.ceil(aims[:, 0]))]))
    return np.concatenate(errors)


def flight_errors(count: int) -> tuple[Floats, float]:
    """The pixels by which `race` misplaces balls after 60 ticks, and the share whose goal it calls wrongly."""
    balls, nobody = scatter(np.random.default_rng(0), count, ANYWHERE, 15), np.zeros(count, np.int64)
    flights = race(np.zeros((0, 4)), balls, nobody, nobody, np.array([float(HORIZON)]), 4.0)
    states, goal, touched = balls[:, None].copy(), nobody.copy(), nobody.copy()
    advance(states, np.zeros((count, 0, 2)), HORIZON, goal, touched)
    errors = np.hypot(flights.x[0] - states[:, 0, 0], flights.y[0] - states[:, 0, 1])
    return errors[goal == 0], float(np.mean(flights.goal * (flights.end_tick < HORIZON) != goal))


def arrival_errors(box: Box, scenes: int) -> Floats:
    """Ticks between `arrival_ticks` and the first touch of 180 straight runs, which count up to the horizon."""
    rng, angles, errors = np.random.default_rng(0), np.radians(np.arange(0, 360, 2)), []
    fan = np.column_stack([7.5 * np.cos(angles), 7.5 * np.sin(angles), np.full(180, HORIZON)])[:, None]
    for _ in range(scenes):
        ball, player = scatter(rng, 1, box, 15), scatter(rng, 1, box, 7.5)
        ticks = refereed(player.repeat(180, axis=0), fan, ball[0])[0]
        true, stated = ticks[ticks > 0].min(initial=HORIZON + 1), arrival_ticks(player, ball, HORIZON)[0, 0]
        if min(true, stated) <= HORIZON:
            errors.append(abs(min(stated, HORIZON + 1) - true))
    return np.array(errors)


def main() -> None:
    for name, box in {"open play": OPEN_PLAY, "a side wall": SIDE_WALL, "a goal mouth": GOAL_MOUTH}.items():
        errors = run_errors(box, 300)
        print(f"try_runs at {name}: {np.mean(errors < 0.01):.2%} of {len(errors)} touches are within 0.01")
    print(f"runs_to_points: {np.mean(point_errors(5000)[1] < 1):.1%} of reachable points are met within a pixel")
    print(f"runs_to_ball: 95% of knocks are within {np.quantile(aim_errors(200), 0.95):.2f} degrees")
    errors, wrong = flight_errors(20_000)
    print(f"race: 95% of balls are within {np.quantile(errors, 0.95):.1f} pixels, and {wrong:.2%} have the wrong goal")
    for name, box in {"in open play": OPEN_PLAY, "anywhere": ANYWHERE}.items():
        errors = arrival_errors(box, 1500)
        print(f"arrival_ticks {name}: {np.mean(errors <= 1):.1%} of {len(errors)} are within a tick")


if __name__ == "__main__":
    main()
