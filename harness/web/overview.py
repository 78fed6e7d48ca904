"""The overview and study pages, which chart scores against dollars and cycles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from harness.errors import HarnessError
from harness.web.charts import MARKERS, Curve, progress_chart, swatch
from harness.web.rendering import render
from harness.web.site import LineHistory, Site
from harness.workflow.study.findings import stored_findings
from harness.workflow.study.groups import Groups
from harness.workflow.study.store import StudyStore
from harness.workspace.records import Note


@dataclass(frozen=True)
class Section:
    """Lines whose scores can share an axis."""

    lines: list[LineHistory]
    swatches: dict[str, str]  # by line
    legend: dict[str, str]  # by line or arm
    charts: list[Markup]
    marks: set[str]


def overview_page(site: Site) -> str:
    groups: dict[object, list[LineHistory]] = {}
    for each in site.lines.values():
        opponents = frozenset(each.yardsticks or each.versions[-1].brief.rivals or ())
        groups.setdefault((each.line.arena, each.line.role, opponents), []).append(each)
    running = {name for name in site.lines if site.is_live and site.workspace.is_running(name)}
    sections = [_section(site, lines) for lines in reversed(groups.values())]
    return render("overview", site=site, sections=sections, bill=site.workspace.book.totals(), running=running)


def _section(site: Site, lines: list[LineHistory]) -> Section:
    arms = {line: f"{s.name}: {arm.name}" for s in site.studies.values() for arm in s.arms for line in arm.lines}
    labels = {each.line.name: arms.get(each.line.name, each.line.name) for each in lines}
    styles = {label: number for number, label in enumerate(dict.fromkeys(labels.values()))}
    notes = {name: site.workspace.store.notes(name) for name in labels}
    curves = {
        in_dollars: [
            line_curve(each, styles[labels[each.line.name]], notes[each.line.name], in_dollars) for each in lines
        ]
        for in_dollars in (True, False)
    }
    drawn = {key: [curve for curve in each if curve.points] for key, each in curves.items()}
    return Section(
        lines=lines,
        swatches={name: swatch(styles[label]) for name, label in labels.items()},
        legend={label: swatch(style) for label, style in styles.items()},
        charts=[progress_chart(each, in_dollars) for in_dollars, each in drawn.items() if each],
        marks={kind for curve in drawn[True] for _, _, kind in curve.marks},
    )


def line_curve(line: LineHistory, style: int, notes: Sequence[Note], in_dollars: bool) -> Curve:
    """The incumbent's score after each cycle. A mark stands where the cycle that it reached began."""
    points, score = {}, None
    for version in line.judged:
        score = line.score(version) if version.accepted else score
        if score:
            points[version.number] = (
                float(line.costs[version.number].total_usd) if in_dollars else version.cycle,
                score,
            )
    turns = ((points.get(note.version - 1), note.kind) for note in notes if note.kind in MARKERS)
    return Curve(style, list(points.values()), [(point[0], point[1].mean, kind) for point, kind in turns if point])


def study_page(site: Site, name: str) -> str:
    groups, problem, found = Groups.of(site.studies[name]), "", None
    try:
        found = stored_findings(site.workspace, groups)
    except HarnessError as error:
        problem = str(error)
    charts = []
    if found:
        dollars = sorted({point.usd for line in found.lines for point in line.points} | {*found.arms[0].by_dollars})
        by_dollars = [
            Curve(n, [(float(usd), arm.after_dollars(usd)) for usd in dollars]) for n, arm in enumerate(found.arms)
        ]
        by_cycles = [Curve(n, list(arm.by_cycles.items())) for n, arm in enumerate(found.arms)]
        charts = [progress_chart(by_dollars, True), progress_chart(by_cycles, False)]
    legend: Mapping[str, str] = {arm: swatch(number) for number, arm in enumerate(groups.lines)}
    facts = {"differences": groups.differences(site.workspace.store), "endings": StudyStore(site.workspace).endings()}
    return render(
        "study", site=site, study=groups.study, found=found, problem=problem, charts=charts, legend=legend, **facts
    )
