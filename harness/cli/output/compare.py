"""What `harness compare` prints at the end."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from checks.intervals import Estimate
from harness.cli.output.compare_progress import count, show_differences
from harness.cli.terminal import estimate_json, marked, show, show_json, show_outside_note, show_table
from harness.formatting import ESTIMATE_NOTE, dollars
from harness.workflow.study.findings import ArmResult, StudyFindings
from harness.workflow.study.groups import Groups
from harness.workflow.study.scoring import LineResult

MAX_CYCLES_SHOWN = 12
Differences = Mapping[str, Sequence[Sequence[Any]]]


def show_findings(
    found: StudyFindings, groups: Groups, differences: Differences, as_json: bool, shows_differences: bool
) -> None:
    if as_json:
        return show_json(_as_json(found, groups, differences))
    if shows_differences:
        show_differences(list(groups.lines), differences)
    _show_lines(found)
    _show_curves(found)
    _show_cross_play(found)
    _show_arms(found)
    basis = "which are held out" if found.is_held_out else "which the authors met, so they are NOT held out"
    show(f"\nScores are in {found.unit}: the mean against {', '.join(found.opponents)}, {basis}.")
    show("Intervals are 95%: over games for a line, and over lines for an arm.")
    if any(line.estimated for line in found.lines):
        show(
            ESTIMATE_NOTE + " A replay's costs are the recorded run's." * bool(groups.study and groups.study.is_replay)
        )
    show_outside_note(any(line.outside_author for line in found.lines))
    if not groups.study:
        show("These lines were chosen after the fact, so the result is only as fair as that choice.")
    show()
    for each in found.contrasts:
        show(f"{each.arm} minus {each.baseline}: {each.difference}. {found.conclusion(each)}")
    return None


def _show_lines(found: StudyFindings) -> None:
    rows = [
        (
            marked(line.final.incumbent, line.outside_author),
            (line.ending.kind if line.ending else "") + " (steered)" * line.was_steered,
            f"{line.accepted} of {line.final.cycle}",
            dollars(line.usd, line.estimated),
            line.final.score,
            *(line.against.values() if len(found.opponents) > 1 else ()),
        )
        for line in found.lines
    ]
    opponents = found.opponents * (len(found.opponents) > 1)
    show("\nFinal scores")
    show_table(("Last incumbent", "Line", "Accepted", "Cost", "Score", *opponents), rows, (0, 1))
    for line in found.lines:
        if line.ending and line.ending.kind == "failed":
            show(f"{line.name} failed, and counts with the brain that it had. {line.ending.reason}")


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
            (f"{each.score:+g}", *(_reach(arm, index) for arm in arms)) for index, each in enumerate(arms[0].reaches)
        ]
        show_table(("Score", *names), rows)


def _reach(arm: ArmResult, index: int) -> str:
    reach, estimated = arm.reaches[index], any(line.estimated for line in arm.lines)
    cost = "-" if reach.median_usd is None else dollars(reach.median_usd, estimated)
    return f"{cost} ({reach.lines} of {len(arm.lines)})"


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
            f"{arm.accepted} of {arm.cycles}" + (f" ({arm.accepted / arm.cycles:.0%})" if arm.cycles else ""),
            sum(line.has_stalled for line in arm.lines),
            ", ".join(f"{rule} ({count(lines, 'line')})" for rule, lines in arm.pressed.items()) or "nothing",
        )
        for arm in found.arms
    ]
    show("\nArms")
    show_table(("Arm", "Lines", "Final score", "Accepted", "At a plateau", "Pressing against"), rows, (0, 5))


def _as_json(found: StudyFindings, groups: Groups, differences: Differences) -> dict[str, object]:
    contrasts = [
        {
            "arm": each.arm,
            "baseline": each.baseline,
            "difference": each.difference.mean,
            "ci95": each.difference.interval,
        }
        | {"claimed": found.is_claimed(each), "conclusion": found.conclusion(each)}
        for each in found.contrasts
    ]
    return {
        "study": found.study,
        "replay": bool(groups.study and groups.study.is_replay),
        "unit": found.unit,
        "opponents": found.opponents,
        "held_out": found.is_held_out,
        "differences": differences,
        "arms": [_arm_json(arm) for arm in found.arms],
        "cross_play": {
            arm: {other: estimate_json(each) for other, each in row.items()} for arm, row in found.cross_play.items()
        },
        "contrasts": contrasts,
    }


def _arm_json(arm: ArmResult) -> dict[str, object]:
    return {
        "name": arm.name,
        **_over_lines(arm.final),
        "best": arm.best.final.incumbent,
        "accepted": arm.accepted,
        "cycles": arm.cycles,
        "acceptance_rate": arm.accepted / arm.cycles if arm.cycles else None,
        "pressed": arm.pressed,
        "by_dollars": [{"usd": usd, **_over_lines(score)} for usd, score in arm.by_dollars.items()],
        "by_cycles": [{"cycles": cycles, **_over_lines(score)} for cycles, score in arm.by_cycles.items()],
        "dollars_to_reach": [asdict(each) for each in arm.reaches],
        "lines": [_line_json(line) for line in arm.lines],
    }


def _over_lines(score: Estimate) -> dict[str, object]:
    return {"score": score.mean, "ci95": score.interval}


def _line_json(line: LineResult) -> dict[str, object]:
    return (
        vars(line)
        | estimate_json(line.final.score)
        | {
            "ending": line.ending and line.ending.model_dump(),
            "points": [vars(each) | estimate_json(each.score) for each in line.points],
            "against": {name: estimate_json(score) for name, score in line.against.items()},
        }
    )
