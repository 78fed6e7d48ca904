"""The commands that show the web pages: `report` and `serve`."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import HERE, AsJson, Folder, NoSandbox, Workers, open_executor
from harness.cli.terminal import counting, show, show_json

Sealed = Annotated[bool, typer.Option("--sealed", help="Show sealed brains' source too.")]


def report(
    out: Annotated[Path | None, typer.Option(file_okay=False, help="`report` in the workspace by default.")] = None,
    no_games: Annotated[bool, typer.Option("--no-games", help="Do not play the matrix's typical games.")] = False,
    sealed: Sealed = False,
    workers: Workers = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write the web pages as a folder that works offline."""
    from harness.web.report import write_games, write_pages
    from harness.web.site import open_site

    out = out or workspace / "report"
    with open_site(workspace, sealed) as site:
        count, unplayed = write_pages(site, out)
    unplayed = [] if no_games else unplayed
    if not as_json:
        show(f"Wrote {count:,} pages. Open {out / 'index.html'}")
    if unplayed and not as_json:
        show(f"Playing the league's {len(unplayed):,} typical games. The pages work without them, if you press Ctrl-C.")
    with open_executor(workers, no_sandbox) as executor, counting() as watch:
        problems = write_games(unplayed, executor, watch)
    if as_json:
        show_json(
            {"index": str(out / "index.html"), "pages": count, "games_played": len(unplayed), "problems": problems}
        )
    elif problems:
        show("\n".join(problems))
    raise typer.Exit(1 if problems else 0)


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8400,
    sealed: Sealed = False,
    workers: Workers = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
) -> None:
    """Show the web pages live, read-only and to this machine alone."""
    from harness.web import server

    with server.listen(port) as listener, open_executor(workers, no_sandbox) as executor:
        show(f"Serving http://{server.LOOPBACK}:{listener.getsockname()[1]}/ until Ctrl-C.")
        with contextlib.suppress(KeyboardInterrupt):
            server.serve(workspace, listener, executor, sealed)
