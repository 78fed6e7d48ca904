"""Checks whether anything outlives a harness that is killed outright."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

STARTING_SECONDS, ENDING_SECONDS = 120, 5
PROCESSES = 4  # a referee, its fork server and two seats
SPINNER = "def move(view):\n    while True:\n        pass\n"


def nothing_outlives_a_kill(sandbox: bool) -> bool:
    """Kill a harness in the middle of a game, and return whether all of its processes ended."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "spinner.py").write_text(SPINNER)
        command = [sys.executable, "-P", "-c", "from harness.cli.app import main; main()", "play"]
        command += ["spinner.py", "spinner.py", "--games", "1"]
        if not sandbox:
            command.append("--no-sandbox")
        with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as harness:
            descendants = _descendants_in_play(harness)
            harness.kill()
    deadline = time.monotonic() + ENDING_SECONDS
    while any(map(_is_running, descendants)) and time.monotonic() < deadline:
        time.sleep(0.05)
    survivors = list(filter(_is_running, descendants))
    for survivor in survivors:
        survivor.kill()
    return len(descendants) >= PROCESSES and not survivors


def _descendants_in_play(harness: psutil.Popen) -> list[psutil.Process]:
    deadline, descendants = time.monotonic() + STARTING_SECONDS, list[psutil.Process]()
    while len(descendants) < PROCESSES and harness.poll() is None and time.monotonic() < deadline:
        time.sleep(0.5)
        descendants = harness.children(recursive=True)
    return descendants


def _is_running(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
