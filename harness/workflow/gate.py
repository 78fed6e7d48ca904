"""The gate stage: guardrails, then the record, then games. It never takes the author's word."""

from dataclasses import replace
from functools import partial

from harness.arenas.registry import rules_id
from harness.evaluation.guardrails import Play, fingerprint, inspect, trial_match
from harness.evaluation.matchup import Matchup
from harness.matches.match import Match, Player
from harness.prompts import say
from harness.run.context import Run
from harness.workflow.gate_test import gate_opponents, rejection, run_gate_test
from harness.workspace.records import Verdict, Version

GAMES_TO_CALL_ALIKE = 64  # an edit that shows in none of so many is too rare to matter


def judge_candidate(run: Run, version: Version) -> Verdict:
    """The verdict on a version, against the baseline that it has to beat."""
    store, matchup = run.workspace.store, run.matchup(version.brief)
    if version.brain is None:
        return Verdict(outcome="rejected", reason=say("nothing_written"))
    candidate, incumbent = store.player(version), store.player(store.baseline(version))
    if candidate.brain.id == incumbent.brain.id:
        return Verdict(outcome="rejected", reason=say("unchanged"))
    play = partial(run.play, "the guardrails")
    found = inspect(candidate.brain, incumbent.brain, version.brief.guardrails, matchup, play)
    run.log_trespass(found.trespass)
    if found.breaches:
        return rejection(found.breaches, found.think_us)
    verdict = _from_the_record(run, version, matchup, str(found.fingerprint), play)
    verdict = verdict or run_gate_test(run, version, matchup, candidate, incumbent)
    facts = {"fingerprint": found.fingerprint, "rules": rules_id(matchup.reference)}
    return verdict.model_copy(update=facts | {"think_us": verdict.think_us or found.think_us})


def _from_the_record(run: Run, version: Version, matchup: Matchup, mark: str, play: Play) -> Verdict | None:
    """The verdict on an earlier version that plays alike, so that the same play gets no second throw of the dice."""
    store = run.workspace.store
    candidate, incumbent = store.player(version), store.baseline(version)
    opponents = gate_opponents(matchup, store.player(incumbent))
    [trial] = play([trial_match(store.player(incumbent), matchup.reference, matchup.role)])
    if fingerprint(trial) == mark and _play_alike(candidate, store.player(incumbent), opponents, matchup, play):
        return Verdict(outcome="rejected", reason=say("plays_like", version=incumbent, is_incumbent=True))
    for earlier in reversed(store.versions(version.line)):
        then = earlier.verdict
        is_comparable = then and then.games and (then.fingerprint, then.rules) == (mark, rules_id(matchup.reference))
        is_comparable = is_comparable and _same_test(earlier, version)
        if then and is_comparable and _play_alike(candidate, store.player(earlier), opponents, matchup, play):
            reason = say("plays_like", version=earlier, is_incumbent=False)
            if earlier.accepted:
                return Verdict(outcome="rejected", reason=reason)
            return then.model_copy(update={"reason": reason, "games": 0})
    return None


def _same_test(one: Version, other: Version) -> bool:
    terms = {"rivals", "smallest_gain", "max_gate_games"}
    return one.brief.model_dump(include=terms) == other.brief.model_dump(include=terms)


def _play_alike(candidate: Player, other: Player, opponents: list[Player], matchup: Matchup, play: Play) -> bool:
    games = -(-GAMES_TO_CALL_ALIKE // len(opponents))
    match = Match(matchup.reference, candidate, other, games, 0, None, matchup.role.name, shadow=other)
    results = play([replace(match, opponent=opponent) for opponent in opponents])
    return not any(each.fault or each.comparison.fault or each.comparison.difference for each in results)
