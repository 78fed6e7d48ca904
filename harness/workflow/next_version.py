"""Opens the version that a line's next cycle will write."""

from collections.abc import Sequence

from harness.run.author import Author
from harness.run.context import Run
from harness.workflow.next_brief import NextBrief, note_next_brief
from harness.workspace.gate_store import Opponent
from harness.workspace.records import Version


def next_version(run: Run, next_brief: NextBrief) -> Version:
    """The line's next version, not yet stored. Its first draft is the incumbent, or a later one that was kept."""
    store, line, brief = run.workspace.store, run.line.name, next_brief.brief
    versions, incumbent = store.versions(line), store.incumbent(line)
    kept = [each.number for each in versions[incumbent.number :] if each.brain and not each.challenge]
    parent = max(kept, default=incumbent.number) if brief.guardrails.keeps_drafts else incumbent.number
    return Version(
        line=line,
        number=len(versions) + 1,
        cycle=versions[-1].cycle + 1,
        brief=brief,
        limits=run.limits,
        parent=1 if brief.guardrails.one_shot else parent,
        baseline=incumbent.number,
        gate_pool=brief.gate_pool or run.line.gate_pool,
        is_detour=next_brief.is_detour,
    )


def open_version(run: Run, author: Author, version: Version, next_brief: NextBrief, pool: Sequence[Opponent]) -> None:
    """Store a new version, with its rivals, its pool and what its author will read."""
    store, matchup = run.workspace.store, run.matchup(version.brief)
    previous = store.version(version.line, version.number - 1)
    with run.workspace.transaction():
        for rival in matchup.rivals:
            store.pin_rival(version.line, rival)
        for brain in matchup.sealed:
            store.seal(brain)
        store.save(version)
        if pool:
            run.gate_store.save_pool(version, pool)
        author.prepare(run, version)
        if not author.is_recorded:  # whose recording has these notes
            note_next_brief(run, next_brief, previous, version)
