"""Reps of a recorded pass-rush game, and their sketches."""

import numpy as np

from sim.passrush.rules import BODY, DT, FIELD_BACK, FIELD_FRONT, FIELD_SIDE, GUARD, SACK_RANGE, STEPS, TACKLE
from sim.scenes import Scenes, Sketch, Tape, Track

SCALE = 50  # a sketch's units to the yard
LEFT, TOP = -FIELD_SIDE - 1.5, FIELD_FRONT - 0.5
WIDTH, DEPTH = -2 * LEFT * SCALE, (FIELD_BACK - TOP) * SCALE
SCRIMMAGE = (0, -TOP * SCALE, WIDTH, -TOP * SCALE)


def find(tape: Tape, moment: str, ticks: int) -> list[range]:
    """The rows of each such moment: a whole rep, or its end."""
    ends = tape["result"].nonzero()[0]
    wanted = {"lost": (-1,), "won": (1,), "any": (-1, 1)}[moment]
    reps = zip(np.append(0, ends + 1), ends, strict=False)
    return [range(max(start, end + 1 - ticks), end + 1) for start, end in reps if tape["result"][end] in wanted]


def sketch(tape: Tape, rows: range) -> Sketch:
    """A sketch of these rows. It has a tick for every step, and so several for each decision."""
    part = slice(rows.start, rows.stop)
    players = (tape["path"][part].reshape(-1, 2, 2) - (LEFT, TOP)) * SCALE
    passer = (tape["qb_pos"][part].repeat(STEPS, axis=0) - (LEFT, TOP)) * SCALE
    mine = TACKLE if (tape["my_pos"][0] == tape["state"][0, :2]).all() else GUARD
    tracks = [
        Track(label, "mine" if side == mine else "theirs", SCALE * BODY / 2, players[:, side])
        for side, label in enumerate("TG")
    ]
    results = tape["result"][part]
    return Sketch(
        (WIDTH, DEPTH),
        [SCRIMMAGE],
        [Track("Q", "neutral", SCALE * (SACK_RANGE - BODY / 2), passer), *tracks],
        [(STEPS * (int(row) + 1) - 1, "mine" if results[row] > 0 else "theirs") for row in results.nonzero()[0]],
        goal_name="rep",
        rate=round(1 / DT),
    )


SCENES = Scenes(("lost", "won", "any"), find, sketch)
