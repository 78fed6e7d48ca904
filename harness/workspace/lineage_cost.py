"""What it cost to make each brain, and whether an outside author had a hand in it.

A version's lineage is its own cycle, every earlier cycle of its line, failed ones included, and the lineage of the
brains that the line was built on. League and yardstick games are in no lineage. A replayed version cost what it cost
in the run that was recorded.
"""

import itertools
from collections.abc import Iterable
from functools import cached_property

from harness.arenas import showcase
from harness.workspace.folder import Workspace
from harness.workspace.records import OUTSIDE_AUTHORS, Replay
from harness.workspace.version_names import VersionName, is_version, line_of
from ledger.totals import Totals


class Lineages:
    """The lineage of every brain in a workspace. The ledger is read once, when it is first needed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lines = workspace, workspace.store.lines()
        self._running_totals: dict[str, list[Totals]] = {}

    def cost(self, *brains: str) -> Totals:
        """What it cost to make the brains of these names. Cycles that they share count once."""
        newest, others = self._ancestry(brains)
        total = showcase.lineage() if showcase.NAME in others else Totals()
        return sum((self._cost_within(line)[number - 1] for line, number in newest.items()), total)

    def known_cost(self, brain: str) -> Totals | None:
        """A brain's cost, or None if it was not made in a line, like a house brain or a user's own."""
        return self.cost(brain) if is_version(brain) or brain == showcase.NAME else None

    def line_cost(self, line: str) -> Totals:
        """What it cost to bring a line as far as it has come, with any cycle that was left unfinished."""
        versions, replay = len(self._cost_within(line)), self._lines[line].replay
        if replay and versions > (replay.cycles or 0):
            return replay.cost
        return self.cost(str(VersionName(line, versions)))

    def inherited(self, line: str) -> Totals:
        """The part of a line's cost that went on the brains that it was built on. A replay's is not known apart."""
        return Totals() if self._lines[line].replay else self.cost(*self._lines[line].ancestors)

    def ancestor_lines(self, line: str) -> set[str]:
        """The lines that this one was built on, directly or through others."""
        return set(self._ancestry(self._lines[line].ancestors)[0])

    def has_outside_author(self, name: str) -> bool:
        """Whether an outside author had a hand in the line or the brain of this name."""
        return name == showcase.NAME or line_of(name) in self.outside_lines

    @cached_property
    def outside_lines(self) -> set[str]:
        """The lines that have called an outside author, with their replays and descendants."""
        found = self._workspace.book.lines_that_called(OUTSIDE_AUTHORS) & self._lines.keys()
        for line in self._lines.values():  # an ancestor is always the older line
            inherits = any(name == showcase.NAME or line_of(name) in found for name in line.ancestors)
            if inherits or (line.replay and line.replay.had_outside_author):
                found.add(line.name)
        return found

    @cached_property
    def _spent(self) -> dict[str, dict[int, Totals]]:
        return self._workspace.book.by_version()

    def _ancestry(self, brains: Iterable[str]) -> tuple[dict[str, int], set[str]]:
        """Among these brains and all that they were built on: each line's newest version, and the other brains."""
        newest: dict[str, int] = {}
        others: set[str] = set()
        pending = list(brains)
        while pending:
            version = VersionName.parse(name := pending.pop())
            if not version or version.line not in self._lines:
                others.add(name)
                continue
            line = self._lines[version.line]
            if line.name not in newest and not line.replay:  # a recorded cost already has its ancestors in it
                pending += line.ancestors
            newest[line.name] = max(newest.get(line.name, 0), version.number)
        return newest, others

    def _cost_within(self, line: str) -> list[Totals]:
        """What a line spent up to each of its versions, starting with the first."""
        if line not in self._running_totals:
            if replay := self._lines[line].replay:
                self._running_totals[line] = self._as_recorded(line, replay)
            else:
                spent, versions = self._spent.get(line, {}), self._workspace.store.count_versions(line)
                each_version = (spent.get(number, Totals()) for number in range(1, versions + 1))
                self._running_totals[line] = list(itertools.accumulate(each_version))
        return self._running_totals[line]

    def _as_recorded(self, line: str, replay: Replay) -> list[Totals]:
        """A recording does not part its tokens from its CPU cycle by cycle, so all of it is counted as tokens."""
        versions = self._workspace.store.versions(line)[1:]
        recorded = (each.recorded_usd or replay.cost.total_usd for each in versions)
        return [Totals(), *(Totals(tokens_usd=usd, estimated=replay.estimated) for usd in recorded)]
