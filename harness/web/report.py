"""Writes the site into a folder, from which it works offline."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput, HarnessError
from harness.files import write_atomically
from harness.matches.executor import Executor, Watch, unwatched
from harness.web.league import Cell, cells
from harness.web.playback.game import Playback, caption, capture_all
from harness.web.playback.median_game import Pick, pick_from_store
from harness.web.player import player_page
from harness.web.rendering import SIGNATURE, asset, render
from harness.web.routes import pages
from harness.web.site import Site
from sim.cache import digest_of

OWN_NAME = re.compile(r"((line|version|study)-.+|league-[0-9a-f]{8}|game-[0-9a-f]{16})\.html")
HEAD_BYTES = 1000  # within which a page says who wrote it


@dataclass(frozen=True)
class UnplayedGame:
    """A cell's typical game, and the page that will show it."""

    path: Path
    cell: Cell
    pick: Pick

    @property
    def stamp(self) -> str:
        """A digest by which a page that already shows this game is known."""
        match = self.pick.match
        game = (
            match.player.brain.id,
            match.opponent.brain.id,
            f"{match.seed} {match.first_game}",
            self.cell.league_store.rules,
        )
        return digest_of(*game, caption(self.pick), self.cell.back, asset("player.js"), asset("style.css"))[:32]


def write_pages(site: Site, out: Path) -> tuple[int, list[UnplayedGame]]:
    """Write the pages, and a placeholder for each game. Returns how many pages, and the games to be played."""
    renderers, games = pages(site), cells(site)
    for path in (out / name for name in (*renderers, *games)):
        if path.exists() and SIGNATURE not in _head(path):
            raise BadInput(f"{path} is not from a report, and would be overwritten. Choose another --out.")
    for path in out.glob("*.html"):  # one that is no longer linked may hold sealed source
        if OWN_NAME.fullmatch(path.name) and path.name not in renderers | games and SIGNATURE in _head(path):
            path.unlink()
    for name, page in renderers.items():
        write_atomically(out / name, page())
    unplayed = []
    for name, cell in games.items():
        with contextlib.suppress(BadInput):  # a pair with only forfeits has no cell
            game = UnplayedGame(out / name, cell, pick_from_store(cell.league_store, cell.matches))
            if not (game.path.exists() and game.stamp in _head(game.path)):
                write_atomically(game.path, _placeholder(game, "This game was not played for this report."))
                unplayed.append(game)
    return len(renderers), unplayed


def write_games(unplayed: list[UnplayedGame], executor: Executor, watch: Watch = unwatched) -> list[str]:
    """Play the games and write their pages. Returns why any could not be shown."""
    problems = []

    def write(index: int, playback: Playback | HarnessError) -> None:
        game = unplayed[index]
        if isinstance(playback, Playback):
            return write_atomically(game.path, player_page(playback, game.cell.back, game.stamp))
        problems.append(f"{game.pick.match.player.name} against {game.pick.match.opponent.name}: {playback}")
        return write_atomically(game.path, _placeholder(game, str(playback)))

    capture_all([each.pick for each in unplayed], executor, write, watch)
    return problems


def _placeholder(game: UnplayedGame, why: str) -> str:
    match = game.pick.match
    stored = next(each for each in game.cell.matches if each.fixture.seed == match.seed)
    return render(
        "notice",
        site=None,
        title=f"{match.player.name} against {match.opponent.name}",
        text=f"{caption(game.pick)} {why} To watch it:",
        command=f"harness replay --match {stored.id} --game {match.first_game}",
    )


def _head(path: Path) -> str:
    with path.open(errors="replace") as file:
        return file.read(HEAD_BYTES)
