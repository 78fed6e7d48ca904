"""Moments of a recorded soccer game, and their sketches."""

import numpy as np

from sim.scenes import Scenes, Sketch, Tape, Track
from sim.soccer.rules import (
    BALL,
    BALL_RADIUS,
    GOAL_DEPTH,
    MOUTH_HIGH,
    MOUTH_LOW,
    PITCH_LENGTH,
    PITCH_WIDTH,
    PLAYER_RADIUS,
    TEAM_SIZE,
    TOP_ACCELERATION,
    VX,
)

MARKINGS = (
    (PITCH_LENGTH / 2, 0, PITCH_LENGTH / 2, PITCH_WIDTH),
    *((x, MOUTH_LOW, x, MOUTH_HIGH) for x in (GOAL_DEPTH, PITCH_LENGTH - GOAL_DEPTH)),
)


def find(tape: Tape, moment: str, ticks: int) -> list[range]:
    """The rows of each such moment.

    A moment ends its rows, except that a kick-off starts them. None spans a kick-off.
    """
    goal, length = tape["goal"], len(tape["goal"])
    starts = np.append(0, goal[:-1].nonzero()[0] + 1)
    if moment == "kick_off":
        return [range(start, min(start + ticks, end)) for start, end in zip(starts, (*starts[1:], length), strict=True)]
    mine, theirs = tape["my_touch"] != 0, tape["opp_touch"] != 0
    kick_off = starts[np.searchsorted(starts, np.arange(length), "right") - 1]
    last_touch = np.maximum.accumulate(np.where(mine | theirs, np.arange(length), 0))
    in_possession = (mine & ~theirs)[last_touch] & (last_touch >= kick_off)
    found = {
        "conceded": goal < 0,
        "scored": goal > 0,
        "lost_ball": theirs & np.append(False, in_possession[:-1] & (goal[:-1] == 0)),
        "any": np.arange(length) % ticks == min(ticks, length) - 1,
    }[moment]
    return [range(max(end + 1 - ticks, kick_off[end]), end + 1) for end in found.nonzero()[0]]


def sketch(tape: Tape, rows: range) -> Sketch:
    part = slice(rows.start, rows.stop)
    places, pushes = tape["state"][part, :, :VX], None
    if "their_move" in tape:
        moves = np.nan_to_num(np.hstack([tape["move"][part], tape["their_move"][part] * (-1, 1)]), posinf=0, neginf=0)
        pushes = moves / np.maximum(np.hypot(moves[..., :1], moves[..., 1:]), TOP_ACCELERATION)
    players = (
        Track(
            str(body % TEAM_SIZE),
            "mine" if body < TEAM_SIZE else "theirs",
            PLAYER_RADIUS,
            places[:, body],
            None if pushes is None else pushes[:, body],
        )
        for body in range(BALL)
    )
    tracks, goal = (*players, Track("", "neutral", BALL_RADIUS, places[:, BALL])), tape["goal"][part]
    return Sketch(
        (PITCH_LENGTH, PITCH_WIDTH),
        MARKINGS,
        tracks,
        [(int(tick), "mine" if goal[tick] > 0 else "theirs") for tick in goal.nonzero()[0]],
    )


SCENES = Scenes(("conceded", "scored", "lost_ball", "kick_off", "any"), find, sketch)
