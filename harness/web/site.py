"""What every page knows about a workspace. Each part is read once, when first needed."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.arenas.registry import house_brains
from harness.errors import BadInput, HarnessError
from harness.evaluation.league.scorecards import Scorecard, scorecards_of
from harness.evaluation.league.store import LeagueStore
from harness.history import LineHistory, build_history
from harness.web.secrecy import Secrets, find_secrets
from harness.workflow.study.store import Study, StudyStore
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.version_names import VersionName
from ledger.chain import snapshot


@dataclass(frozen=True)
class Site:
    """One moment of a workspace, as its pages see it."""

    workspace: Workspace
    shows_sealed: bool = False
    is_live: bool = False

    @cached_property
    def _arenas(self) -> dict[str, tuple[LeagueStore, dict[str, Scorecard]] | str]:
        """Each arena's league and scorecards, or why it cannot be loaded."""
        found: dict[str, tuple[LeagueStore, dict[str, Scorecard]] | str] = {}
        for reference in dict.fromkeys(reversed(self.workspace.store.arenas())):
            try:
                house_brains(reference)
                league_store = LeagueStore(self.workspace, reference)
                found[reference] = league_store, {card.name: card for card in scorecards_of(league_store)}
            except HarnessError as error:
                found[reference] = str(error)
        return found

    @property
    def leagues(self) -> list[LeagueStore]:
        """Each arena's league, starting with that of the newest line."""
        return [each[0] for each in self._arenas.values() if not isinstance(each, str)]

    @property
    def problems(self) -> list[str]:
        """Why an arena, and so its lines, are left out."""
        return [each for each in self._arenas.values() if isinstance(each, str)]

    @cached_property
    def lines(self) -> dict[str, LineHistory]:
        """The history of each line whose arena and role still exist."""
        lineages, found = Lineages(self.workspace), {}
        for name, line in self.workspace.store.lines().items():
            if not isinstance(loaded := self._arenas[line.arena], str):
                league_store, scorecards = loaded
                if line.role in league_store.arena.roles:
                    found[name] = build_history(self.workspace, line, scorecards, lineages)
        return found

    @cached_property
    def studies(self) -> dict[str, Study]:
        studies = StudyStore(self.workspace).studies().items()
        return {
            name: each for name, each in studies if all(line in self.lines for arm in each.arms for line in arm.lines)
        }

    @cached_property
    def secrets(self) -> Secrets:
        references = (each.reference for each in self.leagues)
        return Secrets() if self.shows_sealed else find_secrets(self.workspace.store, references)

    def link(self, name: str) -> str | None:
        """The path of the page of the line or the version that has this name, if there is one."""
        version = VersionName.parse(name)
        if version and version.line in self.lines:
            return f"version-{version.line}.{version.label}.html"
        return f"line-{name}.html" if name in self.lines else None


@contextlib.contextmanager
def open_site(root: Path, shows_sealed: bool = False, is_live: bool = False) -> Iterator[Site]:
    """Open one moment of a workspace, through a connection that cannot write."""
    if not root.is_dir():
        raise BadInput(f"There is no folder {root}.")
    with Workspace.open(root, create=False) as workspace:
        workspace.connection.execute("PRAGMA query_only = ON")
        with snapshot(workspace.connection):
            yield Site(workspace, shows_sealed, is_live)
