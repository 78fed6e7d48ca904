"""A line's versions as people see them, held-out scores included. None of this goes to an author."""

from dataclasses import dataclass
from decimal import Decimal

from checks.intervals import Estimate
from harness.evaluation.league.scorecards import scorecards_of
from harness.evaluation.league.store import LeagueStore
from harness.workspace.folder import Workspace
from harness.workspace.records import Provenance, Version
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


Costs = tuple[dict[int, Cost], Cost]  # of reaching each version, and of the whole line


def costs_as_run(workspace: Workspace) -> dict[str, Costs]:
    """By line. What was replayed counts as in the run that was recorded."""
    lineage, found = workspace.lineage_costs(), dict[str, Costs]()
    for name, line in workspace.store.lines().items():
        if line.replay:
            found[name] = _as_recorded(line.replay, workspace.store.versions(name))
            continue
        unbilled, estimated = Decimal(0), False  # from a replayed ancestor
        if line.ancestor:
            ancestor, number = line.ancestor
            base = found[ancestor][0][number]
            unbilled, estimated = base.usd - lineage[ancestor][number].total_usd, base.estimated
        costs = {n: Cost(each.total_usd + unbilled, each.estimated or estimated) for n, each in lineage[name].items()}
        found[name] = costs, costs[max(costs)]
    return found


def _as_recorded(replay: Provenance, versions: list[Version]) -> Costs:
    whole = Cost(replay.total_usd or replay.tokens_usd, replay.estimated)
    costs = {each.number: Cost(each.recorded_usd or whole.usd, replay.estimated) for each in versions}
    costs[1] = Cost(Decimal(0), False)
    is_cut_short = len(versions) <= (replay.cycles or 0)
    return costs, costs[max(costs)] if is_cut_short else whole


def history(workspace: Workspace, line: str) -> list[Standing]:
    scores = {
        card.name: card.yardsticks
        for card in scorecards_of(LeagueStore(workspace, workspace.store.line(line).arena), line)
    }
    costs, is_outside = workspace.lineage_costs()[line], line in workspace.store.outside_lines()
    return [
        Standing(version, scores.get(version.name, {}), costs[version.number], is_outside)
        for version in workspace.store.versions(line)
    ]
