"""A command as the author: when it is started, started again and ended."""

import contextlib
import signal
import textwrap
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness.author.command.candidate import Candidate
from harness.author.command.environment import withheld_keys
from harness.author.command.messages import Exit
from harness.author.command.parsing import Command
from harness.author.command.process import CommandProcess
from harness.author.idle_turns import idle_turns
from harness.author.live import LiveAuthor
from harness.author.relay.mailbox import Mailbox, Relay, RelayRequest
from harness.author.tool_loop import run_tool_loop
from harness.models.model import ModelError, NoMoreTurns
from harness.run.author import Propose
from harness.run.context import Run
from harness.settings import SETTINGS_FILE
from harness.workspace.folder import Workspace
from harness.workspace.records import COMMAND, LineLimits, Version
from ledger.prices import Prices

ADVICE = "The budget counts an estimate of its tokens. What the command itself spends, the harness cannot see."
GRACE_SECONDS = 10  # to exit by itself once its work is done
MAX_FAILURES = 2  # in a row, with no new call that worked


class CommandFailed(ModelError):
    """The error for a command that keeps failing.

    Only `summary` may be stored, since the command's own output could hold a secret.
    """

    def __init__(self, summary: str, details: str) -> None:
        super().__init__(f"{summary} {details}")
        self.summary = summary


@dataclass(frozen=True)
class CommandAuthor(LiveAuthor):
    """A program that is started afresh for each candidate. Like any outside author, it vets nothing."""

    command: Command
    estimated_prices: Prices
    name = COMMAND  # this is all that is stored, since a command line can hold secrets
    is_outside = True

    @contextlib.contextmanager
    def open(self, workspace: Workspace, line: str) -> Iterator[Propose]:
        with Mailbox(workspace, line).reserved() as mailbox, _Candidates(self, mailbox) as candidates:
            yield candidates.propose

    def prices(self) -> Prices:
        return self.estimated_prices

    def introduction(self, line: str, limits: LineLimits) -> str:
        return f"{super().introduction(line, limits)}\n{ADVICE}"


class _Candidates:
    """Serves one run's candidates in turn. It is a context manager, which leaves no process behind."""

    def __init__(self, author: CommandAuthor, mailbox: Mailbox) -> None:
        self._command, self._prices, self._mailbox = author.command, author.estimated_prices, mailbox
        self._attempts: _Attempts | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *details: object) -> None:
        if self._attempts:
            self._attempts.close(waits=kind is None)

    def propose(self, run: Run, version: Version) -> None:
        if self._attempts:
            self._attempts.close(waits=True)
        elif keys := withheld_keys(self._command, run.workspace.settings):
            run.progress.notice(
                f"The command is not given ${', $'.join(keys)}, since no budget would cover what it spent. "
                f"`command_keys` in {SETTINGS_FILE} passes a key on."
            )
        attempts = self._attempts = _Attempts(self._command, self._mailbox, run, version)
        model = Relay(self._mailbox, self._prices, COMMAND, while_waiting=attempts.supervise)
        try:
            run_tool_loop(run, version, model, self._mailbox.is_cancelled)
        except BaseException:
            attempts.close(waits=False)
            raise
        attempts.start_grace_period()


class _Attempts:
    """The processes that serve one candidate, one at a time."""

    def __init__(self, command: Command, mailbox: Mailbox, run: Run, version: Version) -> None:
        self._command, self._mailbox, self._run, self._version = command, mailbox, run, version
        self._log: Path = run.workspace.state / "logs" / f"{version.name}.log"
        self._reply_minutes = run.workspace.settings.command_reply_minutes
        self._process: CommandProcess | None = None
        self._turn, self._asked_at = -1, 0.0
        self._failures = 0

    def supervise(self, request: RelayRequest) -> None:
        """Keeps a process running for the request, or raises why none will answer. Called while it has no reply."""
        self._run.progress.show()  # which is how a study's Ctrl-C reaches this thread
        if request.turn != self._turn:
            self._turn, self._asked_at = request.turn, time.monotonic()
        if self._run.deadline.author_seconds() <= 0:
            self._stop_for_time()
        elif not self._process:
            self._start()
        elif self._process.has_ended():
            self._after_ending(self._process, was_silent=False)
        elif time.monotonic() - self._asked_at > 60 * self._reply_minutes:
            self._after_ending(self._process, was_silent=True)

    def start_grace_period(self) -> None:
        """Give the command a few seconds to exit by itself. The gate does not wait for that."""
        if self._process:
            self._process.end_within(min(GRACE_SECONDS, self._run.deadline.author_seconds()))

    def close(self, waits: bool) -> None:
        """Ends the process, after the rest of its grace period if `waits`."""
        if self._process:
            try:
                if waits:
                    self._process.wait()
            finally:
                self._process.end()

    def _start(self) -> None:
        workspace, version = self._run.workspace, self._version
        candidate = Candidate(
            root=workspace.root.absolute(), line=version.line, version=version.number, first_turn=self._turn
        )
        minutes = self._run.deadline.author_seconds() / 60
        self._process = CommandProcess(self._command, candidate, workspace.settings, self._log, minutes)
        self._asked_at = time.monotonic()
        so_far = ", with the cycle so far" if self._turn else ""
        self._run.progress.notice(
            f"Started the command for {version.label}{so_far}. It has {self._reply_minutes:g} minutes for each reply. "
            f"Its output goes to {self._log}"
        )

    def _stop_for_time(self) -> None:
        self.close(waits=False)
        if not self._mailbox.withdraw():
            return  # a reply came at the last moment
        if not self._has_draft():
            self._run.progress.notice("The command's time is up, so it was ended. It has written no draft.")
            raise self._run.deadline.out_of_time()
        raise NoMoreTurns("The command's time is up, so it was ended. Its draft goes to the gate.")

    def _after_ending(self, process: CommandProcess, was_silent: bool) -> None:
        ended = process.end()
        if not self._mailbox.pending():
            return  # its last reply comes first, and may be a submission
        if ended.status == 0 and not was_silent and self._has_draft():
            self._mailbox.withdraw()
            raise NoMoreTurns("The command exited without submitting. Its draft goes to the gate.")
        how = _how_it_exited(ended)
        if was_silent:
            how = f"sent no reply for {self._reply_minutes:g} minutes (`command_reply_minutes`), and was ended"
        self._failures = 0 if self._has_made_progress(process) else self._failures + 1
        if self._failures >= MAX_FAILURES:
            summary = f"The command failed {MAX_FAILURES} times in a row with no progress. The last time, it {how}."
            raise CommandFailed(summary, self._failure_details(ended))
        self._run.progress.notice(f"The command {how}. Starting it again.")
        self._start()

    def _has_draft(self) -> bool:
        return self._run.workspace.store.version(self._version.line, self._version.number).brain is not None

    def _has_made_progress(self, process: CommandProcess) -> bool:
        """Whether one of its turns had a new call that worked."""
        steps = self._run.workspace.store.steps(self._version)
        return len(steps) - process.candidate.first_turn > idle_turns(steps)

    def _failure_details(self, ended: Exit) -> str:
        output = "It printed nothing."
        if ended.last_output:
            output = f"Its output ended with:\n{textwrap.indent(ended.last_output, '  | ')}"
        return f"{output}\nIts log is {self._log}. Once that is fixed, the same `harness` command carries on from here."


def _how_it_exited(ended: Exit) -> str:
    if ended.status < 0:
        return f"was ended by signal {-ended.status} ({signal.strsignal(-ended.status)})"
    return f"exited with status {ended.status} before submitting"
