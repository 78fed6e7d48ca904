"""Times a draft's thinking as the gate will: against the opponent that makes it think hardest."""

from collections.abc import Sequence
from dataclasses import replace

from harness.evaluation.guardrails import Inspection, Play, thinking_us, too_slow
from harness.matches.match import Match, MatchResult
from harness.matches.trial import TRIAL_GAMES, TRIAL_TICKS
from harness.workspace.brief import Guardrails

SURVEY_GAMES, SURVEY_TICKS = 2, 500  # against each opponent, only to find the hardest


def timed_against_opponents(
    found: Inspection, matches: Sequence[Match], ticks: int, rules: Guardrails, play: Play
) -> Inspection:
    """A passed inspection, with the thinking time against the hardest opponent in these matches, if that is higher.

    The trial's opponent is the starter, which makes few brains think. `ticks` is the length of a whole game.
    """
    survey = play([replace(each, games=SURVEY_GAMES, ticks=min(SURVEY_TICKS, ticks)) for each in matches])
    if not (hardest := _hardest(survey)):
        return found
    match = replace(hardest.match, games=TRIAL_GAMES, ticks=min(TRIAL_TICKS, ticks))
    [timed] = play([match])
    if too_slow(timed.think_us, rules):
        [timed] = play([match])  # the first time, a function may have been compiling
    think_us = max(timed.think_us, found.think_us or 0)
    breach = too_slow(think_us, rules)
    return replace(found, think_us=think_us, hardest=match.opponent.name, breaches=(breach,) if breach else ())


def judged_think_us(results: Sequence[MatchResult], rules: Guardrails, play: Play) -> float:
    """The thinking time that the gate would find in these games.

    Small batches cost more a tick, so as at the gate, a brain that seems too slow in them gets one fair match.
    """
    think_us, hardest = thinking_us(results), _hardest(results)
    if not (hardest and too_slow(think_us, rules)):
        return think_us
    if hardest.match.games >= TRIAL_GAMES:
        return hardest.think_us
    [timed] = play([replace(hardest.match, games=TRIAL_GAMES)])
    return timed.think_us


def _hardest(results: Sequence[MatchResult]) -> MatchResult | None:
    return max((each for each in results if not any(each.forfeits)), key=lambda each: each.think_us, default=None)
