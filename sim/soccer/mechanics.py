"""The laws of motion for one body or one pair, shared by the referee and by lookahead."""

import math

from sim.compiled import inlined
from sim.soccer.rules import (
    BALL_RADIUS,
    DT,
    FAR_GOAL_X,
    GOAL_DEPTH,
    MOUTH_HIGH,
    MOUTH_LOW,
    OWN_GOAL_X,
    PITCH_LENGTH,
    PITCH_WIDTH,
    PLAYER_RADIUS,
)
from sim.vectors import capped

# A body's share of a contact is 2 * (the other's mass) / (both masses), and mass is radius squared.
PLAYER_SHARE_OF_PLAYER = 1.0
PLAYER_SHARE_OF_BALL = 2 * BALL_RADIUS**2 / (PLAYER_RADIUS**2 + BALL_RADIUS**2)
BALL_SHARE_OF_PLAYER = 2 * PLAYER_RADIUS**2 / (PLAYER_RADIUS**2 + BALL_RADIUS**2)
SHARE_OF_POST = 2.0

# A larger part would overflow when squared. Shrinking twice brings any float below it, but not below the cap.
HUGE = 2.0**400
SHRINK = 2.0**-350


@inlined
def legal_acceleration(x: float, y: float, cap: float) -> tuple[float, float]:
    """An acceleration within the cap, in which a part that is not finite counts as 0."""
    x = x if abs(x) < math.inf else 0.0  # false for NaN too
    y = y if abs(y) < math.inf else 0.0
    for _ in range(2):
        scale = SHRINK if abs(x) + abs(y) > HUGE else 1.0
        x, y = x * scale, y * scale
    return capped(x, y, cap)


@inlined
def may_collide(px: float, py: float, vx: float, vy: float, reach: float) -> bool:
    """A cheap test that every contact passes, given one body's position and velocity less the other's."""
    closing = px * vx + py * vy
    return (closing < 0) & (px * px + py * py + 2 * DT * closing <= reach * reach)


@inlined
def contact(px: float, py: float, vx: float, vy: float, reach: float) -> tuple[bool, float, float, float]:
    """Whether the pair collides in this sub-step, the velocity lost for a share of 1, and when."""
    closing, speed_squared = px * vx + py * vy, vx * vx + vy * vy
    gap = px * px + py * py - reach * reach
    root = closing * closing - speed_squared * gap
    time = 0.0 if gap <= 0 else (-closing - math.sqrt(max(root, 0.0))) / speed_squared
    nx, ny = px + vx * time, py + vy * time
    along = (vx * nx + vy * ny) / (nx * nx + ny * ny)
    return (closing < 0) & (root >= 0) & (time <= DT), along * nx, along * ny, time


@inlined
def from_nearest_post(x: float, y: float) -> tuple[float, float]:
    """A point's offset from the nearest post. Posts are so far apart that only the nearest can be hit."""
    post_x = GOAL_DEPTH if x < PITCH_LENGTH / 2 else PITCH_LENGTH - GOAL_DEPTH
    post_y = MOUTH_LOW if y < PITCH_WIDTH / 2 else MOUTH_HIGH
    return x - post_x, y - post_y


@inlined
def in_mouth(y: float) -> bool:
    return (y > MOUTH_LOW) & (y < MOUTH_HIGH)


@inlined
def off_walls(x: float, y: float, vx: float, vy: float, radius: float) -> tuple[float, float]:
    """The velocity after the walls."""
    end = radius if in_mouth(y) else GOAL_DEPTH + radius
    out_x = ((x < end) & (vx < 0)) | ((x > PITCH_LENGTH - end) & (vx > 0))
    out_y = ((y < radius) & (vy < 0)) | ((y > PITCH_WIDTH - radius) & (vy > 0))
    return (-vx if out_x else vx), (-vy if out_y else vy)


@inlined
def goal_at(x: float, y: float) -> int:
    """+1 for a ball in the far goal, -1 for one in the goal at x = 0, else 0."""
    side = (1 if x > FAR_GOAL_X else 0) - (1 if x < OWN_GOAL_X else 0)
    return side if in_mouth(y) else 0
