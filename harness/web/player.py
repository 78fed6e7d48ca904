"""The replay player: one HTML file that works offline."""

import base64
import json
import zlib

import numpy as np

from harness.arenas.palette import COLOURS
from harness.web.playback.game import Playback, caption
from harness.web.rendering import render
from sim.scenes import Grid, Sketch

STEPS_ACROSS, PUSH_STEPS = 4000, 15  # how finely places and accelerations are kept


def player_page(playback: Playback, back: str | None = None, stamp: str = "") -> str:
    game: dict[str, object] = {"ticks": playback.ticks, "rate": playback.sketch.rate if playback.sketch else 1}
    game |= _drawing(playback.sketch) if playback.sketch else {"turns": _packed(json.dumps(playback.turns).encode())}
    return render("player", playback=playback, game=game, caption=caption(playback.pick), back=back, stamp=stamp)


def _drawing(sketch: Sketch) -> dict[str, object]:
    """What the player's script draws. A coordinate is kept as its changes of speed, which are mostly zero."""
    step, pushing = max(sketch.size) / STEPS_ACROSS, [each.pushes for each in sketch.tracks if each.pushes is not None]
    places = np.rint(
        np.array([each.points.T for each in sketch.tracks]).reshape(-1, 2, sketch.ticks) / step
    )  # (bodies, 2, ticks)
    changes = np.diff(np.pad(places, ((0, 0), (0, 0), (2, 0))), 2).astype("<i2")
    pushes = np.rint(np.array([each.T for each in pushing]) * PUSH_STEPS).astype("i1")
    return {
        "size": sketch.size,
        "markings": sketch.markings,
        "goals": sketch.goals,
        "goalName": sketch.goal_name,
        "grid": sketch.grid and _grid(sketch.grid),
        "bodies": [
            {"label": e.label, "side": e.side, "radius": e.radius, "pushes": e.pushes is not None}
            for e in sketch.tracks
        ],
        "step": step,
        "pushSteps": PUSH_STEPS,
        "places": _packed(changes.tobytes()),
        "pushes": _packed(pushes.tobytes()),
    }


def _grid(grid: Grid) -> dict[str, object]:
    return {
        "shape": grid.shape,
        "colours": COLOURS[: grid.changes[:, 2].max(initial=0) + 1].tolist(),
        "changes": _packed(np.ascontiguousarray(grid.changes.T, "<i4").tobytes()),  # each column packs best by itself
        "tally": _packed(grid.tally.astype("<i4").tobytes()),
    }


def _packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()
