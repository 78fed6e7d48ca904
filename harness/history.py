"""A line's versions as people see them, held-out scores included. None of this goes to an author."""

from dataclasses import dataclass
from decimal import Decimal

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


@dataclass(frozen=True)
class Cost:
    usd: Decimal
    estimated: bool


def costs_as_run(workspace: Workspace) -> dict[str, tuple[dict[int, Cost], Cost]]:
    """For each line, of reaching each version and of all. What was replayed counts as in the run that was recorded."""
    lineage, found = workspace.lineage_costs(), dict[str, tuple[dict[int, Cost], Cost]]()
    for name, line in workspace.store.lines().items():
        if replay := line.replay:
            whole, versions = (
                Cost(replay.total_usd or replay.tokens_usd, replay.estimated),
                workspace.store.versions(name),
            )
            costs = {each.number: Cost(each.recorded_usd or whole.usd, replay.estimated) for each in versions}
            costs[1] = Cost(Decimal(0), False)
            is_cut_short = len(versions) <= (replay.cycles or 0)
            found[name] = costs, costs[max(costs)] if is_cut_short else whole
        else:
            base, billed = Cost(Decimal(0), False), Decimal(0)
            if line.ancestor:
                base, billed = (
                    found[line.ancestor[0]][0][line.ancestor[1]],
                    lineage[line.ancestor[0]][line.ancestor[1]].total_usd,
                )
            costs = {
                n: Cost(each.total_usd - billed + base.usd, each.estimated or base.estimated)
                for n, each in lineage[name].items()
            }
            found[name] = costs, costs[max(costs)]
    return found


def history(workspace: Workspace, line: str) -> list[Standing]:
    scores = {card.name: card.yardsticks for card in cards(Archive(workspace, workspace.store.line(line).arena), line)}
    costs, is_outside = workspace.lineage_costs()[line], line in workspace.store.outside_lines()
    return [
        Standing(version, scores.get(version.name, {}), costs[version.number], is_outside)
        for version in workspace.store.versions(line)
    ]
