"""The pages of a line and of a version."""

import json
from functools import partial

from harness.evaluation.league.scorecards import held_out_by_format
from harness.web import markup
from harness.web.rendering import render
from harness.web.site import LineHistory, Site
from harness.workflow.plateau import plateau_report
from harness.workspace import notebook
from harness.workspace.records import Version


def line_page(site: Site, name: str) -> str:
    store = site.workspace.store
    facts = {"entries": notebook.entries(store, name), "pressure": plateau_report(store, name)}
    it = site.lines[name]
    formats = held_out_by_format(site.workspace, it.line)
    return render("line", site=site, it=it, safe=site.secrets.censored, formats=formats, **facts)


def version_page(site: Site, line: LineHistory, version: Version) -> str:
    store, parent = site.workspace.store, line.versions[version.baseline - 1] if version.baseline else None
    source, before = (store.brain(each.brain).source if each and each.brain else "" for each in (version, parent))
    is_sealed = site.secrets.covers(version, source)
    has_diff = parent and source and not is_sealed and not site.secrets.covers(parent, before)
    return render(
        "version",
        site=site,
        it=line,
        version=version,
        parent=parent,
        is_sealed=is_sealed,
        code=markup.listing(source) if source and not is_sealed else None,
        diff=markup.diff(before, source) if has_diff else None,
        diagnostics=store.diagnostics(version),
        opening=store.opening(version) if parent and not line.line.training else None,
        steps=[] if is_sealed else store.steps(version),
        bill=site.workspace.book.grouped("stage", version.line, version.number),
        safe=site.secrets.censored,
        argument=partial(_argument, site),
    )


def _argument(site: Site, value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ", ".join(value)
    return site.secrets.censored(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
