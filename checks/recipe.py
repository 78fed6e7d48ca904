"""Finds passages that hand an author a design: code, or the names, constants and words of a sealed brain."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# Every repeat is bounded, so that no prose makes the search slow.
CODE = re.compile(
    r"^ {0,40}(```|~~~).*\n.*"
    r"|^[ >`]{0,40}(def \w+\(|from [\w.]+ import \w|import [\w.]+( as \w+)?$|@njit).*"
    r"|^[ >`]{0,40}(for \w+ in|if|while) .{0,80}[(\[<>=].{0,80}:$"
    r"|^[ >`]{0,40}(return |[\w.\[\], ]{1,40}[-+*]?= ).{0,80}[(\[*].{0,80}[\w)\]]`?$"
    r"|`[^`\n]{0,80}(\b(view|np)\.\w| = )[^`\n]{0,80} [-+*/] [^`\n]{0,80}`",
    re.MULTILINE,
)
COINED_NAME = re.compile(r"\b[A-Za-z][A-Za-z0-9]*_\w+\b")
NUMBER = re.compile(r"(?<![\w.$])\d+(?:\.\d+)?")
WORD = re.compile(r"[a-z0-9]+")
SHARED_WORDS = 7
SHARED_CONSTANTS = 2  # in one sentence. One may be chance, and numbers up to 10 never count
MANY_CONSTANTS = 50  # chance grows with the brain, so one more is needed for each so many that it has


@dataclass(frozen=True)
class Recipe:
    passage: str
    reason: str


def find_recipe(prose: str, sealed_sources: Iterable[str], public: str) -> Recipe | None:
    """What is in `public`, which the author is shown anyway, gives nothing away."""
    if code := CODE.search(prose):
        return Recipe(code.group().strip(), "it is code")
    for source in sealed_sources:
        names, constants = _names(source) - _names(public), _constants(source) - _constants(public)
        phrases = set(_phrases(source)) - set(_phrases(public))
        for sentence in re.split(r"(?<=[.!?])\s+|\n\s*\n", prose):
            if names & _names(sentence):
                return Recipe(sentence, "it uses a name from a sealed brain")
            if len(constants & _constants(sentence)) >= SHARED_CONSTANTS + len(constants) // MANY_CONSTANTS:
                return Recipe(sentence, "it gives constants from a sealed brain")
            if phrases.intersection(_phrases(sentence)):
                return Recipe(sentence, "it repeats a passage from a sealed brain")
    return None


def _names(text: str) -> set[str]:
    return {name.lower() for name in COINED_NAME.findall(text)}


def _constants(text: str) -> set[float]:
    return set(map(float, NUMBER.findall(text))) - set(range(11))


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    words = WORD.findall(text.lower())
    return zip(*(words[start:] for start in range(SHARED_WORDS)), strict=False)
