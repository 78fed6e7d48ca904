"""Stores studies, and how each of their lines ended. The lines themselves are ordinary lines."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from harness.training.methods import is_learner
from harness.validation import Frozen
from harness.workspace.brief import LIMITS, Brief
from harness.workspace.folder import Workspace


class Arm(Frozen):
    """One treatment in a study, with its lines.

    Its briefs are copies, so that an edit cannot reach some of its lines and not others.
    """

    name: str
    brief: Brief
    other_brief: Brief | None = None
    model: str | None = None  # None for a replay. A learner is spelled as in `ppo:reward=goals`
    # `command:CMD` as it was typed. It may hold a secret, so it is never stored, and `model` has a label for it.
    command: str | None = Field(default=None, exclude=True, repr=False)
    recorded_seeds: tuple[int, ...] = ()
    lines: tuple[str, ...] = ()

    @property
    def is_learner(self) -> bool:
        return is_learner(self.model or "")

    @property
    def treatment(self) -> object:
        """The arm's briefs and author without its limits, which can be raised without starting again."""
        briefs = [each and each.model_dump(exclude=set(LIMITS)) for each in (self.brief, self.other_brief)]
        return briefs, self.model, self.recorded_seeds


class Study(Frozen):
    """A comparison of arms. Its limits are for each line, and override the briefs'."""

    name: str
    seed: int
    arms: tuple[Arm, ...]
    budget_usd: Decimal | None = None
    cycles: int | None = None
    minutes: float | None = None
    keeps_verdicts: bool = False

    @property
    def is_replay(self) -> bool:
        """Whether its briefs are replayed. Learners beside them train all the same."""
        return any(arm.model is None for arm in self.arms)

    @property
    def has_learners(self) -> bool:
        return any(arm.is_learner for arm in self.arms)

    def has_arms(self, arms: tuple[Arm, ...]) -> bool:
        """Whether the study has exactly these arms, in any order."""
        return {each.name: each.treatment for each in self.arms} == {each.name: each.treatment for each in arms}


class LineEnding(Frozen):
    """The way that a study's line ended."""

    kind: Literal["finished", "stopped", "failed", "unfinished"]
    reason: str = ""


class StudyStore:
    """The queries on a workspace's studies."""

    def __init__(self, workspace: Workspace) -> None:
        self._sql = workspace.connection.execute

    def studies(self) -> dict[str, Study]:
        rows = self._sql("SELECT name, record FROM studies ORDER BY rowid")
        return {name: Study.model_validate_json(record) for name, record in rows}

    def save(self, study: Study) -> None:
        self._sql("INSERT OR REPLACE INTO studies VALUES (?, ?)", (study.name, study.model_dump_json()))

    def endings(self) -> dict[str, LineEnding]:
        """The ending of each study's line, by the line's name."""
        return {
            line: LineEnding.model_validate_json(each) for line, each in self._sql("SELECT line, record FROM endings")
        }

    def end(self, line: str, ending: LineEnding) -> None:
        """Store how a line ended."""
        self._sql("INSERT OR REPLACE INTO endings VALUES (?, ?)", (line, ending.model_dump_json()))
