"""The `replay` command."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import (
    HERE,
    ArenaName,
    AsJson,
    Folder,
    ImportPaths,
    NoSandbox,
    RoleName,
    Workers,
    open_executor,
    open_workspace,
)
from harness.cli.terminal import counting, show, show_json
from harness.errors import BadInput

GAMES, MAX_GAMES, MAX_TICKS = 15, 10_000, 100_000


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
    from harness.evaluation.league.store import LeagueStore
    from harness.files import write_atomically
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
    with open_executor(workers, no_sandbox) as executor, counting() as watch:
        if a and b and not match:
            pairing = find_pairing(a, b, arena, role, workspace, import_paths=import_path or ())
            if suffix != ".html" and not load_arena(pairing.arena).scenes:
                raise BadInput(video.NO_VIDEO)
            played = Match(
                pairing.arena,
                pairing.player,
                pairing.opponent,
                games or GAMES,
                seed=seed or 0,
                ticks=ticks,
                role=pairing.role,
            )
            pick = median_game.pick_from_play(played, executor, watch, game)
        elif match and not any((a, games, ticks, seed is not None, role, arena)):
            with open_workspace(workspace) as opened:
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
