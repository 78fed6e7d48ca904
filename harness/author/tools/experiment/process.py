"""An experiment's process: `python -m harness.author.tools.experiment.process DESCRIPTOR`."""

import ctypes
import resource
import runpy
import signal
import sys
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

from harness.author.tools import limits
from harness.author.tools.experiment.client import Lab
from harness.matches import os_restrictions, sandbox

STANDARD_OUTPUT = 1
SET_PARENT_DEATH_SIGNAL = 1


def main(harness: Connection) -> None:
    _end_with_the_harness()
    plan, scratch, tapes = harness.recv()
    lab: Any = Lab(harness)
    attempts: list[str] = []
    if plan.sandbox:
        os_restrictions.require_support()  # which loads the sandbox's libraries while they can still be read
    sandbox.enter(plan, scratch, (STANDARD_OUTPUT, harness.fileno()), attempts.append)
    sys.stdout.reconfigure(line_buffering=True, encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    sys.stderr = sys.stdout
    sys.modules["lab"] = lab
    failure, values = "", []
    try:
        names = runpy.run_path(str(plan.folder / "experiment.py"), {"lab": lab}, "__main__")
        values = [float(names["measure"](SimpleNamespace(**tape))) for tape in tapes]
    except BaseException as error:  # noqa: BLE001 (whatever it raises is its result)
        is_clean_exit = isinstance(error, SystemExit) and not error.code
        failure = "" if is_clean_exit else sandbox.describe(error, plan.folder, scratch)
    sys.stdout.flush()
    lab.ask("finish", {"values": values}, failure=failure[-limits.MAX_OUTPUT :], attempts=attempts[:10])


def _end_with_the_harness() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CPU, (2 * limits.EXPERIMENT_SECONDS,) * 2)


if __name__ == "__main__":
    try:
        main(Connection(int(sys.argv[1])))
    except (EOFError, BrokenPipeError):
        sys.exit()
