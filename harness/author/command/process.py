"""The harness's handle on one started command."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import psutil

from harness import prompts
from harness.author.command import environment
from harness.author.command.candidate import Candidate
from harness.author.command.messages import EndWithin, Exit, Start
from harness.author.command.parsing import Command
from harness.matches.child_process import ChildProcess
from harness.models.naming import OPENING
from harness.settings import Settings

PATIENCE_SECONDS = 30  # with a message that is stuck half way


class CommandProcess:
    """A running command, under a supervisor that ends it if this process dies."""

    def __init__(self, command: Command, candidate: Candidate, settings: Settings, log: Path, minutes: float) -> None:
        self.candidate = candidate
        self._exit: Exit | None = None
        self._scratch = environment.make_scratch(candidate.root)
        self._supervisor = ChildProcess(
            "harness.author.command.supervisor", [str(self._scratch)], patience_seconds=PATIENCE_SECONDS
        )
        self._connection = self._supervisor.connection
        try:
            self._connection.send(self._prepare(command, settings, log, minutes))
        except BaseException:
            self.end()
            raise

    def has_ended(self) -> bool:
        return self._exit is not None or self._connection.poll()

    def end_within(self, seconds: float) -> None:
        """Give the command so long to exit by itself, and return at once."""
        with contextlib.suppress(OSError):  # it has ended
            self._connection.send(EndWithin(seconds))

    def wait(self) -> Exit:
        """Wait until the command and all of its children have ended."""
        if self._exit is None:
            self._connection.poll(None)
        return self.end()

    def end(self) -> Exit:
        """End the command and all of its children now."""
        if self._exit is None:
            status = self._supervisor.wait()  # it ends the command once its lifeline closes
            try:
                self._exit = self._connection.recv()
            except (EOFError, OSError):  # the supervisor was killed, and could not end the others
                _kill_session(self._supervisor.pid)
            self._exit = self._exit or Exit(status, "")
            self._connection.close()
            shutil.rmtree(self._scratch, ignore_errors=True)
        return self._exit

    def _prepare(self, command: Command, settings: Settings, log: Path, minutes: float) -> Start:
        folder, wrapper = self._scratch / "work", self._scratch / "bin" / "harness"
        folder.mkdir()
        environment.write_wrapper(wrapper, self.candidate)
        log.parent.mkdir(parents=True, exist_ok=True)
        log.touch(0o600)
        with OPENING:  # another line's thread hides some variables while it opens a model
            variables = environment.variables(command, settings, folder, wrapper)
        task = prompts.render(
            "command",
            wrapper=wrapper,
            minutes=minutes,
            reply_minutes=settings.command_reply_minutes,
            has_begun=self.candidate.first_turn > 0,
        )
        return Start(command.words, variables, folder, f"{task}\n", log.absolute())


def _kill_session(leader: int) -> None:
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            if os.getsid(pid) == leader:
                os.kill(pid, signal.SIGKILL)
