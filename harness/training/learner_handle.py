"""The harness's hold on a learner's process. The learner is sent numbers and source, and never runs a brain."""

import contextlib
import subprocess
from collections.abc import Callable, Sequence
from typing import Any, Self

import psutil

from brains.learners.protocol import Recruit, Terms, Written
from harness.arenas.brain import Brain
from harness.errors import HarnessError
from harness.matches import operating_system
from harness.matches.child_process import start_child
from harness.matches.executor import POLL_SECONDS
from harness.matches.match import Player
from harness.training.methods import METHODS
from harness.workspace.records import Line
from harness.workspace.store import Store

PATIENCE_SECONDS = 600  # for a message that is half sent, which waits while the libraries load


def recruits(players: Sequence[Player]) -> list[Recruit]:
    return [Recruit(p.name, Written(p.brain.program.code, p.brain.arrays), p.brain.program.params) for p in players]


def as_brain(written: Written) -> Brain:
    return Brain(written.source, written.arrays)


class LearnerHandle:
    """`meanwhile` is called a few times a second while it works, and may raise to stop it."""

    def __init__(self, line: Line, store: Store, saved: bytes = b"") -> None:
        assert line.training
        self._process, self._connection = start_child(
            "harness.training.learner_process", [], subprocess.DEVNULL, PATIENCE_SECONDS
        )
        self._clock, self._seconds = psutil.Process(self._process.pid), 0.0
        terms = Terms(line.role, line.training.options, recruits([store.entered(e) for e in line.training.squad]))
        self._unsent = [(METHODS[line.training.method].learner, terms, line.seed_for(1, "learner"), saved)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        operating_system.kill_group(self._process.pid)
        self._process.communicate()
        self._connection.close()

    def cpu_seconds(self) -> float:
        with contextlib.suppress(psutil.Error):
            self._seconds = sum(self._clock.cpu_times()[:2])
        return self._seconds

    def call(self, meanwhile: Callable[[], None], *request: object) -> Any:
        """A method of the learner and its arguments, or "state"."""
        messages, self._unsent = [*self._unsent, request], []
        try:
            for message in messages:
                self._connection.send(message)
            while not self._connection.poll(POLL_SECONDS):
                meanwhile()
            return self._connection.recv()
        except (EOFError, ConnectionError) as error:
            raise HarnessError(
                "The learner's process ended. The same command carries on from its last save."
            ) from error
