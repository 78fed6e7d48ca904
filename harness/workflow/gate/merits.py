"""Finds what, besides a gain, could make a candidate worth having: a forfeit fixed, less thinking or less code."""

from dataclasses import replace
from functools import partial

from harness.evaluation.guardrails import Inspection
from harness.evaluation.pool.forfeits import Forfeits
from harness.matches.match import MatchResult
from harness.run.context import Run
from harness.workspace.records import Merit, Version

SHORTER_SHARE, MIN_LINES_SAVED = 0.9, 3
FASTER_SHARE, MIN_SECONDS_SAVED = 0.75, 0.05  # the second is over a whole trial, below which timing is mostly noise


def find_merit(run: Run, version: Version, found: Inspection, trial: MatchResult, is_alike: bool) -> Merit | None:
    """The candidate's merit over the incumbent, which played `trial`. It is measured, and never claimed.

    The candidate has already played the kept forfeits without a fault. If it makes the same moves, any saving counts.
    """
    store, play = run.workspace.store, partial(run.play, "the incumbent, for comparison")
    candidate, incumbent = store.player(version), trial.match.player
    if Forfeits(run.workspace, run.line).first_repeated(incumbent, play):
        return "fixes_forfeit"
    lines, before = len(candidate.brain.lines), len(incumbent.brain.lines)
    is_shorter = lines < before if is_alike else lines <= min(SHORTER_SHARE * before, before - MIN_LINES_SAVED)
    if is_shorter and len(candidate.brain.arrays) <= len(incumbent.brain.arrays):
        return "shorter"
    if version.recorded_outcome:  # thinking time depends on the machine, and was judged when it was recorded
        return "faster" if version.recorded_merit == "faster" else None
    if not _is_faster(found.think_us or 0, trial):
        return None
    # Timed again, side by side, since either may have been compiling or kept waiting.
    mine, theirs = play([replace(trial.match, player=candidate), trial.match])
    return "faster" if not mine.fault and _is_faster(mine.think_us, theirs) else None


def _is_faster(think_us: float, trial: MatchResult) -> bool:
    saved_seconds = (trial.think_us - think_us) * trial.ticks / 1e6
    return not trial.fault and think_us <= FASTER_SHARE * trial.think_us and saved_seconds >= MIN_SECONDS_SAVED
