"""Picks each of five players from a squad of brains, by a gradient bandit for each place."""

from collections.abc import Sequence

import numpy as np

from brains.learners.protocol import Rollout, RolloutRequest, Terms, Weights, Written
from brains.learners.team import team
from sim.soccer.rules import TEAM_SIZE

TEAMS, BOUTS, TICKS = 64, 2, 1000
RATE = 2.0
OPENNESS = 0.02  # pulls the preferences together, so that a pick which only suits later team-mates is still tried


class Coach:
    def __init__(self, terms: Terms, rng: np.random.Generator) -> None:
        self._squad = terms.squad
        self.state = {"preferences": rng.normal(0, 0.01, (TEAM_SIZE, len(terms.squad)))}

    def practice_brain(self) -> Written:
        return team(self._squad)

    def best(self) -> Weights:
        picks: Weights = self.state["preferences"].argmax(axis=1).astype(np.float32)
        return picks

    def brain(self) -> Written:
        return team(self._squad, self.best().astype(int).tolist())

    def ask(self, rng: np.random.Generator) -> Sequence[RolloutRequest]:
        preferences = self.state["preferences"]
        self._teams = (preferences + rng.gumbel(size=(TEAMS, *preferences.shape))).argmax(axis=2)  # from their softmax
        return [RolloutRequest(self._teams.astype(np.float32), TEAMS, TICKS)] * BOUTS

    def tell(self, rng: np.random.Generator, played: Sequence[Rollout]) -> None:
        scores = np.sum([each.scores for each in played], axis=0)
        leads, picked = (scores - scores.mean()) / (scores.std() + 1e-9), np.eye(len(self._squad))[self._teams]
        change = RATE * np.tensordot(leads, picked, 1) / TEAMS
        self.state = {"preferences": (1 - OPENNESS) * self.state["preferences"] + change}
