"""Scores each line of a comparison, version by version, on opponents that none of them has met."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from checks.intervals import Estimate, average
from harness.author.steering import steers_in_force
from harness.errors import BadInput, HarnessError
from harness.evaluation.billed_play import BilledPlay
from harness.evaluation.league.scoring import Scores, top_up
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.yardsticks import chosen_yardsticks
from harness.matches.match import Player
from harness.workflow.plateau_report import plateau_report
from harness.workflow.study.store import LineEnding, StudyStore
from harness.workspace.brief import LIMITS
from harness.workspace.lineage_cost import Lineages

CURVE_SHARE = 4  # a version on the way gets this many times fewer games than a line's last


class Unscored(Exception):
    """The error for a version that has not had its games, when none may be played."""


@dataclass(frozen=True)
class Point:
    """A line's cost and its incumbent's score after a cycle."""

    cycle: int
    usd: Decimal
    incumbent: str
    score: Estimate


@dataclass(frozen=True)
class LineResult:
    """One line's scores and costs in a comparison."""

    name: str
    ending: LineEnding | None  # None outside a study
    points: list[Point]
    against: dict[str, Estimate]  # its last incumbent's scores
    usd: Decimal  # with what it spent after its last verdict
    inherited_usd: Decimal  # the part of `usd` that went on the brains that it was built on
    estimated: bool
    outside_author: bool
    is_learner: bool
    accepted: int
    was_steered: bool  # or had its brief edited
    has_stalled: bool
    pressed: list[str]

    @property
    def final(self) -> Point:
        return self.points[-1]

    def after_dollars(self, usd: Decimal) -> Estimate:
        """The incumbent's score once the line had spent this much."""
        return [self.points[0], *(each for each in self.points if each.usd <= usd)][-1].score

    def after_cycles(self, cycles: int) -> Estimate:
        """The incumbent's score after so many cycles."""
        return self.points[: cycles + 1][-1].score

    def dollars_to_reach(self, score: float) -> Decimal | None:
        """The line's cost when it first had this score, or None if it never did."""
        return next((each.usd for each in self.points if each.score.mean >= score), None)


@dataclass(frozen=True)
class Scale:
    """The opponents that every line of a comparison is scored against."""

    opponents: list[Player]
    is_held_out: bool


def common_scale(league_store: LeagueStore, names: Sequence[str]) -> Scale:
    """The yardsticks that all the lines have, or without any, the rivals that they all met."""
    store = league_store.workspace.store
    role = league_store.arena.roles[store.line(names[0]).role]
    chosen = {store.versions(name)[-1].brief.yardsticks for name in names}
    yardsticks = [chosen_yardsticks(league_store.reference, role, store, each) for each in sorted(chosen, key=str)]
    rivals = [list(store.pinned_rivals(name).values()) for name in names]
    for lists, is_held_out in ((yardsticks, True), (rivals, False)):
        if shared := [player for player in lists[0] if all(player in each for each in lists)]:
            return Scale(shared, is_held_out)
    raise BadInput("These lines have no yardstick or rival in common, so their scores cannot be compared.")


def score_lines(
    league_store: LeagueStore, play: BilledPlay | None, names: Sequence[str], scale: Scale, games: int
) -> dict[str, LineResult]:
    """Score each line's accepted versions on the scale.

    The gate chose each line's last incumbent, so no held-out score has a say in which brain counts.
    """
    store, wanted = league_store.workspace.store, []
    role = store.line(names[0]).role
    judged = {name: [each for each in store.versions(name) if each.verdict] for name in names}
    for versions in judged.values():
        accepted = [each for each in versions if each.accepted]
        for version in accepted:
            share = 1 if version in (accepted[0], accepted[-1]) else CURVE_SHARE
            wanted += [(version.entrant(role), each, max(games // share // 2, 1) * 2) for each in scale.opponents]
    if play:
        top_up(league_store, play, "the yardsticks", wanted)
    scores = Scores(league_store)
    for brain, opponent, _ in wanted:
        if scores.forfeited(brain.brain, brain.role, [opponent]):
            raise HarnessError(f"`{opponent.name}` forfeited against {brain.name}, so it cannot score these lines.")
    lineages, endings = Lineages(league_store.workspace), StudyStore(league_store.workspace).endings()
    results = {}
    for name, versions in judged.items():
        line, points = store.line(name), list[Point]()
        whole = lineages.line_cost(name)
        for version in versions:
            if version.accepted:
                incumbent, against = version, scores.against(str(version.brain), line.role, scale.opponents)
                if len(against) < len(scale.opponents):
                    raise Unscored
            usd = lineages.cost(version.name).total_usd
            points.append(Point(version.cycle, usd, incumbent.name, average(list(against.values()))))
        own = {each.brief.model_dump_json(exclude={*LIMITS}) for each in versions if not each.is_detour}
        results[name] = LineResult(
            name=name,
            ending=endings.get(name),
            points=points,
            against=against,
            usd=whole.total_usd,
            inherited_usd=lineages.inherited(name).total_usd,
            estimated=whole.estimated,
            outside_author=lineages.has_outside_author(name),
            is_learner=bool(line.training),
            accepted=sum(each.accepted for each in versions[1:]),
            was_steered=len(own) > 1 or bool(steers_in_force(store, name)),
            has_stalled=plateau_report(store, name).has_stalled,
            pressed=plateau_report(store, name, cycles=len(versions)).pressed,
        )
    return results
