"""Commands that show games and lines: `replay`, `report` and `serve`."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import HERE, ArenaName, AsJson, Folder, ImportPaths, NoSandbox, RoleName, Workers, reading
from harness.errors import BadInput

GAMES, MAX_GAMES, MAX_TICKS = 15, 10_000, 100_000
Sealed = Annotated[bool, typer.Option("--sealed", help="Show sealed brains' source too.")]


def replay(
    a: Annotated[str | None, typer.Argument(help="A brain, as for `play`.")] = None,
    b: Annotated[str | None, typer.Argument(help="Its opponent.")] = None,
    match: Annotated[int | None, typer.Option(min=1, metavar="ID", help="A stored match, in place of A and B.")] = None,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Save it as .html, .gif or .mp4.")] = None,
    games: Annotated[int | None, typer.Option(min=1, max=MAX_GAMES, help=f"To pick from. {GAMES} by default.")] = None,
    game: Annotated[int | None, typer.Option(min=0, help="This game, and not the typical one.")] = None,
    ticks: Annotated[int | None, typer.Option(min=1, max=MAX_TICKS, help="A game's length.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="As for `play`.")] = None,
    start: Annotated[int, typer.Option("--from", min=0, help="A video's first tick.")] = 0,
    end: Annotated[
        int, typer.Option("--to", min=1, show_default=False, help="The tick at which a video ends.")
    ] = MAX_TICKS,
    speed: Annotated[float | None, typer.Option(min=0.1, max=100, help="A video's. 4 for a GIF, or else 1.")] = None,
    arena: ArenaName = None,
    role: RoleName = None,
    import_path: ImportPaths = None,
    workers: Workers = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Play A against B, and watch the game with the median margin."""
    import tempfile
    import webbrowser

    from harness.arenas.registry import DEFAULT_ARENA, load_arena
    from harness.cli.terminal import counting, show, show_json
    from harness.evaluation.league.store import LeagueStore
    from harness.files import write_atomically
    from harness.matches.executor import Executor
    from harness.matches.match import Match
    from harness.web.playback import median_game, video
    from harness.web.playback.game import caption, capture
    from harness.web.player import player_page
    from harness.workspace.players import find_pairing

    suffix = out.suffix.lower() if out else ".html"
    if suffix not in (".html", *video.FORMATS):
        raise BadInput(f"{out}: --out should end in .html, .gif or .mp4.")
    if suffix == ".html" and (start or speed or end != MAX_TICKS):
        raise BadInput("--from, --to and --speed are for a .gif or an .mp4. The player has its own controls.")
    if start >= end:
        raise BadInput("--from should be before --to.")
    video.require_encoder(suffix)
    with Executor(workers, not no_sandbox) as executor, counting() as watch:
        if a and b and not match:
            pairing = find_pairing(a, b, arena, role, workspace, import_paths=import_path or ())
            if suffix != ".html" and not load_arena(pairing.arena).scenes:
                raise BadInput(video.NO_VIDEO)
            played = Match(
                pairing.arena, pairing.player, pairing.opponent, games or GAMES, seed or 0, ticks, pairing.role
            )
            pick = median_game.pick_from_play(played, executor, watch, game)
        elif match and not any((a, games, ticks, seed is not None, role, arena)):
            with reading(workspace) as opened:
                league_store = LeagueStore(opened, DEFAULT_ARENA)  # a stored match knows its own
                pick = median_game.pick_from_store(league_store, [league_store.find(match)], game)
        else:
            raise BadInput("Name two brains, or else only a --match from `harness league matches`.")
        playback = capture(pick, executor, watch)
    path = out or Path(tempfile.mkdtemp(prefix="harness-replay-"), "game.html")
    write_atomically(
        path, player_page(playback) if suffix == ".html" else video.encode(playback, suffix, range(start, end), speed)
    )
    if as_json:
        facts = {
            "score": pick.score,
            "range": (pick.low, pick.high),
            "games": pick.among,
            "game": pick.match.first_game,
        }
        return show_json(facts | {"file": str(path)})
    show(f"{caption(pick)}\nWrote {path}")
    if not out and not webbrowser.open(path.as_uri()):
        show("No browser could be started here, so open that file in one.")
    return None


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
    from harness.cli.terminal import counting, show, show_json
    from harness.matches.executor import Executor
    from harness.web.report import write_games, write_pages
    from harness.web.site import open_site

    out = out or workspace / "report"
    with open_site(workspace, sealed) as site:
        count, owed = write_pages(site, out)
    owed = [] if no_games else owed
    if not as_json:
        show(f"Wrote {count:,} pages. Open {out / 'index.html'}")
    if owed and not as_json:
        show(f"Playing the league's {len(owed):,} typical games. The pages work without them, if you press Ctrl-C.")
    with Executor(workers, not no_sandbox) as executor, counting() as watch:
        problems = write_games(owed, executor, watch)
    if as_json:
        show_json({"index": str(out / "index.html"), "pages": count, "games_played": len(owed), "problems": problems})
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
    from harness.cli.terminal import show
    from harness.matches.executor import Executor
    from harness.web import server

    with server.listen(port) as listener, Executor(workers, not no_sandbox) as executor:
        show(f"Serving http://{server.LOOPBACK}:{listener.getsockname()[1]}/ until Ctrl-C.")
        with contextlib.suppress(KeyboardInterrupt):
            server.serve(workspace, listener, executor, sealed)
