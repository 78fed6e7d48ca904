"""One game, played again with everything recorded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.arenas.registry import load_arena
from harness.errors import HarnessError
from harness.matches.executor import Executor, Watch, unwatched
from harness.matches.match import MatchResult
from harness.web.playback.median_game import Pick, require_no_forfeit
from sim.scenes import Sketch, Tape

GAMES_AT_ONCE = 8  # a tape of soccer takes 8 MB
MAX_NUMBERS_SHOWN = 400


@dataclass(frozen=True)
class Playback:
    """All that a player or a video needs to show one game."""

    pick: Pick
    sketch: Sketch | None  # None in an arena that cannot draw itself
    turns: list[str]  # and then, what the player saw and did in each of its turns

    @property
    def names(self) -> tuple[str, str]:
        match = self.pick.match
        others = load_arena(match.arena).opponents(match.role)
        return match.player.name, f"{others} x {match.opponent.name}" if others > 1 else match.opponent.name

    @property
    def ticks(self) -> int:
        return self.sketch.ticks if self.sketch else len(self.turns)


def caption(pick: Pick) -> str:
    name, unit = pick.match.player.name, load_arena(pick.match.arena).unit
    if pick.among == 1:
        return f"{name} scores {pick.score:+.3g} {unit} in this one game."
    which = f"The typical game of {pick.among:,}" if pick.is_typical else f"One game of {pick.among:,}"
    return f"{which}: {name} scores {pick.score:+.3g} {unit}, in a range from {pick.low:+.3g} to {pick.high:+.3g}."


def capture(pick: Pick, executor: Executor, watch: Watch = unwatched) -> Playback:
    """Play the picked game again, keeping every tick."""
    [result] = executor.play([replace(pick.match, record=True, spectate=True)], watch)
    return _playback(pick, result)


def capture_all(
    picks: Sequence[Pick],
    executor: Executor,
    done: Callable[[int, Playback | HarnessError], None],
    watch: Watch = unwatched,
) -> None:
    """Capture several games, and pass each to `done`. One that cannot be shown does not stop the rest."""
    for first in range(0, len(picks), step := GAMES_AT_ONCE * executor.size):
        matches = [replace(each.match, record=True, spectate=True) for each in picks[first : first + step]]
        for index, result in enumerate(executor.play(matches, watch), first):
            try:
                playback = _playback(picks[index], result)
            except HarnessError as error:
                done(index, error)
            else:
                done(index, playback)


def _playback(pick: Pick, result: MatchResult) -> Playback:
    require_no_forfeit(result)
    if result.scores[0] != pick.score:
        raise HarnessError(
            f"The game scored {pick.score:+g} before and {result.scores[0]:+g} now, so it is not the same game. "
            "One of its brains does not always make the same moves."
        )
    [tape], scenes = result.tapes, load_arena(pick.match.arena).scenes
    rows = range(len(tape["move"]))
    return (
        Playback(pick, scenes.sketch(tape, rows), [])
        if scenes and rows
        else Playback(pick, None, [_turn(tape, row) for row in rows])
    )


def _turn(tape: Tape, row: int) -> str:
    with np.printoptions(threshold=MAX_NUMBERS_SHOWN, formatter={"float": "{:.4g}".format}):
        return "\n".join(
            f"{name}: {np.array2string(np.asarray(tape[name][row]))}"
            for name in tape
            if name not in ("their_move", "grid_size", "grid_changes")
        )
