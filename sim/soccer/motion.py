"""The laws of motion for 16 bodies at once, in float32 and without the posts. `mechanics` has the exact ones."""

from numba import float32

from sim.arena import Floats, Ints
from sim.compiled import inlined, stack_array
from sim.network_format import Singles
from sim.simd import Mask, Vector, floor, load_whole, maximum, minimum, splat, sqrt, store_whole, where
from sim.simd_types import LANES
from sim.soccer import mechanics
from sim.soccer.bodies import TOUCHING, Body
from sim.soccer.rules import (
    BALL_RADIUS,
    DT,
    GOAL_DEPTH,
    MOUTH_HIGH,
    MOUTH_LOW,
    PITCH_LENGTH,
    PITCH_WIDTH,
    PLAYER_RADIUS,
    PLAYER_TOP_SPEED,
    SUB_STEPS,
    TOP_ACCELERATION,
    VX,
    VY,
    X,
    Y,
)

Bodies = tuple[Vector, Vector, Vector, Vector]  # x, y, vx, vy

TINY = 1e-12  # keeps a division by a length of zero finite

_columns = stack_array((4, LANES), float32)


@inlined
def all_in(who: Ints, players: Floats) -> bool:
    """Whether each number is a row of the players."""
    are_in = True
    for row in who:
        are_in &= 0 <= row < len(players)
    return are_in


@inlined
def copies(body: Body) -> Bodies:
    return splat(body[X]), splat(body[Y]), splat(body[VX]), splat(body[VY])


@inlined
def rows_from(rows: Floats, first: int) -> Bodies:
    """The bodies in 16 rows. The last row stands in for any that are missing."""
    columns = _columns()
    for lane in range(LANES):
        for part in range(4):
            columns[part, lane] = rows[min(first + lane, len(rows) - 1), part]
    return get_bodies(columns, 0)


@inlined
def get(block: Singles, row: int) -> Vector:
    """A row of a block, which is a contiguous float32 array with a column for each lane."""
    return load_whole(block[row], 0)


@inlined
def put(block: Singles, row: int, vector: Vector) -> None:
    store_whole(block[row], 0, vector)


@inlined
def get_bodies(block: Singles, row: int) -> Bodies:
    """The bodies in four rows of a block."""
    return get(block, row + X), get(block, row + Y), get(block, row + VX), get(block, row + VY)


@inlined
def put_bodies(block: Singles, row: int, body: Bodies) -> None:
    for part in range(4):
        put(block, row + part, body[part])


@inlined
def chosen(mask: Mask, a: Bodies, b: Bodies) -> Bodies:
    return where(mask, a[X], b[X]), where(mask, a[Y], b[Y]), where(mask, a[VX], b[VX]), where(mask, a[VY], b[VY])


@inlined
def capped(x: Vector, y: Vector, cap: float) -> tuple[Vector, Vector]:
    """The vectors, shortened to `cap` where they are longer."""
    scale = cap / sqrt(maximum(x * x + y * y, cap * cap))
    return x * scale, y * scale


@inlined
def lag(change: Vector, ticks: Vector) -> Vector:
    """For how many of its ticks a player that steers through this change of velocity in effect keeps the old one.

    It ends at position + old velocity * lag + wanted velocity * (ticks - lag). This is exact in open space.
    """
    pushes = floor(minimum(change * (1 / TOP_ACCELERATION), ticks))
    next_gain = TOP_ACCELERATION * (pushes + 1.0)
    gained = 0.5 * pushes * next_gain + (ticks - pushes) * minimum(next_gain, change)
    return ticks - gained / (change + TINY)


@inlined
def is_near_wall(player: Bodies) -> Mask:
    """Where a wall may turn the player in this tick."""
    margin = PLAYER_RADIUS + PLAYER_TOP_SPEED
    is_near_end = abs(player[X] - PITCH_LENGTH / 2) > PITCH_LENGTH / 2 - GOAL_DEPTH - margin
    return is_near_end | (abs(player[Y] - PITCH_WIDTH / 2) > PITCH_WIDTH / 2 - margin)


@inlined
def sub_step(body: Bodies, radius: float) -> Bodies:
    """The bodies after walls and motion."""
    x, y, vx, vy = body
    end = where((y > MOUTH_LOW) & (y < MOUTH_HIGH), radius, GOAL_DEPTH + radius)
    vx = where(((x < end) & (vx < 0.0)) | ((x > PITCH_LENGTH - end) & (vx > 0.0)), -vx, vx)
    vy = where(((y < radius) & (vy < 0.0)) | ((y > PITCH_WIDTH - radius) & (vy > 0.0)), -vy, vy)
    return x + vx * DT, y + vy * DT, vx, vy


@inlined
def touches(player: Bodies, ball: Bodies) -> Mask:
    """Where the player meets the ball in this sub-step."""
    x, y, vx, vy = ball[X] - player[X], ball[Y] - player[Y], ball[VX] - player[VX], ball[VY] - player[VY]
    closing = x * vx + y * vy
    nearest = minimum(-closing / (vx * vx + vy * vy + TINY), DT)
    x, y = x + vx * nearest, y + vy * nearest
    return (closing < 0.0) & (x * x + y * y <= TOUCHING * TOUCHING)


@inlined
def pair_tick(player: Bodies, ball: Bodies) -> tuple[Bodies, Bodies]:
    """The players and their balls after a tick. Accelerations and speed caps have already been applied."""
    for _ in range(SUB_STEPS):
        x, y, vx, vy = ball[X] - player[X], ball[Y] - player[Y], ball[VX] - player[VX], ball[VY] - player[VY]
        closing, speed_squared = x * vx + y * vy, vx * vx + vy * vy + TINY
        root = closing * closing - speed_squared * (x * x + y * y - TOUCHING * TOUCHING)
        time = maximum((-closing - sqrt(maximum(root, 0.0))) / speed_squared, 0.0)
        x, y = x + vx * time, y + vy * time
        along = where(touches(player, ball), (vx * x + vy * y) / (x * x + y * y + TINY), 0.0)
        player = _struck(player, PLAYER_RADIUS, along * -mechanics.PLAYER_SHARE_OF_BALL, x, y, time)
        ball = _struck(ball, BALL_RADIUS, along * mechanics.BALL_SHARE_OF_PLAYER, x, y, time)
    return player, ball


@inlined
def _struck(body: Bodies, radius: float, share: Vector, nx: Vector, ny: Vector, time: Vector) -> Bodies:
    """The bodies after a sub-step in which, at `time`, they lose the velocity share * (nx, ny)."""
    lost_x, lost_y = share * nx, share * ny
    x, y, vx, vy = sub_step((body[X], body[Y], body[VX] - lost_x, body[VY] - lost_y), radius)
    return x + lost_x * time, y + lost_y * time, vx, vy
