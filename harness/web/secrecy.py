"""Keeps sealed source out of pages, wherever it turns up: as a version, in a diff or in a transcript."""

import contextlib
from collections.abc import Iterable, Sequence

from harness import showcase
from harness.arenas import house_brains, load_arena
from harness.brain import Brain
from harness.errors import HarnessError
from harness.held_out import held_out
from harness.players import find_player
from harness.prompts import say
from harness.workspace.folder import Workspace
from harness.workspace.records import Version

TELLING_LENGTH, TELLING_LINES = 30, 5  # fewer or shorter lines can be the same by chance
LEFT_OUT = "(Sealed source is left out. --sealed shows it.)"


class Secrets:
    def __init__(self, sealed: Sequence[Brain] = (), public: Iterable[Brain] = ()) -> None:
        self._ids, self._whole = {each.id for each in sealed}, {" ".join(each.source.split()) for each in sealed}
        known = {line for each in public if each.id not in self._ids for line in _telling(each.source)}
        self._lines = {line for each in sealed for line in _telling(each.source)} - known

    def is_in(self, text: str) -> bool:
        words = " ".join(text.split())
        return any(each in words for each in self._whole) or len(self._lines & _telling(text)) >= TELLING_LINES

    def censored(self, text: str) -> str:
        return LEFT_OUT if self.is_in(text) else text

    def covers(self, version: Version, source: str) -> bool:
        """A disguised copy is known by its verdict."""
        is_copy = bool(self._ids and version.verdict and say("near_copy") in version.verdict.reason)
        return is_copy or version.brain in self._ids or self.is_in(source)


def find_secrets(workspace: Workspace, references: Iterable[str], versions: Iterable[Version]) -> Secrets:
    """What any line's brief seals is sealed in the whole report."""
    store, sealed, public = workspace.store, [showcase.brain()], list[Brain]()
    for reference in (references := list(references)):
        house = house_brains(reference)
        sealed += [house[name] for name in load_arena(reference).sealed]
        sealed += [each.brain for each in held_out(reference, store).values()]
        public += house.values()
    lines = store.lines()
    for line, name in {(each.line, name) for each in versions for name in each.brief.guardrails.sealed}:
        reference, pinned = lines[line].arena, store.pinned_rivals(line)
        with contextlib.suppress(HarnessError):  # its file may have gone
            role = load_arena(reference).seats[0]
            sealed.append((pinned.get(name) or find_player(name, reference, role, store, workspace.root)).brain)
    return Secrets(sealed, public)


def _telling(text: str) -> set[str]:
    lines = (line.strip() for line in text.split("\n"))
    return {line for line in lines if len(line) >= TELLING_LENGTH and not line.startswith(("import ", "from "))}
