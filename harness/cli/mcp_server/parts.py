"""Cuts long answers into parts that an MCP client will show whole."""

from harness.models.token_estimates import count_tokens
from harness.prompts import say

# Some clients cut an answer at 10,000 tokens, which they count with another tokenizer or as 4 characters each.
MAX_TOKENS, MAX_CHARACTERS = 7500, 30_000


def first_part(text: str) -> str:
    """As much of the text as fits in one answer, in whole lines unless the first is too long."""
    part = text[:MAX_CHARACTERS]
    while (tokens := count_tokens(part)) > MAX_TOKENS:
        part = part[: len(part) * MAX_TOKENS // tokens]
    return part if part == text else part[: part.rfind("\n") + 1] or part


def source_that_fits(source: str, first_line: int) -> str:
    """A result of `read_brain`, or else its start and the way to the rest."""
    if (part := first_part(source)) == source:
        return source
    if lines := part.count("\n"):
        return part + say("source_cut", first=first_line, last=first_line + lines - 1)
    return f"{part}\n{say('line_cut', number=first_line)}"


def in_parts(text: str) -> list[str]:
    parts = []
    while text:
        parts.append(first_part(text))
        text = text.removeprefix(parts[-1])
    return parts
