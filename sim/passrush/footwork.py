"""How the two players move in one step: freely, engaged, and after a contest."""

from sim.arena import Floats
from sim.compiled import inlined
from sim.passrush.athletes import Athlete
from sim.passrush.rules import BODY, DROP, DT, GUARD, TACKLE, VX, VY, X, Y
from sim.vectors import capped, heading

ARRIVAL = 0.25  # seconds: a free player slows so as to reach its target in this time
FULL_EFFORT = 0.5  # yards: an engaged player whose target is nearer tries less hard
GRIP = 0.2  # the share of the way to its wanted velocity that an engaged player goes in a step
BRACING = 0.38  # a guard's share of its power when passive, and again for pressing
DRIVE = 0.03  # yards a second, for each unit of power to spare
PUSH_BACK = 0.5  # yards a second: the most that a guard can drive a tackle
RELEASE_SPEED = 2.5


@inlined
def offset(state: Floats, side: int, x: float, y: float) -> tuple[float, float]:
    """The vector from a player to a point."""
    return x - state[4 * side + X], y - state[4 * side + Y]


@inlined
def axis(state: Floats) -> tuple[float, float, float]:
    """The direction from the tackle to the guard as a unit vector, and the distance."""
    return heading(state[4 + X] - state[X], state[4 + Y] - state[Y])


@inlined
def route(state: Floats) -> tuple[float, float, float]:
    """The direction from the tackle to the quarterback as a unit vector, and the distance."""
    return heading(-state[X], state[DROP] - state[Y])


@inlined
def _push(state: Floats, side: int, dx: float, dy: float) -> None:
    state[4 * side + VX] += dx
    state[4 * side + VY] += dy


@inlined
def run(state: Floats, side: int, player: Athlete, x: float, y: float) -> None:
    """Accelerate a free player towards a point."""
    dx, dy = offset(state, side, x, y)
    vx, vy = capped(dx / ARRIVAL, dy / ARRIVAL, player.top_speed)
    dx, dy = capped(vx - state[4 * side + VX], vy - state[4 * side + VY], player.acceleration * DT)
    _push(state, side, dx, dy)


@inlined
def _effort(state: Floats, side: int, moves: Floats, nx: float, ny: float) -> tuple[float, float]:
    """An engaged player's effort along the axis and across it."""
    dx, dy = offset(state, side, moves[side, 1], moves[side, 2])
    dx, dy = capped(dx / FULL_EFFORT, dy / FULL_EFFORT, 1.0)
    return dx * nx + dy * ny, dy * nx - dx * ny


@inlined
def _ease(state: Floats, side: int, along: float, across: float, nx: float, ny: float, share: float) -> None:
    vx, vy = along * nx - across * ny, along * ny + across * nx
    _push(state, side, share * (vx - state[4 * side + VX]), share * (vy - state[4 * side + VY]))


@inlined
def wrestle(state: Floats, tackle: Athlete, guard: Athlete, moves: Floats) -> None:
    """Change both engaged players' velocities by their efforts and their power."""
    nx, ny, _ = axis(state)
    press, slip = _effort(state, TACKLE, moves, nx, ny)
    give, slide = _effort(state, GUARD, moves, nx, ny)
    spare = tackle.power * max(press, 0.0) - guard.power * BRACING * (1 - give)
    drift = max(DRIVE * spare, PUSH_BACK * min(give, 0.0))
    _ease(state, TACKLE, drift + tackle.shuffle * min(press, 0.0), tackle.shuffle * slip, nx, ny, GRIP)
    _ease(state, GUARD, drift + guard.shuffle * max(give, 0.0), guard.shuffle * slide, nx, ny, GRIP)


@inlined
def collide(state: Floats, tackle: Athlete, guard: Athlete) -> None:
    """Share the players' momentum along the axis, if they are closing."""
    nx, ny, _ = axis(state)
    closing = max((state[VX] - state[4 + VX]) * nx + (state[VY] - state[4 + VY]) * ny, 0.0)
    lost = closing * guard.weight / (tackle.weight + guard.weight)
    _push(state, TACKLE, -lost * nx, -lost * ny)
    _push(state, GUARD, (closing - lost) * nx, (closing - lost) * ny)


@inlined
def travel(state: Floats, tackle: Athlete, guard: Athlete) -> None:
    """Move both players one step, and part them. Of any overlap, the heavier player gives up less."""
    for at in (0, 4):
        state[at + X] += state[at + VX] * DT
        state[at + Y] += state[at + VY] * DT
    nx, ny, distance = axis(state)
    if distance < BODY:
        back = (BODY - distance) * guard.weight / (tackle.weight + guard.weight)
        forward = BODY - distance - back
        state[X], state[Y] = state[X] - back * nx, state[Y] - back * ny
        state[4 + X], state[4 + Y] = state[4 + X] + forward * nx, state[4 + Y] + forward * ny
        collide(state, tackle, guard)


@inlined
def release(state: Floats, winner: int) -> None:
    """Set the players' velocities after a contest.

    A tackle that wins turns the corner on its open side. One that loses is thrown back and wide.
    """
    nx, ny, _ = axis(state)
    to_x, to_y, _ = route(state)
    opening = RELEASE_SPEED * (1.0 if to_y * nx - to_x * ny >= 0 else -1.0)
    if winner == TACKLE:
        _ease(state, TACKLE, 0.6 * RELEASE_SPEED, 0.8 * opening, nx, ny, 1.0)
        _ease(state, GUARD, 0.0, -0.6 * opening, nx, ny, 1.0)
    else:
        _ease(state, TACKLE, -0.8 * RELEASE_SPEED, -0.6 * opening, nx, ny, 1.0)
