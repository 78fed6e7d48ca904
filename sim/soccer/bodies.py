"""The order of a tick for a body alone, or for one player and the ball, on plain numbers."""

from sim.arena import Floats
from sim.compiled import inlined
from sim.soccer import mechanics
from sim.soccer.rules import (
    BALL_RADIUS,
    BALL_TOP_SPEED,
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
from sim.vectors import capped

Body = tuple[float, float, float, float]  # x, y, vx, vy
Loss = tuple[float, float, float]  # vx lost, vy lost, and when in the sub-step

NO_LOSS = (0.0, 0.0, 0.0)
TOUCHING = PLAYER_RADIUS + BALL_RADIUS


@inlined
def load(rows: Floats, row: int) -> Body:
    return rows[row, X], rows[row, Y], rows[row, VX], rows[row, VY]


@inlined
def store(rows: Floats, row: int, body: Body) -> None:
    rows[row, X], rows[row, Y], rows[row, VX], rows[row, VY] = body


@inlined
def goal_of(ball: Body) -> int:
    return mechanics.goal_at(ball[X], ball[Y])


@inlined
def capped_ball(ball: Body) -> Body:
    vx, vy = capped(ball[VX], ball[VY], BALL_TOP_SPEED)
    return ball[X], ball[Y], vx, vy


@inlined
def pushed(player: Body, ax: float, ay: float) -> Body:
    """The player after an acceleration, within its top speed."""
    vx, vy = capped(player[VX] + ax, player[VY] + ay, PLAYER_TOP_SPEED)
    return player[X], player[Y], vx, vy


@inlined
def coasted(body: Body, ticks: float) -> Body:
    """The body after moving in a straight line for so many ticks."""
    return body[X] + body[VX] * ticks, body[Y] + body[VY] * ticks, body[VX], body[VY]


@inlined
def off_walls(body: Body, radius: float) -> Body:
    """The body with its velocity turned by any wall that it has met."""
    vx, vy = mechanics.off_walls(body[X], body[Y], body[VX], body[VY], radius)
    return body[X], body[Y], vx, vy


@inlined
def may_hit_post(body: Body, radius: float) -> bool:
    px, py = mechanics.from_nearest_post(body[X], body[Y])
    return mechanics.may_collide(px, py, body[VX], body[VY], radius + POST_RADIUS)


@inlined
def may_touch(player: Body, ball: Body) -> bool:
    px, py, vx, vy = _relative(ball, player)
    return mechanics.may_collide(px, py, vx, vy, TOUCHING)


@inlined
def _relative(body: Body, other: Body) -> Body:
    return body[X] - other[X], body[Y] - other[Y], body[VX] - other[VX], body[VY] - other[VY]


@inlined
def _shared(loss: Loss, share: float) -> Loss:
    return loss[0] * share, loss[1] * share, loss[2]


@inlined
def _loss_to_post(body: Body, radius: float) -> Loss:
    if not may_hit_post(body, radius):
        return NO_LOSS
    px, py = mechanics.from_nearest_post(body[X], body[Y])
    collides, dx, dy, time = mechanics.contact(px, py, body[VX], body[VY], radius + POST_RADIUS)
    return _shared((dx, dy, time), mechanics.SHARE_OF_POST) if collides else NO_LOSS


@inlined
def sub_step(body: Body, radius: float, loss: Loss) -> tuple[Body, bool]:
    """The body after posts, `loss` to another body, walls and motion, and whether an end wall turned it."""
    post = _loss_to_post(body, radius)
    struck = body[X], body[Y], body[VX] - loss[0] - post[0], body[VY] - loss[1] - post[1]
    x, y, vx, vy = coasted(off_walls(struck, radius), DT)
    x, y = x + loss[0] * loss[2] + post[0] * post[2], y + loss[1] * loss[2] + post[1] * post[2]
    return (x, y, vx, vy), vx != struck[VX]


@inlined
def ball_sub_step(ball: Body) -> Body:
    return sub_step(ball, BALL_RADIUS, NO_LOSS)[0]


@inlined
def ball_tick(ball: Body) -> Body:
    """The free ball one tick later. It stops in a goal."""
    ball = capped_ball(ball)
    for _ in range(SUB_STEPS):
        ball = ball_sub_step(ball)
        if goal_of(ball):
            break
    return ball


@inlined
def pair_tick(player: Body, ax: float, ay: float, ball: Body) -> tuple[Body, Body, bool]:
    """The player and the ball one tick later, and whether they touched."""
    player, ball, touched = pushed(player, ax, ay), capped_ball(ball), False
    for _ in range(SUB_STEPS):
        loss = NO_LOSS
        if may_touch(player, ball):
            px, py, vx, vy = _relative(ball, player)
            collides, dx, dy, time = mechanics.contact(px, py, vx, vy, TOUCHING)
            if collides:
                loss, touched = (dx, dy, time), True
        player = sub_step(player, PLAYER_RADIUS, _shared(loss, -mechanics.PLAYER_SHARE_OF_BALL))[0]
        ball = sub_step(ball, BALL_RADIUS, _shared(loss, mechanics.BALL_SHARE_OF_PLAYER))[0]
        if goal_of(ball):
            break
    return player, ball, touched
