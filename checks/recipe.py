"""Finds passages that hand an author a design: code, or the words of a sealed brain."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

CODE = re.compile(
    r"^ *(```|~~~).*\n.*"
    r"|^ *(def \w+\(|for \w+ in .*:$|from [\w.]+ import \w|import [\w.]+( as \w+)?$|@njit).*",
    re.MULTILINE,
)
COINED_NAME = re.compile(r"\b[A-Za-z]\w*_\w+\b")
WORD = re.compile(r"[a-z0-9]+")
SHARED_WORDS = 7


@dataclass(frozen=True)
class Recipe:
    passage: str
    reason: str


def find_recipe(prose: str, sealed_sources: Iterable[str], public: str) -> Recipe | None:
    """Names and phrases in `public`, which the author is shown anyway, give nothing away."""
    if code := CODE.search(prose):
        return Recipe(code.group().strip(), "it is code")
    sealed = "\n".join(sealed_sources)
    secret_names = set(COINED_NAME.findall(sealed)) - set(COINED_NAME.findall(public))
    secret_phrases = set(_phrases(sealed)) - set(_phrases(public))
    for sentence in re.split(r"(?<=[.!?])\s+|\n\s*\n", prose):
        if secret_names.intersection(COINED_NAME.findall(sentence)):
            return Recipe(sentence, "it uses a name from a sealed brain")
        if secret_phrases.intersection(_phrases(sentence)):
            return Recipe(sentence, "it repeats a passage from a sealed brain")
    return None


def _phrases(text: str) -> Iterator[tuple[str, ...]]:
    words = WORD.findall(text.lower())
    return zip(*(words[start:] for start in range(SHARED_WORDS)), strict=False)
