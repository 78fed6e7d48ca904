"""A league's page, and the typical game behind each cell of its matrix."""

from dataclasses import dataclass

from harness.evaluation.league.store import Archive, Stored
from harness.evaluation.league.table import matches_of_cells, matrix, table
from harness.web.pages import render
from harness.web.story import Story
from sim.cache import digest_of


@dataclass(frozen=True)
class Cell:
    archive: Archive
    matches: list[Stored]
    back: str


def league_path(story: Story, archive: Archive) -> str:
    return "league.html" if archive is story.archives[0] else f"league-{digest_of(archive.reference)[:8]}.html"


def game_path(archive: Archive, *pair: str) -> str:
    """Names may hold anything, so they are never part of a path."""
    return f"game-{digest_of(archive.reference, *sorted(pair))[:16]}.html"


def cells(story: Story) -> dict[str, Cell]:
    """By path."""
    return {
        game_path(archive, *pair): Cell(archive, matches, league_path(story, archive))
        for archive in story.archives
        for pair, matches in matches_of_cells(archive).items()
    }


def league_page(story: Story, archive: Archive | None) -> str:
    leagues = {league_path(story, each): each for each in story.archives}
    if not archive:
        return render("league", story=story, archive=None, leagues=leagues)
    grid = matrix(archive)
    return render(
        "league",
        story=story,
        archive=archive,
        leagues=leagues,
        table=table(archive),
        matrix=grid,
        widest=max((abs(each.mean) for row in grid.cells.values() for each in row.values()), default=0) or 1,
        game=lambda *pair: game_path(archive, *pair),
        crownings=archive.crownings(),
    )
