"""A line's versions as people see them, held-out scores included. None of this goes to an author."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from checks.intervals import Estimate
from harness.league.archive import Archive
from harness.league.yardsticks import cards
from harness.workspace.folder import Workspace
from harness.workspace.records import Line, Version
from ledger.totals import Totals


@dataclass(frozen=True)
class Standing:
    version: Version
    yardsticks: dict[str, Estimate]
    lineage: Totals
    outside_author: bool


@dataclass(frozen=True)
class Cost:
    usd: Decimal
    estimated: bool


def costs_as_run(
    line: Line, versions: Sequence[Version], lineage: Mapping[int, Totals]
) -> tuple[dict[int, Cost], Cost]:
    """Of reaching each version, and of the whole line. A replay's are those of the run that was recorded."""
    if not (replay := line.replay):
        costs = {number: Cost(each.total_usd, each.estimated) for number, each in lineage.items()}
        return costs, costs[max(costs)]
    whole = Cost(replay.total_usd or replay.tokens_usd, replay.estimated)
    costs = {each.number: Cost(each.recorded_usd or whole.usd, replay.estimated) for each in versions}
    costs[1] = Cost(Decimal(0), False)
    return costs, costs[max(costs)] if len(versions) <= (replay.cycles or 0) else whole


def history(workspace: Workspace, line: str) -> list[Standing]:
    scores = {card.name: card.yardsticks for card in cards(Archive(workspace, workspace.store.line(line).arena), line)}
    costs, is_outside = workspace.lineage_costs()[line], line in workspace.store.outside_lines()
    return [
        Standing(version, scores.get(version.name, {}), costs[version.number], is_outside)
        for version in workspace.store.versions(line)
    ]
