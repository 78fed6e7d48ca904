"""A line's versions as people see them, held-out scores included. None of this goes to an author."""

from dataclasses import dataclass

from checks.intervals import Estimate
from harness.evaluation.league.scorecards import scorecards_of
from harness.evaluation.league.store import LeagueStore
from harness.workspace.folder import Workspace
from harness.workspace.lineage import Lineages
from harness.workspace.records import Version
from ledger.totals import Totals


@dataclass(frozen=True)
class Standing:
    version: Version
    yardsticks: dict[str, Estimate]
    lineage: Totals
    outside_author: bool


def history(workspace: Workspace, line: str) -> list[Standing]:
    scores = {
        card.name: card.yardsticks
        for card in scorecards_of(LeagueStore(workspace, workspace.store.line(line).arena), line)
    }
    lineages = Lineages(workspace)
    return [
        Standing(version, scores.get(version.name, {}), lineages.cost(version.name), lineages.has_outside_author(line))
        for version in workspace.store.versions(line)
    ]
