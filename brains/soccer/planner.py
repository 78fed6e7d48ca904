"""Each player simulates a fan of moves, and takes the one whose touch sends the ball somewhere useful."""

import math
from typing import Any

import numpy as np
from numba import njit

from sim.soccer.lookahead import ball_path, earliest_touches, goal_crossings, run_ups
from sim.soccer.rules import BALL_RADIUS, BALL_TOP_SPEED, PITCH_WIDTH, TEAM_SIZE, TOP_ACCELERATION

# The worth of a touch is in units of one that sends the ball straight upfield at top speed.
TUNABLE = {
    "shot": (4.0, 0.0, 8.0),  # gained by a ball about to enter their goal
    "shot_ticks": (57.0, 20.0, 120.0),  # the flight that halves that
    "own_goal": (1.9, 0.0, 3.0),  # lost by a ball on its way into ours
    "block": (0.58, 0.0, 0.8),  # the share of a shot that an opponent in its way takes
    "bank_block": (0.16, 0.0, 0.8),  # the same, after a side wall
    "own_block": (0.24, 0.0, 1.0),  # the same, for a team-mate
    "spread": (0.28, 0.0, 0.6),  # an opponent covers this much more width for each pixel of a shot
    "drift": (7.0, 0.0, 20.0),  # players are judged where they will be in this many ticks
    "delay": (0.03, 0.0, 0.08),  # lost for each tick until the touch
    "late": (0.025, 0.0, 0.15),  # and for each after an opponent could get there
    "worthwhile": (-1.5, -2.0, 1.0),  # the least for which a player leaves its place
    "save": (1.8, 0.0, 3.0),  # taken off that while the ball is going into our goal
    "leave": (0.8, 0.0, 1.5),  # the share of an on-target shot's worth that a further touch must beat
    "backup": (0.14, 0.0, 1.0),  # how much worse than the first runner's the second's touch may be
    # Places, in pixels or as shares of the ball's distance from our goal or from the middle.
    "lead": (15.0, 0.0, 40.0),  # they are taken around where the ball will be in this many ticks
    "keeper_x": (265.0, 50.0, 500.0),
    "keeper_share": (0.22, 0.0, 1.0),
    "back_share": (0.88, 0.2, 1.0),
    "support_gap": (12.0, -100.0, 500.0),
    "support_width": (295.0, 0.0, 350.0),
    "striker_ahead": (375.0, -200.0, 500.0),
    "striker_share": (0.78, 0.0, 1.0),
}

HORIZON = 40
SHOT_HORIZON = 200
MOST_RUNNERS = 2  # only those who could reach the ball soonest search for a touch
BLOCKING_REACH = 32.0
FULL_COVER = 1.5  # cover is whole within half of a player's reach, and fades to none at this many reaches
BRAKING_TICKS = 2.5
MIDDLE = PITCH_WIDTH / 2
DEEPEST_X, HIGHEST_X = 60.0, 1550.0
KEEPER, BACK, STRIKER = 0, 1, 4

DIRECTIONS = 40
GENTLE = 0.5  # the inner ring's share of full acceleration
NUDGE_SIZES = (0.025, 0.12)
ANGLES = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
RING = TOP_ACCELERATION * np.column_stack((np.cos(ANGLES), np.sin(ANGLES)))
FAN = np.vstack((RING, GENTLE * RING))
COMPASS = np.array([(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)])
NUDGES = np.vstack([np.zeros(2), *(size * COMPASS for size in NUDGE_SIZES)])
MOVES = len(FAN) + len(NUDGES)


@njit
def list_moves(last: Any, moves: Any) -> None:
    """A coarse fan finds a touch, and nudges to the last move sharpen its aim from tick to tick."""
    for axis in range(2):
        for index in range(len(FAN)):
            moves[index, axis] = FAN[index, axis]
        for index in range(len(NUDGES)):
            moves[len(FAN) + index, axis] = last[axis] + NUDGES[index, axis]


@njit(forceinline=True)
def cover(dx: float, dy: float, ux: float, uy: float, spread: float) -> float:
    """From 0 to 1: how squarely a player at (dx, dy) from the ball is in its way along (ux, uy)."""
    along, across = dx * ux + dy * uy, abs(dx * uy - dy * ux)
    return min(max(FULL_COVER - across / (BLOCKING_REACH + spread * along), 0.0), 1.0) if along > 0 else 0.0


@njit(forceinline=True)
def openness(view: Any, striker: int, ball: Any, ux: float, uy: float) -> float:
    """A rough chance that the ball gets past everyone."""
    params, chance = view.params, 1.0
    to_wall = (PITCH_WIDTH - BALL_RADIUS if uy > 0 else BALL_RADIUS) - ball[1]
    for player in range(TEAM_SIZE):
        dx = view.opp_pos[player, 0] + params.drift * view.opp_vel[player, 0] - ball[0]
        dy = view.opp_pos[player, 1] + params.drift * view.opp_vel[player, 1] - ball[1]
        chance *= 1 - params.block * cover(dx, dy, ux, uy, params.spread)
        # After a bounce, the ball meets an opponent as if it ran straight on to its mirror image.
        chance *= 1 - params.bank_block * cover(dx, 2 * to_wall - dy, ux, uy, params.spread)
        if player != striker:
            dx, dy = view.my_pos[player, 0] - ball[0], view.my_pos[player, 1] - ball[1]
            chance *= 1 - params.own_block * cover(dx, dy, ux, uy, 0.0)
    return float(chance)


@njit(forceinline=True)
def worth(view: Any, striker: int, ball: Any, flight: float, goal: float) -> float:
    """Of a ball just struck, which reaches an end of the pitch after `flight` ticks."""
    speed = math.sqrt(ball[2] ** 2 + ball[3] ** 2) + 1e-9
    progress: float = ball[2] / max(speed, BALL_TOP_SPEED)
    if goal < 0:
        return float(progress - view.params.own_goal * (1 - flight / SHOT_HORIZON))
    if progress <= 0:
        return progress
    shot = goal * view.params.shot / (1 + (flight / view.params.shot_ticks) ** 2)
    chance = openness(view, striker, ball, ball[2] / speed, ball[3] / speed)
    return float(progress * (1 + chance) / 2 + shot * chance)


@njit
def best_touch(view: Any, player: int, path: Any, contested: float, push: Any) -> float:
    """Turns `push` from the player's last move into its best, and returns the worth of that."""
    moves, bodies = np.empty((MOVES, 2)), np.empty((2, MOVES, 4))
    numbers, ends = np.empty((3, MOVES)), np.empty((MOVES, 2))
    balls, ticks, flights, goals = bodies[0], numbers[0], numbers[1], numbers[2]
    list_moves(push, moves)
    run_ups(view.my_pos[player], view.my_vel[player], moves, path, ticks, balls, bodies[1])
    goal_crossings(balls, SHOT_HORIZON, flights, ends, goals)
    best = -math.inf
    for index in range(MOVES):
        if ticks[index] < math.inf:
            value = worth(view, player, balls[index], flights[index], goals[index])
            value -= view.params.delay * ticks[index] + view.params.late * max(ticks[index] - contested, 0.0)
            if value > best:
                best, push[0], push[1] = value, moves[index, 0], moves[index, 1]
    return best


@njit(forceinline=True)
def rank_of(values: Any, index: int) -> int:
    rank = 0
    for other in range(len(values)):
        rank += (values[other], other) < (values[index], index)
    return rank


@njit(forceinline=True)
def place(view: Any, player: int, x: float, y: float) -> tuple[float, float]:
    """Where to wait for a ball at (x, y). Roles go by who is nearest our goal now."""
    role, params = rank_of(view.my_pos[:, 0], player), view.params
    if role == KEEPER:
        return params.keeper_x, MIDDLE + (y - MIDDLE) * params.keeper_share
    if role == BACK:
        return max(x * params.back_share, DEEPEST_X), MIDDLE + (y - MIDDLE) * params.back_share
    if role == STRIKER:
        return min(x + params.striker_ahead, HIGHEST_X), MIDDLE + (y - MIDDLE) * params.striker_share
    wing = params.support_width if view.my_pos[player, 1] > MIDDLE else -params.support_width
    return max(x - params.support_gap, DEEPEST_X), (y + MIDDLE) / 2 + wing


@njit
def take_places(view: Any, path: Any, pushes: Any) -> None:
    ahead = path[int(view.params.lead)]
    for player in range(TEAM_SIZE):
        x, y = place(view, player, ahead[0], ahead[1])
        pushes[player, 0] = x - view.my_pos[player, 0] - BRAKING_TICKS * view.my_vel[player, 0]
        pushes[player, 1] = y - view.my_pos[player, 1] - BRAKING_TICKS * view.my_vel[player, 1]


@njit
def least_worth(view: Any, player: int, path: Any) -> float:
    """What a touch must beat: little if it is a save, and much if it could spoil a shot."""
    flight, end, goal = np.empty(1), np.empty((1, 2)), np.empty(1)
    goal_crossings(path[:1], SHOT_HORIZON, flight, end, goal)
    if goal[0] > 0:
        return float(view.params.leave * worth(view, player, path[0], flight[0], goal[0]))
    return float(view.params.worthwhile - view.params.save * (goal[0] < 0 and flight[0] <= HORIZON))


@njit
def move(view: Any) -> Any:
    path, soonest, pushes = np.empty((HORIZON + 1, 4)), np.empty(TEAM_SIZE), np.empty((TEAM_SIZE, 2))
    ball_path(view.ball_pos, view.ball_vel, path)
    take_places(view, path, pushes)
    earliest_touches(view.opp_pos, view.opp_vel, path, soonest)
    contested = soonest.min()
    earliest_touches(view.my_pos, view.my_vel, path, soonest)
    to_beat = least_worth(view, int(soonest.argmin()), path)
    for _ in range(MOST_RUNNERS):
        player = int(soonest.argmin())
        if soonest[player] == math.inf:
            break
        soonest[player] = math.inf
        plan = view.memory[2 * player : 2 * player + 2]
        value = best_touch(view, player, path, contested, plan)
        if value > to_beat:
            pushes[player, 0], pushes[player, 1] = plan[0], plan[1]
            to_beat = max(to_beat, value - view.params.backup)
    return pushes
