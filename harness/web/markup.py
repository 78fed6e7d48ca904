"""Turns untrusted Markdown and Python into HTML in which it is still only text."""

import difflib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

# No links either: a model's words must not look like the report's own way to somewhere.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "link", "autolink", "reference"])
LEXER, FORMATTER = PythonLexer(stripnl=False), HtmlFormatter[str](nowrap=True)
LONGEST_STYLED = 60_000  # characters. Longer text is shown plain, so that no page is slow
CONTEXT_LINES = 3


@dataclass(frozen=True)
class DiffLine:
    kind: str  # "same", "added", "removed" or "gap"
    number: int | None
    code: Markup


def markdown(text: str) -> Markup:
    return Markup(MARKDOWN.render(text)) if len(text) <= LONGEST_STYLED else Markup("<pre>{}</pre>").format(text)


def highlighted(source: str) -> list[Markup]:
    """One for each line."""
    source = _plain_lines(source)
    if len(source) > LONGEST_STYLED:
        return [Markup.escape(line) for line in source.split("\n")]
    return [line for passage in _passages(source) for line in _highlighted(passage)]


def diff(old: str, new: str) -> Iterator[DiffLine]:
    before, after = highlighted(old), highlighted(new)
    matcher = difflib.SequenceMatcher(None, _plain_lines(old).split("\n"), _plain_lines(new).split("\n"))
    for count, group in enumerate(matcher.get_grouped_opcodes(CONTEXT_LINES)):
        if count:
            yield DiffLine("gap", None, Markup())
        for tag, start, end, new_start, new_end in group:
            if tag != "equal":
                yield from (DiffLine("removed", None, line) for line in before[start:end])
            kind = "same" if tag == "equal" else "added"
            yield from (DiffLine(kind, number + 1, after[number]) for number in range(new_start, new_end))


def _plain_lines(source: str) -> str:
    return re.sub(r"\r\n?", "\n", source).removesuffix("\n")


def _passages(source: str) -> Iterator[str]:
    """Runs of lines outside which no long string is open. Versions share most, so each is highlighted once."""
    held, quote = list[str](), ""
    for line in source.split("\n"):
        held.append(line)
        for found in re.findall(r"\"{3}|'{3}", line):
            quote = "" if found == quote else quote or found
        if not quote:
            yield "\n".join(held)
            held = []
    if held:
        yield "\n".join(held)


@functools.lru_cache(100_000)
def _highlighted(passage: str) -> list[Markup]:
    return [Markup(line) for line in highlight(f"{passage}\n", LEXER, FORMATTER).split("\n")[:-1]]
