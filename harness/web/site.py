"""What every page knows about a workspace. Each part is read once, when first needed."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from checks.intervals import Estimate
from harness.arenas.registry import house_brains
from harness.errors import BadInput, HarnessError
from harness.evaluation.held_out import chosen_yardsticks
from harness.evaluation.league.scorecards import Scorecard, scorecards_of
from harness.evaluation.league.store import LeagueStore
from harness.web.secrecy import Secrets, find_secrets
from harness.workflow.study.store import Study, StudyStore
from harness.workspace.folder import Workspace
from harness.workspace.lineage import Lineages
from harness.workspace.records import Line, Version
from ledger.chain import snapshot
from ledger.totals import Totals


@dataclass(frozen=True)
class LineHistory:
    line: Line
    league_store: LeagueStore
    cards: dict[str, Scorecard]
    versions: list[Version]
    costs: dict[int, Totals]
    cost: Totals
    yardsticks: tuple[str, ...]
    is_outside: bool
    incumbent: Version

    @property
    def judged(self) -> list[Version]:
        return [each for each in self.versions if each.verdict]

    @property
    def is_held_out(self) -> bool:
        return bool(self.yardsticks)

    @property
    def owed(self) -> list[str]:
        """The yardsticks that its incumbent has not played."""
        card = self.cards.get(self.incumbent.name)
        return [name for name in self.yardsticks if not (card and name in card.yardsticks)]

    def score(self, version: Version) -> Estimate | None:
        card = self.cards.get(version.name)
        return (card.held_out if self.is_held_out else card.visible) if card else None


@dataclass(frozen=True)
class Site:
    workspace: Workspace
    shows_sealed: bool = False
    is_live: bool = False

    @cached_property
    def _arenas(self) -> dict[str, tuple[LeagueStore, dict[str, Scorecard]] | str]:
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
        """The arena with the newest line first."""
        return [each[0] for each in self._arenas.values() if not isinstance(each, str)]

    @property
    def problems(self) -> list[str]:
        """Why an arena, and so its lines, are left out."""
        return [each for each in self._arenas.values() if isinstance(each, str)]

    @cached_property
    def lines(self) -> dict[str, LineHistory]:
        store, found = self.workspace.store, {}
        lineages = Lineages(self.workspace)
        for name, line in store.lines().items():
            arena = self._arenas[line.arena]
            if not isinstance(arena, str) and (role := arena[0].arena.roles.get(line.role)):
                versions = store.versions(name)
                yardsticks = tuple(
                    each.name for each in chosen_yardsticks(line.arena, role, store, versions[-1].brief.yardsticks)
                )
                found[name] = LineHistory(
                    line,
                    *arena,
                    versions,
                    costs={each.number: lineages.cost(each.name) for each in versions},
                    cost=lineages.line_cost(name),
                    yardsticks=yardsticks,
                    is_outside=lineages.has_outside_author(name),
                    incumbent=store.incumbent(name),
                )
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
        """To a line or a version, if the name is one."""
        line, _, label = name.partition("/")
        return (
            (f"version-{line}.{label}.html" if label else f"line-{line}.html")
            if line in self.lines and "@" not in name
            else None
        )


@contextlib.contextmanager
def open_site(root: Path, shows_sealed: bool = False, is_live: bool = False) -> Iterator[Site]:
    """One moment of a workspace, through a connection that cannot write."""
    if not root.is_dir():
        raise BadInput(f"There is no folder {root}.")
    with Workspace.open(root, create=False) as workspace:
        workspace.connection.execute("PRAGMA query_only = ON")
        with snapshot(workspace.connection):
            yield Site(workspace, shows_sealed, is_live)
