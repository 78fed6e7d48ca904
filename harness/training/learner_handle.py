"""The harness's handle on a learner's process. The learner is sent numbers and source, and never runs a brain."""

from collections.abc import Sequence

from brains.learners.protocol import Recruit, Terms, Written
from harness.arenas.brain import Brain
from harness.matches.child_object import ChildObject
from harness.matches.match import Player
from harness.training.methods import METHODS
from harness.workspace.records import Line
from harness.workspace.store import Store


def recruits(players: Sequence[Player]) -> list[Recruit]:
    """Players in the form that a learner is sent them."""
    return [Recruit(p.name, Written(p.brain.program.code, p.brain.arrays), p.brain.program.params) for p in players]


def as_brain(written: Written) -> Brain:
    return Brain(written.source, written.arrays)


class LearnerHandle(ChildObject):
    """A line's learner, in a process of its own. `saved` is a state to resume from."""

    def __init__(self, line: Line, store: Store, saved: bytes = b"") -> None:
        assert line.training
        terms = Terms(line.role, line.training.options, recruits([store.entered(e) for e in line.training.squad]))
        arguments = METHODS[line.training.method].learner, terms, line.seed_for(1, "learner"), saved
        ending = "The learner's process ended. The same command carries on from its last save."
        super().__init__("harness.training.saved_learner.SavedLearner", *arguments, ending=ending)
