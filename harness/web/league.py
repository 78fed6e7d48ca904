"""A league's page, and the typical game behind each cell of its matrix."""

from dataclasses import dataclass

from harness.evaluation.league.store import LeagueStore, StoredMatch
from harness.evaluation.league.table import matches_of_cells, matrix, table
from harness.reports.league import read_titles
from harness.web.rendering import render
from harness.web.site import Site
from sim.cache import digest_of


@dataclass(frozen=True)
class Cell:
    """The matches behind one cell of a league's matrix."""

    league_store: LeagueStore
    matches: list[StoredMatch]
    back: str  # the path of the league's page


def league_path(site: Site, league_store: LeagueStore) -> str:
    return "league.html" if league_store is site.leagues[0] else f"league-{digest_of(league_store.reference)[:8]}.html"


def game_path(league_store: LeagueStore, *pair: str) -> str:
    """The path of a pair's typical game. Names may hold anything, so they are never part of it."""
    return f"game-{digest_of(league_store.reference, *sorted(pair))[:16]}.html"


def cells(site: Site) -> dict[str, Cell]:
    """Every league's cells, by the path of their typical game."""
    return {
        game_path(league_store, *pair): Cell(league_store, matches, league_path(site, league_store))
        for league_store in site.leagues
        for pair, matches in matches_of_cells(league_store).items()
    }


def league_page(site: Site, league_store: LeagueStore | None) -> str:
    leagues = {league_path(site, each): each for each in site.leagues}
    if not league_store:
        return render("league", site=site, league_store=None, leagues=leagues)
    grid = matrix(league_store)
    return render(
        "league",
        site=site,
        league_store=league_store,
        leagues=leagues,
        table=table(league_store),
        matrix=grid,
        widest=max((abs(each.mean) for row in grid.cells.values() for each in row.values()), default=0) or 1,
        game=lambda *pair: game_path(league_store, *pair),
        titles=read_titles(league_store),
    )
