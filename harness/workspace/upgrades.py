"""Brings verdicts and steps that release 0.1.0 stored up to date, in a workspace or in a recording.

That release kept a broken guardrail only as the sentence that the author was told. The sentences below are its own,
and stay as they are however the prompts are reworded.
"""

import re
from typing import Any

BROKEN_GUARDRAIL = re.compile(r"It breaks `(\w+)`")
NEAR_COPY = "It is a near copy of a sealed brain."
QUOTING_TOOLS = ("search_notes", "read_brain")  # whose results only repeat what was said before


def verdict_breaches(reason: str) -> list[str]:
    """The guardrails that a verdict with this reason found broken."""
    broken = list(dict.fromkeys(BROKEN_GUARDRAIL.findall(reason)))
    return [*broken, "near_copy"] if NEAR_COPY in reason else broken


def step_breaches(step: dict[str, Any]) -> list[str]:
    """The guardrails that a step's calls ran into, each once for each call."""
    answered = zip(step["turn"].get("calls", ()), step.get("results", ()), strict=False)
    texts = (result["text"] for call, result in answered if call["name"] not in QUOTING_TOOLS)
    return [breach for text in texts for breach in verdict_breaches(text)]
