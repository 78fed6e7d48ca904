"""What the ledger's commands print."""

from typing import TYPE_CHECKING

from harness.cli.terminal import show, show_columns, show_lines, show_some
from harness.formatting import cpu_cost, dollars, marked, token_cost, total_cost
from harness.reports.bill import Bill
from ledger.totals import Totals

if TYPE_CHECKING:
    from harness.reports.audit import AuditReport

MAX_LISTED = 50
NOTHING_YET = "Nothing here yet. Try: harness run --brief briefs/open.md"


def show_bill(bill: Bill) -> None:
    if not bill.groups:
        return show(NOTHING_YET)
    headings = (bill.by.capitalize(), "Calls", "Input", "Cached", "Output", "Tokens", "CPU", "Total")
    rows = [_row(marked(name, bill.has_outside_author(name)), each) for name, each in bill.groups.items()]
    show_columns(headings, [*rows, _row("Total", bill.total)])
    return show_lines(["", *bill.notes])


def _row(name: str, each: Totals) -> tuple[str, ...]:
    return (
        name,
        f"{each.calls:,}",
        f"{each.tokens.prompt:,}",
        "" if each.cache_hit_rate is None else f"{each.cache_hit_rate:.0%}",
        f"{each.tokens.output:,}",
        token_cost(each),
        cpu_cost(each),
        total_cost(each),
    )


def show_audit(report: "AuditReport") -> None:
    found, repriced = report.audit, report.repriced
    show(f"Entries: {found.ledger.entries:,}, ending in hash {found.ledger.head}")
    show(
        f"Turns matched to entries: {found.matched_turns:,}. Replayed, with no entries: {found.replayed_turns:,}. "
        f"Calls outside a transcript, such as recipe checks: {found.side_calls:,}."
    )
    _show_some([f"Entry {entry} holds an answer that the run will use when it resumes." for entry in found.awaiting])
    show(f"Open reservations: {len(found.ledger.open):,}")
    _show_some(
        [
            f"Entry {each.entry}, {each.time}: {dollars(each.usd, estimated=True)} for {each.model or 'CPU'}, "
            f"version {each.version} of {each.line} ({each.purpose})"
            for each in found.ledger.open.values()
        ]
    )
    if repriced:
        paid, would = (dollars(usd, repriced.estimated) for usd in (repriced.paid_usd, repriced.tokens_usd))
        show(f"The answered calls cost {paid}. The same tokens at {report.other_model} would cost {would}.")
    show(f"The audit FAILED. Problems: {len(found.problems):,}" if found.problems else "The audit passed.")
    _show_some([problem.text for problem in found.problems])


def _show_some(lines: list[str]) -> None:
    show_some(lines, MAX_LISTED, indent="  ")
