"""What an author is sent at the start of a cycle."""

import ast

from harness import prompts
from harness.author.steering import steers_in_force
from harness.author.tools import limits
from harness.author.tools.context import ToolContext
from harness.author.tools.experiment.metrics import Readings
from harness.author.tools.specs import tool_specs
from harness.evaluation.rulebook import rules_text
from harness.run.context import Run
from harness.workspace import notebook
from harness.workspace.records import Opening, Version
from harness.workspace.store import Store

UNREPORTED_TOOLS = ("submit", "read_brain", "search_notes")  # whose results are no news in a new cycle


def system_prompt(run: Run, version: Version) -> Opening:
    """The part that stays the same from cycle to cycle, and so stays in the provider's cache."""
    brief = version.brief
    matchup = run.matchup_of(version) if version.challenge else run.matchup(brief)
    styles = {
        rival.name: None if matchup.is_sealed(rival) else (ast.get_docstring(rival.brain.tree) or "").split("\n")[0]
        for rival in matchup.rivals
    }
    tools = tool_specs(matchup.reference, brief.guardrails)
    system = prompts.render(
        "system",
        brief=brief,
        version=version,
        matchup=matchup,
        styles=styles,
        rules=rules_text(matchup.reference, matchup.role, brief.guardrails),
        on=[tool.name for tool in tools],
    )
    return Opening(system=system, tools=tools)


def opening_report(context: ToolContext, table: str, metrics: Readings) -> str:
    """The first message of a cycle, around a table of how the incumbent plays."""
    store, version = context.run.workspace.store, context.version
    entries = notebook.entries(store, version.line, for_author=True)
    previous = store.version(version.line, version.number - 1)
    return prompts.render(
        "report",
        version=version,
        steers=steers_in_force(store, version.line),
        cycles=context.run.cycles,
        incumbent=store.baseline(version),
        start=store.parent(version),
        source=context.draft.source,
        label=context.artifacts.next_measurement(),
        table=table,
        metrics=metrics,
        kept={kind: list(context.artifacts.kept(kind)) for kind in ("states", "module")},
        previous=previous,
        unseen=_unseen_results(store, previous),
        digest=notebook.digest(entries),
        total=len(entries),
        on=[tool.name for tool in store.opening(version).tools],
    )


def _unseen_results(store: Store, version: Version) -> list[tuple[str, str]]:
    """The tool and the result of each call in a cycle's last turn, which its author was never sent.

    The latest are kept, as many as fit in the space of one result.
    """
    if version.is_held_back or not (steps := store.steps(version)):
        return []
    unseen, room = list[tuple[str, str]](), limits.MAX_OUTPUT
    for call, result in reversed(list(zip(steps[-1].turn.calls, steps[-1].results, strict=False))):
        if call.name.strip() not in UNREPORTED_TOOLS and (not unseen or len(result.text) <= room):
            unseen.append((call.name.strip()[:60], result.text))
            room -= len(result.text)
    return unseen[::-1]


def blind_report(context: ToolContext) -> str:
    """The same for every one-shot attempt."""
    steers = steers_in_force(context.run.workspace.store, context.version.line)
    return prompts.render("attempt", source=context.draft.source, steers=steers)


def without_source(report: str, source: str, lines_at_once: int) -> str:
    """A report with a pointer to `read_brain` in the place of its source.

    The stored report keeps the source, since another kind of author may take up the same cycle.
    """
    pointer = prompts.say("source_left_out", total=len(source.rstrip("\n").split("\n")), at_once=lines_at_once)
    return report.replace(prompts.say("source_block", source=source), pointer, 1)
