"""What the ledger's commands print."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING

from harness.cli.options import NOTHING_YET
from harness.cli.terminal import marked, show, show_columns, show_json, show_outside_note
from harness.formatting import ESTIMATE_NOTE, dollars
from harness.workspace.records import Replay
from harness.workspace.version_names import line_of
from ledger.totals import Totals

if TYPE_CHECKING:
    from harness.workspace.audit import Audit
    from ledger.audit import Repricing

MAX_LISTED = 50


def show_bill(
    by: str, groups: Mapping[str, Totals], replays: Mapping[str, Replay], outside: set[str], as_json: bool
) -> None:
    total = sum(groups.values(), Totals())
    if as_json:
        recorded = {name: float(each.tokens_usd) for name, each in replays.items()}
        parts = {name: each.as_json() for name, each in groups.items()}
        return show_json(
            total.as_json() | {"groups": parts, "recorded_tokens_usd": recorded, "outside_authors": sorted(outside)}
        )
    if not groups:
        return show(NOTHING_YET)
    headings = (by.capitalize(), "Calls", "Input", "Cached", "Output", "Tokens", "CPU", "Total")
    rows = [_row(marked(name, line_of(name) in outside), each) for name, each in (*groups.items(), ("Total", total))]
    show_columns(headings, rows)
    show()
    _show_caching(total)
    show(f"{dollars(total.overhead_usd)} of the total is league and yardstick games, which are in no lineage.")
    if total.uncertain_usd:
        show(f"{dollars(total.uncertain_usd)} is the worst case of calls whose answer has not come.")
    if total.uncertain_cpu_usd:
        show(f"{dollars(total.uncertain_cpu_usd)} is the worst case of games that are being played, or were killed.")
    for name, replay in replays.items():
        cost = dollars(replay.tokens_usd, replay.estimated)
        show(f"{name} is a replay, and bought no tokens. Its recording cost {cost}.")
    show_outside_note(bool(outside))
    return show(ESTIMATE_NOTE) if total.estimated or any(each.estimated for each in replays.values()) else None


def _row(name: str, each: Totals) -> tuple[str, ...]:
    rate = "" if each.cache_hit_rate is None else f"{each.cache_hit_rate:.0%}"
    return (
        *(name, f"{each.calls:,}", f"{each.tokens.prompt:,}", rate, f"{each.tokens.output:,}"),
        dollars(each.tokens_usd, each.estimated and each.calls > 0),
        dollars(each.cpu_usd, each.uncertain_cpu_usd > 0),
        dollars(each.total_usd, each.estimated),
    )


def _show_caching(total: Totals) -> None:
    if total.cache_hit_rate is None:
        return
    saved = dollars(abs(total.cache_saved_usd), total.estimated)
    effect = f"saved {saved}" if total.cache_saved_usd >= 0 else f"has so far cost {saved} more than it saved"
    show(f"{total.cache_hit_rate:.1%} of input tokens were cache reads, and caching {effect}.")
    share = f", {total.rereading_usd / total.tokens_usd:.0%} of the cost of tokens" if total.tokens_usd else ""
    show(f"Re-reading context cost {dollars(total.rereading_usd, total.estimated)}{share}.")


def show_audit(found: "Audit", model: str, repriced: "Repricing | None", as_json: bool) -> None:
    if as_json:
        return show_json(_audit_json(found) | ({"repriced": {"as": model, **_floats(repriced)}} if repriced else {}))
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
        show(f"The answered calls cost {paid}. The same tokens at {model} would cost {would}.")
    show(f"The audit FAILED. Problems: {len(found.problems):,}" if found.problems else "The audit passed.")
    return _show_some([problem.text for problem in found.problems])


def _audit_json(found: "Audit") -> dict[str, object]:
    return {
        "passed": not found.problems,
        "entries": found.ledger.entries,
        "head": found.ledger.head,
        "problems": [asdict(problem) for problem in found.problems],
        "open_reservations": [_floats(each) for each in found.ledger.open.values()],
        **{name: getattr(found, name) for name in ("matched_turns", "replayed_turns", "side_calls", "awaiting")},
    }


def _floats(record: object) -> dict[str, object]:
    return {name: float(value) if isinstance(value, Decimal) else value for name, value in vars(record).items()}


def _show_some(lines: Sequence[str]) -> None:
    for line in lines[:MAX_LISTED]:
        show(f"  {line}")
    if len(lines) > MAX_LISTED:
        show(f"  … and {len(lines) - MAX_LISTED:,} more, which --json lists.")
