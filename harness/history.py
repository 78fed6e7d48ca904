"""A line's versions as people see them, held-out scores included. None of this goes to an author."""

from dataclasses import dataclass

from checks.intervals import Estimate
from harness.league.archive import Archive
from harness.league.yardsticks import cards
from harness.workspace.folder import Workspace
from harness.workspace.records import Version
from ledger.totals import Totals


@dataclass(frozen=True)
class Standing:
    version: Version
    yardsticks: dict[str, Estimate]
    lineage: Totals
    outside_author: bool


def history(workspace: Workspace, line: str) -> list[Standing]:
    scores = {card.name: card.yardsticks for card in cards(Archive(workspace, workspace.store.line(line).arena), line)}
    costs, is_outside = workspace.lineage_costs()[line], line in workspace.store.outside_lines()
    return [
        Standing(version, scores.get(version.name, {}), costs[version.number], is_outside)
        for version in workspace.store.versions(line)
    ]
