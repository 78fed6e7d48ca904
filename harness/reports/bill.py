"""The bill: what was spent in a workspace."""

from dataclasses import dataclass

from harness.errors import BadInput
from harness.formatting import dollars, footnotes, token_cost, total_cost
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.version_names import line_of
from ledger.book import GROUPS
from ledger.totals import Totals


@dataclass(frozen=True)
class Bill:
    """What was spent here, in groups. A replay is billed for its CPU, and not for the run that it repeats."""

    by: str  # what each group is, such as "version"
    groups: dict[str, Totals]
    recorded: dict[str, Totals]  # by replayed line: the lineage cost of the whole run that was recorded
    outside_lines: frozenset[str]

    @property
    def total(self) -> Totals:
        return sum(self.groups.values(), Totals())

    def has_outside_author(self, group: str) -> bool:
        return self.by in ("line", "version") and line_of(group) in self.outside_lines

    @property
    def notes(self) -> list[str]:
        """The sentences that go under its table."""
        total = self.total
        notes = _caching_notes(total)
        notes.append(
            f"{dollars(total.overhead_usd)} of the total is league and yardstick games, which are in no lineage."
        )
        if total.uncertain_usd:
            notes.append(f"{dollars(total.uncertain_usd)} is the worst case of calls whose answer has not come.")
        if usd := total.uncertain_cpu_usd:
            notes.append(f"{dollars(usd)} is the worst case of games that are being played, or were killed.")
        for line, cost in self.recorded.items():
            notes.append(
                f"{line} is a replay, and bought no tokens. "
                f"The whole recorded run cost {total_cost(cost)}, of which {token_cost(cost)} was tokens."
            )
        estimated = any(each.estimated for each in (total, *self.recorded.values()))
        return notes + footnotes(estimated=estimated, outside_author=bool(self.outside_lines))

    def json_fields(self) -> dict[str, object]:
        return self.total.as_json() | {
            "groups": self.groups,
            "recorded_usd": {line: cost.total_usd for line, cost in self.recorded.items()},
            "recorded_tokens_usd": {line: cost.tokens_usd for line, cost in self.recorded.items()},
            "outside_authors": sorted(self.outside_lines),
        }


def read_bill(workspace: Workspace, by: str = "version", line: str | None = None) -> Bill:
    """The bill of one line, or of the whole workspace."""
    if by not in GROUPS:
        raise BadInput(f"A bill cannot be grouped by `{by}`. Choose from {', '.join(GROUPS)}.")
    lines = [workspace.store.line(line)] if line else workspace.store.lines().values()
    return Bill(
        by=by,
        groups=workspace.book.grouped(by, line),
        recorded={each.name: each.replay.cost for each in lines if each.replay},
        outside_lines=frozenset(Lineages(workspace).outside_lines & {each.name for each in lines}),
    )


def _caching_notes(total: Totals) -> list[str]:
    if total.cache_hit_rate is None:
        return []
    saved = dollars(abs(total.cache_saved_usd), total.estimated)
    effect = f"saved {saved}" if total.cache_saved_usd >= 0 else f"has so far cost {saved} more than it saved"
    share = f", {total.rereading_usd / total.tokens_usd:.0%} of the cost of tokens" if total.tokens_usd else ""
    return [
        f"{total.cache_hit_rate:.1%} of input tokens were cache reads, and caching {effect}.",
        f"Re-reading context cost {dollars(total.rereading_usd, total.estimated)}{share}.",
    ]
