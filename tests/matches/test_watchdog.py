import signal

import psutil
import pytest

from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from tests.scripts import STICKS

DAWDLER = Player(
    "dawdler", Brain("import time\ndef move(view):\n    time.sleep(0.01)\n    return view.rng.integers(1, 4)\n")
)
MATCH = Match(STICKS, DAWDLER, Player("timid", house_brains(STICKS)["timid"]), 16, 0)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("victims", [slice(0, 1), slice(2, None)], ids=["referee", "seats"])
def test_a_killed_or_stopped_process_changes_no_result(executor, victims, ending):
    [expected], before, struck = executor.play([MATCH]), set(psutil.Process().children(recursive=True)), []

    def strike(progress):
        family = sorted(set(psutil.Process().children(recursive=True)) - before, key=lambda each: len(each.parents()))
        if len(family) == 4 and not struck:
            struck.extend(family[victims])
            for process in struck:
                process.send_signal(ending)

    with Executor(1, stall_seconds=5) as watched:
        [result] = watched.play([MATCH], strike)
    assert struck and result.forfeits == (0, 0) and (result.scores == expected.scores).all()
