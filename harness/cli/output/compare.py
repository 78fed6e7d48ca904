"""What `harness compare` prints at the end."""

import textwrap

from harness.cli.terminal import show, show_lines, show_table
from harness.formatting import counted, dollars, marked
from harness.reports.study import ArmDifferences, StudyReport
from harness.workflow.study.findings import StudyFindings
from harness.workflow.study.scoring import LineResult

MAX_CYCLES_SHOWN = 12


def show_differences(differences: ArmDifferences) -> None:
    if not differences.values:
        return show("\nThe arms do not differ in any setting.\n")
    show("\nThe arms differ in:")
    if rows := [(key, *values) for key, values in differences.settings.items()]:
        show_table(("Setting", *differences.arms), rows, range(len(differences.arms) + 1))
    for goal in differences.goals:
        show(f"\n{goal.arm}, {goal.key}:\n{textwrap.indent(goal.text, '  ')}")
    return show()


def show_findings(report: StudyReport) -> None:
    found = report.findings
    _show_final_scores(found)
    _show_curves(found)
    _show_cross_play(found)
    _show_arms(found)
    basis = "which are held out" if found.is_held_out else "which the authors met, so they are NOT held out"
    show(f"\nScores are in {found.unit}: the mean against {', '.join(found.opponents)}, {basis}.")
    show("Intervals are 95%: over games for a line, and over lines for an arm.")
    show_lines([*report.notes, ""])
    for each in found.contrasts:
        show(f"{each.arm} minus {each.baseline}: {each.difference}. {found.conclusion(each)}")


def _show_final_scores(found: StudyFindings) -> None:
    opponents = found.opponents if len(found.opponents) > 1 else []  # with one, its column would repeat the score
    rows = [
        (
            marked(line.final.incumbent, line.outside_author),
            _ending(line),
            f"{line.accepted} of {line.final.cycle}",
            dollars(line.usd, line.estimated),
            line.final.score,
            *(line.against[name] for name in opponents),
        )
        for line in found.lines
    ]
    show("\nFinal scores")
    show_table(("Last incumbent", "Line", "Accepted", "Cost", "Score", *opponents), rows, (0, 1))
    for line in found.lines:
        if line.ending and line.ending.kind == "failed":
            show(f"{line.name} failed, and counts with the brain that it had. {line.ending.reason}")


def _ending(line: LineResult) -> str:
    kind = line.ending.kind if line.ending else ""
    return f"{kind} (steered)" if line.was_steered else kind


def _show_curves(found: StudyFindings) -> None:
    arms, names = found.arms, [arm.name for arm in found.arms]
    show("\nScore against dollars")
    show_table(
        ("Each line", *names), [(dollars(usd), *(arm.by_dollars[usd] for arm in arms)) for usd in arms[0].by_dollars]
    )
    last = max(arms[0].by_cycles)
    cycles = dict.fromkeys([*range(0, last, 1 + last // MAX_CYCLES_SHOWN), last])
    show("\nScore against cycles, where a line that has ended keeps its score")
    show_table(("Cycles", *names), [(cycle, *(arm.by_cycles[cycle] for arm in arms)) for cycle in cycles])
    if arms[0].reaches:
        show("\nDollars to reach a score: the median line's, and how many got there")
        rows = [
            (f"{each.score:+g}", *(arm.reach_texts[index] for arm in arms))
            for index, each in enumerate(arms[0].reaches)
        ]
        show_table(("Score", *names), rows)


def _show_cross_play(found: StudyFindings) -> None:
    if not found.cross_play:
        return show("\nThese brains all play one role, so they cannot play each other.")
    show("\nCross-play: each arm's best brain against the others'")
    names = [arm.name for arm in found.arms]
    rows = [
        (arm.name, arm.best.final.incumbent, *(found.cross_play[arm.name].get(other, "") for other in names))
        for arm in found.arms
    ]
    return show_table(("Arm", "Brain", *names), rows, (0, 1))


def _show_arms(found: StudyFindings) -> None:
    rows = [
        (
            arm.name,
            len(arm.lines),
            arm.final,
            f"{arm.accepted} of {arm.cycles}" + (f" ({arm.acceptance_rate:.0%})" if arm.cycles else ""),
            sum(line.has_stalled for line in arm.lines),
            ", ".join(f"{rule} ({counted(lines, 'line')})" for rule, lines in arm.pressed.items()) or "nothing",
        )
        for arm in found.arms
    ]
    show("\nArms")
    show_table(("Arm", "Lines", "Final score", "Accepted", "At a plateau", "Pressing against"), rows, (0, 5))
