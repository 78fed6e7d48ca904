"""One small network plays all five players, each from its own point of view. It holds no simulator."""

import math
from typing import Any

import numpy as np
from numba import njit

from sim.soccer.rules import BALL_TOP_SPEED, PITCH_LENGTH, PITCH_WIDTH, PLAYER_TOP_SPEED, TEAM_SIZE, TOP_ACCELERATION

PAIRS = 27  # of inputs. A point is a complex number here
INPUTS, HIDDEN, OUTPUTS = 2 * PAIRS, 64, 2
FIRST, SECOND = INPUTS * HIDDEN, (INPUTS + HIDDEN) * HIDDEN  # where those layers' weights end
SIZE = SECOND + HIDDEN * OUTPUTS  # one more weight follows, which is the noise on its moves
HOLD = 4  # ticks between decisions
GOAL = PITCH_LENGTH / 2  # seen from the centre spot
TOUCHING, NEAR, FAR = 40.0, 150.0, 500.0  # pixels
LEAD, LONGEST_WAIT = 15.0, 40.0  # ticks


@njit(forceinline=True)
def length(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2)


@njit(forceinline=True)
def softened(vector: complex, scale: float) -> complex:
    """Shorter than 1, and most telling at about `scale`."""
    return vector * (1 / (length(vector) + scale))


@njit(forceinline=True)
def upright(pair: Any, flip: float) -> complex:
    return complex(pair[0], flip * pair[1])


@njit
def sense(my_pos: Any, my_vel: Any, opp_pos: Any, opp_vel: Any, ball_pos: Any, ball_vel: Any, inputs: Any) -> float:
    """Fills each player's pairs. The pitch is flipped to keep the ball in one half, and -1 is returned if it was."""
    flip = 1.0 if ball_pos[1] > PITCH_WIDTH / 2 else -1.0
    centre = complex(PITCH_LENGTH, flip * PITCH_WIDTH) / 2
    ball, flight = upright(ball_pos, flip) - centre, upright(ball_vel, flip)
    to_ball = np.empty((2, TEAM_SIZE), np.complex128)
    for player in range(TEAM_SIZE):
        to_ball[0, player] = ball + centre - upright(my_pos[player], flip)
        to_ball[1, player] = ball + centre - upright(opp_pos[player], flip)
    ranks = _ranks(to_ball)
    aim = softened(GOAL - ball, 1.0)
    for player in range(TEAM_SIZE):
        row, gap, velocity, rank = inputs[player], to_ball[0, player], upright(my_vel[player], flip), ranks[0, player]
        closing, bearing = flight - velocity, softened(gap, 1.0)
        wait = min(max(-(gap * closing.conjugate()).real / (length(closing) ** 2 + 1), 0.0), LONGEST_WAIT)
        deeper = 0
        for other in range(TEAM_SIZE):
            deeper += to_ball[0, other].real > gap.real
            if other != player:
                row[14 + ranks[0, other] - (ranks[0, other] > rank)] = softened(gap - to_ball[0, other], NEAR)
            row[18 + ranks[1, other]] = softened(-to_ball[1, other], FAR) * 2
            if ranks[1, other] < 2:
                row[23 + ranks[1, other]] = upright(opp_vel[other], flip) * (0.5 / PLAYER_TOP_SPEED)
        row[0] = complex(1.0, 2 * NEAR / (length(gap) + NEAR))
        row[1], row[2] = (ball - gap) * (1 / FAR), velocity * (1 / PLAYER_TOP_SPEED)
        row[3], row[4] = ball * (1 / FAR), flight * (1 / BALL_TOP_SPEED)
        row[5], row[6] = softened(gap, TOUCHING), softened(gap, FAR) * 2
        row[7], row[8] = softened(gap + wait * closing, TOUCHING), softened(gap + LEAD * flight, NEAR)
        row[9], row[10] = aim, bearing * aim.conjugate()
        row[11] = closing * bearing.conjugate() * (1 / BALL_TOP_SPEED)
        row[12], row[13] = complex(int(rank == 0), rank / 2 - 1), complex(int(deeper == 0), deeper / 2 - 1)
        row[25] = complex(wait / LONGEST_WAIT, TOUCHING / (length(gap + wait * closing) + TOUCHING))
        row[26] = softened(gap + 2 * LEAD * closing, NEAR)
    return flip


@njit(forceinline=True)
def _ranks(to_ball: Any) -> Any:
    """Within each team, by nearness to the ball."""
    ranks, squares = np.zeros((2, TEAM_SIZE), np.int64), to_ball.real**2 + to_ball.imag**2
    for team in range(2):
        for one in range(TEAM_SIZE):
            for other in range(one):
                is_farther = squares[team, one] >= squares[team, other]
                ranks[team, one] += is_farther
                ranks[team, other] += not is_farther
    return ranks


@njit
def forward(weights: Any, inputs: Any) -> Any:
    """In operators alone, so that JAX can differentiate the very code that plays."""
    hidden = inputs @ weights[:FIRST].reshape(INPUTS, HIDDEN)
    hidden = (hidden * (hidden > 0)) @ weights[FIRST:SECOND].reshape(HIDDEN, HIDDEN)
    return (hidden * (hidden > 0)) @ weights[SECOND:SIZE].reshape(HIDDEN, OUTPUTS)


@njit
def act(view: Any, weights: Any) -> Any:
    memory = view.memory  # the move that is being held, then the ticks left to hold it
    held, timer = memory[: 2 * TEAM_SIZE].reshape(TEAM_SIZE, 2), 2 * TEAM_SIZE
    if memory[timer] <= 0:
        inputs = np.empty((TEAM_SIZE, PAIRS), np.complex64)
        flip = sense(view.my_pos, view.my_vel, view.opp_pos, view.opp_vel, view.ball_pos, view.ball_vel, inputs)
        pushes, noise = forward(weights, inputs.view(np.float32)), weights[SIZE]
        for player in range(TEAM_SIZE):
            for axis in range(2):
                push = pushes[player, axis] + (noise * view.rng.standard_normal() if noise else 0.0)
                held[player, axis] = TOP_ACCELERATION * push * (flip if axis else 1.0)
        memory[timer] = HOLD
    memory[timer] -= 1
    return held
