"""The simulator alone, on states from real games."""

import time

import numpy as np
from numba import njit

from sim.arena import Board, Floats
from sim.soccer.arena import ARENA, TEAM
from sim.soccer.lookahead import ball_path, run_ups
from sim.soccer.physics import advance, step
from sim.soccer.rules import BALL, TEAM_SIZE

GAMES = 256
MOVES, HORIZON = 49, 40


def open_play() -> Floats:
    """One state a game, after 600 ticks in which each team's nearest player chases and the rest wander."""
    rng = np.random.default_rng(0)
    boards = [Board(np.zeros((GAMES, TEAM.view_size)), np.zeros((GAMES, 5, 2)), np.ones(GAMES, int)) for _ in range(2)]
    games = ARENA.start(range(GAMES), 601, boards)
    for _ in range(600):
        games.show()
        for board in boards:
            offsets = _field(board, "ball_pos") - _field(board, "my_pos")
            distances = np.linalg.norm(offsets, axis=2, keepdims=True)
            is_nearest = distances == distances.min(axis=1, keepdims=True)
            board.moves[:] = np.where(is_nearest, offsets, rng.normal(size=offsets.shape))
        games.advance()
    parts = ([_field(boards[0], f"{who}_{what}") for who in ("my", "opp", "ball")] for what in ("pos", "vel"))
    return np.concatenate([np.concatenate(bodies, axis=1) for bodies in parts], axis=2)


def _field(board: Board, name: str) -> Floats:
    return board.views[:, TEAM.columns()[name]].reshape(GAMES, -1, 2)


def physics_ticks_per_second(in_place: bool) -> float:
    """A call from Python for each tick, in runs short enough that nearly every ball stays in play."""
    start, pushes = open_play(), np.random.default_rng(1).normal(size=(20, GAMES, BALL, 2))
    goal, touched = np.empty(GAMES, np.int64), np.empty(GAMES, np.int64)
    runs, started = 1000, time.process_time()
    for _ in range(runs):
        states = start.copy()
        for push in pushes:
            if in_place:
                advance(states, push, 1, goal, touched)
            else:
                states, _ = step(states, push)
    return runs * len(pushes) * GAMES / (time.process_time() - started)


def _look_ahead(states: Floats, moves: Floats, repeats: int) -> None:
    path, ticks = np.empty((HORIZON + 1, 4)), np.empty(MOVES)
    balls, players = np.empty((MOVES, 4)), np.empty((MOVES, 4))
    for _ in range(repeats):
        for state in states:
            ball_path(state[BALL, :2], state[BALL, 2:], path)
            for player in range(TEAM_SIZE):
                run_ups(state[player, :2], state[player, 2:], moves, path, ticks, balls, players)


def lookahead_seconds() -> float:
    """The ball's path, then five players × 49 moves × 40 ticks."""
    angles = np.linspace(0, 2 * np.pi, MOVES - 1, endpoint=False)
    moves = np.vstack([np.zeros(2), 1.5 * np.column_stack([np.cos(angles), np.sin(angles)])])
    states, repeats = open_play(), 200
    look_ahead = njit()(_look_ahead)
    look_ahead(states, moves, 1)
    started = time.process_time()
    look_ahead(states, moves, repeats)
    return (time.process_time() - started) / (repeats * GAMES)
