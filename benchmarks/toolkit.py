"""The toolkit's calls beside the shipped brains' own versions of them, on the same states from real games.

Run it with `python -m benchmarks.toolkit`. Compiling those brains' functions takes most of its time.
"""

import json
import time
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from benchmarks.kernels import open_play
from benchmarks.toolkit_errors import path_of, velocities
from harness import shipped
from sim.arena import Floats, Ints
from sim.network import evaluate
from sim.network_format import Singles, pack
from sim.soccer.rules import BALL
from sim.soccer.toolkit import assign, race, runs_to_ball, try_runs

BATCH, SCENES, REPEATS, ROUNDS = 128, 32, 40, 5
SHOWCASE: Any = import_module("brains.generated.showcase.v002")
RECORDED: Any = ModuleType("recorded")
exec(json.loads((shipped.ROOT / "recordings/open.json").read_text())["cycles"][0]["source"], vars(RECORDED))
simulate = RECORDED.simulate
NETWORK = pack([(SHOWCASE.W1, SHOWCASE.B1), (SHOWCASE.W2, SHOWCASE.B2), (SHOWCASE.W3[:, None], SHOWCASE.B3)])
TIMES = SHOWCASE.GRID.astype(float)


class Scene(NamedTuple):
    """One batch of work for the player nearest the ball, in the form that each version takes."""

    players: Floats
    path: Floats
    who: Ints
    aims: Floats
    runs: Floats
    ticks: Ints
    balls: Floats
    features: Singles
    costs: Floats
    showcase_work: Singles
    recorded_work: Singles
    half_tick_path: Floats
    coasting: Floats


def scene_of(state: Floats, rng: np.random.Generator) -> Scene:
    players, ball = state[:BALL].copy(), state[BALL]
    who = np.full(BATCH, np.linalg.norm(players[:5, :2] - ball[:2], axis=1).argmin())
    ticks, pushes = rng.integers(8, 30, BATCH), rng.integers(0, 8, BATCH)
    aims = np.column_stack([ticks - 0.5, velocities(rng, BATCH, 1.5), pushes])
    runs = np.dstack([velocities(rng, 2 * BATCH, 7.5).reshape(-1, 2, 2), np.column_stack([ticks - pushes, pushes])])
    balls = np.hstack([np.tile(ball[:2], (BATCH, 1)), velocities(rng, BATCH, 15)])
    showcase_work = np.zeros(SHOWCASE.NW, np.float32)
    showcase_work[:27] = [value for value, _, _ in list(SHOWCASE.TUNABLE.values())[4:31]]
    showcase_work[SHOWCASE.ST :][:40], showcase_work[SHOWCASE.TG :][:32] = players.ravel(), TIMES
    recorded_work, half_tick_path = np.zeros(RECORDED.SIZE, np.float32), np.empty((2 * RECORDED.H + 1, 4))
    ends = runs[:, :, 2].cumsum(axis=1)
    waypoints = players[who, None, :2] + (runs[:, :, :2] * runs[:, :, 2:]).cumsum(axis=1)
    recorded_work[: 6 * BATCH] = np.dstack([waypoints, ends]).reshape(BATCH, 6).T.ravel()
    RECORDED.trace(half_tick_path, 0, *ball)
    coasting = players + np.arange(RECORDED.H + 1)[:, None, None] * np.hstack([players[:, 2:], np.zeros((BALL, 2))])
    features, costs = rng.normal(size=(BATCH, SHOWCASE.NF)).astype(np.float32), rng.uniform(0, 1000, (5, 5))
    theirs = showcase_work, recorded_work, half_tick_path, coasting
    return Scene(players, path_of(ball, SHOWCASE.H), who, aims, runs, ticks, balls, features, costs, *theirs)


def toolkit_runs(scene: Scene) -> float:
    return len(try_runs(scene.players, scene.who, scene.runs, scene.path).run)


def showcase_runs(scene: Scene) -> float:
    """Without the clearance, which `showcase` works out for its best runs alone."""
    total, (x, y, vx, vy) = 0.0, scene.players[scene.who[0]]
    for row in range(BATCH):
        first, second = scene.runs[row, 0], scene.runs[row, 1]
        leg = first[0], first[1], int(first[2])
        total += SHOWCASE.run(scene.path, x, y, vx, vy, *leg, second[0] / 5, second[1] / 5, scene.ticks[row])[0]
    return total


def recorded_runs(scene: Scene) -> float:
    """Without setting up the runs or finding the ball after each touch, which that brain does in `search`."""
    simulate(scene.recorded_work, scene.half_tick_path, scene.coasting, scene.who[0], scene.ticks.max())
    return 0.0


def toolkit_aims(scene: Scene) -> float:
    return float(runs_to_ball(scene.players, scene.who, scene.aims, scene.path)[1][0])


def showcase_aims(scene: Scene) -> float:
    total, (x, y, vx, vy) = 0.0, scene.players[scene.who[0]]
    for row in range(BATCH):
        tick, (when, dx, dy, push) = scene.ticks[row], scene.aims[row]
        spot = scene.path[tick, 0] - 21 * dx, scene.path[tick, 1] - 21 * dy
        total += SHOWCASE.solve(x, y, vx, vy, *spot, when, tick - int(push), dx, dy)[0]
    return total


def toolkit_races(scene: Scene) -> float:
    return float(race(scene.players, scene.balls, scene.ticks, scene.who, TIMES, 12.0).theirs[0, 0])


def showcase_races(scene: Scene) -> float:
    """With the scoring of each race, which the toolkit leaves to the brain."""
    total, (px, py, pvx, pvy) = 0.0, scene.players[scene.who[0]]
    for row in range(BATCH):
        x, y, vx, vy = scene.balls[row]
        tick = float(scene.ticks[row])
        total += SHOWCASE.value(scene.showcase_work, tick, x, y, vx, vy, scene.who[0], px, py, pvx, pvy)
    return total


def toolkit_network(scene: Scene) -> float:
    out = np.empty((BATCH, 1), np.float32)
    evaluate(NETWORK, scene.features, out)
    return float(out[0, 0])


def showcase_network(scene: Scene) -> float:
    total = 0.0
    for row in range(BATCH):
        scene.showcase_work[SHOWCASE.FE] = scene.features[row, 0]
        total += SHOWCASE.net(scene.showcase_work)
    return total


def toolkit_assignment(scene: Scene) -> float:
    return float(assign(scene.costs)[0])


def showcase_assignment(scene: Scene) -> float:
    """Both brains try all 120 orders, inside `move`."""
    best, least = 0, np.inf
    for order in range(120):
        total = 0.0
        for row in range(5):
            total += scene.costs[row, SHOWCASE.PERMS[order, row]]
        if total < least:
            best, least = order, total
    return best


def timer(work: Callable[[Scene], float], scenes: list[Scene]) -> Callable[[], float]:
    """A function that gives the microseconds of one call, from a compiled loop with no bounds checks."""
    compiled: Any = njit()(work)

    @njit()
    def repeat(scene: Scene) -> float:
        total = 0.0
        for _ in range(REPEATS):
            total += compiled(scene)
        return total

    def measure() -> float:
        started = time.process_time()
        for scene in scenes:
            repeat(scene)
        return (time.process_time() - started) / (len(scenes) * REPEATS) * 1e6

    return measure


def main() -> None:
    rng = np.random.default_rng(0)
    scenes = [scene_of(state, rng) for state in open_play()[:SCENES]]
    for pair in (
        (toolkit_runs, showcase_runs),
        (toolkit_runs, recorded_runs),
        (toolkit_aims, showcase_aims),
        (toolkit_races, showcase_races),
        (toolkit_network, showcase_network),
        (toolkit_assignment, showcase_assignment),
    ):
        timers = [timer(work, scenes) for work in pair]
        ours, theirs = np.median([[measure() for measure in timers] for _ in range(ROUNDS)], axis=0)
        print(f"{pair[1].__name__:20} {theirs:6.2f} µs, the toolkit {ours:6.2f} µs: {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
