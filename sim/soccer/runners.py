"""Copies of one player, each holding its own acceleration, laid side by side so that their loop vectorises.

runners[x | y | vx | vy | the same a tick ago | ax | ay, lane]

That loop only moves them. A runner that may meet the ball or a post takes its tick again in
`bodies.pair_tick`. Saving every old state is cheaper than holding some back, which needs masked stores.
"""

from collections.abc import Callable
from typing import cast

from numba.cpython.unsafe import numbers

from sim.arena import Floats
from sim.compiled import inlined, stack_array
from sim.soccer import bodies, mechanics, reach
from sim.soccer.bodies import Body
from sim.soccer.rules import DT, PLAYER_RADIUS, TOP_ACCELERATION, VX, VY, X, Y

VECTOR = 8  # lanes are used in whole vectors, since a scalar remainder costs more than the padding
LANES = 7 * VECTOR  # sets of lanes are the bits of a positive int64
NOW, BEFORE, AX, AY = 0, 4, 8, 9

_trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)
_block_of_runners = stack_array((10, LANES))


@inlined
def last_chance(player: Body, path: Floats) -> int:
    """The last tick in which a touch can come."""
    tick = reach.ticks_in_play(path)
    while tick > 0 and not reach.in_range(player, path, tick):
        tick -= 1
    return tick


@inlined
def run_block(
    player: Body, pushes: Floats, path: Floats, last: int, ticks: Floats, balls: Floats, players: Floats
) -> int:
    """Records the first touches of the first `LANES` pushes, and counts them."""
    runners, count = _block_of_runners(), min(len(pushes), LANES)
    lanes = (count + VECTOR - 1) // VECTOR * VECTOR
    _line_up(runners, lanes, player, pushes)
    running, touches, free = (1 << count) - 1, 0, reach.ticks_from_ends(player)
    for tick in range(1, last + 1):
        ball = bodies.load(path, tick - 1)
        suspects = running & _run_tick(runners, lanes, ball, tick > free, reach.in_range(player, path, tick))
        while suspects:
            lane, suspects = _trailing_zeros(suspects), suspects & (suspects - 1)
            ax, ay = runners[AX, lane], runners[AY, lane]
            runner, struck, touched = bodies.pair_tick(_runner(runners, BEFORE, lane), ax, ay, ball)
            _place(runners, NOW, lane, runner)
            if touched:
                ticks[lane], running, touches = tick, running ^ (1 << lane), touches + 1
                bodies.store(balls, lane, struck)
                bodies.store(players, lane, runner)
        if not running:
            break
    return touches


@inlined
def _runner(runners: Floats, when: int, lane: int) -> Body:
    return runners[when + X, lane], runners[when + Y, lane], runners[when + VX, lane], runners[when + VY, lane]


@inlined
def _place(runners: Floats, when: int, lane: int, runner: Body) -> None:
    runners[when + X, lane], runners[when + Y, lane] = runner[X], runner[Y]
    runners[when + VX, lane], runners[when + VY, lane] = runner[VX], runner[VY]


@inlined
def _line_up(runners: Floats, lanes: int, player: Body, pushes: Floats) -> None:
    for lane in range(lanes):
        row = min(lane, len(pushes) - 1)
        runners[AX, lane], runners[AY, lane] = pushes[row, X], pushes[row, Y]
    for lane in range(lanes):
        _place(runners, NOW, lane, player)
        push = mechanics.legal_acceleration(runners[AX, lane], runners[AY, lane], TOP_ACCELERATION)
        runners[AX, lane], runners[AY, lane] = push


@inlined
def _run_tick(runners: Floats, lanes: int, ball: Body, near_end: bool, near_ball: bool) -> int:
    """Move the runners one tick.

    Constant flags give each case a loop of its own, without the checks that cannot matter.
    """
    if not (near_end or near_ball):
        return _run_lanes(runners, lanes, ball, ball, False, False)
    if not near_ball:
        return _run_lanes(runners, lanes, ball, ball, True, False)
    ball = bodies.capped_ball(ball)
    halfway = bodies.ball_sub_step(ball)
    if not near_end:
        return _run_lanes(runners, lanes, ball, halfway, False, True)
    return _run_lanes(runners, lanes, ball, halfway, True, True)


@inlined
def _run_lanes(runners: Floats, lanes: int, ball: Body, halfway: Body, ends: bool, touches: bool) -> int:
    """Moves each runner one tick. Returns a bit for each that may have hit something."""
    suspects = 0
    for lane in range(lanes):
        before = _runner(runners, NOW, lane)
        runner = bodies.pushed(before, runners[AX, lane], runners[AY, lane])
        runner, early = _sub_step(runner, ball, ends, touches)
        runner, late = _sub_step(runner, halfway, ends, touches)
        _place(runners, BEFORE, lane, before)
        _place(runners, NOW, lane, runner)
        suspects |= (1 if early | late else 0) << lane
    return suspects


@inlined
def _sub_step(runner: Body, ball: Body, ends: bool, touches: bool) -> tuple[Body, bool]:
    may_hit = (touches & bodies.may_touch(runner, ball)) | (ends & bodies.may_hit_post(runner, PLAYER_RADIUS))
    x, y, vx, vy = bodies.off_walls(runner, PLAYER_RADIUS)
    vx = vx if ends else runner[VX]  # the same either way, but the compiler then drops the end walls' checks
    return bodies.coasted((x, y, vx, vy), DT), may_hit
