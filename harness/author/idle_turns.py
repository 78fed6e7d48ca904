"""Tells when an author has stopped getting anywhere."""

import json
from collections.abc import Sequence

from harness.workspace.records import Step

MAX_IDLE_TURNS = 4  # in a row, with no new call that worked


def idle_turns(steps: Sequence[Step]) -> int:
    """How many turns in a row, up to the last, had no call that both worked and was new to the cycle.

    Results are not compared, since some hold timings. Playing again after an edit is safe: the edit is new.
    """
    made: set[str] = set()
    idle = 0
    for step in steps:
        answered = zip(step.turn.calls, step.results, strict=False)
        worked = {json.dumps([call.name, call.arguments], sort_keys=True) for call, got in answered if not got.failed}
        idle = idle + 1 if worked <= made else 0
        made |= {call for call in worked if not call.startswith(('["tune"', '["screen"'))}  # each search has new seeds
    return idle
