"""`make bench-compiling`: how long a brain takes to become playable, at first and after each kind of edit.

A brain is playable once it has made its first moves, from referees that are already running, as they are for an author.
"""

import secrets
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness.arenas import showcase
from harness.arenas.brain import Brain, read_brain
from harness.arenas.registry import house_brains
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from sim.network_format import pack
from sim.npz import packed

SHOWCASE_EDITS = {
    "A line in `sig`, near the top, which most of the rest calls": ("F(0.5) * z /", "F(0.49) * z /"),
    "A line in `value`, of 84 lines": ("te = 1000.0", "te = 1001.0"),
    "A new line at the top": ("H = 64\n", "H = 64\nUNUSED = 1\n"),
    "A line in `move`, of 148 lines": ("M[300] = a + 1", "M[300] = 1 + a"),
}
TOOLKIT_EDITS = {
    "A line in `chance`, at the top": ("0.5 + 0.5 * lead", "0.5 + 0.49 * lead"),
    "A line in `judge`, the longest function": ("(1.08 - ", "(1.09 - "),
}
TOOLKIT_BRAIN = Path(__file__).with_name("toolkit_brain.py")


def seconds_until_playable(executor: Executor, brain: Brain, drafts: str) -> float:
    started, chaser = time.perf_counter(), Player("chaser", house_brains("soccer")["chaser"])
    [result] = executor.play([Match("soccer", Player("edit", brain, drafts=drafts), chaser, 1, 0, ticks=2)])
    if result.fault:
        raise RuntimeError(result.fault.detail)
    return time.perf_counter() - started


def edited(brain: Brain, old: str, new: str) -> Brain:
    if brain.source.count(old) != 1:
        raise ValueError(f"{old!r} should occur once")
    return Brain(brain.source.replace(old, new), brain.arrays)


def showcase_edits() -> Iterator[tuple[str, Brain]]:
    yield "`showcase`, at first", (brain := showcase.brain())
    for name, (old, new) in SHOWCASE_EDITS.items():
        yield name, (brain := edited(brain, old, new))


def toolkit_edits() -> Iterator[tuple[str, Brain]]:
    yield "The toolkit's brain, at first", (brain := read_brain(TOOLKIT_BRAIN))
    for name, (old, new) in TOOLKIT_EDITS.items():
        yield name, (brain := edited(brain, old, new))
    [inputs] = brain.program.logged_shapes["touch"]
    yield "New weights", Brain(brain.source, packed({"touch": pack([(np.zeros((inputs, 1)), np.zeros(1))])}))


def main() -> None:
    with Executor(workers=1) as executor:
        seconds_until_playable(executor, read_brain(TOOLKIT_BRAIN), "")  # so that the simulator itself is compiled
        for edits in (showcase_edits(), toolkit_edits()):
            drafts, times = secrets.token_hex(), list[float]()
            for name, brain in edits:
                times.append(seconds_until_playable(executor, brain, drafts))
                print(f"{name:<64}{times[-1]:>6.1f} s{times[-1] / times[0]:>8.2f} of the first", flush=True)


if __name__ == "__main__":
    main()
