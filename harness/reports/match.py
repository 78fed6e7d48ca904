"""The report of a match between two brains, and of what a change of rules did to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from checks.intervals import Estimate
from harness.arenas.registry import load_arena
from harness.evaluation.rule_changes import RuleComparison, read_rules, try_rules
from harness.matches.executor import Executor, Watch, unwatched
from harness.matches.match import Match, MatchResult
from harness.reports.as_json import score_fields
from harness.workspace.players import Pairing

GAMES = 64  # by default, rounded to whole rotations of the seats


@dataclass(frozen=True)
class MatchReport:
    """A match as its first brain saw it."""

    result: MatchResult  # under the changed rules, if any were changed
    comparison: RuleComparison | None = None  # with the same games under the standard rules

    @property
    def score(self) -> Estimate:
        return self.result.score

    def json_fields(self) -> dict[str, object]:
        if not (comparison := self.comparison):
            return _result_fields(self.result)
        return _result_fields(self.result) | {
            "rules": dict(self.result.match.rules),
            "standard": _result_fields(comparison.standard),
            "difference": comparison.difference,
            "by_seat": comparison.by_seat,
            "shifts": {
                name: vars(shift) | {"difference": shift.difference.mean, "ci95": shift.difference.interval}
                for name, shift in comparison.shifts.items()
            },
        }


def play_pairing(
    pairing: Pairing,
    executor: Executor,
    *,
    games: int | None = None,
    ticks: int | None = None,
    seed: int = 0,
    rules: Sequence[str] = (),
    watch: Watch = unwatched,
) -> MatchReport:
    """Play a match and report it. With `rules`, such as `window=4`, it is played with and without them."""
    arena = load_arena(pairing.arena)
    match = Match(
        pairing.arena,
        pairing.player,
        pairing.opponent,
        games=games or arena.whole_rotations(GAMES, pairing.role),
        seed=seed,
        ticks=ticks,
        role=pairing.role,
        rules=read_rules(arena, rules),
    )
    if not match.rules:
        return MatchReport(executor.play([match], watch)[0])
    comparison = try_rules(match, executor, watch)
    return MatchReport(comparison.changed, comparison)


def _result_fields(result: MatchResult) -> dict[str, object]:
    fields = score_fields(result.score) | {
        "arena": result.match.arena,
        "role": result.match.role,
        "ticks": result.ticks,
        "cpu_seconds": result.cpu_seconds,
        "forfeits": result.forfeits,
        "faults": [result.fault, result.opponent_fault],
        "think_us": result.think_us,
        "seed": result.match.seed,
        "diagnostics": result.diagnostics,
    }
    if result.trials:
        fields["trials"] = result.trials * result.match.games
    return fields
