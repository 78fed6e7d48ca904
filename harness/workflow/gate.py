"""The gate stage: guardrails first, then games. It never takes the author's word."""

from dataclasses import replace
from functools import partial

import numpy as np

from checks.intervals import estimate
from checks.sequential import LOOKS, judge
from harness import prompts
from harness.cast import Cast
from harness.guardrails import inspect
from harness.matches.match import Match, Player
from harness.workflow.run import Run
from harness.workspace.records import Verdict, Version
from sim.arena import Floats


def gate(run: Run, version: Version) -> None:
    if not version.verdict:
        run.watcher.verdict(run.workspace.store.save(version, verdict=_verdict(run, version)))


def _verdict(run: Run, version: Version) -> Verdict:
    store, cast = run.workspace.store, run.cast(version)
    if version.brain is None:
        return _rejection(prompts.say("nothing_written"))
    candidate, incumbent = store.player(version), store.player(store.incumbent(version.line))
    if candidate.brain.id == incumbent.brain.id:
        return _rejection(prompts.say("unchanged"))
    play = partial(run.play, version, "the guardrails")
    if breaches := inspect(candidate.brain, incumbent.brain, version.brief.guardrails, cast, play).breaches:
        return _rejection("\n".join(breaches))
    return _play_off(run, version, cast, candidate, incumbent)


def _rejection(reason: str) -> Verdict:
    return Verdict(outcome="rejected", reason=reason)


def _play_off(run: Run, version: Version, cast: Cast, candidate: Player, incumbent: Player) -> Verdict:
    """Both play the same fresh seeds against the same opponents, until the differences settle it."""
    opponents = list(cast.rivals)
    if cast.is_symmetric and incumbent.brain.id not in (rival.brain.id for rival in opponents):
        opponents.append(replace(incumbent, name="incumbent"))
    seed = run.line.seed_for(version.number, "gate")
    scores: dict[str, Floats] = {opponent.name: np.empty((2, 0)) for opponent in opponents}
    smallest_gain = version.brief.smallest_gain or cast.arena.smallest_gain
    played = 0
    for seeds in LOOKS:
        matches = [
            Match(cast.reference, player, opponent, seeds - played, seed, None, cast.role.name, played)
            for opponent in opponents
            for player in (candidate, incumbent)
            if opponent.name in scores
        ]
        results, played = run.play(version, "the candidate and the incumbent", matches), seeds
        for new, old in zip(results[::2], results[1::2], strict=True):
            name = new.match.opponent.name
            if new.fault:
                return _rejection(prompts.say("forfeit", fault=new.fault))
            scores[name] = np.hstack([scores[name], [new.scores, old.scores]])
            if new.opponent_fault or old.opponent_fault:
                del scores[name]  # an opponent's forfeit says nothing about either brain
        if not scores:
            return Verdict(outcome="inconclusive", reason=prompts.say("no_opponents"))
        differences = np.mean([new - old for new, old in scores.values()], axis=0)
        gain = estimate(differences)
        run.show(score=f"{candidate.name} gains {gain} on the incumbent")
        if outcome := judge(differences, smallest_gain):
            break
    assert outcome
    against = {name: estimate(both[0]) for name, both in scores.items()}
    reason = prompts.say("gate_result", outcome=outcome, gain=gain, against=against, unit=cast.arena.unit)
    return Verdict(outcome=outcome, reason=reason, gain=gain, against=against, games=2 * played * len(scores))
