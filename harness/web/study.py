"""A study's page."""

from markupsafe import Markup

from harness.errors import HarnessError
from harness.reports.study import ArmDifferences
from harness.web.charts import Curve, progress_chart, swatch
from harness.web.rendering import render
from harness.web.site import Site
from harness.workflow.study.findings import StudyFindings, stored_findings
from harness.workflow.study.groups import Groups
from harness.workflow.study.store import StudyStore


def study_page(site: Site, name: str) -> str:
    groups, problem, found = Groups.of(site.studies[name]), "", None
    try:
        found = stored_findings(site.workspace, groups)
    except HarnessError as error:
        problem = str(error)
    return render(
        "study",
        site=site,
        study=groups.study,
        lines=[site.lines[line] for line in groups.names],
        found=found,
        problem=problem,
        charts=_charts(found) if found else [],
        legend={arm: swatch(number) for number, arm in enumerate(groups.lines)},
        differences=ArmDifferences(list(groups.lines), groups.differences(site.workspace.store)),
        endings=StudyStore(site.workspace).endings(),
    )


def _charts(found: StudyFindings) -> list[Markup]:
    steps = sorted({point.usd for line in found.lines for point in line.points} | {*found.arms[0].by_dollars})
    by_dollars = [Curve(n, [(float(usd), arm.after_dollars(usd)) for usd in steps]) for n, arm in enumerate(found.arms)]
    by_cycles = [Curve(n, list(arm.by_cycles.items())) for n, arm in enumerate(found.arms)]
    return [progress_chart(by_dollars, in_dollars=True), progress_chart(by_cycles, in_dollars=False)]
