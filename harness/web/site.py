"""Every page of a workspace, by its path. `report` writes them all, and `serve` renders the one that is asked for."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness.errors import BadInput
from harness.web.leagues import league_page, league_path
from harness.web.lineage import line_page, version_page
from harness.web.money import ledger_page
from harness.web.progress import overview_page, study_page
from harness.web.story import Story
from harness.workspace.folder import Workspace
from ledger.chain import snapshot


@contextlib.contextmanager
def reading(root: Path, shows_sealed: bool = False, is_live: bool = False) -> Iterator[Story]:
    """One moment of a workspace, through a connection that cannot write."""
    if not root.is_dir():
        raise BadInput(f"There is no folder {root}.")
    with Workspace.open(root, create=False) as workspace:
        workspace.connection.execute("PRAGMA query_only = ON")
        with snapshot(workspace.connection):
            yield Story(workspace, shows_sealed, is_live)


def pages(story: Story) -> dict[str, Callable[[], str]]:
    """All but the games, which have to be played."""
    found: dict[str, Callable[[], str]] = {
        "index.html": partial(overview_page, story),
        "league.html": partial(league_page, story, None),
        "ledger.html": partial(ledger_page, story),
    }
    found |= {league_path(story, each): partial(league_page, story, each) for each in story.archives}
    found |= {f"study-{name}.html": partial(study_page, story, name) for name in story.studies}
    for name, line in story.lines.items():
        found[str(story.link(name))] = partial(line_page, story, name)
        found |= {str(story.link(each.name)): partial(version_page, story, line, each) for each in line.versions}
    return found
