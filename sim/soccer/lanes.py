"""One tick of a block of worlds, laid side by side so that the innermost loops vectorise.

Two things keep them vectorised. Each quantity has its own array, since LLVM falls back to scalar code if rows
might overlap. And a change is multiplied by `playing`, since a branch would compile to slow masked stores.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

from numba.cpython.unsafe import numbers

from sim.arena import Floats, Ints
from sim.compiled import inlined
from sim.soccer import mechanics
from sim.soccer.rules import (
    BALL_RADIUS,
    BODIES,
    DT,
    PLAYER_RADIUS,
    POST_RADIUS,
    SUB_STEPS,
)
from sim.vectors import capped

LANES = 64  # a block then fits the first-level cache
MOST_HITS = LANES * BODIES * BODIES  # each body against every other and a post

Limits = tuple[float, float, float]
PLAYER_SPEED, BALL_SPEED, ACCELERATION = range(3)

trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)


class Block(NamedTuple):
    """The arrays of the worlds that are stepped together, with a lane for each."""

    ball: int  # the last body in use
    lanes: int
    limits: Limits
    x: Floats  # [body, lane], as are the next six
    y: Floats
    vx: Floats
    vy: Floats
    ax: Floats  # legal accelerations
    ay: Floats
    near: Ints  # row i has bit j if i may hit the body j < i, and bit i if it may hit a post
    busy: Ints  # [lane]: bit i if row i of `near` is not empty
    playing: Floats  # [lane]: 1, or 0 once the ball is in a goal and the world stands still
    touched: Ints  # [lane]: a bit for each player that has touched the ball
    hit_places: Ints  # [hit]: body, lane
    hit_losses: Floats  # [hit]: vx lost, vy lost, time


@inlined
def tick(block: Block) -> None:
    places, losses = block.hit_places, block.hit_losses
    _accelerate(block)
    for _ in range(SUB_STEPS):
        _find_near(block)
        hits = 0
        for lane in range(block.lanes):
            if block.busy[lane] and block.playing[lane]:
                hits = _list_hits(block, lane, hits)
        for hit in range(hits):
            block.vx[places[hit, 0], places[hit, 1]] -= losses[hit, 0]
            block.vy[places[hit, 0], places[hit, 1]] -= losses[hit, 1]
        _bounce_and_move(block)
        for hit in range(hits):
            block.x[places[hit, 0], places[hit, 1]] += losses[hit, 0] * losses[hit, 2]
            block.y[places[hit, 0], places[hit, 1]] += losses[hit, 1] * losses[hit, 2]
        find_playing(block)


@inlined
def goal_in(block: Block, lane: int) -> int:
    return mechanics.goal_at(block.x[block.ball, lane], block.y[block.ball, lane])


@inlined
def find_playing(block: Block) -> None:
    """Mark the lanes whose ball is not in a goal."""
    for lane in range(block.lanes):
        block.playing[lane] = goal_in(block, lane) == 0


@inlined
def _radius(block: Block, body: int) -> float:
    return BALL_RADIUS if body == block.ball else PLAYER_RADIUS


@inlined
def _accelerate(block: Block) -> None:
    for body in range(block.ball + 1):
        top_speed = block.limits[BALL_SPEED if body == block.ball else PLAYER_SPEED]
        for lane in range(block.lanes):
            playing = block.playing[lane]
            vx = block.vx[body, lane] + block.ax[body, lane] * playing
            vy = block.vy[body, lane] + block.ay[body, lane] * playing
            block.vx[body, lane], block.vy[body, lane] = capped(vx, vy, top_speed if playing else math.inf)


@inlined
def _against_body(block: Block, body: int, other: int, lane: int) -> tuple[float, float, float, float]:
    px, py = block.x[body, lane] - block.x[other, lane], block.y[body, lane] - block.y[other, lane]
    return px, py, block.vx[body, lane] - block.vx[other, lane], block.vy[body, lane] - block.vy[other, lane]


@inlined
def _against_post(block: Block, body: int, lane: int) -> tuple[float, float, float, float]:
    px, py = mechanics.from_nearest_post(block.x[body, lane], block.y[body, lane])
    return px, py, block.vx[body, lane], block.vy[body, lane]


@inlined
def _find_near(block: Block) -> None:
    for lane in range(block.lanes):
        block.busy[lane] = 0
    for body in range(block.ball + 1):
        radius = _radius(block, body)
        for lane in range(block.lanes):
            px, py, vx, vy = _against_post(block, body, lane)
            block.near[body, lane] = 1 << body if mechanics.may_collide(px, py, vx, vy, radius + POST_RADIUS) else 0
        for other in range(body):
            for lane in range(block.lanes):
                px, py, vx, vy = _against_body(block, body, other, lane)
                is_near = mechanics.may_collide(px, py, vx, vy, radius + PLAYER_RADIUS)
                block.near[body, lane] |= 1 << other if is_near else 0
        for lane in range(block.lanes):
            block.busy[lane] |= 1 << body if block.near[body, lane] else 0


@inlined
def _list_hits(block: Block, lane: int, hits: int) -> int:
    """Append what each body in this lane loses. Nothing is applied yet, so the order cannot matter."""
    bodies = block.busy[lane]
    while bodies:
        body, bodies = trailing_zeros(bodies), bodies & (bodies - 1)
        others = block.near[body, lane]
        while others:
            other, others = trailing_zeros(others), others & (others - 1)
            hits = _hit_post(block, lane, body, hits) if other == body else _hit_player(block, lane, body, other, hits)
    return hits


@inlined
def _hit_post(block: Block, lane: int, body: int, hits: int) -> int:
    px, py, vx, vy = _against_post(block, body, lane)
    collides, dx, dy, time = mechanics.contact(px, py, vx, vy, _radius(block, body) + POST_RADIUS)
    _note(block, hits, body, lane, mechanics.SHARE_OF_POST, dx, dy, time)
    return hits + collides


@inlined
def _hit_player(block: Block, lane: int, body: int, player: int, hits: int) -> int:
    px, py, vx, vy = _against_body(block, body, player, lane)
    collides, dx, dy, time = mechanics.contact(px, py, vx, vy, _radius(block, body) + PLAYER_RADIUS)
    is_ball = body == block.ball
    share = mechanics.BALL_SHARE_OF_PLAYER if is_ball else mechanics.PLAYER_SHARE_OF_PLAYER
    players_share = mechanics.PLAYER_SHARE_OF_BALL if is_ball else mechanics.PLAYER_SHARE_OF_PLAYER
    block.touched[lane] |= (collides & is_ball) << player
    _note(block, hits, body, lane, share, dx, dy, time)
    _note(block, hits + 1, player, lane, -players_share, dx, dy, time)
    return hits + 2 * collides


@inlined
def _note(block: Block, hit: int, body: int, lane: int, share: float, dx: float, dy: float, time: float) -> None:
    """Write a hit to the list.

    A miss is written too, and then overwritten, which is quicker than a branch that is hard to predict.
    """
    block.hit_places[hit, 0], block.hit_places[hit, 1] = body, lane
    block.hit_losses[hit, 0], block.hit_losses[hit, 1], block.hit_losses[hit, 2] = share * dx, share * dy, time


@inlined
def _bounce_and_move(block: Block) -> None:
    for body in range(block.ball + 1):
        radius = _radius(block, body)
        for lane in range(block.lanes):
            x, y, vx, vy = block.x[body, lane], block.y[body, lane], block.vx[body, lane], block.vy[body, lane]
            new_vx, new_vy = mechanics.off_walls(x, y, vx, vy, radius)
            playing = block.playing[lane]
            block.x[body, lane], block.y[body, lane] = x + new_vx * DT * playing, y + new_vy * DT * playing
            block.vx[body, lane], block.vy[body, lane] = vx + (new_vx - vx) * playing, vy + (new_vy - vy) * playing
