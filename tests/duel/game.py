"""Duel: a game whose true scores are known, for testing the gate.

Each side names a skill and a stance in each of 12 rounds. A side scores its lead in skill, the mean of what its stances
win, and some luck. Stances 0, 1 and 2 are rock, paper and scissors, worth 2 points, and any other is neutral.
"""

from sim.arena import Field, Role
from sim.plain import plain_arena

ROUNDS, LUCK = 12, 1.0


class Duel:
    def __init__(self, rng):
        self.round, self.lead, self.lucks, self.sign = 0, 0.0, rng.normal(0, LUCK, 997), rng.random()

    def to_move(self):
        return [0, 1] if self.round < ROUNDS else []

    def view(self, seat):
        return {"round": self.round, "sign": self.sign}

    def objection(self, seat, move):
        return None

    def play(self, moves):
        (skill, stance), (other_skill, other_stance) = moves[0], moves[1]
        won = (0, 2, -2)[int(stance - other_stance) % 3] if max(stance, other_stance) < 3 else 0
        self.lead += (skill - other_skill + won) / ROUNDS
        self.round += 1

    def scores(self):
        # As in soccer, any change to the play changes the luck, so the same seed is no help in comparing two brains.
        lead = self.lead + self.lucks[round(1e4 * self.lead) % len(self.lucks)]
        return [lead, -lead]


VIEW = (Field("round", whole=True), Field("sign"))
PLAYER = Role(
    "player", VIEW, (2,), starter="rock", rivals=("neutral", "paper", "scissors", "rota"), yardsticks=("stranger",)
)
ARENA = plain_arena(
    Duel, name="duel", seats=(PLAYER, PLAYER), unit="points", ticks=ROUNDS, smallest_gain=0.3, rules="Skill and stance."
)
