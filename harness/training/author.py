"""A learner as a line's author."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from harness.errors import BadInput
from harness.formatting import dollars
from harness.matches.match import Player
from harness.run.author import Author, Propose
from harness.run.context import Run
from harness.training import schedule
from harness.training.first_version import admit_sources, untrained_brain
from harness.training.methods import spelled
from harness.training.trainer import Trainer
from harness.workspace.brief import Brief
from harness.workspace.folder import Workspace
from harness.workspace.records import Line, LineLimits, Training, Version


@dataclass(frozen=True)
class LearnerAuthor(Author):
    """An author that reads no prompt: it trains for a cycle's share of the budget, and submits its brain."""

    training: Training
    steps: int | None = None  # in each cycle, in place of a share of the budget
    teacher: Player | None = None  # of a new line
    squad: tuple[Player, ...] = ()  # likewise

    @property
    def name(self) -> str:
        return spelled(self.training.method, self.training.options)

    @contextlib.contextmanager
    def open(self, workspace: Workspace, line: str) -> Iterator[Propose]:
        trainer: Trainer | None = None  # started by the first cycle that needs it

        def propose(run: Run, version: Version) -> None:
            nonlocal trainer
            trainer = trainer or Trainer(run, stack)
            trainer.train(run, version, self.steps)

        with contextlib.ExitStack() as stack:
            yield propose

    def mark(self, line: Line) -> Line:
        """Its pool stays fixed, since it reads no verdict, and practises against its own earlier selves."""
        return line.model_copy(update={"training": self.training})

    def require_budget(self, workspace: Workspace, limits: LineLimits, workers: int) -> None:
        if limits.budget_usd < (least := schedule.least_budget(workspace.book, workers)):
            raise BadInput(
                f"A learner needs a budget of ${least + Decimal('0.00005'):.4f} or more with --workers {workers}, to "
                "train for a moment and be judged. Raise --budget."
            )

    def builds_on(self) -> list[str]:
        return [each.name for each in (self.teacher, *self.squad) if each]

    def first_version(self, run: Run, brief: Brief, starter: Player) -> tuple[Line, Player]:
        training = admit_sources(run, brief, self.training, self.teacher, self.squad)
        line = run.line.model_copy(update={"training": training})
        return line, Player(f"untrained {self.name}", untrained_brain(run, line))

    def can_afford_a_cycle(self, run: Run) -> bool:
        return schedule.seconds_left(run) >= schedule.SHORTEST

    def introduction(self, line: str, limits: LineLimits) -> str:
        return f"Line `{line}`, trained by {self.name}, with a budget of {dollars(limits.budget_usd)}."

    def conclusion(self, has_cycles_left: bool) -> str:
        if has_cycles_left:
            return "What is left of the budget would not pay for another cycle. Raise --budget to carry on."
        return super().conclusion(has_cycles_left)
