"""Turns untrusted Markdown and Python into HTML in which it is still only text."""

import difflib
import functools
import html
import keyword
import re
from collections import Counter
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markupsafe import Markup

# No links either: a model's words must not look like the report's own way to somewhere.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "link", "autolink", "reference"])
# Pygments takes longer over 200 versions than all the rest of their report. A string that is never closed runs on.
TOKEN = re.compile(
    r"(?P<comment>#.*)"
    r"""|(?P<string>(?P<long>"{3}|'{3})(?s:\\.|.)*?(?:(?P=long)|\Z)|(?P<short>["'])(?:\\.|.)*?(?:(?P=short)|(?m:$)))"""
    r"|\b(?:(?P<number>\d[\w.]*)|(?P<name>(?<=def )\w+)"
    rf"|(?P<keyword>{'|'.join(keyword.kwlist)})\b)"
)
MAX_STYLED = 60_000  # characters. Longer text is shown plain, so that no page is slow
CONTEXT_LINES = 3


@dataclass(frozen=True)
class Listing:
    """Highlighted source or a diff, with its counts of lines."""

    html: Markup
    added: int
    removed: int = 0


def markdown(text: str) -> Markup:
    return Markup(MARKDOWN.render(text)) if len(text) <= MAX_STYLED else Markup("<pre>{}</pre>").format(text)


def listing(source: str) -> Listing:
    rows = [_row("same", number, line) for number, line in enumerate(_highlighted(source), 1)]
    return Listing(Markup("".join(rows)), len(rows))


def diff(old: str, new: str) -> Listing:
    before, after, rows = _highlighted(old), _highlighted(new), list[tuple[str, object, str]]()
    for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        if rows:
            rows.append(("gap", "⋯", ""))
        for tag, start, end, new_start, new_end in group:
            if tag == "equal":
                rows += [("same", number + 1, after[number]) for number in range(new_start, new_end)]
            else:
                rows += [("removed", "−", line) for line in before[start:end]]
                rows += [("added", "+", line) for line in after[new_start:new_end]]
    kinds = Counter(kind for kind, _, _ in rows)
    return Listing(Markup("".join(_row(*each) for each in rows)), kinds["added"], kinds["removed"])


def _row(kind: str, label: object, line: str) -> str:
    return f'<span class="{kind}" data-n="{label}">{line}</span>'


@functools.lru_cache(64)  # a version is also its children's parent
def _highlighted(source: str) -> list[str]:
    """HTML for each line. The text is escaped first, and no token starts inside an escape."""
    return TOKEN.sub(_styled, html.escape(_plain_lines(source), quote=False)).split("\n")


def _plain_lines(source: str) -> str:
    return re.sub(r"\r\n?", "\n", source).removesuffix("\n")


def _styled(token: re.Match[str]) -> str:
    """A token in its span. A long string's span is closed on each of its lines."""
    opening = f'<span class="{token.lastgroup}">'
    return opening + token[0].replace("\n", f"</span>\n{opening}") + "</span>"
