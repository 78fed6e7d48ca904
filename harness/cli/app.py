"""The `harness` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import os
import sqlite3
import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import compare, doctor, league, ledger, mcp, notebook, plateau, play, relay, report, run, train
from harness.errors import HarnessError

FULL_DISK = "The disk has no room. Free some, and the same command carries on."

app = typer.Typer(
    help="A language model writes game-playing programs. The harness measures, gates and bills them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    run.run,
    train.train,
    run.init,
    run.record,
    compare.compare,
    plateau.plateau,
    plateau.steer,
    play.play,
    report.replay,
    report.report,
    report.serve,
    play.same,
    play.check,
    play.export,
    notebook.notebook,
    mcp.mcp,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(league.league, name="league")
app.add_typer(ledger.ledger, name="ledger")
app.add_typer(relay.relay, name="relay")


@app.callback()
def everywhere(workspace: Annotated[Path | None, typer.Option(hidden=True)] = None) -> None:
    if workspace:  # accepted before the command's name as well as after it
        os.environ["HARNESS_WORKSPACE"] = str(workspace)


def main() -> None:
    # Collecting garbage while the libraries load, and again as they unload, took a quarter of a short command's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except (HarnessError, OSError, sqlite3.OperationalError) as error:
        from harness.files import is_full
        from harness.formatting import printable

        way_out = f". {FULL_DISK}" if is_full(error) else ""
        print(f"Error: {printable(str(error))}{way_out}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, HarnessError) else 1)
