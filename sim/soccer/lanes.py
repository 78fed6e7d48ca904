"""One tick of a block of worlds, laid side by side so that the innermost loops vectorise.

bodies[body, x | y | vx | vy, lane]      the ball is the last body in use
goal[lane]                               a world whose ball is in a goal stands still
"""

from collections.abc import Callable
from typing import cast

from numba import int64
from numba.cpython.unsafe import numbers

from sim.arena import Floats, Ints
from sim.compiled import inlined, stack_array
from sim.soccer import mechanics
from sim.soccer.rules import (
    BALL_RADIUS,
    BALL_TOP_SPEED,
    BODIES,
    DT,
    PLAYER_RADIUS,
    PLAYER_TOP_SPEED,
    POST_RADIUS,
    SUB_STEPS,
    VX,
    VY,
    X,
    Y,
)

LANES = 64  # a block then fits the first-level cache
MOST_HITS = LANES * BODIES * BODIES  # each body against every other and a post

trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)
_suspect_bits = stack_array((BODIES + 1, LANES), int64)
_hit_places = stack_array((MOST_HITS, 2), int64)  # body, lane
_hit_losses = stack_array((MOST_HITS, 3))  # vx lost, vy lost, time


@inlined
def tick(bodies: Floats, pushes: Floats, ball: int, lanes: int, goal: Ints, touched: Ints) -> None:
    """`pushes[player, x | y, lane]` are legal accelerations. `touched` gains a bit for each toucher."""
    suspects, places, losses = _suspect_bits(), _hit_places(), _hit_losses()
    _accelerate(bodies, pushes, ball, lanes, goal)
    for _ in range(SUB_STEPS):
        _find_suspects(bodies, ball, lanes, suspects)
        hits = 0
        for lane in range(lanes):
            if suspects[BODIES, lane] != 0 and goal[lane] == 0:
                hits = _list_hits(bodies, ball, lane, suspects, touched, places, losses, hits)
        for hit in range(hits):
            bodies[places[hit, 0], VX, places[hit, 1]] -= losses[hit, 0]
            bodies[places[hit, 0], VY, places[hit, 1]] -= losses[hit, 1]
        _bounce_and_move(bodies, ball, lanes, goal)
        for hit in range(hits):
            bodies[places[hit, 0], X, places[hit, 1]] += losses[hit, 0] * losses[hit, 2]
            bodies[places[hit, 0], Y, places[hit, 1]] += losses[hit, 1] * losses[hit, 2]
        find_goals(bodies, ball, lanes, goal)


@inlined
def find_goals(bodies: Floats, ball: int, lanes: int, goal: Ints) -> None:
    for lane in range(lanes):
        goal[lane] = mechanics.goal_at(bodies[ball, X, lane], bodies[ball, Y, lane])


@inlined
def _radius(body: int, ball: int) -> float:
    return BALL_RADIUS if body == ball else PLAYER_RADIUS


@inlined
def _accelerate(bodies: Floats, pushes: Floats, ball: int, lanes: int, goal: Ints) -> None:
    for body in range(ball + 1):
        top_speed = BALL_TOP_SPEED if body == ball else PLAYER_TOP_SPEED
        for lane in range(lanes):
            vx, vy = bodies[body, VX, lane], bodies[body, VY, lane]
            new_vx, new_vy = mechanics.capped(
                vx + pushes[body, X, lane], vy + pushes[body, Y, lane], top_speed
            )
            bodies[body, VX, lane] = vx if goal[lane] else new_vx
            bodies[body, VY, lane] = vy if goal[lane] else new_vy


@inlined
def _against_body(bodies: Floats, body: int, other: int, lane: int) -> tuple[float, float, float, float]:
    return (
        bodies[body, X, lane] - bodies[other, X, lane],
        bodies[body, Y, lane] - bodies[other, Y, lane],
        bodies[body, VX, lane] - bodies[other, VX, lane],
        bodies[body, VY, lane] - bodies[other, VY, lane],
    )


@inlined
def _against_post(bodies: Floats, body: int, lane: int) -> tuple[float, float, float, float]:
    px, py = mechanics.from_nearest_post(bodies[body, X, lane], bodies[body, Y, lane])
    return px, py, bodies[body, VX, lane], bodies[body, VY, lane]


@inlined
def _find_suspects(bodies: Floats, ball: int, lanes: int, suspects: Ints) -> None:
    """Row i gets bit j if i may hit body j < i, and bit i for a post. The last row marks the nonzero rows."""
    for lane in range(lanes):
        suspects[BODIES, lane] = 0
    for body in range(ball + 1):
        radius = _radius(body, ball)
        for lane in range(lanes):
            px, py, vx, vy = _against_post(bodies, body, lane)
            suspects[body, lane] = (
                1 << body if mechanics.may_collide(px, py, vx, vy, radius + POST_RADIUS) else 0
            )
        for other in range(body):
            for lane in range(lanes):
                px, py, vx, vy = _against_body(bodies, body, other, lane)
                near = mechanics.may_collide(px, py, vx, vy, radius + PLAYER_RADIUS)
                suspects[body, lane] |= 1 << other if near else 0
        for lane in range(lanes):
            suspects[BODIES, lane] |= 1 << body if suspects[body, lane] else 0


@inlined
def _list_hits(
    bodies: Floats,
    ball: int,
    lane: int,
    suspects: Ints,
    touched: Ints,
    places: Ints,
    losses: Floats,
    hits: int,
) -> int:
    """Append what each body in this lane loses. Nothing is applied yet, so the order cannot matter."""
    rows = suspects[BODIES, lane]
    while rows:
        body, rows = trailing_zeros(rows), rows & (rows - 1)
        others = suspects[body, lane]
        while others:
            other, others = trailing_zeros(others), others & (others - 1)
            is_post = other == body
            px, py, vx, vy = (
                _against_post(bodies, body, lane) if is_post else _against_body(bodies, body, other, lane)
            )
            reach = _radius(body, ball) + (POST_RADIUS if is_post else PLAYER_RADIUS)
            collides, dx, dy, time = mechanics.contact(px, py, vx, vy, reach)
            if not collides:
                continue
            share = other_share = mechanics.PLAYER_SHARE_OF_PLAYER
            if is_post:
                share = mechanics.SHARE_OF_POST
            elif body == ball:
                share, other_share = mechanics.BALL_SHARE_OF_PLAYER, mechanics.PLAYER_SHARE_OF_BALL
                touched[lane] |= 1 << other
            hits = _append(places, losses, hits, body, lane, share * dx, share * dy, time)
            if not is_post:
                hits = _append(places, losses, hits, other, lane, -other_share * dx, -other_share * dy, time)
    return hits


@inlined
def _append(
    places: Ints, losses: Floats, hits: int, body: int, lane: int, dx: float, dy: float, time: float
) -> int:
    places[hits, 0], places[hits, 1] = body, lane
    losses[hits, 0], losses[hits, 1], losses[hits, 2] = dx, dy, time
    return hits + 1


@inlined
def _bounce_and_move(bodies: Floats, ball: int, lanes: int, goal: Ints) -> None:
    for body in range(ball + 1):
        radius = _radius(body, ball)
        for lane in range(lanes):
            x, y = bodies[body, X, lane], bodies[body, Y, lane]
            vx, vy = bodies[body, VX, lane], bodies[body, VY, lane]
            new_vx, new_vy = mechanics.off_walls(x, y, vx, vy, radius)
            still = goal[lane] != 0
            bodies[body, X, lane] = x if still else x + new_vx * DT
            bodies[body, Y, lane] = y if still else y + new_vy * DT
            bodies[body, VX, lane] = vx if still else new_vx
            bodies[body, VY, lane] = vy if still else new_vy
