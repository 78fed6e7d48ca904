"""The referee's handle on one seat. Nothing that comes back from it is trusted."""

import contextlib
import itertools
import os
import select
import shutil
import signal
import tempfile
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from harness.matches import operating_system
from harness.matches.channel import (
    DONE,
    MAX_REPLY,
    NEW_BATCH,
    NEXT_TICK,
    RAISED,
    STATEFUL,
    SeatPlan,
    Shared,
    shared_layout,
)
from harness.matches.fork_server import ForkServer
from harness.matches.match import Fault
from sim.arena import Board

LOADING_SECONDS = 180  # to import, or for a tick in which it compiles
SILENT_SECONDS = 10  # for any tick, less its compiling, on top of the arena's patience
POLL_MS = 250
MAX_DISK_BYTES, MAX_FILES = 256 << 20, 1000
DISK_LIMIT = f"{MAX_DISK_BYTES >> 20} MB or {MAX_FILES} files"


def is_flooded(*folders: Path) -> bool:
    """Whether these folders together hold too many files or bytes. The sandbox caps only each file."""
    files = [file for folder in folders for file in os.scandir(folder)]
    with contextlib.suppress(FileNotFoundError):
        return len(files) > MAX_FILES or sum(file.stat().st_size for file in files) > MAX_DISK_BYTES
    return False


class Seat:
    """A sandboxed process that runs one brain, and stays warm between batches."""

    def __init__(self, plan: SeatPlan, fork_server: ForkServer) -> None:
        self.plan, self._fork_server = plan, fork_server
        self._scratch = Path(tempfile.mkdtemp(dir=fork_server.scratch))
        their_commands, self._commands = os.pipe()
        self._replies, their_replies = os.pipe()
        with operating_system.shared_memory(shared_layout(plan.role).itemsize) as memory:
            self._shared = Shared(memory.fileno(), plan.role)
            self._pid = fork_server.spawn([their_commands, their_replies, memory.fileno()])
        os.close(their_commands)
        os.close(their_replies)
        with Connection(os.dup(self._commands)) as connection:
            connection.send((plan, self._scratch))
        os.set_blocking(self._commands, False)
        self._process = psutil.Process(self._pid)
        self._poller = select.poll()
        self._poller.register(self._replies, select.POLLIN)
        self._read_cpu = operating_system.cpu_clock(self._process)
        self._cpu_seconds = self._cpu_before_batch = self._cpu_before_moves = 0.0
        self._has_imported = self._has_moved = False
        self.alive = True

    def begin(
        self, seeds: Sequence[int], place: int, rows: int, params: Sequence[Sequence[float]], core: int, patience: float
    ) -> Board:
        """Start a batch, and return the seat's board. It has `rows` of the board in each game, for as many players."""
        games = len(seeds) * rows
        self._games, self._rows = games, rows
        self._shared.games[0], self._shared.place[0] = games, place
        self._shared.params(games, len(params[0]))[:] = np.repeat(params, rows, axis=0)
        for row, (seed, player) in enumerate(itertools.product(seeds, range(place, place + rows))):
            sequence = np.random.SeedSequence(seed, spawn_key=(player,))
            self._shared.rng_words[row] = sequence.generate_state(4, np.uint64)
        self._core = core
        self._silent_seconds = SILENT_SECONDS + games * patience
        self._shared.trespass[0] = b""
        os.kill(self._pid, signal.SIGCONT)
        if self._has_moved:
            self._start_clock()
        return self._shared.board(games)

    def put_weights(self, table: NDArray[np.float32], rows: Sequence[int]) -> None:
        """Give a practice brain its weights, with a row for each game. Call it after `begin`."""
        self._shared.put_weights(table, [row for row in rows for _ in range(self._rows)])

    def logs(self) -> NDArray[np.void] | None:
        """What the brain logs in each tick, if it has a log. Call it after `begin`."""
        return self._shared.logs(self._games, self.plan.log) if self.plan.log else None

    def ask(self, command: bytes = NEXT_TICK) -> None:
        """Tell the brain to move, without waiting for it."""
        try:  # noqa: SIM105 (`suppress` costs as much as the write)
            os.write(self._commands, command)
        except OSError:
            pass  # it has ended or stopped listening, which its reply will show

    def set_up(self, meanwhile: Callable[[], None]) -> Fault | None:
        """Have the process load its brain and set up the batch, and return its fault if it has one.

        This is not counted as thinking, so call it before the board shows anything of the games.
        """
        self.ask(NEW_BATCH)
        if fault := self._await_reply(0, meanwhile):
            return fault
        self._has_imported, self._cpu_before_moves = True, self.cpu_seconds()
        return None

    def wait(self, tick: int, meanwhile: Callable[[], None]) -> Fault | None:
        """Wait for the brain's moves, and return its fault if it has one."""
        fault = self._await_reply(tick, meanwhile)
        if not self._has_moved and not fault:
            self._has_moved = True
            self._start_clock()
        return fault

    def _await_reply(self, tick: int, meanwhile: Callable[[], None]) -> Fault | None:
        if not self._poller.poll(POLL_MS) and (fault := self._wait_longer(tick, meanwhile)):
            return fault
        reply = os.read(self._replies, MAX_REPLY)
        return None if reply == DONE else self._failure(reply, tick)

    def _wait_longer(self, tick: int, meanwhile: Callable[[], None]) -> Fault | None:
        """Wait for a slow reply.

        Time spent queueing for a core is not counted, so that a busy machine makes no brain forfeit.
        A brain can pretend to be compiling, so the whole wait has a limit too.
        """
        waited = thought = POLL_MS / 1000
        used, longest_wait = self.cpu_seconds(), max(LOADING_SECONDS, self._silent_seconds)
        while not self._poller.poll(POLL_MS):
            before, used = used, self.cpu_seconds()
            step = used - before if self._process.status() == psutil.STATUS_RUNNING else POLL_MS / 1000
            waited += step
            if self._has_imported and not self._shared.compiling[0]:
                thought += step
            if fault := self.flooding(tick):
                return fault
            if thought >= self._silent_seconds:
                return Fault("hung", f"{self._silent_seconds:.0f} s", tick)
            if waited >= longest_wait:
                return Fault("hung", f"{longest_wait:.0f} s", tick, while_loading=True)
            os.kill(self._pid, signal.SIGCONT)  # a brain cannot stop itself, so a stop is no fault of its own
            meanwhile()
        return None

    def is_slow(self, ticks: int, patience: float) -> bool:
        return self.playing_seconds() > SILENT_SECONDS + ticks * self._rows * patience

    def flooding(self, tick: int) -> Fault | None:
        """Stop a brain that has written too much to disk, and return that fault."""
        if not is_flooded(self._scratch, self.plan.compiled):
            return None
        self.stop()
        for file in os.scandir(self.plan.compiled):
            Path(file).unlink(missing_ok=True)
        return Fault("flooded", DISK_LIMIT, tick)

    def rest(self) -> None:
        """Freeze the process between batches, so that a brain cannot work while nobody is watching."""
        if self.alive:
            os.kill(self._pid, signal.SIGSTOP)

    def has_died(self) -> bool:
        """Whether the process ended while it was idle, and so through no fault of its own."""
        return bool(self._poller.poll(0))

    @property
    def trespass(self) -> str:
        """The brain's last attempt on forbidden code in this batch, if it made one."""
        return bytes(self._shared.trespass[0]).decode(errors="replace")

    def _failure(self, reply: bytes, tick: int) -> Fault:
        if reply == STATEFUL and not self.plan.alone:
            return Fault("stateful", "", tick)
        if reply.startswith(RAISED):
            return Fault("raised", reply[1:].decode(errors="replace"), tick)
        code = self.stop()
        return Fault("exited", f"exit code {code}" if code >= 0 else signal.strsignal(-code) or "", tick)

    def _start_clock(self) -> None:
        # Pinned only now, so that the seats of one match can compile side by side.
        operating_system.pin(self._pid, self._core)
        self._cpu_before_batch = self._cpu_before_moves = self.cpu_seconds()

    def cpu_seconds(self) -> float:
        if self.alive:
            with contextlib.suppress(OSError, psutil.Error):
                self._cpu_seconds = self._read_cpu()
        return self._cpu_seconds

    def playing_seconds(self) -> float:
        """The CPU time in this batch, less loading and compiling."""
        return max(self.cpu_seconds() - self._cpu_before_batch, 0.0) if self._has_moved else 0.0

    def thinking_seconds(self) -> float:
        """The part of `playing_seconds` that went on moves. In a short game, setting up would outweigh them."""
        return max(self.cpu_seconds() - self._cpu_before_moves, 0.0) if self._has_moved else 0.0

    def stop(self) -> int:
        """Kill the process if it is alive, and return its exit code."""
        if self.alive:
            self.alive = False
            self._exit_code, self._cpu_seconds = self._fork_server.reap(self._pid)
            os.close(self._commands)
            os.close(self._replies)
            shutil.rmtree(self._scratch, ignore_errors=True)
        return self._exit_code
