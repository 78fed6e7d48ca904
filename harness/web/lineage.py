"""The pages of a line and of a version."""

import json
from functools import partial

from harness.evaluation.league.scorecards import held_out_by_format
from harness.web import markup
from harness.web.pages import render
from harness.web.story import LineStory, Story
from harness.workflow.plateau import plateau_report
from harness.workspace import notebook
from harness.workspace.records import Version


def line_page(story: Story, name: str) -> str:
    store = story.workspace.store
    facts = {"entries": notebook.entries(store, name), "pressure": plateau_report(store, name)}
    it = story.lines[name]
    formats = held_out_by_format(story.workspace, it.line)
    return render("line", story=story, it=it, safe=story.secrets.censored, formats=formats, **facts)


def version_page(story: Story, line: LineStory, version: Version) -> str:
    store, parent = story.workspace.store, line.versions[version.baseline - 1] if version.baseline else None
    source, before = (store.brain(each.brain).source if each and each.brain else "" for each in (version, parent))
    is_sealed = story.secrets.covers(version, source)
    has_diff = parent and source and not is_sealed and not story.secrets.covers(parent, before)
    return render(
        "version",
        story=story,
        it=line,
        version=version,
        parent=parent,
        is_sealed=is_sealed,
        code=markup.listing(source) if source and not is_sealed else None,
        diff=markup.diff(before, source) if has_diff else None,
        diagnostics=store.diagnostics(version),
        opening=store.opening(version) if parent and not line.line.training else None,
        steps=[] if is_sealed else store.steps(version),
        bill=story.workspace.book.grouped("stage", version.line, version.number),
        safe=story.secrets.censored,
        argument=partial(_argument, story),
    )


def _argument(story: Story, value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ", ".join(value)
    return story.secrets.censored(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
