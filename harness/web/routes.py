"""Every page of a workspace, by its path. `report` writes them all, and `serve` renders the one that is asked for."""

from collections.abc import Callable
from functools import partial

from harness.web.league import league_page, league_path
from harness.web.ledger import ledger_page
from harness.web.line import line_page, version_page
from harness.web.overview import overview_page
from harness.web.site import Site
from harness.web.study import study_page


def pages(site: Site) -> dict[str, Callable[[], str]]:
    """A function that renders each page, by its path. Games are left out, since they have to be played."""
    found: dict[str, Callable[[], str]] = {
        "index.html": partial(overview_page, site),
        "league.html": partial(league_page, site, None),
        "ledger.html": partial(ledger_page, site),
    }
    found |= {league_path(site, each): partial(league_page, site, each) for each in site.leagues}
    found |= {f"study-{name}.html": partial(study_page, site, name) for name in site.studies}
    for name, line in site.lines.items():
        found[str(site.link(name))] = partial(line_page, site, name)
        for standing in line.standings:
            found[str(site.link(standing.version.name))] = partial(version_page, site, line, standing)
    return found
