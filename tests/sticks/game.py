"""Sticks: a tiny turn-based game with hidden views, which keeps the harness from assuming soccer."""

from functools import partial

from sim.arena import Field, Role
from sim.plain import plain_arena

RULES = "Players take 1 to 3 sticks in turn. Whoever takes the last wins a point, and their secret bonus."
VIEW = (Field("pile", whole=True), Field("bonus"), Field("taken", (3,)))


class Sticks:
    def __init__(self, players, rng):
        self.pile, self.turn, self.winner = int(rng.integers(15, 31)), 0, None
        self.bonuses = rng.uniform(0, 0.1, players)
        self.taken = [[0, 0, 0] for _ in range(players)]

    def to_move(self):
        return [self.turn] if self.pile else []

    def view(self, seat):
        return {"pile": self.pile, "bonus": self.bonuses[seat], "taken": self.taken[seat]}

    def objection(self, seat, move):
        return None if move in (1, 2, 3) else f"take 1, 2 or 3, not {move}"

    def play(self, moves):
        count = int(moves[self.turn])
        self.taken[self.turn][count - 1] += 1
        self.pile = max(self.pile - count, 0)
        self.winner = None if self.pile else self.turn
        self.turn = (self.turn + 1) % len(self.taken)

    def scores(self):
        return [(seat == self.winner) * (1 + bonus) for seat, bonus in enumerate(self.bonuses)]

    def diagnostics(self):
        return {"turns": [sum(counts) for counts in self.taken]}


def sticks_arena(name, seats):
    return plain_arena(
        partial(Sticks, len(seats)),
        name=name,
        seats=seats,
        unit="points a game",
        ticks=30,
        smallest_gain=0.05,
        forfeit_loss=10,
        rules=RULES,
        sealed=("expert",),
    )


PLAYER = Role("player", VIEW, (), starter="timid", rivals=("timid", "erratic", "expert"), yardsticks=("grabber",))
ARENA = sticks_arena("sticks", (PLAYER, PLAYER))
