"""Pig, a dice game, as an arena."""

from collections.abc import Mapping

import numpy as np

from sim.arena import Field, Role
from sim.plain import plain_arena

RULES = """Pig: the first to bank `goal` points wins. On your turn, return 1 to roll a die or 0 to bank the `pot`.
A roll of 2 to 6 adds to the pot. A roll of 1 empties it. Banking or a 1 passes the turn."""


class Pig:
    def __init__(self, rng: np.random.Generator, goal: int = 100) -> None:
        self.rng, self.goal = rng, goal
        self.banked, self.busts = [0, 0], [0, 0]
        self.turn = self.pot = 0

    def to_move(self) -> list[int]:
        return [self.turn] if max(self.banked) < self.goal else []

    def view(self, seat: int) -> dict[str, int]:
        return {"mine": self.banked[seat], "theirs": self.banked[1 - seat], "pot": self.pot, "goal": self.goal}

    def objection(self, seat: int, move: float) -> str | None:
        return None if move in (0, 1) else f"return 0 or 1, not {move}"

    def play(self, moves: Mapping[int, float]) -> None:
        if not moves[self.turn]:
            self.banked[self.turn] += self.pot
        elif (die := int(self.rng.integers(1, 7))) > 1:
            self.pot += die
            return
        else:
            self.busts[self.turn] += 1
        self.turn, self.pot = 1 - self.turn, 0

    def scores(self) -> list[float]:
        return [100 * (points >= self.goal) for points in self.banked]

    def diagnostics(self) -> dict[str, list[int]]:
        return {"points": self.banked, "busts": self.busts}


PLAYER = Role(
    name="player",
    view=tuple(Field(name, whole=True) for name in ("mine", "theirs", "pot", "goal")),
    move_shape=(),
    starter="cautious",
    rivals=("cautious", "reckless"),
    yardsticks=("steady",),
)
ARENA = plain_arena(Pig, name="pig", seats=(PLAYER, PLAYER), unit="% won", smallest_gain=3, rules=RULES, win_rate=True)
