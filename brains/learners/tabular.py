"""A bandit for the pass rush's opening tactic, and Q-learning (Watkins, 1989) for each step, in either role."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from brains.learners import passrush_tables, writing
from brains.learners.passrush_tables import KINDS, OPENINGS, SITUATIONS, SIZE, STEPS, alignment, situation, target
from brains.learners.protocol import Rollout, RolloutRequest, Terms, Weights, Written
from sim.passrush.rules import DROP, GUARD, TACKLE, TIME, X, Y

RATE, DISCOUNT, EXPLORING = 0.12, 0.94, 0.15
BANDIT_RATE = 0.005
BOUTS, GAMES, TICKS = 8, 32, 85  # five reps a game
AVERAGING = 0.02  # at that rate a value is mostly its last few reps, so the brain plays by a running mean
SAME_PLACE = 1e-3  # yards
PER_YARD = 0.1  # the potential: of the tackle's distance from the quarterback, in wins


class Tabular:
    def __init__(self, terms: Terms, rng: np.random.Generator) -> None:
        self._side = GUARD if terms.role == "guard" else TACKLE
        self._per_yard = PER_YARD * (terms.options["reward"] == "shaped") * (1 if self._side == GUARD else -1)
        self.state = {"values": np.zeros(SIZE), "mean": np.zeros(SIZE), "step": np.array(0)}

    def practice_brain(self) -> Written:
        return writing.practice_brain(passrush_tables)

    def best(self) -> Weights:
        return np.array([*self.state["mean"], self._side, 0], np.float32)

    def brain(self) -> Written:
        return writing.trained_brain(passrush_tables, self.best())

    def ask(self, rng: np.random.Generator) -> Sequence[RolloutRequest]:
        explorer = np.array([[*self.state["values"], self._side, EXPLORING]], np.float32)
        return [RolloutRequest(explorer, GAMES, TICKS, sampled=("state", "result"))] * BOUTS

    def tell(self, rng: np.random.Generator, played: Sequence[Rollout]) -> None:
        games = [(each.samples, game) for each in played for game in range(GAMES)]
        values, step = self.state["values"].copy(), int(self.state["step"])
        for index in rng.permutation(len(games)):  # mixed, or the table would suit only the last opponent
            seen, game = games[index]
            rows = (seen[name][game, seen["acting"][game]] for name in ("state", "move", "result"))
            _learn(values, self._side, self._per_yard, *rows)
        mean = self.state["mean"] + max(AVERAGING, 2 / (2 + step)) * (values - self.state["mean"])
        self.state = {"values": values, "mean": mean, "step": np.array(step + 1)}


@njit
def _learn(values: Any, side: int, per_yard: float, states: Any, moves: Any, results: Any) -> None:
    """From one game, backwards, so that an outcome reaches the opening in one pass."""
    table = values[OPENINGS:].reshape(SITUATIONS, STEPS)
    outcome, later = 0.0, 0.0  # of this rep, and the worth of its next situation
    for tick in range(len(states) - 1, -1, -1):
        state, tactic, place = states[tick], int(moves[tick, 0]), complex(moves[tick, 1], moves[tick, 2])
        outcome = results[tick] or outcome
        potential = per_yard * math.hypot(state[X], state[Y] - state[DROP])
        row = table[situation(state, tactic)]
        for step in range(STEPS):  # several are the same move while the tackle stands still, and all of those learn
            if abs(target(state, side, step) - place) < SAME_PLACE:
                row[step] += RATE * ((results[tick] or DISCOUNT * later) - potential - row[step])
        later = row.max() + potential
        if state[TIME] == 0:
            opening = alignment(state) * KINDS + tactic
            values[opening] += BANDIT_RATE * (outcome - values[opening])
