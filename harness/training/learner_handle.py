"""The harness's handle on a learner's process. The learner is sent numbers and source, and never runs a brain."""

from collections.abc import Callable, Sequence
from typing import Any

from brains.learners.protocol import Recruit, Terms, Written
from harness.arenas.brain import Brain
from harness.errors import HarnessError
from harness.matches.child_process import ChildProcess
from harness.matches.executor import POLL_SECONDS
from harness.matches.match import Player
from harness.training.methods import METHODS
from harness.workspace.records import Line
from harness.workspace.store import Store

PATIENCE_SECONDS = 600  # for a message that is half sent, which waits while the libraries load


def recruits(players: Sequence[Player]) -> list[Recruit]:
    """Players in the form that a learner is sent them."""
    return [Recruit(p.name, Written(p.brain.program.code, p.brain.arrays), p.brain.program.params) for p in players]


def as_brain(written: Written) -> Brain:
    return Brain(written.source, written.arrays)


class LearnerHandle(ChildProcess):
    """A line's learner, in a process of its own. `saved` is a state to resume from."""

    def __init__(self, line: Line, store: Store, saved: bytes = b"") -> None:
        assert line.training
        super().__init__("harness.training.learner_process", patience_seconds=PATIENCE_SECONDS)
        terms = Terms(line.role, line.training.options, recruits([store.entered(e) for e in line.training.squad]))
        self._unsent = [(METHODS[line.training.method].learner, terms, line.seed_for(1, "learner"), saved)]

    def call(self, meanwhile: Callable[[], None], *request: object) -> Any:
        """Call a method of the learner, given by its name and arguments, or ask for its "state".

        `meanwhile` is called a few times a second while it works, and may raise to stop it.
        """
        messages, self._unsent = [*self._unsent, request], []
        try:
            for message in messages:
                self.connection.send(message)
            while not self.connection.poll(POLL_SECONDS):
                meanwhile()
            return self.connection.recv()
        except (EOFError, ConnectionError) as error:
            raise HarnessError(
                "The learner's process ended. The same command carries on from its last save."
            ) from error
