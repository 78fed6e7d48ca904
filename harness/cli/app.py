"""The `harness` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import os
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import (
    check,
    compare,
    doctor,
    export,
    league,
    ledger,
    mcp,
    notebook,
    plateau,
    play,
    relay,
    replay,
    report,
    run,
    train,
)
from harness.cli.options import new_app
from harness.cli.terminal import explaining_errors

app = new_app("A language model writes game-playing programs. The harness measures, gates and bills them.")
for command in (
    run.run,
    train.train,
    run.init,
    run.record,
    compare.compare,
    plateau.plateau,
    plateau.steer,
    play.play,
    replay.replay,
    report.report,
    report.serve,
    play.same,
    check.check,
    export.export,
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
    with explaining_errors():
        app()
