"""A referee process: `python -m harness.matches.worker DESCRIPTOR SANDBOX SCRATCH`, started by the executor."""

import fcntl
import gc
import importlib
import sys
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

from numba.core import event
from numba.core.registry import cpu_target

from harness.arenas.registry import granted_modules, load_arena, rules_id
from harness.errors import HarnessError
from harness.files import write_atomically
from harness.matches import operating_system, os_restrictions
from harness.matches.batches import Batch
from harness.matches.cache_pruning import prune_cache_daily
from harness.matches.fork_server import ForkServer
from harness.matches.referee import Referee
from harness.matches.staging import needed_modules
from harness.matches.worker_handle import WorkerReport
from sim.arena import Arena
from sim.cache import cache_folder

COMPILING_NOTICE = "Compiling the simulator, once per install"


class _OnCompile(event.Listener):
    """A listener that calls a function whenever numba starts on code that its cache does not have."""

    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call

    def on_start(self, _: object) -> None:
        self._call()

    def on_end(self, _: object) -> None:
        pass


class WorkerService:
    """The loop that plays each batch that arrives, and reports its progress and CPU time."""

    def __init__(self, connection: Connection, fork_server: ForkServer, sandboxed: bool) -> None:
        self._connection = connection
        self._referee = Referee(fork_server, sandboxed, lambda games: self._send(games=games))
        self._reported_seconds = 0.0

    def serve(self) -> None:
        while True:
            batch: Batch = self._connection.recv()
            try:
                if rules_id(batch.match.arena) != batch.rules:
                    raise HarnessError(f"{batch.match.arena} changed while it was in use. Run the command again.")
                self._compile_once(batch)
                result = self._referee.play(batch)
            except HarnessError as error:
                self._send(error=error)
            else:
                self._send(result=result)

    def _compile_once(self, batch: Batch) -> None:
        """Compile the simulator's modules that the batch's referee and brains need, unless that has been done."""
        arena = load_arena(batch.match.arena)
        for module in (*arena.kernels, *_imported_by_brains(batch, arena)):
            done = cache_folder() / f"{module}.compiled"
            if not done.exists():
                self._send(notice=COMPILING_NOTICE)
                with operating_system.lock_file("simulator") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX)
                    importlib.import_module(module)
                write_atomically(done, "")
        # Files may have been damaged or deleted since, and without a notice a long compile would pass for a stall.
        with event.install_listener("numba:compile", _OnCompile(lambda: self._send(notice=COMPILING_NOTICE))):
            for module in arena.kernels:
                importlib.import_module(module)

    def _send(self, **news: Any) -> None:
        before, self._reported_seconds = self._reported_seconds, self._referee.cpu_seconds()
        self._connection.send(WorkerReport(self._reported_seconds - before, **news))


def _imported_by_brains(batch: Batch, arena: Arena) -> Iterator[str]:
    for player, _, _ in batch.seating(arena):
        if not player.brain.is_aisoccer:
            yield from needed_modules(player.brain, granted_modules(arena, player.grants.lookahead))


def main(connection: Connection, sandboxed: bool, scratch: str) -> None:
    try:
        if sandboxed:
            os_restrictions.require_support()
    except HarnessError as error:
        connection.recv()
        connection.send(WorkerReport(0.0, error=error))
        return
    prune_cache_daily()
    # Loaded once here, the compiler is inherited by every seat.
    cpu_target.target_context.refresh()
    gc.freeze()
    WorkerService(connection, ForkServer(scratch), sandboxed).serve()


if __name__ == "__main__":
    try:
        main(Connection(int(sys.argv[1])), bool(int(sys.argv[2])), sys.argv[3])
    except (EOFError, BrokenPipeError):
        sys.exit()
