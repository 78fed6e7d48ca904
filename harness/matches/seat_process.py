"""The life of a seat: enter the sandbox, load the brain, and answer the referee until killed."""

import importlib
import os
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from numba.core import config
from numba.core.errors import NumbaError

from harness.matches import drivers, sandbox
from harness.matches.channel import LONGEST_REPLY, MOVED, NEW_BATCH, RAISED, SeatPlan, Shared

MOST_FRAMES_SHOWN = 6


def run(commands: int, replies: int, memory: int) -> None:
    with Connection(os.dup(commands)) as connection:
        plan: SeatPlan = connection.recv()
    shared = Shared(memory, plan.role)
    _enter(plan, keep=(commands, replies))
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
        os.write(replies, (RAISED + _describe(error, plan.folder).encode(errors="replace"))[:LONGEST_REPLY])


def _enter(plan: SeatPlan, keep: tuple[int, ...]) -> None:
    # The simulator's files are out of reach afterwards, so what is not loaded here cannot be imported.
    for module in plan.modules:
        importlib.import_module(module)
    compiled = plan.folder / "compiled"
    config.CACHE_DIR, config.BOUNDSCHECK = str(compiled), 1  # type: ignore[attr-defined]
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(plan.folder))
    os.chdir(plan.folder)
    nothing = os.open(os.devnull, os.O_RDWR)
    # Pointed at nothing rather than closed: inherited objects may still close these numbers.
    for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - set(keep):
        os.dup2(nothing, descriptor)
    if plan.sandbox:
        sandbox.confine(plan.folder, compiled, plan.packages)


def _describe(error: BaseException, folder: Path) -> str:
    """The brain's own frames and the message, without the compiler's boilerplate."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith("/brain.py")]
    text = "".join(traceback.format_list(frames[-MOST_FRAMES_SHOWN:]) + traceback.format_exception_only(error))
    if isinstance(error, NumbaError):
        noise = ("During:", "Failed in nopython", "raised from", 'File "driver.py"', "store(moves")
        lines = (line for line in text.splitlines() if line.strip() and not line.strip().startswith(noise))
        text = "\n".join(line[:200] for line in dict.fromkeys(lines))
    return text.replace(f"{folder}/", "").strip()
