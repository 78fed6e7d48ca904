"""The pages of a line and of a version."""

import json
from functools import partial

from harness.evaluation.league.scorecards import held_out_by_format
from harness.history import LineHistory, Standing
from harness.web import markup
from harness.web.rendering import render
from harness.web.site import Site
from harness.workflow.plateau_report import plateau_report
from harness.workspace import notebook
from harness.workspace.gate_store import GateStore


def line_page(site: Site, name: str) -> str:
    store, history = site.workspace.store, site.lines[name]
    return render(
        "line",
        site=site,
        history=history,
        formats=held_out_by_format(site.workspace, history.line),
        plateau=plateau_report(store, name),
        entries=notebook.entries(store, name),
        paths={each.version.label: site.link(each.version.name) for each in history.standings},
        safe=site.secrets.censored,
    )


def version_page(site: Site, history: LineHistory, standing: Standing) -> str:
    store, version = site.workspace.store, standing.version
    baseline = history.standings[version.baseline - 1].version if version.baseline else None
    source = store.brain(version.brain).source if version.brain else ""
    start = store.reference_player(version) if baseline else None
    before = start.brain.source if start else ""
    is_sealed = site.secrets.covers(version, source)
    has_diff = baseline and source and not is_sealed and not site.secrets.covers(baseline, before)
    return render(
        "version",
        site=site,
        history=history,
        standing=standing,
        version=version,
        baseline=baseline,
        start=version.challenge.first_draft.name if version.challenge else baseline and baseline.label,
        pool=[] if version.challenge else GateStore(site.workspace.connection, version.line).pool(version),
        is_sealed=is_sealed,
        code=markup.listing(source) if source and not is_sealed else None,
        diff=markup.diff(before, source) if has_diff else None,
        diagnostics=store.diagnostics(version),
        opening=store.opening(version) if baseline and history.has_transcripts else None,
        steps=[] if is_sealed else store.steps(version),
        bill=site.workspace.book.grouped("stage", version.line, version.number),
        safe=site.secrets.censored,
        argument=partial(_argument, site),
    )


def _argument(site: Site, value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ", ".join(value)
    return site.secrets.censored(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
