"""Each player runs one evolved program, which answers "where should I go?". A point is a complex number, x + y j."""

import math
from collections import namedtuple
from typing import Any

import numpy as np
from numba import njit

from sim.soccer.rules import PITCH_LENGTH, PITCH_WIDTH, PLAYER_TOP_SPEED, TEAM_SIZE, TOP_ACCELERATION

OWN_GOAL, THEIR_GOAL = complex(0, PITCH_WIDTH / 2), complex(PITCH_LENGTH, PITCH_WIDTH / 2)
BRAKING_TICKS = 3.0
LONGEST_CHASE, REACH = 90.0, 32.0  # ticks, and pixels
SHOT_SPEED, CONTACT, URGENCY = 22.0, 18.0, 3.0

# The ranks count the team-mates who could reach the ball sooner, and who are nearer their own goal.
Sight = namedtuple("Sight", "me velocity ball flight opponent closest_mate closest_opponent wait ball_rank depth_rank")
where_to_go: Any  # the program, which ends the file


@njit(forceinline=True)
def distance(one: complex, other: complex) -> float:
    return math.sqrt((one.real - other.real) ** 2 + (one.imag - other.imag) ** 2)


@njit(forceinline=True)
def between(start: complex, end: complex, percent: float) -> complex:
    return start + (end - start) * (percent / 100)


@njit(forceinline=True)
def towards(start: complex, end: complex, pixels: float) -> complex:
    return start + (end - start) * (pixels / (distance(start, end) + 1e-6))


@njit(forceinline=True)
def shifted(point: complex, right: float, down: float) -> complex:
    return point + complex(right, down)


@njit(forceinline=True)
def corner(across: complex, along: complex) -> complex:
    return complex(across.real, along.imag)


@njit(forceinline=True)
def ball_after(see: Any, ticks: float) -> complex:
    """In a straight line, folded at the walls."""
    ball = see.ball + see.flight * ticks
    return complex(PITCH_LENGTH - abs(PITCH_LENGTH - abs(ball.real)), PITCH_WIDTH - abs(PITCH_WIDTH - abs(ball.imag)))


@njit(forceinline=True)
def intercept(see: Any) -> complex:
    """Where this player could first meet the ball."""
    return ball_after(see, see.wait)


@njit(forceinline=True)
def crossing(see: Any, line: complex) -> complex:
    """Where the ball will pass this point's x, or level with the ball if it is going away."""
    ticks = (line.real - see.ball.real) / see.flight.real if see.flight.real else 0.0
    return corner(line, ball_after(see, min(max(ticks, 0.0), LONGEST_CHASE)))


@njit(forceinline=True)
def strike(see: Any, target: complex) -> complex:
    """Where to head for, so as to meet the ball on the side that sends it at the target."""
    ball = intercept(see)
    wanted = towards(ball, target, SHOT_SPEED) - see.flight
    miss = towards(ball, wanted, -CONTACT) - see.me - see.velocity * see.wait
    return complex(see.me + BRAKING_TICKS * see.velocity + miss * (2 * URGENCY / (see.wait * (see.wait + 1))))


@njit(forceinline=True)
def _wait(see: Any) -> float:
    """The ticks until this player could meet the ball from its own goal's side."""
    ticks = 1.0
    while ticks < LONGEST_CHASE:
        ball = ball_after(see, ticks)
        can_turn = distance(ball, see.me + see.velocity * ticks) < TOP_ACCELERATION * ticks * (ticks + 1) / 2 + REACH
        is_goal_side = see.me.real < ball.real - ticks * see.flight.real
        if can_turn and is_goal_side and distance(ball, see.me) < PLAYER_TOP_SPEED * ticks + REACH:
            break
        ticks += 1 + ticks / 6
    return ticks


@njit(forceinline=True)
def _point(pair: Any) -> complex:
    return complex(pair[0], pair[1])


@njit(forceinline=True)
def _closest(team: Any, point: complex) -> complex:
    best = _point(team[0])
    for player in range(1, TEAM_SIZE):
        if distance(_point(team[player]), point) < distance(best, point):
            best = _point(team[player])
    return best


@njit
def act(view: Any, program: Any) -> Any:
    pushes, waits = np.empty((TEAM_SIZE, 2)), np.empty(TEAM_SIZE)
    ball, flight = _point(view.ball_pos), _point(view.ball_vel)
    mate, opponent = _closest(view.my_pos, ball), _closest(view.opp_pos, ball)
    for player in range(TEAM_SIZE):
        me, velocity = _point(view.my_pos[player]), _point(view.my_vel[player])
        waits[player] = _wait(Sight(me, velocity, ball, flight, me, mate, opponent, 0.0, 0, 0))
    for player in range(TEAM_SIZE):
        me, velocity, sooner, deeper = _point(view.my_pos[player]), _point(view.my_vel[player]), 0, 0
        for other in range(TEAM_SIZE):
            sooner += (waits[other], other) < (waits[player], player)
            deeper += view.my_pos[other, 0] < me.real
        marker = _closest(view.opp_pos, me)
        see = Sight(me, velocity, ball, flight, marker, mate, opponent, waits[player], sooner, deeper)
        push = where_to_go(see, program) - me - BRAKING_TICKS * velocity  # noqa: F821
        pushes[player, 0], pushes[player, 1] = push.real, push.imag
    return pushes
