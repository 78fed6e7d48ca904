"""The one interface to whatever writes a line's versions: a model, an outside agent, a recording or a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from harness.errors import BadInput
from harness.formatting import dollars
from harness.matches.match import Player
from harness.models.model import Model
from harness.run.context import Run
from harness.run.limits import LimitOverrides
from harness.workspace.brief import Brief
from harness.workspace.folder import Workspace
from harness.workspace.records import DEMO, Line, LineLimits, Version
from ledger.prices import Prices

# Carries on until the stored version is `proposed`. It may be called again for the same version after a crash.
Propose = Callable[[Run, Version], None]


class Author(ABC):
    """One kind of author. It holds no connection or process until it is opened, so a plan can carry it."""

    is_live = False  # whether a model reads each cycle's prompts as they are written, and so can stall or be steered
    is_outside = False  # whether it is reached through the relay, so that no provider bills its turns
    keeps_verdicts = False  # whether its versions come with their verdicts, so that no gate is played
    is_recorded = False  # whether all of its turns were taken before this run

    @property
    @abstractmethod
    def name(self) -> str:
        """What its versions store as their model."""

    @abstractmethod
    def open(self, workspace: Workspace, line: str) -> AbstractContextManager[Propose]:
        """Get ready to propose the versions of a line. Whatever it starts ends with the block."""

    # Planning a line

    def line_name(self, wanted: str, lines: Mapping[str, Line]) -> str:
        """The name of the line that it writes, when the user asks for this one."""
        if wanted.startswith(DEMO):
            raise BadInput(
                f"Lines named {DEMO}… are replays, which a live model never continues. Choose another --line, "
                f"and put `start_from: {wanted}` in the brief to build on it."
            )
        return wanted

    def seed(self, wanted: int | None) -> int | None:
        """The seed that its line must have, or None for any."""
        return wanted

    def mark(self, line: Line) -> Line:
        """A new line, with what it must remember about this kind of author."""
        return line.model_copy(update={"gate_pool": "growing"})

    def brief_in_force(self, brief: Brief) -> Brief:
        """The brief that its line runs under, when the user gives this one."""
        return brief

    def limits(self, overrides: LimitOverrides, brief: Brief) -> LineLimits:
        """The limits that its line runs under."""
        return overrides.applied_to(brief)

    def replaced_by(self, model: Model) -> "Author":
        """The author to use when a Python caller brings this model. Only a live author gives way to it."""
        return self

    def prices(self) -> Prices | None:
        """What its tokens cost, or None if it buys none. It needs no key, and raises BadInput if they are unknown."""
        return None

    def require_access(self) -> None:  # noqa: B027 (most authors need nothing)
        """Raise BadInput if it could not be reached, as for want of a key."""

    def require_budget(self, workspace: Workspace, limits: LineLimits, workers: int) -> None:  # noqa: B027
        """Raise BadInput if a new line could not afford one cycle."""

    def builds_on(self) -> list[str]:
        """The names of the brains that a new line of its would be built on, besides the brief's starter."""
        return []

    # Running a line

    def first_version(self, run: Run, brief: Brief, starter: Player) -> tuple[Line, Player]:
        """The new line as it is to be stored, and its starting brain."""
        return run.line, starter

    def vet(self, run: Run, prose: str) -> None:  # noqa: B027
        """Raise BadInput if it can tell that the prose prescribes a design."""

    def can_afford_a_cycle(self, run: Run) -> bool:
        """Whether to begin another cycle. Most authors find out only when they ask for a turn."""
        return True

    def recorded_brief(self, cycle: int) -> Brief | None:
        """The brief that this cycle must have, if that is already settled."""
        return None

    def takes_a_challenge(self, cycle: int, is_due: bool) -> bool:
        """Whether it spends this cycle on a challenger, given whether the line is due one."""
        return is_due and self.is_live

    def prepare(self, run: Run, version: Version) -> None:  # noqa: B027
        """Store whatever it will read of the brief. This is called in the transaction that opens the version."""

    def measure(self, run: Run, version: Version) -> None:  # noqa: B027
        """Measure the incumbent, and store the report that it will read."""

    # Telling the user

    def introduction(self, line: str, limits: LineLimits) -> str:
        """What the user is told before a run."""
        return f"Line `{line}`, written by {self.name}, with a budget of {dollars(limits.budget_usd)}."

    def conclusion(self, has_cycles_left: bool) -> str:
        """What the user is told after a run that no limit stopped."""
        return "The line has had its cycles. Raise --cycles to carry on."
