"""A line's versions as people see them, held-out scores included. None of this goes to an author."""

from dataclasses import dataclass

from checks.intervals import Estimate
from harness.league import League
from harness.workspace.folder import Workspace
from harness.workspace.records import Version
from ledger.totals import Totals


@dataclass(frozen=True)
class Standing:
    version: Version
    yardsticks: dict[str, Estimate]
    lineage: Totals


def history(workspace: Workspace, line: str) -> list[Standing]:
    scores = League(workspace, workspace.store.line(line).arena).yardstick_scores()
    return [
        Standing(version, scores.get(version.name, {}), workspace.lineage_cost(line, version.number))
        for version in workspace.store.versions(line)
    ]
