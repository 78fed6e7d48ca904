"""The `ledger` commands: `show`, `export` and `audit`."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import HERE, AsJson, Folder, open_workspace
from harness.cli.terminal import show_report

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
    from harness.reports.bill import read_bill

    with open_workspace(workspace) as opened:
        show_report(read_bill(opened, by, line), as_json, output.show_bill)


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
    with open_workspace(workspace) as opened:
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
    from harness.reports.audit import AuditReport
    from harness.workspace.audit import audit as audit_workspace

    with open_workspace(workspace) as opened:
        prices = any_prices(as_model, opened.settings, "--as") if as_model is not None else None
        line = line and opened.store.line(line).name
        found = audit_workspace(opened)
    repriced = found.ledger.repriced(prices, line) if prices else None
    show_report(AuditReport(found, as_model, repriced), as_json, output.show_audit)
    if found.problems:
        raise typer.Exit(1)
