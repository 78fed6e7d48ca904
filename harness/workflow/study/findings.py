"""What a comparison shows: each arm's curves and rates, the cross-play, and what may be concluded."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from checks.arms import Contrast, arm_score, contrasts, fewest_lines
from checks.intervals import Estimate
from harness.errors import HarnessError
from harness.evaluation.billed_play import BilledPlay
from harness.evaluation.league.runner import LeagueRunner
from harness.evaluation.league.scoring import Scores, top_up
from harness.evaluation.league.store import LeagueStore
from harness.formatting import dollars
from harness.workflow.study.groups import Groups
from harness.workflow.study.scoring import LineResult, Unscored, common_scale, score_lines
from harness.workspace.folder import Workspace
from ledger.budget import BudgetSpent

SCORING_SECONDS_A_GAME = 240  # of CPU for each line, which is about an hour at the usual 16 games
UNEQUAL = 2  # times the cost
DOLLAR_STEPS = (16, 8, 4, 2, 1)  # as fractions of what the dearest line spent beyond any shared ancestor


@dataclass(frozen=True)
class Reach:
    """What it cost an arm's lines to reach a score."""

    score: float
    lines: int  # that got there
    median_usd: Decimal | None  # of all the arm's lines, so None unless most got there


@dataclass(frozen=True)
class ArmResult:
    """One arm's lines, and its mean score as dollars and cycles go by."""

    name: str
    lines: list[LineResult]
    final: Estimate
    by_dollars: dict[Decimal, Estimate]
    by_cycles: dict[int, Estimate]
    reaches: list[Reach]

    def after_dollars(self, usd: Decimal) -> Estimate:
        """The arm's score once each line has spent so much."""
        return arm_score([line.after_dollars(usd) for line in self.lines])

    @property
    def best(self) -> LineResult:
        return max(self.lines, key=lambda each: each.final.score.mean)

    @property
    def mean_usd(self) -> Decimal:
        return statistics.mean(each.usd for each in self.lines)

    @property
    def accepted(self) -> int:
        return sum(each.accepted for each in self.lines)

    @property
    def cycles(self) -> int:
        return sum(each.final.cycle for each in self.lines)

    @property
    def acceptance_rate(self) -> float | None:
        return self.accepted / self.cycles if self.cycles else None

    @property
    def reach_texts(self) -> list[str]:
        """Each of `reaches` as it is written, such as `$0.4000 (2 of 3)`."""
        estimated = any(line.estimated for line in self.lines)
        costs = ("-" if each.median_usd is None else dollars(each.median_usd, estimated) for each in self.reaches)
        return [f"{cost} ({each.lines} of {len(self.lines)})" for cost, each in zip(costs, self.reaches, strict=True)]

    @property
    def failed(self) -> int:
        return sum(each.ending is not None and each.ending.kind == "failed" for each in self.lines)

    @property
    def pressed(self) -> dict[str, int]:
        """How many lines pressed against each rule."""
        return dict(Counter(rule for each in self.lines for rule in each.pressed).most_common())


@dataclass(frozen=True)
class StudyFindings:
    """The arms of a comparison, and the differences between their scores."""

    study: str | None
    unit: str
    opponents: list[str]
    is_held_out: bool
    arms: list[ArmResult]
    contrasts: list[Contrast]
    cross_play: dict[str, dict[str, Estimate]]  # each arm's best brain against the others'. Empty if seats differ

    @property
    def lines(self) -> list[LineResult]:
        return [line for arm in self.arms for line in arm.lines]

    @property
    def is_unfinished(self) -> bool:
        return any(line.ending and line.ending.kind == "unfinished" for line in self.lines)

    def is_claimed(self, contrast: Contrast) -> bool:
        """Whether the difference is clear, between arms that have finished and had a cycle."""
        return contrast.is_clear and not self.is_unfinished and all(arm.cycles for arm in self._sides(contrast))

    def conclusion(self, contrast: Contrast) -> str:
        """The sentences that say what follows from a contrast."""
        failures = (
            f" {arm.failed} of the {len(arm.lines)} lines of `{arm.name}` failed, and count."
            for arm in self._sides(contrast)
            if arm.failed
        )
        return self._verdict(contrast) + "".join(failures) + self._unequal_costs(contrast)

    def _unequal_costs(self, contrast: Contrast) -> str:
        """A warning if one arm cost far more, as when a learner has a dear teacher or stands beside a recording."""
        cheap, dear = sorted(self._sides(contrast), key=lambda arm: arm.mean_usd)
        has_learners = any(line.is_learner for line in (*cheap.lines, *dear.lines))
        if has_learners and dear.mean_usd > UNEQUAL * cheap.mean_usd > 0:
            return (
                f" The dollars were not equal: `{dear.name}` cost {dear.mean_usd / cheap.mean_usd:,.1f} times as much."
            )
        return ""

    def _sides(self, contrast: Contrast) -> list[ArmResult]:
        return [arm for arm in self.arms if arm.name in (contrast.arm, contrast.baseline)]

    def _verdict(self, contrast: Contrast) -> str:
        if self.is_unfinished:
            return "Some lines are unfinished, so no conclusion follows yet."
        for arm in self._sides(contrast):
            if not arm.cycles:
                return f"`{arm.name}` never finished a cycle, so no conclusion about the arms follows."
        if contrast.difference.margin is None:
            return "With one line in an arm, no conclusion about the arms follows: the gap may be one run's luck."
        if not contrast.has_enough_lines:
            return f"With under {fewest_lines(len(self.arms))} lines in an arm, no conclusion about the arms follows."
        if not contrast.is_clear:
            return "No difference is shown. That does not make them equal: any in the interval is possible."
        return f"`{contrast.arm if contrast.difference.mean > 0 else contrast.baseline}` is better."


def scoring_allowance(workspace: Workspace, lines: int, games: int | None) -> Decimal:
    """The most that scoring a study can cost. It has its own account, so a line that is spent is still scored."""
    return workspace.book.cpu_usd(lines * SCORING_SECONDS_A_GAME * _games(workspace, games))


def compare(
    runner: LeagueRunner, groups: Groups, games: int | None = None, targets: Sequence[float] = ()
) -> StudyFindings:
    """Play the games that are still needed, and compare the arms. `targets` are the scores whose cost is wanted."""
    workspace = runner.workspace
    allowance = scoring_allowance(workspace, len(groups.names), games)
    if groups.study:
        account = f"({groups.study.name})"
        runner = replace(runner, account=account, budget_usd=workspace.book.spent_usd(account) + allowance)
    try:
        return _findings(workspace, runner.play, groups, _games(workspace, games), targets)
    except BudgetSpent as error:
        raise HarnessError(f"Scoring has used its ${allowance:.2f} of CPU. The same command carries on.") from error


def stored_findings(workspace: Workspace, groups: Groups) -> StudyFindings | None:
    """The findings from the games that have been played, or None unless every accepted version has had some."""
    try:
        return _findings(workspace, None, groups, 0, ())
    except Unscored:
        return None


def _findings(
    workspace: Workspace, play: BilledPlay | None, groups: Groups, games: int, targets: Sequence[float]
) -> StudyFindings:
    league_store = LeagueStore(workspace, workspace.store.line(groups.names[0]).arena)
    scale = common_scale(league_store, groups.names)
    results = score_lines(league_store, play, groups.names, scale, games)
    arms = _arms({arm: [results[name] for name in lines] for arm, lines in groups.lines.items()}, targets)
    return StudyFindings(
        study=groups.study.name if groups.study else None,
        unit=league_store.arena.unit,
        opponents=[each.name for each in scale.opponents],
        is_held_out=scale.is_held_out,
        arms=arms,
        contrasts=contrasts({arm.name: [line.final.score for line in arm.lines] for arm in arms}),
        cross_play=_cross_play(league_store, play, arms, games) if not league_store.arena.is_mixed else {},
    )


def _games(workspace: Workspace, games: int | None) -> int:
    return games or workspace.settings.league.yardstick_games


def _arms(lines: dict[str, list[LineResult]], targets: Sequence[float]) -> list[ArmResult]:
    every = [line for each in lines.values() for line in each]
    shared, dearest = min(line.inherited_usd for line in every), max(line.usd for line in every)
    amounts = dict.fromkeys([shared, *(shared + (dearest - shared) / step for step in DOLLAR_STEPS)])
    cycles, targets = range(max(line.final.cycle for line in every) + 1), targets or _round_scores(every)
    return [
        ArmResult(
            name=name,
            lines=own,
            final=arm_score([line.final.score for line in own]),
            by_dollars={usd: arm_score([line.after_dollars(usd) for line in own]) for usd in amounts},
            by_cycles={cycle: arm_score([line.after_cycles(cycle) for line in own]) for cycle in cycles},
            reaches=[_reach(own, score) for score in targets],
        )
        for name, own in lines.items()
    ]


def _round_scores(lines: Sequence[LineResult]) -> list[float]:
    """Two to five round scores, between the start and the best that any line reached."""
    low, high = max(line.points[0].score.mean for line in lines), max(line.final.score.mean for line in lines)
    if high <= low:
        return []
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * each for each in (1, 2, 5, 10) if (high - low) / (power * each) <= 5)
    return [round(step * count, 10) for count in range(math.floor(low / step) + 1, math.floor(high / step) + 1)]


def _reach(lines: Sequence[LineResult], score: float) -> Reach:
    costs = [line.dollars_to_reach(score) for line in lines]
    median = statistics.median(Decimal("Infinity") if usd is None else usd for usd in costs)
    return Reach(score, sum(usd is not None for usd in costs), median if median.is_finite() else None)


def _cross_play(
    league_store: LeagueStore, play: BilledPlay | None, arms: Sequence[ArmResult], games: int
) -> dict[str, dict[str, Estimate]]:
    store = league_store.workspace.store
    best = {arm.name: store.incumbent(arm.best.name).entrant(store.line(arm.best.name).role) for arm in arms}
    players = {arm: replace(store.entered(each), name=arm) for arm, each in best.items()}
    if play:  # each way round, since one side's score need not tell the other's
        pairs = itertools.permutations(best.values(), 2)
        top_up(league_store, play, "cross-play", [(one, store.entered(other), games) for one, other in pairs])
    scores = Scores(league_store)
    return {
        arm: scores.against(each.brain, each.role, [players[other] for other in best if other != arm])
        for arm, each in best.items()
    }
