"""A batch of soccer games: kick-offs, scores, and each side's mirrored view."""

from collections.abc import Mapping, Sequence

import numpy as np
from numba import float64, int64

from sim.arena import Board, Floats, Ints
from sim.compiled import inlined, kernel, reads, writes
from sim.soccer import tally as counts
from sim.soccer.adjustable import SoccerRules
from sim.soccer.lanes import Limits
from sim.soccer.physics import LIMITS, advance_within
from sim.soccer.roles import TEAM
from sim.soccer.rules import (
    BALL,
    BODIES,
    KICK_OFF_SPOTS,
    MATCH_TICKS,
    PITCH_LENGTH,
    PITCH_WIDTH,
    TEAM_SIZE,
    VX,
    VY,
    X,
    Y,
)

BLUE, RED = 0, 1
MY_POS, MY_VEL, OPP_POS, OPP_VEL, BALL_POS, BALL_VEL, MY_SCORE, OPP_SCORE, TIME = (
    columns.start for columns in TEAM.columns().values()
)
# States are often chosen for how they came out, so an exact replay would flatter any change at all.
DRILL_NOISE = np.array([2.0, 2.0, 0.1, 0.1])
SIDES_SWAPPED = np.array([*range(TEAM_SIZE, BALL), *range(TEAM_SIZE), BALL])

KICK_OFF = np.zeros((BODIES, 4))
KICK_OFF[:, :VX] = [
    *KICK_OFF_SPOTS,
    *((PITCH_LENGTH - x, y) for x, y in KICK_OFF_SPOTS),
    (PITCH_LENGTH / 2, PITCH_WIDTH / 2),
]


class SoccerGames:
    def __init__(self, seeds: Sequence[int], ticks: int, boards: Sequence[Board], rules: SoccerRules) -> None:
        games = len(seeds)
        self._generators = [np.random.default_rng(seed) for seed in seeds]
        self._length, self._tick = ticks, 0
        self._blue, self._red = boards
        self._states = np.empty((games, BODIES, 4))
        self._accelerations = np.empty((games, BALL, 2))
        self._goal, self._touched = np.zeros(games, np.int64), np.zeros(games, np.int64)
        self._tally = np.zeros((games, 2, counts.COUNTS))
        self._spell = np.zeros((games, counts.FACTS))
        self._spell[:, counts.TOP_SPEED], self._drift = rules.ball_top_speed, rules.kick_off_drift
        self._limits = rules.player_top_speed, rules.ball_top_speed, rules.top_acceleration
        self._arrays = (self._states, self._accelerations, self._goal, self._touched, self._tally, self._spell)
        self._blue.acting[:] = self._red.acting[:] = 1
        self._kick_off(range(games))

    def show(self) -> Sequence[int]:
        if self._tick == self._length:
            return ()
        _write_views(self._states, self._tally, self._tick / self._length, self._blue.views, self._red.views)
        return BLUE, RED

    def advance(self) -> None:
        self._tick += 1
        if _play_tick(self._blue.moves, self._red.moves, *self._arrays, self._tick, self._length, self._limits):
            self._kick_off(self._goal.nonzero()[0].tolist())

    def _kick_off(self, games: Sequence[int]) -> None:
        for game in games:
            self._states[game] = KICK_OFF
            self._states[game, BALL, VX:] = (self._generators[game].random(2) - 0.5) * self._drift
            _restart(self._spell, self._states, game, self._tick)

    def place(self, seat: int, states: Floats) -> None:
        self._states[:] = _as_seen_by(seat, states)
        for game, generator in enumerate(self._generators):
            self._states[game] += generator.uniform(-1, 1, (BODIES, 4)) * DRILL_NOISE
            _restart(self._spell, self._states, game, self._tick)

    def states(self, seat: int) -> Floats:
        return _as_seen_by(seat, self._states)

    def events(self, seat: int) -> Mapping[str, Ints]:
        touches = self._touched & counts.TEAM_BITS, self._touched >> TEAM_SIZE
        sign = 1 if seat == BLUE else -1
        goal = sign * self._goal if self._tick < self._length else np.zeros_like(self._goal)
        return {"my_touch": touches[seat], "opp_touch": touches[1 - seat], "goal": goal}

    def ticks_played(self) -> int:
        return self._tick * len(self._states)

    def scores(self) -> Floats:
        goals = self._tally[..., counts.GOALS]
        return (goals - goals[:, ::-1]) * (MATCH_TICKS / self._length)

    scores_so_far = scores

    def diagnostics(self) -> Mapping[str, Floats]:
        return counts.diagnostics(self._tally, self._length)


def _as_seen_by(seat: int, states: Floats) -> Floats:
    """Blue's states in a seat's frame.

    Mirroring twice changes nothing, so this also turns a seat's states into blue's.
    """
    if seat == BLUE:
        return states.copy()
    mirrored: Floats = states[:, SIDES_SWAPPED] * (-1, 1, -1, 1) + (PITCH_LENGTH, 0, 0, 0)
    return mirrored


@inlined
def _show_body(states: Floats, game: int, body: int, side: int, views: Floats, pos: int, vel: int) -> None:
    x, vx = states[game, body, X], states[game, body, VX]
    y, vy = states[game, body, Y], states[game, body, VY]
    views[game, pos], views[game, pos + 1] = (PITCH_LENGTH - x if side == RED else x), y
    views[game, vel], views[game, vel + 1] = (-vx if side == RED else vx), vy


@inlined
def _write_view(states: Floats, tally: Floats, time: float, game: int, side: int, views: Floats) -> None:
    mine, theirs = side * TEAM_SIZE, (1 - side) * TEAM_SIZE
    for player in range(TEAM_SIZE):
        _show_body(states, game, mine + player, side, views, MY_POS + 2 * player, MY_VEL + 2 * player)
        _show_body(states, game, theirs + player, side, views, OPP_POS + 2 * player, OPP_VEL + 2 * player)
    _show_body(states, game, BALL, side, views, BALL_POS, BALL_VEL)
    views[game, MY_SCORE] = tally[game, side, counts.GOALS]
    views[game, OPP_SCORE] = tally[game, 1 - side, counts.GOALS]
    views[game, TIME] = time


@kernel(reads(3), reads(3), float64, writes(2), writes(2))
def _write_views(states: Floats, tally: Floats, time: float, blue: Floats, red: Floats) -> None:
    for game in range(len(states)):
        _write_view(states, tally, time, game, BLUE, blue)
        _write_view(states, tally, time, game, RED, red)


@kernel(writes(2), reads(3), int64, int64)
def _restart(spell: Floats, states: Floats, game: int, tick: int) -> None:
    counts.start_spell(spell, states, game, 0, tick)


@kernel(reads(3), reads(3), writes(3), writes(3), *[writes(1, int64)] * 2, writes(3), writes(2), int64, int64, LIMITS)
def _play_tick(
    blue: Floats,
    red: Floats,
    states: Floats,
    accelerations: Floats,
    goal: Ints,
    touched: Ints,
    tally: Floats,
    spell: Floats,
    tick: int,
    length: int,
    limits: Limits,
) -> int:
    """Play one tick, and return how many games need a kick-off. A goal in the last tick is not counted."""
    for game in range(len(states)):
        for player in range(TEAM_SIZE):
            accelerations[game, player, X] = blue[game, player, X]
            accelerations[game, player, Y] = blue[game, player, Y]
            accelerations[game, TEAM_SIZE + player, X] = -red[game, player, X]
            accelerations[game, TEAM_SIZE + player, Y] = red[game, player, Y]
    advance_within(states, accelerations, 1, goal, touched, limits)
    goals = 0
    for game in range(len(states)):
        counts.count_tick(tally, states, game)
        if touched[game]:
            counts.count_touch(tally, spell, states, game, touched[game], tick)
        if tick == length:
            counts.end_spell(tally, spell, game, tick)
        elif goal[game]:
            counts.count_goal(tally, spell, states, game, BLUE if goal[game] > 0 else RED, tick)
            goals += 1
    return goals
