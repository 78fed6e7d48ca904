"""Solves for the contact that aims the ball, rehearses the run to it, and judges it by the race that follows."""

import math
from typing import Any

import numpy as np
from numba import njit

from sim.soccer.lookahead import ball_path, earliest_touches

# The pitch and its bodies, in pixels and ticks. The ball turns about SIDE or END from a wall, and is in at NET.
LENGTH, WIDTH, CENTRE_Y, HALF_MOUTH = 1799.0, 800.0, 400.0, 190.0
SIDE, END, NET, PLAYER_SIDE, PLAYER_END = 6.0, 26.0, 12.0, 24.0, 44.0
TOUCHING, RUN_SPEED, THRUST, BALL_SPEED = 32.0, 7.5, 1.5, 15.0
REBOUND = 1.8  # of the closing speed, which the ball gains along the line of centres
# Values, in goals: of a ball at their end, of one before a goal, and of having the next touch.
GROUND, DANGER, DANGER_RANGE, CONTROL, NO_TOUCH = 0.48, 0.29, 400.0, 0.145, -9.0
HASTE, PATIENCE = 0.0005, 0.0027  # lost for each tick of a run, and of a pass
MEDDLING = 0.15  # how much worse than a shot on target a further touch may seem
# The race for a struck ball is sampled finely at first, where blocks happen, until it is a lost cause.
RACE_TICKS, FIRST_STRIDE, STRIDE_GROWTH, LONGEST_STRIDE, LOST_CAUSE = 110.0, 1.5, 1.3, 8.0, 0.1
PACE, MATE_PACE, BEHIND = 7.3, 4.7, 29.0  # a receiver needs time in hand, and to get behind the ball
COASTING, LONGEST_DRIFT, SPIN_UP, MOMENTUM = 5.0, 10.0, 5.0, 4.4  # ticks
LEAST_DOUBT, DOUBT = 6.0, 1.3  # a race is uncertain by this many pixels, and this many more each tick
DARING, DUEL = 0.8, 4.4  # opponents reach the ball this much later than they might, give or take this
# The players nearest the ball in time each rehearse so many plans, unless they are too late to matter.
HORIZON, TRIALS, TOO_LATE, TICK_JITTER, ANGLE_JITTER = 60, (22, 12, 6), 10.0, 3.0, 0.6
RUN_UP_SPEED, LONGEST_RUN_UP, TURNING_SPEED, LEEWAY, SLOWEST_PASS = 6.0, 12.0, 7.2, 3.0, 4.0
SHOTS, BANKS, PASS_AHEAD = 0.45, 0.3, 150.0  # shares of the aims tried, and the rest are passes
# Stations are taken around the ball FOLLOW ticks after the next touch. A slide is a share of its sideways offset.
FOLLOW, SETTLING, PRESSING_GAP, TINY = 11.5, 4.0, 50.0, 1e-9
GOAL_LINE, KEEPER_SHARE, KEEPER_SLIDE, COVER_SHARE = 30.0, 0.2, 0.35, 0.65
WING_LEAD, WING_WIDTH, WING_SLIDE, FORWARD_LEAD, FORWARD_SLIDE, FORWARD_LIMIT = 270.0, 220.0, 0.58, 700.0, 0.9, 1500.0

Pair = tuple[float, float]
Body = tuple[float, float, float, float]  # x, y, vx, vy
Plan = tuple[float, float, float]  # the tick of contact, its direction, and the ticks of straight run-up


@njit(forceinline=True, error_model="numpy")
def limited(x: float, y: float, most: float) -> Pair:
    shrink = most / math.sqrt(max(x * x + y * y, most * most))
    return shrink * x, shrink * y


@njit(forceinline=True, error_model="numpy")
def odds(lead: float) -> float:
    """A lead of either sign as a chance, with long tails since opponents make mistakes."""
    return 0.5 + 0.5 * lead / math.sqrt(1.0 + lead * lead)


@njit(forceinline=True, error_model="numpy")
def ground_value(x: float, y: float) -> float:
    wide = DANGER_RANGE**2 + (y - CENTRE_Y) ** 2
    threat = DANGER_RANGE**2 * (1 / (wide + (LENGTH - x) ** 2) - 1 / (wide + x * x))
    return GROUND * (2 * x / LENGTH - 1) + DANGER * threat


@njit(forceinline=True, error_model="numpy")
def covered(ticks: float, pace: float) -> float:
    """How far a player can stray from where it would have coasted."""
    return pace * (ticks - SPIN_UP / 2 if ticks > SPIN_UP else max(ticks, 0.0) ** 2 / (2 * SPIN_UP))


@njit(forceinline=True, error_model="numpy")
def race(crowd: Any, ball: Body, struck: float, striker: int, after: Body) -> float:
    """The value of a ball let go at tick `struck`: opponents may cut it out, and we take it where it suits us."""
    x, y, vx, vy = ball
    clock, stride, free, lost, best = 0.0, FIRST_STRIDE, 1.0, 0.0, NO_TOUCH
    while clock < RACE_TICKS and free > LOST_CAUSE:
        clock, x, y = clock + stride, x + stride * vx, y + stride * vy
        stride = min(stride * STRIDE_GROWTH, LONGEST_STRIDE)
        if not SIDE < y < WIDTH - SIDE:
            y, vy = 2 * min(max(y, SIDE), WIDTH - SIDE) - y, -vy
        over, scored = x - min(max(x, END), LENGTH - END), False
        if over * vx > 0:
            late = min(over / vx, stride)
            scored = abs(y - late * vy - CENTRE_Y) < HALF_MOUTH
            if scored:
                clock, x, y = clock - late, x - over, y - late * vy
            else:
                x, vx = x - 2 * over, -vx
        coast, own_x = min(struck + clock, COASTING + struck / 2, LONGEST_DRIFT), x - BEHIND
        theirs, ours = math.inf, math.inf
        for k in range(5):
            gap = (crowd[k + 5, 0] + coast * crowd[k + 5, 2] - x) ** 2
            theirs = min(theirs, gap + (crowd[k + 5, 1] + coast * crowd[k + 5, 3] - y) ** 2)
            gap = (crowd[k, 0] + COASTING * crowd[k, 2] - own_x) ** 2 + (crowd[k, 1] + COASTING * crowd[k, 3] - y) ** 2
            ours = min(ours, math.inf if k == striker else gap)
        sharpness, here = 1 / (LEAST_DOUBT + DOUBT * clock), ground_value(x + MOMENTUM * vx, y)
        reach = TOUCHING + covered(clock, PACE)
        still_free = min(free, odds((math.sqrt(theirs) - reach) * sharpness))
        lost, free = lost + (free - still_free) * (here - CONTROL), still_free
        if scored:
            return max(best, lost + free * math.copysign(1.0, vx))
        again = math.sqrt((after[0] + COASTING * after[2] - own_x) ** 2 + (after[1] + COASTING * after[3] - y) ** 2)
        short = min(again, math.sqrt(ours))
        ready = odds((covered(clock, MATE_PACE) - short) * sharpness) if striker >= 0 else 0.0
        if ready > 0.5:
            best = max(best, lost + free * (here + CONTROL * (2 * ready - 1) - PATIENCE * clock))
    return max(best, lost + free * (ground_value(x, y) - CONTROL))


@njit(forceinline=True, error_model="numpy")
def solve(path: Any, runner: Body, soonest: float, aim: Pair, run_up: float) -> Plan:
    """The first contact in reach that sends the ball at `aim`."""
    tick, (x, y, vx, vy) = int(soonest), runner
    while True:
        bx, by, bvx, bvy = path[tick, 0], path[tick, 1], path[tick, 2], path[tick, 3]
        ux, uy = limited(aim[0] - bx, aim[1] - by, 1.0)
        run_x, run_y = limited((bx - x) / tick + run_up * ux, (by - y) / tick + run_up * uy, RUN_SPEED)
        # The velocities that a contact can give the ball lie on a circle. Take the one along the aim.
        rx, ry = REBOUND / 2 * (run_x - bvx), REBOUND / 2 * (run_y - bvy)
        along, across = (bvx + rx) * ux + (bvy + ry) * uy, (bvx + rx) * uy - (bvy + ry) * ux
        speed = max(along + math.sqrt(max(rx * rx + ry * ry - across * across, 0.0)), SLOWEST_PASS)
        nx, ny = limited(speed * ux - bvx, speed * uy - bvy, 1.0)
        back, coast = TOUCHING + RUN_UP_SPEED * run_up, min(tick - run_up, COASTING)
        dx, dy, ticks = bx - back * nx - x, by - back * ny - y, tick - run_up
        near = ticks > 0 and dx * dx + dy * dy < (RUN_SPEED * ticks) ** 2
        turnable = (dx - coast * vx) ** 2 + (dy - coast * vy) ** 2 < covered(ticks, TURNING_SPEED) ** 2 + LEEWAY**2
        stride = 1 + tick // 12  # far contacts are solved again later, so can be rough
        if tick + stride >= HORIZON or (near and turnable):
            return float(tick), math.atan2(ny, nx), run_up
        tick += stride


@njit(forceinline=True, error_model="numpy")
def rehearse(path: Any, runner: Body, plan: Plan) -> tuple[float, Pair, Body, Body]:
    """Runs a plan. Returns when it touches the ball (or -1), its first push, and the ball and player afterwards."""
    (due, angle, run_up), (x, y, vx, vy) = plan, runner
    row, nx, ny, first = int(due), math.cos(angle), math.sin(angle), (0.0, 0.0)
    spot_x = path[row, 0] + (due - row) * path[row, 2] - (TOUCHING - 1) * nx
    spot_y = path[row, 1] + (due - row) * path[row, 3] - (TOUCHING - 1) * ny
    for tick in range(min(row + 3, HORIZON)):
        if not NET < path[tick, 0] < LENGTH - NET:
            break
        held = run_up if due - tick > run_up + 1 else 0.0  # until the run-up starts, head for its start
        rate, back = 1 / max(due - tick - held, 0.5), RUN_UP_SPEED * held
        push = limited((spot_x - back * nx - x) * rate - vx, (spot_y - back * ny - y) * rate - vy, THRUST)
        first = first if tick else push
        vx, vy = limited(vx + push[0], vy + push[1], RUN_SPEED)
        if abs(y - CENTRE_Y) > CENTRE_Y - PLAYER_SIDE and (y - CENTRE_Y) * vy > 0:
            vy = -vy
        if not PLAYER_END < x < LENGTH - PLAYER_END and abs(y - CENTRE_Y) > HALF_MOUTH and (x - WIDTH) * vx > 0:
            vx = -vx
        dx, dy, bvx, bvy = path[tick, 0] - x, path[tick, 1] - y, path[tick + 1, 2], path[tick + 1, 3]
        closing, gap = dx * (vx - bvx) + dy * (vy - bvy), dx * dx + dy * dy - TOUCHING**2
        if closing > 0 and gap < 2 * closing:
            root = closing * closing - ((vx - bvx) ** 2 + (vy - bvy) ** 2) * gap
            when = max(gap, 0.0) / (closing + math.sqrt(root)) if root >= 0 else math.inf
            if when <= 1:
                x, y, dx, dy = x + when * vx, y + when * vy, dx + when * (bvx - vx), dy + when * (bvy - vy)
                kick = REBOUND * (dx * (vx - bvx) + dy * (vy - bvy)) / (dx * dx + dy * dy + TINY)
                bvx, bvy = limited(bvx + kick * dx, bvy + kick * dy, BALL_SPEED)
                return tick + when, first, (x + dx, y + dy, bvx, bvy), (x, y, vx, vy)
        x, y = x + vx, y + vy
    return -1.0, first, runner, runner


@njit(forceinline=True, error_model="numpy")
def draw_aim(crowd: Any, dice: float, spread: float) -> Pair:
    """Their goal, its mirror image in a side wall, or the space ahead of a team-mate."""
    if dice < SHOTS + BANKS:
        mirror = 0.0 if dice < SHOTS else math.copysign(WIDTH, dice - SHOTS - BANKS / 2)
        return LENGTH, CENTRE_Y + HALF_MOUTH * spread + mirror
    mate = int(dice * 100) % 5
    return crowd[mate, 0] + PASS_AHEAD, crowd[mate, 1] + PASS_AHEAD * spread


@njit(forceinline=True, error_model="numpy")
def search(view: Any, crowd: Any, path: Any, player: int, soonest: float, rival: float, trials: int, out: Any) -> float:
    """Improves the player's remembered plan, and returns its value. `out` gets its push, tick and ball."""
    memory, rng = view.memory, view.rng
    runner = crowd[player, 0], crowd[player, 1], crowd[player, 2], crowd[player, 3]
    kept, best = (memory[3 * player] - 1, memory[3 * player + 1], memory[3 * player + 2]), NO_TOUCH
    beaten = ground_value(path[int(rival), 0], CENTRE_Y) - 2 * CONTROL
    for trial in range(trials):
        a, b, c = rng.random(), 2 * rng.random() - 1, 2 * rng.random() - 1
        if trial == 0:
            plan = kept
        elif trial == 1:  # the plainest interception, so that a save never waits on the dice
            row = int(min(soonest + TICK_JITTER * a, HORIZON))
            plan = float(row), math.atan2(path[row, 1] - runner[1], path[row, 0] - runner[0]), 0.0
        elif 2 * trial < trials or best == NO_TOUCH:
            plan = solve(path, runner, soonest, draw_aim(crowd, a, b), max(c, 0.0) * LONGEST_RUN_UP)
        else:  # the solution is approximate, so jiggle the best so far
            shift = TICK_JITTER * a * b
            plan = kept[0] + shift, kept[1] + ANGLE_JITTER * a * a * c, kept[2] + (0.0 if trial % 3 else shift)
        plan = min(max(0.5, plan[0]), HORIZON - 1.0), plan[1], max(plan[2], 0.0)
        tick, push, ball, after = rehearse(path, runner, plan)
        if tick >= 0:
            value = race(crowd, ball, tick, player, after)
            # Being beaten to the ball is no excuse for a bad touch, so only gains are discounted.
            value -= max(value - beaten, 0.0) * odds((tick - rival - DARING) / DUEL)
            value -= HASTE * tick
            if value > best:
                best, kept = value, plan
                out[player, 0], out[player, 1], out[player, 2] = push[0], push[1], tick
                out[player, 3], out[player, 4] = ball[0] + FOLLOW * ball[2], ball[1] + FOLLOW * ball[3]
    memory[3 * player], memory[3 * player + 1], memory[3 * player + 2] = kept
    return best


@njit(forceinline=True, error_model="numpy")
def station(role: int, x: float, y: float) -> Pair:
    """In order of need: the keeper, the cover, the wing and the forward. A fifth presses the ball."""
    off_centre = y - CENTRE_Y
    if role < 2:
        share = COVER_SHARE if role else KEEPER_SHARE
        return GOAL_LINE + share * x, CENTRE_Y + max(share, KEEPER_SLIDE) * off_centre
    if role == 2:
        inside = WING_SLIDE * off_centre - math.copysign(WING_WIDTH, off_centre)
        return min(x + WING_LEAD, FORWARD_LIMIT), CENTRE_Y + inside
    if role == 3:
        return min(x + FORWARD_LEAD, FORWARD_LIMIT), CENTRE_Y + FORWARD_SLIDE * off_centre
    return x - PRESSING_GAP, y


@njit(error_model="numpy")
def move(view: Any) -> Any:
    # The crowd is our five and then theirs. A run is a push, the tick of its touch, and where the ball goes.
    crowd, path, arrivals, runs = np.empty((10, 4)), np.empty((HORIZON + 1, 4)), np.empty(10), np.zeros((5, 5))
    for k in range(5):
        for axis in range(2):
            crowd[k, axis], crowd[k, axis + 2] = view.my_pos[k, axis], view.my_vel[k, axis]
            crowd[k + 5, axis], crowd[k + 5, axis + 2] = view.opp_pos[k, axis], view.opp_vel[k, axis]
    on_target = ball_path(view.ball_pos, view.ball_vel, path) > 0
    earliest_touches(crowd[:, :2], crowd[:, 2:], path, arrivals)
    rival, leader, best = min(float(HORIZON), arrivals[5:].min()), -1, NO_TOUCH
    if on_target:  # a further touch must improve on the shot
        shot = path[0, 0], path[0, 1], path[1, 2], path[1, 3]
        best = race(crowd, shot, 0.0, -1, shot) - MEDDLING
    for trials in TRIALS:
        player = int(arrivals[:5].argmin())
        soonest, arrivals[player] = arrivals[player], math.inf
        if soonest < HORIZON and (leader < 0 or soonest < runs[leader, 2] + TOO_LATE):
            value = search(view, crowd, path, player, soonest, rival, trials, runs)
            if value > best:
                leader, best = player, value

    # The others form up around our touch if it comes first, and otherwise around theirs.
    row = int(min(rival + FOLLOW / 2, HORIZON / 2))
    x, y = path[row, 0], path[row, 1]
    if leader >= 0 and runs[leader, 2] < rival + DARING:
        x, y = runs[leader, 3], runs[leader, 4]
    x, y = min(max(x, END), LENGTH - END), min(max(y, SIDE), WIDTH - SIDE)
    pushes, placed = np.empty((5, 2)), 0  # a bit for each player who has a job
    if leader >= 0:
        pushes[leader, 0], pushes[leader, 1], placed = runs[leader, 0], runs[leader, 1], 1 << leader
    for role in range(5):
        (to_x, to_y), player, nearest = station(role, x, y), -1, math.inf
        for k in range(5):
            # The deepest keeps goal, and each other station goes to the nearest who is left.
            gap = (crowd[k, 0] - (to_x if role else 0.0)) ** 2 + (crowd[k, 1] - to_y) ** 2
            if not placed >> k & 1 and (player < 0 or gap < nearest):
                player, nearest = k, gap
        if player >= 0:
            want = limited((to_x - crowd[player, 0]) / SETTLING, (to_y - crowd[player, 1]) / SETTLING, 1.5 * RUN_SPEED)
            pushes[player, 0], pushes[player, 1] = want[0] - crowd[player, 2], want[1] - crowd[player, 3]
            placed |= 1 << player
    return pushes
