"""A soccer brain made of the toolkit's calls. One player runs at the ball, a second receives, and three keep posts."""

from typing import Any

import numpy as np
from numba import njit

from sim.network import evaluate
from sim.simd import load, maximum, minimum, splat, sqrt, store, where
from sim.soccer import lookahead, toolkit

TUNABLE = {
    "trust": (0.8, 0.0, 1.0, "the network's share in the worth of a touch, once it is learned"),
    "scale": (1.4, 0.5, 3.0, "worth for each unit of the network's output"),
    "offset": (0.35, -0.5, 1.5, "taken from the network's scaled output"),
    "noise": (0.0, 0.0, 0.5, "a passing taste for some ball velocities, to explore in training games"),
    "samples": (160.0, 20.0, 400.0, "runs tried each tick for the first touch, and half as many for the second"),
    "pace": (2.4, 1.0, 6.0, "how fast opponents are expected to close on our ball"),
}
# For each job and player, a plan is an aim and the run made from it. A job holds a player's number plus 1, or 0.
STATE = {"aims": (2, 5, 4), "runs": (2, 5, 2, 3), "jobs": (2,), "their_vel": (5, 2), "taste": (3,)}
LOG = {"touch": 60}

Array = Any  # an array, or a vector of `sim.simd`
HORIZON, SAMPLES, FEATURES, REPLAYS, NO_TOUCH = 64, 20, 60, 32, -9.0
TIMES, EVERY_TICK, OPPONENTS = np.cumsum(np.linspace(1.2, 10.5, SAMPLES)), np.arange(HORIZON + 1.0), np.arange(5, 10)
HASTE, BUMP, LOYALTY = 0.0038, 0.115, 0.03  # the worth of a tick, of a collision, and of not swapping jobs
CHASE, RECEIVE, NOW = np.array([0, 1, 0])  # as plain ints, each value would compile its own copy of a function
compiled = njit(error_model="numpy")
between: Any = compiled(lambda rng, low, high: low + (high - low) * rng.random())


@compiled
def chance(lead: Array) -> Array:
    """A smooth step from 0 to 1."""
    return 0.5 + 0.5 * lead / sqrt(1.0 + lead * lead)


@compiled
def worth_if_lost(x: Array, y: Array) -> Array:
    """The worth of the opponents having the ball here."""
    return (x - 900.0) * 0.00042 - 0.021 - 19000.0 / (160000.0 + x * x + (y - 400.0) * (y - 400.0))


@compiled
def judge(params: Any, players: Array, balls: Array, ticks: Array, who: Array, us: Array) -> Any:
    """Each touch's worth if we may meet the ball again, its worth if we leave it, and the network's inputs."""
    race = toolkit.race(players, balls, ticks, who, TIMES, 12.0)
    worths, features = np.empty((2, len(balls)), np.float32), np.empty((FEATURES, len(balls)), np.float32)
    keeper, rear = players[5 + np.argmax(players[5:, 0])], players[np.argmin(players[:5, 0]), 0]
    for n in range(0, len(balls), 16):
        bx, by, vx, vy = load(balls[:, 0], n), load(balls[:, 1], n), load(balls[:, 2], n), load(balls[:, 3], n)
        px, py, pvx, pvy = load(us[:, 0], n), load(us[:, 1], n), load(us[:, 2], n), load(us[:, 3], n)
        tick, goal, end, margin = load(ticks, n), load(race.goal, n), load(race.end_tick, n), load(race.margin, n)
        speed, best = minimum(sqrt(vx * vx + vy * vy), 15.0), splat(NO_TOUCH)
        lost = loss = if_lost = splat(0)
        for sample in range(SAMPLES):
            x, y, theirs = load(race.x[sample], n), load(race.y[sample], n), load(race.theirs[sample], n)
            time = where(goal == 0, TIMES[sample], minimum(end, TIMES[sample]))
            run = maximum(time - 1.3, 0) + 0.2 * tick
            threat = chance((params.pace * run * run / (run + 4) + 32 - theirs) / (15.6 + 2.1 * time + 0.42 * tick))
            run, drift = time + 0.28 * tick, 6 * time / (time + 6)
            dx, dy = px + pvx * drift - x, py + pvy * drift - y
            lead = 7.2 * time * time / (time + 4) - sqrt(dx * dx + dy * dy) - 10.5
            lead = maximum(lead, 7.2 * run * run / (run + 4) - load(race.ours[sample], n))
            kept = chance((lead + 6.6) * (1 / 28)) * minimum(time * 0.16, 1)
            to_goal = (1779 - x) * (1779 - x) + 1.5 * (y - 400) * (y - 400)
            if_kept = 0.175 - 0.0026 * speed + 0.0028 * vx + (x - 900) * 0.00035 + 29500 / (160000 + to_goal)
            if_lost, newly_lost = worth_if_lost(x, y) - 0.0027 * time, maximum(0.75 * threat - lost, 0)
            lost, loss = lost + newly_lost, loss + newly_lost * if_lost
            best = maximum(best, loss + (1 - lost) * (if_lost + kept * (if_kept - 0.0027 * time - if_lost)))
            store(features[sample], n, 4 * threat - 1)
            store(features[SAMPLES + sample], n, 2 * kept - 1)
        scores = where(goal > 0, minimum(0.5 + margin / (5.2 + 0.52 * end), 1), 0)
        concedes = where((vx < 0) & (margin > -24) & (end < 200), 1, 0)
        ending = if_lost + scores * (1.08 - 0.0027 * minimum(end, 300) - if_lost) - concedes * (1.3 + if_lost)
        left = loss + (1 - lost) * ending
        store(worths[0], n, maximum(best - 0.15 * concedes * (1 - lost), left))
        store(worths[1], n, left)
        side = where(by > 400, 1, -1)  # the pitch is mirrored, so that the network learns one half of it
        ball = (bx - 1100) / 450, side * (by - 400) / 150 - 1, vx / 8, side * vy / 8, speed / 4 - 3, tick / 12 - 1
        shot = scores - concedes, 80 / (40 + end), maximum(margin / 150, -2), 2 * lost - 1, 2 * left, 2 * best
        toucher = (px - bx) / 30, side * (py - by) / 30, pvx / 5, side * pvy / 5
        cover = splat(keeper[0] / 300 - 5), side * (keeper[1] / 200 - 2), side * keeper[3] / 4, splat(rear / 400 - 1)
        for row, feature in enumerate(ball + shot + toucher + cover):
            store(features[2 * SAMPLES + row], n, feature)
    return worths[0], worths[1], features.T


@compiled
def roll(players: Array, pos: Array, vel: Array, start: int, path: Array, risks: Array) -> None:
    """From `start` on, fill in the ball's path, the chance that it has been lost, and the worth of that loss."""
    lookahead.ball_path(pos, vel, path[start:])
    race = toolkit.race(players, path[start : start + 1], np.full(1, start), np.full(1, -1), EVERY_TICK, 7.0)
    for tick in range(start + 1, HORIZON + 1):
        time, run = tick - start, tick - 0.8 * start - 1.3 * min(start, 1)
        lead = (5.4 * run * run / (run + 4) + 32 - race.theirs[time, 0]) / (11.6 + 1.45 * time)
        threat = 0.345 + 0.345 * lead / np.sqrt(1 + lead * lead)
        risks[tick, 0] = max(risks[tick - 1, 0], risks[start, 0] + (1 - risks[start, 0]) * threat)
        newly_lost = risks[tick, 0] - risks[tick - 1, 0]
        risks[tick, 1] = risks[tick - 1, 1] + newly_lost * worth_if_lost(path[tick, 0], path[tick, 1])


@compiled
def sample_runs(rng: Any, state: Any, players: Array, path: Array, risks: Array, start: int, job: int, n: int) -> Any:
    """Runs to try: the last plans, changes to them, and about n aims. Players who are sooner at the ball get more."""
    gaps = toolkit.path_gaps(players[:5], path)
    soonest, chances, shares, total = np.zeros(5), np.zeros(5), np.zeros(5), 1e-9
    for player in range(5):
        for tick in range(HORIZON, start, -1):
            if gaps[player, tick] < 8 and (job == CHASE or player + 1 != state.jobs[CHASE]):
                soonest[player], chances[player] = tick, chances[player] + 1
                shares[player] = (1.1 - risks[tick, 0]) / (12.0 + tick - start) ** 2
        total += shares[player]
    who, aims, count = np.full(REPLAYS + n + 10, 0), np.zeros((REPLAYS + n + 10, 4)), REPLAYS
    for player in range(5):
        last = state.aims[job, player]
        for _ in range(2 + int(n * shares[player] / total) if chances[player] else 0):
            kind, size = between(rng, 0.0, 1.0), between(rng, 0.0, 1.0)
            if last[0] > 0 and kind < 0.35:
                time, turn = last[0] + between(rng, -3.6, 2.4) * size, between(rng, -0.25, 0.25) * size * size
                dx, dy, push = last[1] - turn * last[2], last[2] + turn * last[1], last[3] + between(rng, -1.0, 2.0)
            else:
                time = soonest[player] + size * size * min(chances[player], 28) - between(rng, 0.0, 1.0)
                ball, push = path[min(int(time), HORIZON)], between(rng, 0.0, 8.0)
                dx, dy, speed = between(rng, -85.0, 115.0), between(rng, -100.0, 100.0), between(rng, 4.0, 18.0)
                if kind > 0.67:  # a shot, straight or at the goal's mirror image in a side wall
                    image = -380 if kind > 0.93 else 1190 if kind > 0.86 else 400
                    dx, dy, speed = 1779 - ball[0], image + between(rng, -185.0, 185.0) - ball[1], 10 + speed / 2
                speed /= np.sqrt(dx * dx + dy * dy + 1e-9)
                dx, dy = dx * speed - ball[2], dy * speed - ball[3]
            who[count], aims[count, 0], aims[count, 1], aims[count, 2], aims[count, 3] = player, time, dx, dy, push
            count += 1
    runs, _ = toolkit.runs_to_ball(players, who[:count], aims[:count], path)
    for row in range(REPLAYS):  # all ten plans as they stand, then the job holder's with small changes
        source, who[row] = (row // 5, row % 5) if row < 10 else (job, max(int(state.jobs[job]) - 1, 0))
        last, legs = state.aims[source, who[row]], state.runs[source, who[row]]
        size = (row >= 10) * (0.3 + 14 * between(rng, 0.0, 1.0) ** 2) / max(last[0], 1.0)
        for leg in range(2):
            runs[row, leg, 0], runs[row, leg, 2] = legs[leg, 0] + between(rng, -size, size), legs[leg, 2]
            runs[row, leg, 1] = legs[leg, 1] + between(rng, -size, size)
            aims[row, leg], aims[row, leg + 2] = last[leg], last[leg + 2]
    return who[:count], aims, runs


@compiled
def search(view: Any, players: Array, path: Array, risks: Array, start: int, job: int) -> Any:
    """Keep each player's best run at the ball after `start`, and give one the job. Returns its tick and ball."""
    params, state, taste, rear = view.params, view.state, view.state.taste, np.argmin(players[:5, 0])
    who, aims, runs = sample_runs(view.rng, state, players, path, risks, start, job, int(params.samples / (1 + job)))
    touches, ball = toolkit.try_runs(players, who, runs, path), path[start : start + 1]
    worths, _, features = judge(params, players, touches.ball, touches.tick, touches.who, touches.player)
    if_left = judge(params, players, ball, np.full(1, start), np.full(1, -1), ball)[1][0]
    learned, trust = np.empty((len(worths), 1), np.float32), params.trust if len(view.arrays.touch) else 0.0
    evaluate(view.arrays.touch, features, learned)
    bests, chosen, best, best_unlearned = np.full(5, NO_TOUCH), -1, NO_TOUCH, NO_TOUCH
    for n in range(len(worths)):
        player, tick, run = touches.who[n], touches.tick[n], touches.run[n]
        if tick <= start or (job == RECEIVE and player + 1 == state.jobs[CHASE]):
            continue
        cost = HASTE * (tick - start) + BUMP * min(max(0.4 - touches.clearance[n] / 8, 0.0), 0.7)
        cost += 0.2 * (1 + job) * (player == rear) - LOYALTY * (state.jobs[job] == player + 1)
        unlearned = risks[tick, 1] + (1 - risks[tick, 0]) * worths[n] - cost
        shift = trust * (params.scale * learned[n, 0] - params.offset - worths[n])
        shift += params.noise * np.sin(taste[0] * touches.ball[n, 2] + taste[1] * touches.ball[n, 3] + taste[2])
        worth, best_unlearned = unlearned + (1 - risks[tick, 0]) * shift, max(best_unlearned, unlearned)
        if worth > bests[player]:
            bests[player], aims[run, 0] = worth, min(max(aims[run, 0], tick - 1.0), tick)
            for part in range(6):
                state.runs[job, player, part // 3, part % 3] = runs[run, part // 3, part % 3]
                state.aims[job, player, part % 4] = aims[run, part % 4]
        if worth > best:
            chosen, best = n, worth
    if chosen < 0 or (if_left + 0.04 * job > best_unlearned and (job == RECEIVE or if_left > 0.3)):
        state.jobs[job] = 0
        return start, path[start]
    for column in range(FEATURES if job == CHASE else 0):
        view.log.touch[column] = features[chosen, column]
    state.jobs[job] = touches.who[chosen] + 1
    return touches.tick[chosen], touches.ball[chosen]


@compiled
def take_posts(players: Array, jobs: Array, path: Array, contest: int, until: int) -> Array:
    """Wanted velocities to a keeper's, two defenders' and two forwards' posts, around the ball's next contest."""
    costs, points, x, y = np.zeros((5, 5)), np.zeros((5, 2)), path[contest, 0], path[contest, 1] - 400
    back, wing = min(230 / np.sqrt((x - 40) ** 2 + y * y), 1.0), min(max(y, -76.0), 76.0)
    xs = 172 + 0.11 * x, 14 + 0.64 * x, x + (40 - x) * back, min(x + 292 - wing, 1525.0), min(x + 292 + wing, 1525.0)
    guard = min(max(y * 287 / (x + 400), -150.0), 150.0)
    for tick in range(HORIZON if path[HORIZON, 0] < 12 else 0):  # a shot is met where it passes the keeper's post
        guard = path[tick, 1] - 400 if path[tick, 0] > xs[0] else guard
    ys = guard, 0.64 * y, y * (1 - back), 0.21 * y - 128, 0.21 * y + 128
    for post, need in enumerate((3000.0, 0.0, -97.0, 158 + 2 * wing, 158 - 2 * wing)):
        for player in range(5):
            px, py, vx, vy = players[player]
            far = np.sqrt((px + 4 * vx - xs[post]) ** 2 + (py + 4 * vy - 400 - ys[post]) ** 2)
            if player + 1 != jobs[CHASE] and player + 1 != jobs[RECEIVE]:
                costs[player, post] = far * (0.7 + far / 1500) * (1.25 if post == 0 else 1.0) - need
    posts, pushes = toolkit.assign(costs), toolkit.separations(players, 4.0, 64.0)
    for player in range(5):
        points[player, 0], points[player, 1] = xs[posts[player]], 400 + ys[posts[player]]
    wanted = toolkit.velocities_to(players[:5], points)
    for player in range(5):
        (px, py, vx, vy), give = players[player], 0.25 if posts[player] > 0 else 0.0
        dx, dy = wanted[player, 0] + give * pushes[player, 0], wanted[player, 1] + give * pushes[player, 1]
        for tick in range(min(until, 24), 0, -1):  # step out of the way of our own ball
            off_x, off_y = px + min(tick, 6) * vx - path[tick, 0], py + min(tick, 6) * vy - path[tick, 1]
            if off_x * off_x + off_y * off_y < 2500 and (path[tick, 2] > 0 or (posts[player] > 0 and jobs[CHASE] > 0)):
                side = 9.0 if off_y * path[tick, 2] > off_x * path[tick, 3] else -9.0
                dx, dy = -side * path[tick, 3], side * path[tick, 2]
        wanted[player, 0], wanted[player, 1] = dx, dy
    return wanted


@compiled
def move(view: Any) -> Array:
    players, state = toolkit.all_players(view.my_pos, view.my_vel, view.opp_pos, view.opp_vel), view.state
    if view.params.noise > 0 and between(view.rng, 0.0, 1.0) < 0.02:
        for part, spread in enumerate((0.35, 0.35, 3.14)):
            state.taste[part] = between(view.rng, -spread, spread)
    path, risks, guesses = np.zeros((HORIZON + 1, 4)), np.zeros((HORIZON + 1, 2)), np.zeros((5, 1, 3))
    roll(players, view.ball_pos, view.ball_vel, NOW, path, risks)
    for row in range(5):  # opponents go on turning as they are, and one who is about to touch the ball bends its path
        for axis in range(2):
            guesses[row, 0, axis] = 7 * view.opp_vel[row, axis] - 6 * state.their_vel[row, axis]
            guesses[row, 0, 2], state.their_vel[row, axis] = 11, view.opp_vel[row, axis]
    theirs = toolkit.try_runs(players, OPPONENTS, guesses, path)
    if len(theirs.tick):
        first = np.argmin(theirs.tick)
        roll(players, theirs.ball[first, :2], theirs.ball[first, 2:], theirs.tick[first], path, risks)
    tick, ball = search(view, players, path, risks, NOW, CHASE)
    if state.jobs[CHASE] and risks[tick, 0] < 0.56:
        risks[tick, 0] = risks[tick, 1] = 0.0
        roll(players, ball[:2], ball[2:], tick, path, risks)
        reception, _ = search(view, players, path, risks, tick, RECEIVE)
        until = reception if state.jobs[RECEIVE] else tick + 30
    else:
        tick, until, state.jobs[RECEIVE] = 0, 0 if state.jobs[CHASE] else 30, 0
    contest = tick
    while contest < min(tick + 20, HORIZON, until or HORIZON) and risks[contest, 0] < 0.41:
        contest += 1
    wanted = take_posts(players, state.jobs, path, contest, until)
    for job in range(2):
        planned = toolkit.follow_runs(state.runs[job])
        for player in range(5):
            state.aims[job, player, 0] -= 1
            if state.jobs[job] == player + 1:
                wanted[player, 0], wanted[player, 1] = planned[player, 0], planned[player, 1]
    return toolkit.steer(players[:5], wanted)
