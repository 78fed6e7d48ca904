"""The life of a seat: enter the sandbox, load the brain, and answer the referee until killed."""

import importlib
import os
from multiprocessing.connection import Connection
from types import ModuleType
from typing import cast

from numba.core import event

from harness.matches import drivers, sandbox
from harness.matches.aisoccer.adapter import AiSoccerDriver
from harness.matches.channel import DONE, MAX_REPLY, NEW_BATCH, RAISED, STATEFUL, Shared


class CompilerWatch(event.Listener):
    """A listener that tells the referee when numba is compiling, so that a compile is no hang."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared

    def on_start(self, _: object) -> None:
        self._shared.compiling[0] += 1

    def on_end(self, _: object) -> None:
        self._shared.compiling[0] -= 1


def run(commands: int, replies: int, memory: int) -> None:
    """Serve one brain through the referee's two pipes and its shared memory."""
    with Connection(os.dup(commands)) as connection:
        plan, scratch = connection.recv()
    shared = Shared(memory, plan.role)
    sandbox.enter(plan, scratch, (commands, replies), lambda text: shared.trespass.fill(text.encode(errors="replace")))
    event.register("numba:compiler_lock", CompilerWatch(shared))
    aisoccer = None
    try:
        aisoccer = AiSoccerDriver(plan, shared) if plan.aisoccer_class else None
        driver = None if aisoccer else importlib.import_module("driver")
        command = os.read(commands, 1)
        while command == NEW_BATCH:
            think = aisoccer.for_batch() if aisoccer else drivers.for_batch(cast(ModuleType, driver), plan, shared)
            os.write(replies, DONE)
            while (command := os.read(commands, 1)) and command != NEW_BATCH:
                think()
                os.write(replies, DONE)
    except BaseException as error:  # noqa: BLE001 (whatever a brain raises is its forfeit)
        failure = RAISED + sandbox.describe(error, plan.folder, scratch).encode(errors="replace")
        # An ai-soccer brain may have failed only because its games shared something.
        os.write(replies, STATEFUL if aisoccer and aisoccer.shares_state() else failure[:MAX_REPLY])
