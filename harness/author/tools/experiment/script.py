"""Runs an author's script in a sandbox of its own, on the line's bill, and serves its requests."""

import contextlib
import os
import re
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO

import numpy as np
from pydantic import ValidationError

from harness.arenas.registry import granted_modules
from harness.author.tools import limits
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolError
from harness.author.tools.experiment import requests
from harness.matches import os_restrictions
from harness.matches.channel import SeatPlan
from harness.matches.child_process import ChildProcess
from harness.matches.seat_handle import DISK_LIMIT, is_flooded
from harness.matches.staging import drafts_folder
from harness.prompts import say
from ledger.cpu_meter import CpuMeter
from sim.scenes import Tape

SCRIPT_MODULE = "harness.author.tools.experiment.process"
SIMULATOR = re.compile(rb"\bsim\b")
POLL_SECONDS = 0.25
MESSAGE_SECONDS = 30
Serve = Callable[[requests.LabRequest, requests.Arrays], object]


@dataclass(frozen=True)
class ScriptResult:
    """A script's output, and its error if it failed."""

    output: str
    failure: str
    values: Sequence[float]  # what its `measure` made of each tape


def run_script(context: ToolContext, code: str, serve: Serve, tapes: Sequence[Tape] = ()) -> ScriptResult:
    """Run a script in a new process, which holds no brain but the draft."""
    if context.run.executor.sandbox:
        os_restrictions.require_support()
    with tempfile.TemporaryDirectory(prefix="harness-") as folder, tempfile.TemporaryFile() as output:
        plan, scratch = _lay_out(context, code, Path(folder).resolve())
        process = ChildProcess(SCRIPT_MODULE, patience_seconds=MESSAGE_SECONDS, output=output)
        monitor = _ScriptMonitor(context, process, (scratch, plan.compiled))
        try:
            with context.run.billing_cpu("an experiment", process.cpu_seconds) as meter:
                process.connection.send((plan, scratch, tapes))
                finish, values = _serve_requests(process.connection, monitor, meter, serve)
            failure = finish.failure[-limits.MAX_OUTPUT :]
            for attempt in finish.attempts:
                context.run.log_trespass(attempt[:256])
        except ToolError as excess:
            failure, values = str(excess), []
        except (EOFError, OSError):
            failure, values = say("experiment_broke_off"), []
        finally:
            process.kill()
        return ScriptResult(_excerpt(output), failure, values)


def _lay_out(context: ToolContext, code: str, folder: Path) -> tuple[SeatPlan, Path]:
    grants, sandbox = context.guardrails.grants, context.run.executor.sandbox
    modules = granted_modules(context.matchup.arena, grants.lookahead)
    sources = {f"{name}.py": text for name, text in context.artifacts.kept("module").items()}
    sources |= {
        "experiment.py": code.encode(errors="replace"),
        "draft.py": context.draft.source.encode(errors="replace"),
    }
    if not any(SIMULATOR.search(each) for each in sources.values()):  # they take a while to load
        modules = ()
    compiled = drafts_folder(
        f"experiments of {context.run.workspace.root} {context.version.name}", repr((grants, sandbox))
    )
    plan = SeatPlan(folder / folder.name, compiled, context.matchup.role, modules, grants.packages, sandbox)
    plan.folder.mkdir()
    files = sources | ({"draft.npz": context.draft.arrays} if context.draft.arrays else {})
    for name, content in files.items():
        (plan.folder / name).write_bytes(content)
    (scratch := folder / "scratch").mkdir()
    return plan, scratch


class _ScriptMonitor:
    """A monitor that keeps the script within its own time and disk, and within the line's time."""

    def __init__(self, context: ToolContext, process: ChildProcess, folders: Sequence[Path]) -> None:
        self._context, self._process, self._folders = context, process, folders
        self._started = time.monotonic()
        self._uncounted_seconds = 0.0  # in which it was served, or the harness was suspended

    def excess(self) -> str | None:
        """The message for a limit that the script has passed, if it has."""
        self._context.run.deadline.check()
        seconds = time.monotonic() - self._started - self._uncounted_seconds
        # The script may have run on while only the harness was suspended, which its CPU time shows.
        if max(seconds, self._process.cpu_seconds()) > limits.EXPERIMENT_SECONDS:
            return say("experiment_too_long", limit=limits.EXPERIMENT_SECONDS)
        return say("experiment_flooded", limit=DISK_LIMIT) if is_flooded(*self._folders) else None

    def wait_for_request(self) -> bool:
        """Wait a moment, and return whether a request has come.

        The script cannot make this wait overrun, so any overrun is time for which the harness was suspended.
        """
        started = time.monotonic()
        has_come = self._process.connection.poll(POLL_SECONDS)
        self._uncounted_seconds += max(time.monotonic() - started - POLL_SECONDS, 0)
        return has_come

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """Freeze the script while its request is served, so that it cannot work while nobody is watching."""
        started = time.monotonic()
        os.kill(self._process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self._process.pid, signal.SIGCONT)
            self._uncounted_seconds += time.monotonic() - started


def _serve_requests(
    connection: Connection, monitor: _ScriptMonitor, meter: CpuMeter, serve: Serve
) -> tuple[requests.Finish, list[float]]:
    """Answer the script's requests until it finishes. Raises ToolError if it must be stopped."""
    while not (excess := monitor.excess()):
        meter.tick()
        if not monitor.wait_for_request():
            continue
        try:
            request, arrays = requests.receive(connection)
        except ValueError as error:
            problems = error.errors()[:5] if isinstance(error, ValidationError) else ()
            connection.send((say("bad_arguments", problems=problems), None))
            continue
        if isinstance(request, requests.Finish):
            return request, np.ravel(arrays.get("values", ())).tolist()
        try:
            with monitor.serving():
                answer = "", serve(request, arrays)
        except ToolError as error:
            answer = str(error), None
        connection.send(answer)
    raise ToolError(excess)


def _excerpt(output: IO[bytes]) -> str:
    """The output, or its start and its end if it is too long."""
    size, half = os.fstat(output.fileno()).st_size, limits.MAX_OUTPUT // 2
    if size <= 2 * half:
        return os.pread(output.fileno(), size, 0).decode(errors="replace").strip()
    start, end = (os.pread(output.fileno(), half, at).decode(errors="replace") for at in (0, size - half))
    return say("output_cut", start=start, end=end, left_out=size - 2 * half)
