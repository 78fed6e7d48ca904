"""The gate's steps, in order: guardrails, kept forfeits, the record of earlier verdicts, and games."""

from dataclasses import replace
from functools import partial

from harness.arenas.registry import rules_id
from harness.evaluation.guardrails import Breach, Inspection, Play, fingerprint, inspect, rejection
from harness.evaluation.matchup import Matchup
from harness.evaluation.pool.forfeits import Forfeits
from harness.matches.match import Match, Player
from harness.matches.trial import trial_match
from harness.prompts import say
from harness.run.context import Run
from harness.workflow.gate.fixed_pool import gate_opponents, judge_on_fixed_pool
from harness.workflow.gate.growing_pool import judge_challenger, judge_on_growing_pool
from harness.workflow.gate.merits import find_merit
from harness.workspace.records import Verdict, Version

GAMES_TO_CALL_ALIKE = 64  # an edit that shows in none of so many is too rare to matter


def judge_candidate(run: Run, version: Version) -> Verdict:
    """The verdict on a version, against the baseline that it has to beat."""
    store, matchup = run.workspace.store, run.matchup_of(version)
    if version.brain is None:
        return Verdict(outcome="rejected", reason=say("nothing_written"))
    candidate, reference = store.player(version), store.reference_player(version)
    if candidate.brain.id == reference.brain.id:
        return Verdict(outcome="rejected", reason=say("unchanged", is_challenger=bool(version.challenge)))
    play = partial(run.play, "the guardrails")
    found = inspect(candidate.brain, reference.brain, version.brief.guardrails, matchup, play)
    run.log_trespass(found.trespass)
    if found.breaches:
        return rejection(found.breaches, found.think_us)
    verdict = judge_challenger(run, version) if version.challenge else _judge_successor(run, version, found, play)
    facts = {"fingerprint": found.fingerprint, "rules": rules_id(matchup.reference)}
    return verdict.model_copy(update=facts | {"think_us": verdict.think_us or found.think_us})


def _judge_successor(run: Run, version: Version, found: Inspection, play: Play) -> Verdict:
    """The verdict on a candidate that would replace the incumbent, and has passed the guardrails."""
    store, matchup, is_growing = run.workspace.store, run.matchup(version.brief), version.gate_pool == "growing"
    candidate, baseline = store.player(version), store.baseline(version)
    if is_growing:
        forfeits = Forfeits(run.workspace, run.line)
        forfeits.collect_from_the_league(str(baseline.brain))
        if fault := forfeits.first_repeated(candidate, play):
            return rejection([Breach("forfeit", say("forfeit_repeated", fault=fault))], found.think_us)
    [trial] = play([trial_match(store.player(baseline), matchup.reference, matchup.role)])
    is_alike = fingerprint(trial) == found.fingerprint and _play_alike(run, version, baseline, matchup, play)
    merit = find_merit(run, version, found, trial, is_alike) if is_growing else None
    if is_alike and not merit:
        return Verdict(outcome="rejected", reason=say("plays_like", version=baseline, is_incumbent=True))
    recorded = None if is_alike else _from_the_record(run, version, matchup, str(found.fingerprint), play)
    # The same play was found to be no better, but it has not yet been tested for being no worse.
    is_owed_a_test = merit and recorded and recorded.gain and not (recorded.merit or recorded.breaches)
    if recorded and not is_owed_a_test:
        return recorded
    if is_growing:
        return judge_on_growing_pool(run, version, merit, tests_for_a_gain=not (is_alike or recorded))
    return judge_on_fixed_pool(run, version, matchup)


def _from_the_record(run: Run, version: Version, matchup: Matchup, mark: str, play: Play) -> Verdict | None:
    """The verdict on an earlier version that plays alike, so that the same play gets no second throw of the dice."""
    versions = run.workspace.store.versions(version.line)
    for earlier in reversed(versions):
        then = earlier.verdict
        if not (then and then.games and (then.fingerprint, then.rules) == (mark, rules_id(matchup.reference))):
            continue
        if _is_same_test(earlier, version, versions) and _play_alike(run, version, earlier, matchup, play):
            reason = say("plays_like", version=earlier, is_incumbent=False)
            if earlier.accepted:
                return Verdict(outcome="rejected", reason=reason)
            return then.model_copy(update={"reason": reason, "games": 0})
    return None


def _is_same_test(earlier: Version, version: Version, versions: list[Version]) -> bool:
    """Whether an earlier verdict still holds. A rejection lapses once the pool has a new champion or challenger."""
    terms = {"rivals", "smallest_gain", "max_gate_games"}
    if earlier.challenge or earlier.gate_pool != version.gate_pool:
        return False
    if version.gate_pool == "growing" and not earlier.accepted:
        since = (each.verdict.outcome for each in versions[earlier.number :] if each.verdict)
        if {"accepted", "joined"}.intersection(since):
            return False
    return earlier.brief.model_dump(include=terms) == version.brief.model_dump(include=terms)


def _play_alike(run: Run, version: Version, earlier: Version, matchup: Matchup, play: Play) -> bool:
    """Whether two versions make all the same moves against the opponents that the author could practise on."""
    store = run.workspace.store
    candidate, other = store.player(version), store.player(earlier)
    opponents: list[Player] = gate_opponents(run.matchup_of(version), store.player(store.baseline(version)))
    games = -(-GAMES_TO_CALL_ALIKE // len(opponents))
    match = Match(matchup.reference, candidate, other, games, 0, role=matchup.role.name, shadow=other)
    results = play([replace(match, opponent=opponent) for opponent in opponents])
    return not any(each.fault or each.comparison.fault or each.comparison.difference for each in results)
