"""Commands about the bill."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import HERE, AsJson, Folder, reading

ledger = typer.Typer(help="The bill.", no_args_is_help=True)
Grouping = StrEnum("Grouping", "line version stage model kind")
Format = StrEnum("Format", "csv jsonl")
OneLine = Annotated[str | None, typer.Option(help="One line only.")]


@ledger.command("show")
def show_bill(
    line: OneLine = None,
    by: Annotated[Grouping, typer.Option(help="What each row sums.")] = Grouping.version,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Tokens at list price, CPU by the hour, and what the cache saved."""
    from harness.cli.output import ledger as output
    from harness.workspace.lineage import Lineages

    with reading(workspace) as opened:
        lines = [opened.store.line(line)] if line else opened.store.lines().values()
        groups = opened.book.grouped(by, line)
        outside = Lineages(opened).outside_lines.intersection(each.name for each in lines)
    output.show_bill(by, groups, {each.name: each.replay for each in lines if each.replay}, outside, as_json)


@ledger.command()
def export(
    form: Annotated[Format | None, typer.Option("--format", help="By default, as --out ends, or else csv.")] = None,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Standard output by default.")] = None,
    line: OneLine = None,
    workspace: Folder = HERE,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Every entry, as CSV that is safe in a spreadsheet or as JSON Lines."""
    from harness.files import write_atomically
    from ledger.export import write_csv, write_json_lines

    is_json = form == Format.jsonl if form else as_json or (out is not None and out.suffix == ".jsonl")
    write, text = write_json_lines if is_json else write_csv, io.StringIO()
    with reading(workspace) as opened:
        write(opened.connection, text if out else sys.stdout, line and opened.store.line(line).name)
    if out:
        write_atomically(out, text.getvalue())


@ledger.command()
def audit(
    as_model: Annotated[
        str | None,
        typer.Option("--as", metavar="MODEL", help="Also price the same tokens on this model, or at these rates."),
    ] = None,
    line: Annotated[str | None, typer.Option(help="The line to price with --as. All are always checked.")] = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Reprice every entry, match it to its transcript and verify the hash chain."""
    from harness.cli.output import ledger as output
    from harness.models.naming import any_prices
    from harness.workspace.audit import audit as audit_workspace

    with reading(workspace) as opened:
        prices = any_prices(as_model, opened.settings, "--as") if as_model is not None else None
        line = line and opened.store.line(line).name
        found = audit_workspace(opened)
    output.show_audit(found, str(as_model), found.ledger.repriced(prices, line) if prices else None, as_json)
    if found.problems:
        raise typer.Exit(1)
