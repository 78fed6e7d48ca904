"""The report of a study, or of lines that are compared after the fact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from checks.intervals import Estimate
from harness.evaluation.league.runner import LeagueRunner
from harness.formatting import footnotes
from harness.reports.as_json import score_fields
from harness.workflow.study.findings import ArmResult, StudyFindings, compare
from harness.workflow.study.groups import Groups
from harness.workflow.study.scoring import LineResult
from harness.workspace.brief import UNCAPPED
from harness.workspace.brief_differences import written


@dataclass(frozen=True)
class Goal:
    """The prose that one arm has under a key on which the arms differ."""

    arm: str
    key: str
    text: str


@dataclass(frozen=True)
class ArmDifferences:
    """The keys on which the arms differ."""

    arms: list[str]
    values: Mapping[str, Sequence[Sequence[Any]]]  # by key, then by arm. An arm has several if its lines disagree

    @property
    def settings(self) -> dict[str, list[str]]:
        """Each arm's value as it is written, for every key but the goals."""
        return {
            key: [" / ".join(_written(key, value) for value in each) for each in by_arm]
            for key, by_arm in self.values.items()
            if not key.endswith("goal")
        }

    @property
    def goals(self) -> list[Goal]:
        return [
            Goal(arm, key, text)
            for key, by_arm in self.values.items()
            if key.endswith("goal")
            for arm, texts in zip(self.arms, by_arm, strict=True)
            for text in filter(None, texts)
        ]


@dataclass(frozen=True)
class StudyReport:
    """What a comparison found, and how its arms differ."""

    findings: StudyFindings
    differences: ArmDifferences
    is_replay: bool

    @property
    def notes(self) -> list[str]:
        """The sentences that go under its tables."""
        lines = self.findings.lines
        notes = footnotes(
            estimated=any(line.estimated for line in lines),
            replay=self.is_replay,
            outside_author=any(line.outside_author for line in lines),
        )
        if not self.findings.study:
            notes.append("These lines were chosen after the fact, so the result is only as fair as that choice.")
        return notes

    def json_fields(self) -> dict[str, object]:
        found = self.findings
        return {
            "study": found.study,
            "replay": self.is_replay,
            "unit": found.unit,
            "opponents": found.opponents,
            "held_out": found.is_held_out,
            "differences": self.differences.values,
            "arms": [_arm_fields(arm) for arm in found.arms],
            "cross_play": found.cross_play,
            "contrasts": [
                {
                    "arm": each.arm,
                    "baseline": each.baseline,
                    "difference": each.difference.mean,
                    "ci95": each.difference.interval,
                    "claimed": found.is_claimed(each),
                    "conclusion": found.conclusion(each),
                }
                for each in found.contrasts
            ],
        }


def score_study(
    runner: LeagueRunner, groups: Groups, games: int | None = None, targets: Sequence[float] = ()
) -> StudyReport:
    """Play the games that the lines still need, and report on them."""
    return StudyReport(
        findings=compare(runner, groups, games, targets),
        differences=ArmDifferences(list(groups.lines), groups.differences(runner.workspace.store)),
        is_replay=bool(groups.study and groups.study.is_replay),
    )


def _written(key: str, value: Any) -> str:
    return "no limit" if key in ("cycles", "max_minutes") and (value or 0) >= UNCAPPED else written(value)


def _arm_fields(arm: ArmResult) -> dict[str, object]:
    return {
        "name": arm.name,
        **_over_lines(arm.final),
        "best": arm.best.final.incumbent,
        "accepted": arm.accepted,
        "cycles": arm.cycles,
        "acceptance_rate": arm.acceptance_rate,
        "pressed": arm.pressed,
        "by_dollars": [{"usd": usd, **_over_lines(score)} for usd, score in arm.by_dollars.items()],
        "by_cycles": [{"cycles": cycles, **_over_lines(score)} for cycles, score in arm.by_cycles.items()],
        "dollars_to_reach": arm.reaches,
        "lines": [_line_fields(line) for line in arm.lines],
    }


def _over_lines(score: Estimate) -> dict[str, object]:
    return {"score": score.mean, "ci95": score.interval}


def _line_fields(line: LineResult) -> dict[str, object]:
    points = [vars(each) | score_fields(each.score) for each in line.points]
    return vars(line) | score_fields(line.final.score) | {"points": points}
