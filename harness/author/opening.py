"""What an author is sent at the start of a cycle."""

import ast
from collections.abc import Sequence

from harness import notebook, prompts
from harness.author.practice import overall_score
from harness.author.tools import tool_specs
from harness.brief import Brief
from harness.cast import Cast
from harness.matches.match import MatchResult
from harness.rulebook import rules_text
from harness.workspace.records import Opening, Version
from harness.workspace.store import Store


def standing_orders(brief: Brief, cast: Cast) -> Opening:
    """The part that stays the same from cycle to cycle, and so stays in the provider's cache."""
    styles = {
        rival.name: None if cast.is_sealed(rival) else (ast.get_docstring(rival.brain.tree) or "").split("\n")[0]
        for rival in cast.rivals
    }
    system = prompts.render(
        "system",
        brief=brief,
        cast=cast,
        styles=styles,
        rules=rules_text(cast.reference, cast.role, brief.guardrails),
        smallest_gain=brief.smallest_gain or cast.arena.smallest_gain,
    )
    return Opening(system=system, tools=tool_specs())


def opening_report(store: Store, version: Version, results: Sequence[MatchResult], cycles: int) -> str:
    incumbent, entries = store.incumbent(version.line), notebook.entries(store, version.line, for_author=True)
    start = store.starting_draft(version)
    return prompts.render(
        "report",
        version=version,
        cycles=cycles,
        incumbent=incumbent,
        start=start,
        source=store.player(start).brain.source,
        results=results,
        overall=overall_score(results),
        previous=store.version(version.line, version.number - 1),
        digest=entries[-notebook.DIGEST_ENTRIES :],
        older=len(entries[: -notebook.DIGEST_ENTRIES]),
    )
