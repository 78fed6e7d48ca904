"""The commands, run as a user runs them."""

import contextlib
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

HARNESS = Path(sys.executable).with_name("harness")

# Not a house brain: each player aims for a spot just behind where the ball will be.
SHORT_BRAIN = """\
import numpy as np

def move(view):
    aim = view.ball_pos + 5 * view.ball_vel
    aim[0] -= 20
    return aim - view.my_pos
"""


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_megabytes: float  # of the largest process, if watched


def harness(folder: Path, *words: str, watch_memory: bool = False) -> Finished:
    started, peak = time.perf_counter(), 0
    with (
        (folder / "output").open("w+") as output,
        psutil.Popen([HARNESS, *words], cwd=folder, stdout=output) as process,
    ):
        while watch_memory and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, *(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.1)
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, words)
        seconds = time.perf_counter() - started
        output.seek(0)
        return Finished(output.read(), seconds, peak / 1e6)


def match_ticks_per_second(folder: Path, a: str, games: int) -> float:
    result = json.loads(harness(folder, "play", a, "daa", "--games", str(games), "--json").output)
    if any(result["forfeits"]):
        raise RuntimeError(f"{a} did not play: {result['faults']}")
    return float(result["ticks"] / result["cpu_seconds"])


def write_short_brains(folder: Path) -> None:
    (folder / "plain.py").write_text(SHORT_BRAIN)
    (folder / "compiled.py").write_text(SHORT_BRAIN.replace("def move", "from numba import njit\n@njit\ndef move"))
