"""Boils matches down to the few figures that an author reads, each with its interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from checks.intervals import Estimate, estimate
from checks.strata import stratified_mean
from harness.matches.match import MatchResult
from harness.workspace.brief import Guardrails
from sim.arena import Arena, Floats


@dataclass(frozen=True)
class ScoreRow:
    """One brain against several opponents."""

    name: str
    results: Sequence[MatchResult]
    overall: Estimate | None
    lead: Estimate | None  # over the first row, seed by seed
    measures: dict[str, Estimate]

    @property
    def games(self) -> int:
        """Its games against each opponent."""
        return self.results[0].match.games


def groups_shown(arena: Arena, rules: Guardrails) -> list[str]:
    off = rules.switch_off
    return [name for name in arena.diagnostic_groups if name not in off and "diagnostics" not in off]


def shown(names: Iterable[str], arena: Arena, rules: Guardrails, asked: Sequence[str] = ("all",)) -> list[str]:
    """The diagnostics that the brief allows, and that were asked for by group."""
    groups = arena.diagnostic_groups
    if "diagnostics" in rules.switch_off:
        return []
    hidden = {name for group in rules.switch_off for name in groups.get(group, ())}
    wanted = {name for group in asked for name in groups.get(group, ())}
    return [name for name in names if name not in hidden and ("all" in asked or name in wanted)]


def overall_score(results: Sequence[MatchResult]) -> Estimate | None:
    """An opponent that forfeits is left out. A brain that forfeits has none."""
    scores = [result.scores for result in results if not any(result.forfeits)]
    return stratified_mean(scores) if scores and not any(result.fault for result in results) else None


def over_opponents(values: Sequence[Floats]) -> Estimate | None:
    """The mean of a figure over opponents that count alike, from each one's games. NaN marks a game without it."""
    groups = [finite for each in values if (finite := each[np.isfinite(each)]).size]
    if not groups:
        return None
    if min(map(len, groups)) < 2:  # such a group shows no spread of its own
        return estimate(np.concatenate(groups))
    return stratified_mean(groups)


def tabulate(
    series: dict[str, Sequence[MatchResult]], arena: Arena, rules: Guardrails, asked: Sequence[str] = ("all",)
) -> list[ScoreRow]:
    rows: list[ScoreRow] = []
    for name, results in series.items():
        whole = [result for result in results if not any(result.forfeits)]
        pairs = zip(results, rows[0].results, strict=True) if rows else ()
        leads = [_leads(new, old) for new, old in pairs if not any((*new.forfeits, *old.forfeits))]
        leads = [] if any(result.fault for result in results) else leads
        names = shown(whole[0].measures if whole else (), arena, rules, asked)
        measures = {each: found for each in names if (found := over_opponents([r.measures[each] for r in whole]))}
        rows.append(ScoreRow(name, results, overall_score(results), over_opponents(leads) if leads else None, measures))
    return rows


def _leads(new: MatchResult, old: MatchResult) -> Floats:
    """One brain's lead over another, on each seed that both have played."""
    games = min(new.match.games, old.match.games)
    return new.scores[:games] - old.scores[:games]
