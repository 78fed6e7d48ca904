"""A line's versions as people see them, held-out scores included. None of this goes to an author."""

from collections.abc import Mapping
from dataclasses import dataclass

from checks.intervals import Estimate
from harness.arenas.registry import load_arena
from harness.evaluation.league.scorecards import Scorecard, scorecards_of
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.yardsticks import chosen_yardsticks
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.records import Line, Version
from ledger.totals import Totals
from sim.arena import Arena


@dataclass(frozen=True)
class Standing:
    """One version, with its scores and its lineage cost."""

    version: Version
    outcome: str  # the gate's or "unfinished", or "starter" or "untrained". A challenger's says so
    score: Estimate | None  # the mean against its yardsticks, or in a line with none, against its rivals
    yardsticks: dict[str, Estimate]
    lineage: Totals
    outside_author: bool

    @property
    def gain(self) -> Estimate | None:
        """Its gain over the incumbent at the gate. A challenger has none, since it is no successor."""
        return self.version.verdict.gain if self.version.verdict and not self.version.challenge else None

    def json_fields(self) -> dict[str, object]:
        version, verdict = self.version, self.version.verdict
        return {
            "name": version.name,
            "brain": version.brain,
            "outcome": verdict and verdict.outcome,
            "recorded_outcome": version.recorded_outcome,
            "reason": verdict and verdict.reason,
            "summary": version.summary,
            "gain": self.gain,
            "against": verdict.against if verdict else {},
            "held_back": verdict.held_back if verdict else {},
            "merit": verdict and verdict.merit,
            "challenger": version.challenge is not None,
            "yardsticks": self.yardsticks,
            "outside_author": self.outside_author,
            "lineage": self.lineage,
        }


@dataclass(frozen=True)
class LineHistory:
    """A line, with the standing of each of its versions."""

    line: Line
    arena: Arena
    standings: list[Standing]  # the first version first
    incumbent: Standing
    yardsticks: list[str]
    lineage: Totals  # so far, with any unfinished cycle. For a replay, what that much of the recorded run cost
    inherited: Totals  # the part of `lineage` that went on `built_on`
    built_on: list[str]
    author: str  # the models or the learner. For a replay, those that were recorded
    outside_author: bool
    is_replay: bool
    has_transcripts: bool

    @property
    def name(self) -> str:
        return self.line.name

    @property
    def latest(self) -> Version:
        return self.standings[-1].version

    @property
    def cycles(self) -> int:
        """How many of its candidates have had a verdict."""
        return sum(each.version.verdict is not None for each in self.standings[1:])

    @property
    def accepted(self) -> int:
        """How many of its candidates were accepted."""
        return sum(each.version.accepted for each in self.standings[1:])

    @property
    def is_held_out(self) -> bool:
        return bool(self.yardsticks)

    @property
    def unplayed_yardsticks(self) -> list[str]:
        """The yardsticks that its incumbent has not played."""
        return [name for name in self.yardsticks if name not in self.incumbent.yardsticks]


def history(workspace: Workspace, line: str) -> list[Standing]:
    """The standing of each version of a line."""
    return read_history(workspace, line).standings


def read_history(workspace: Workspace, name: str) -> LineHistory:
    """Read one line's history from its workspace."""
    line = workspace.store.line(name)
    scorecards = {card.name: card for card in scorecards_of(LeagueStore(workspace, line.arena), name)}
    return build_history(workspace, line, scorecards, Lineages(workspace))


def build_history(workspace: Workspace, line: Line, cards: Mapping[str, Scorecard], lineages: Lineages) -> LineHistory:
    """A line's history from scorecards and lineages that are in hand, so that many lines can share them."""
    store, arena = workspace.store, load_arena(line.arena)
    versions, outside_author = store.versions(line.name), lineages.has_outside_author(line.name)
    yardsticks = chosen_yardsticks(line.arena, arena.roles[line.role], store, versions[-1].brief.yardsticks)

    def standing(version: Version) -> Standing:
        card = cards.get(version.name)
        return Standing(
            version=version,
            outcome=_outcome(line, version),
            score=(card.held_out if yardsticks else card.visible) if card else None,
            yardsticks=card.yardsticks if card else {},
            lineage=lineages.cost(version.name),
            outside_author=outside_author,
        )

    return LineHistory(
        line=line,
        arena=arena,
        standings=[standing(version) for version in versions],
        incumbent=standing(store.incumbent(line.name)),
        yardsticks=[each.name for each in yardsticks],
        lineage=lineages.line_cost(line.name),
        inherited=lineages.inherited(line.name),
        built_on=[name for name in line.ancestors if lineages.known_cost(name)],
        author=line.written_by(versions),
        outside_author=outside_author,
        is_replay=line.replay is not None,
        has_transcripts=line.training is None,
    )


def _outcome(line: Line, version: Version) -> str:
    if version.number == 1:
        return "untrained" if line.training else "starter"
    outcome = version.verdict.outcome if version.verdict else "unfinished"
    return f"challenger {outcome}" if version.challenge else outcome
