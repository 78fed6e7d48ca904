"""The life of a seat: enter the sandbox, load the brain, and answer the referee until killed."""

import importlib
import os
import re
import sys
import tempfile
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from numba.core import config, event
from numba.core.errors import NumbaError

from harness.matches import drivers, sandbox, tripwire
from harness.matches.channel import LONGEST_REPLY, MOVED, NEW_BATCH, RAISED, SeatPlan, Shared

MOST_FRAMES_SHOWN = 6
DRIVER_EXCERPT = re.compile(r'File "driver\.py".*?\^', re.DOTALL)
COMPILER_NOISE = re.compile(r"\s*($|During:|Failed in nopython|raised from|<source elided>|\* \(|- Of which|No match)")


class CompilerWatch(event.Listener):
    """A helper that is first called late compiles then, and the referee must not take that for a hang."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared

    def on_start(self, _: object) -> None:
        self._shared.compiling[0] += 1

    def on_end(self, _: object) -> None:
        self._shared.compiling[0] -= 1


def run(commands: int, replies: int, memory: int) -> None:
    with Connection(os.dup(commands)) as connection:
        plan, scratch = connection.recv()
    shared = Shared(memory, plan.role)
    _enter(plan, scratch, keep=(commands, replies))
    event.register("numba:compiler_lock", CompilerWatch(shared))
    tripwire.lay(shared, plan.folder)
    try:
        driver = importlib.import_module("driver")
        command = os.read(commands, 1)
        while command == NEW_BATCH:
            think = drivers.for_batch(driver, plan.role, shared)
            think()
            os.write(replies, MOVED)
            while (command := os.read(commands, 1)) and command != NEW_BATCH:
                think()
                os.write(replies, MOVED)
    except BaseException as error:  # noqa: BLE001 (whatever a brain raises is its forfeit)
        os.write(replies, (RAISED + _describe(error, plan.folder, scratch).encode(errors="replace"))[:LONGEST_REPLY])


def _enter(plan: SeatPlan, scratch: Path, keep: tuple[int, ...]) -> None:
    # The simulator's files are out of reach afterwards, so what is not loaded here cannot be imported.
    for module in plan.modules:
        importlib.import_module(module)
    config.CACHE_DIR, config.BOUNDSCHECK = str(plan.compiled.parent), 1  # type: ignore[attr-defined]
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(plan.folder))
    os.chdir(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    np.random.seed()  # forked seats would draw alike, and a brain that uses this would pass for repeatable
    nothing = os.open(os.devnull, os.O_RDWR)
    # Pointed at nothing rather than closed: inherited objects may still close these numbers.
    for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - set(keep):
        os.dup2(nothing, descriptor)
    if plan.sandbox:
        sandbox.confine(plan.folder, (plan.compiled, scratch), plan.packages)


def _describe(error: BaseException, folder: Path, scratch: Path) -> str:
    """The brain's own frames and the message, without the compiler's boilerplate."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith("/brain.py")]
    text = "".join(traceback.format_list(frames[-MOST_FRAMES_SHOWN:]) + traceback.format_exception_only(error))
    for prefix in (os.path.relpath(folder, scratch), folder):  # numba gives paths from the working folder
        text = text.replace(f"{prefix}/", "")
    if isinstance(error, NumbaError):
        lines = (line for line in DRIVER_EXCERPT.sub("", text).splitlines() if not COMPILER_NOISE.match(line))
        text = "\n".join(line[:200].replace("numba.core.errors.", "") for line in dict.fromkeys(lines))
    return text.strip()
