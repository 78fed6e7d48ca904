"""Moments of a recorded Territory game, and their sketches."""

import numpy as np
from numpy.typing import NDArray

from sim.arena import Ints
from sim.scenes import Grid, Scenes, Sketch, Tape
from sim.territory.rules import SIGHT

SETBACK = 6  # cells lost in one tick
GLYPHS = np.array(list(".-+#"))  # by whose land it is


def find(tape: Tape, moment: str, ticks: int) -> list[range]:
    """The rows that lead up to each such moment."""
    rows = np.arange(len(tape["move"]))
    if not rows.size:
        return []
    found = {
        "setback": tape["lost_to_enemies"] + tape["lost_to_splits"] >= SETBACK,
        "strike": tape["spend"][rows, tape["move"].astype(int)] > 0,
        "opening": rows == min(ticks, len(rows)) - 1,
        "end": rows == rows[-1],
        "any": rows % ticks == min(ticks, len(rows)) - 1,
    }[moment]
    return [range(max(end + 1 - ticks, 0), end + 1) for end in found.nonzero()[0]]


def sketch(tape: Tape, rows: range) -> Sketch:
    """A sketch of these rows.

    The score is the viewer's land, and the most that any other has. Its last row runs on to the game's end.
    """
    (length, height, width), changes = tape["grid_size"].tolist(), tape["grid_changes"]
    first = int(tape["tick"][rows.start]) if rows.start else 0
    end = int(tape["tick"][rows.stop - 1]) + 2 if rows.stop < len(tape["tick"]) else length
    land = _land(changes, length)[first:end]
    shown = changes[changes[:, 0] < end]
    shown[:, 0] = np.maximum(shown[:, 0] - first, 0)
    grid = Grid((height, width), shown, np.column_stack([land[:, 0], land[:, 1:].max(axis=1)]))
    return Sketch((width, height), (), (), grid=grid, rate=30)


def _land(changes: NDArray[np.int32], length: int) -> Ints:
    """Each player's land, (ticks, players)."""
    ticks, cells, codes = changes[np.argsort(changes[:, 1], kind="stable")].T
    owners = (codes + 1) // 2
    before = np.where(np.diff(cells, prepend=-1) == 0, np.roll(owners, 1), 0)
    gains = np.zeros((length, owners.max() + 1), np.int64)
    np.add.at(gains, (ticks, owners), 1)
    np.add.at(gains, (ticks, before), -1)
    return gains.cumsum(axis=0)[:, 1:]


def diagram(tape: Tape, row: int) -> str:
    """The land in sight, with the bodies on it."""
    glyphs, corner = GLYPHS[tape["land"][row].astype(int)], (tape["centre"][row] + 0.5).astype(int) - SIGHT
    for glyph, cells, size in (("O", "my_cells", "size"), ("X", "enemy_cells", "enemy_size")):
        places = tape[cells][row, : int(tape[size][row])].astype(int) - corner
        x, y = places[((places >= 0) & (places < len(glyphs))).all(axis=1)].T
        glyphs[y, x] = glyph
    return "\n".join(map("".join, glyphs))


SCENES = Scenes(("setback", "strike", "opening", "end", "any"), find, sketch, diagram)
