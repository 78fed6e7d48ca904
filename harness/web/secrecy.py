"""Keeps sealed source out of pages, wherever it turns up: as a version, in a diff or in a transcript."""

from collections.abc import Iterable, Sequence

from harness.arenas import showcase
from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains, load_arena
from harness.evaluation.guardrails import NEAR_COPY
from harness.evaluation.yardsticks import held_out, learners_code
from harness.workspace.records import Line, Version
from harness.workspace.store import Store

MIN_LINE_LENGTH, MIN_SHARED_LINES = 30, 5  # fewer or shorter lines can be the same by chance
LEFT_OUT = "(Sealed source is left out. --sealed shows it.)"


class Secrets:
    """The source that pages must leave out."""

    def __init__(self, sealed: Sequence[Brain] = (), public: Iterable[Brain] = (), lines: Iterable[Line] = ()) -> None:
        self._ids, self._whole = {each.id for each in sealed}, {" ".join(each.source.split()) for each in sealed}
        squads = ((line.name, each.brain) for line in lines for each in line.squad)
        self._coaches = {name for name, brain in squads if brain in self._ids}  # whose files hold it, laid out anew
        known = {line for each in public if each.id not in self._ids for line in _distinctive_lines(each.source)}
        self._lines = [_distinctive_lines(source) - known for source in {each.source for each in sealed}]

    def is_in(self, text: str) -> bool:
        """Whether the text holds a whole sealed brain, or several of its distinctive lines."""
        words, lines = " ".join(text.split()), _distinctive_lines(text)
        return any(each in words for each in self._whole) or any(
            len(each & lines) >= MIN_SHARED_LINES for each in self._lines
        )

    def censored(self, text: str) -> str:
        """The text, or a notice in its place if it holds sealed source."""
        return LEFT_OUT if self.is_in(text) else text

    def covers(self, version: Version, source: str) -> bool:
        """Whether a version's source must be left out. A disguised copy is known by its verdict."""
        is_copy = bool(self._ids and version.verdict and NEAR_COPY in version.verdict.breaches)
        return is_copy or version.line in self._coaches or version.brain in self._ids or self.is_in(source)


def find_secrets(store: Store, references: Iterable[str]) -> Secrets:
    """The secrets of a workspace. What any line's brief has sealed is sealed in the whole report."""
    sealed, public = [showcase.brain(), *store.sealed_brains()], [*learners_code()]
    for reference in references:
        house = house_brains(reference)
        sealed += [house[name] for name in load_arena(reference).sealed]
        sealed += [each.brain for each in held_out(reference, store).values()]
        public += house.values()
    return Secrets(sealed, public, store.lines().values())


def _distinctive_lines(text: str) -> set[str]:
    lines = (line.strip() for line in text.split("\n"))
    return {line for line in lines if len(line) >= MIN_LINE_LENGTH and not line.startswith(("import ", "from "))}
