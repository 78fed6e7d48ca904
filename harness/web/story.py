"""What every page knows about a workspace. Each part is read once, when first needed."""

from dataclasses import dataclass
from functools import cached_property

from checks.intervals import Estimate
from harness.errors import HarnessError
from harness.history import Cost, costs_as_run
from harness.league.archive import Archive
from harness.league.yardsticks import Card, cards
from harness.study.register import Register, Study
from harness.web.secrecy import Secrets, find_secrets
from harness.workspace.folder import Workspace
from harness.workspace.records import Line, Version


@dataclass(frozen=True)
class LineStory:
    line: Line
    archive: Archive
    versions: list[Version]
    costs: dict[int, Cost]
    cost: Cost
    cards: dict[str, Card]
    is_outside: bool

    @property
    def incumbent(self) -> Version:
        return [each for each in self.versions if each.accepted][-1]

    @property
    def judged(self) -> list[Version]:
        return [each for each in self.versions if each.verdict]

    @property
    def is_held_out(self) -> bool:
        return self.versions[-1].brief.yardsticks != () and all(
            self.cards[each.name].has_yardsticks for each in self.versions if each.name in self.cards
        )

    def score(self, version: Version) -> Estimate | None:
        card = self.cards.get(version.name)
        return (card.held_out if self.is_held_out else card.visible) if card else None


@dataclass(frozen=True)
class Story:
    workspace: Workspace
    shows_sealed: bool = False
    is_live: bool = False

    @cached_property
    def _arenas(self) -> dict[str, Archive | str]:
        found: dict[str, Archive | str] = {}
        for reference in dict.fromkeys(reversed(self.workspace.store.arenas())):
            try:
                found[reference] = Archive(self.workspace, reference)
            except HarnessError as error:
                found[reference] = str(error)
        return found

    @property
    def archives(self) -> list[Archive]:
        """The arena with the newest line first."""
        return [each for each in self._arenas.values() if isinstance(each, Archive)]

    @property
    def problems(self) -> list[str]:
        """Why an arena, and so its lines, are left out."""
        return [each for each in self._arenas.values() if isinstance(each, str)]

    @cached_property
    def lines(self) -> dict[str, LineStory]:
        store, lineage, found = self.workspace.store, self.workspace.lineage_costs(), {}
        outside = store.outside_lines()
        scores = {each.reference: {card.name: card for card in cards(each)} for each in self.archives}
        for name, line in store.lines().items():
            if isinstance(archive := self._arenas[line.arena], Archive):
                versions = store.versions(name)
                costs = costs_as_run(line, versions, lineage[name])
                found[name] = LineStory(line, archive, versions, *costs, scores[line.arena], name in outside)
        return found

    @cached_property
    def studies(self) -> dict[str, Study]:
        studies = Register(self.workspace).studies().items()
        return {
            name: each for name, each in studies if all(line in self.lines for arm in each.arms for line in arm.lines)
        }

    @cached_property
    def secrets(self) -> Secrets:
        if self.shows_sealed:
            return Secrets()
        versions = (version for each in self.lines.values() for version in each.versions)
        return find_secrets(self.workspace, (each.reference for each in self.archives), versions)

    def link(self, name: str) -> str | None:
        """To a line or a version, if the name is one."""
        line, _, label = name.partition("/")
        return (
            (f"version-{line}.{label}.html" if label else f"line-{line}.html")
            if line in self.lines and "@" not in name
            else None
        )
