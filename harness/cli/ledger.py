"""Commands about the bill."""

from enum import StrEnum
from typing import Annotated

import typer

from harness.cli.options import HERE, NOTHING_YET, AsJson, Folder, reading

ledger = typer.Typer(help="The bill.", no_args_is_help=True)
Grouping = StrEnum("Grouping", "line version stage model kind")


@ledger.command("show")
def show_bill(
    line: Annotated[str | None, typer.Option(help="One line only.")] = None,
    by: Annotated[Grouping, typer.Option(help="What each row sums.")] = Grouping.version,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Tokens at list price, and CPU by the hour."""
    from harness.cli.terminal import ESTIMATE_NOTE, dollars, show, show_json, show_table

    with reading(workspace) as opened:
        lines = [opened.store.line(line)] if line else opened.store.lines().values()
        groups, total = opened.book.grouped(by, line), opened.book.totals(line)
        overhead = opened.book.totals(line, overhead=True)
    replays = {each.name: each.replay for each in lines if each.replay}
    if as_json:
        return show_json(
            total.as_json()
            | {
                "overhead_usd": float(overhead.total_usd),
                "groups": {name: each.as_json() for name, each in groups.items()},
                "recorded_tokens_usd": {name: float(each.tokens_usd) for name, each in replays.items()},
            }
        )
    if not groups:
        return show(NOTHING_YET)
    rows = [
        (
            *(name, each.calls, f"{each.tokens.prompt:,}", f"{each.tokens.cache_read:,}", f"{each.tokens.output:,}"),
            *(dollars(each.tokens_usd, each.estimated), dollars(each.cpu_usd), dollars(each.total_usd, each.estimated)),
        )
        for name, each in (*groups.items(), ("Total", total))
    ]
    show_table((by.capitalize(), "Calls", "Read", "Cached", "Written", "Tokens", "CPU", "Total"), rows)
    show(f"{dollars(overhead.total_usd)} of this is league and yardstick games, which are in no lineage.")
    if total.uncertain_usd:
        show(f"{dollars(total.uncertain_usd)} is the worst case of calls whose answer has not come.")
    for name, replay in replays.items():
        show(
            f"{name} is a replay, and bought no tokens. "
            f"Its recording cost {dollars(replay.tokens_usd, replay.estimated)}."
        )
    return show(ESTIMATE_NOTE) if total.estimated or any(each.estimated for each in replays.values()) else None
