"""The overview page, which charts each line's score against dollars and cycles."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from harness.history import LineHistory
from harness.web.charts import MARKERS, Curve, progress_chart, swatch
from harness.web.rendering import render
from harness.web.site import Site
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
        opponents = frozenset(each.yardsticks or each.latest.brief.rivals or ())
        groups.setdefault((each.line.arena, each.line.role, opponents), []).append(each)
    running = {name for name in site.lines if site.is_live and site.workspace.is_running(name)}
    sections = [_section(site, lines) for lines in reversed(groups.values())]
    return render("overview", site=site, sections=sections, bill=site.workspace.book.totals(), running=running)


def _section(site: Site, lines: list[LineHistory]) -> Section:
    arms = {line: f"{s.name}: {arm.name}" for s in site.studies.values() for arm in s.arms for line in arm.lines}
    labels = {each.name: arms.get(each.name, each.name) for each in lines}
    styles = {label: number for number, label in enumerate(dict.fromkeys(labels.values()))}
    notes = {name: site.workspace.store.notes(name) for name in labels}
    curves = {
        in_dollars: [line_curve(each, styles[labels[each.name]], notes[each.name], in_dollars) for each in lines]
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
    for standing in (each for each in line.standings if each.version.verdict):
        version = standing.version
        score = standing.score if version.accepted else score
        if score:
            points[version.number] = float(standing.lineage.total_usd) if in_dollars else version.cycle, score
    turns = ((points.get(note.version - 1), note.kind) for note in notes if note.kind in MARKERS)
    return Curve(style, list(points.values()), [(point[0], point[1].mean, kind) for point, kind in turns if point])
