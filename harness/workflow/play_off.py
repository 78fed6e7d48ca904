"""The gate's games: a candidate and the incumbent on the same fresh seeds, against the same pool."""

import statistics
from dataclasses import replace

import numpy as np

from checks.intervals import Estimate, estimate
from checks.sequential import Outcome, judge, looks
from harness.cast import Cast
from harness.guardrails import too_slow
from harness.matches.match import Match, Player
from harness.prompts import say
from harness.workflow.run import Run
from harness.workspace.records import Verdict, Version
from sim.arena import Floats

MOST_CONFIRMING_SEEDS = 64


class _Settled(Exception):
    """The games cannot go on. It carries the outcome and the reason."""


def pool(cast: Cast, incumbent: Player) -> list[Player]:
    """The incumbent joins the rivals, because beating them better does not mean beating it."""
    is_new = incumbent.brain.id not in (rival.brain.id for rival in cast.rivals)
    return [*cast.rivals, *[replace(incumbent, name="incumbent")] * (cast.is_symmetric and is_new)]


def play_off(run: Run, version: Version, cast: Cast, candidate: Player, incumbent: Player) -> Verdict:
    test, confirmation = (_Series(run, version, cast, (candidate, incumbent), use) for use in ("gate", "confirmation"))
    outcome: Outcome = "inconclusive"
    try:
        for seeds in looks(version.brief.max_gate_games // (2 * len(test.scores))):
            new, old = test.extend_to(seeds)
            run.show(score=f"{candidate.name} gains {test.gain()} on the incumbent")
            if (outcome := judge(new, old, version.brief.smallest_gain or cast.arena.smallest_gain)) != "inconclusive":
                break
        # A test that stops when it is ahead flatters its winner, so a winner's figures come from fresh games.
        published = confirmation if outcome == "accepted" else test
        published.extend_to(min(test.seeds, MOST_CONFIRMING_SEEDS))
    except _Settled as settled:
        return Verdict(outcome=settled.args[0], reason=settled.args[1])
    gain, against = published.gain(), {name: estimate(both[0]) for name, both in published.scores.items()}
    reason = say("gate_result", outcome=outcome, tested=test.gain(), gain=gain, against=against, unit=cast.arena.unit)
    games = test.games + confirmation.games
    return Verdict(outcome=outcome, reason=reason, gain=gain, tested_gain=test.gain(), against=against, games=games)


class _Series:
    def __init__(self, run: Run, version: Version, cast: Cast, players: tuple[Player, Player], use: str) -> None:
        self._run, self._version, self._cast, self._players = run, version, cast, players
        self._use, self._opponents = use, pool(cast, players[1])
        self.scores: dict[str, Floats] = {opponent.name: np.empty((2, 0)) for opponent in self._opponents}
        self.seeds = self.games = 0

    def extend_to(self, seeds: int) -> Floats:
        """The candidate's and the incumbent's score on each seed so far, averaged over the opponents."""
        if seeds > self.seeds:
            self._play(seeds - self.seeds)
        means: Floats = np.mean(list(self.scores.values()), axis=0)
        return means

    def gain(self) -> Estimate:
        new, old = self.extend_to(self.seeds)
        return estimate(new - old)

    def _play(self, seeds: int) -> None:
        cast, line = self._cast, self._run.line
        matches = [
            Match(cast.reference, player, opponent, seeds, seed, None, cast.role.name, self.seeds)
            for opponent in self._opponents
            for seed in [line.seed_for(self._version.number, f"{self._use} {opponent.name}")]
            for player in self._players
            if opponent.name in self.scores
        ]
        purpose = "the candidate and the incumbent" if self._use == "gate" else "fresh games, to confirm the gain"
        results = self._run.play(self._version, purpose, matches)
        self.seeds, self.games = self.seeds + seeds, self.games + seeds * len(matches)
        for new, old in zip(results[::2], results[1::2], strict=True):
            name = new.match.opponent.name
            if new.fault:
                raise _Settled("rejected", say("forfeit", fault=new.fault))
            self.scores[name] = np.hstack([self.scores[name], [new.scores, old.scores]])
            if new.opponent_fault or old.opponent_fault:
                del self.scores[name]  # an opponent's forfeit says nothing about either brain
        if not self.scores:
            raise _Settled("inconclusive", say("no_opponents"))
        # A trial is short, and a brain may think harder later in a game or against a stronger side.
        think_us = statistics.fmean(result.think_us for result in results[::2])
        if self._use == "gate" and self.seeds == seeds and (slow := too_slow(think_us, self._version.brief.guardrails)):
            raise _Settled("rejected", slow)
