"""The gate's games for a fixed pool: a candidate and the incumbent on the same fresh seeds, against the rivals."""

from dataclasses import replace
from functools import partial

import numpy as np

from checks.fixed_gate import FIRST_LOOK, Outcome, judge, looks
from checks.intervals import Estimate, estimate, mean_score
from harness.evaluation.guardrails import Breach, forfeit, rejection, thinking_us, too_slow
from harness.evaluation.matchup import Matchup
from harness.evaluation.scoreboard import tabulate
from harness.matches.match import Fault, Match, MatchResult, Player
from harness.prompts import say
from harness.run.context import Run
from harness.workspace.brief import Guardrails
from harness.workspace.records import Diagnostics, Verdict, Version
from sim.arena import Floats

MAX_CONFIRMING_SEEDS = 64
MAX_EMPTY_LOOKS = 3  # in which forfeits left nothing to compare


class _Settled(Exception):
    """The games cannot go on, and this is the verdict."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


def gate_opponents(matchup: Matchup, incumbent: Player) -> list[Player]:
    """The rivals, and the incumbent too, because beating them better does not mean beating it."""
    is_new = incumbent.brain.id not in (rival.brain.id for rival in matchup.rivals)
    if matchup.is_symmetric and is_new:
        return [*matchup.rivals, replace(incumbent, name="incumbent")]
    return list(matchup.rivals)


def judge_on_fixed_pool(run: Run, version: Version, matchup: Matchup) -> Verdict:
    """Accept the candidate if its mean score against the rivals and the incumbent is measurably higher."""
    store = run.workspace.store
    candidate, incumbent = store.player(version), store.player(store.baseline(version))
    test, confirmation = (
        _PairedGames(run, version, matchup, (candidate, incumbent), use) for use in ("gate", "confirmation")
    )
    outcome: Outcome = "inconclusive"
    try:
        for seeds in looks(version.brief.max_gate_games // (2 * len(test.scores))):
            test.extend_to(seeds)
            run.progress.show(evidence=f"a gain of {test.gain()} after {test.games:,} games")
            new, old = test.by_seed()
            if len(new) >= FIRST_LOOK and (outcome := judge(new, old, matchup.smallest_gain)) != "inconclusive":
                break
        # A test that stops when it is ahead flatters its winner, so a winner's figures come from fresh games.
        published = confirmation if outcome == "accepted" else test
        published.extend_to(min(test.seeds, MAX_CONFIRMING_SEEDS))
    except _Settled as settled:
        return settled.verdict.model_copy(update={"think_us": test.think_us})
    gain, against = published.gain(), published.against()
    reason = say(
        "gate_result", outcome=outcome, tested=test.gain(), gain=gain, against=against, unit=matchup.arena.unit
    )
    if fault := test.incumbents_fault or confirmation.incumbents_fault:
        reason += "\n" + say("incumbent_forfeited", fault=fault)
    games = test.games + confirmation.games
    return Verdict(
        outcome=outcome,
        reason=reason,
        gain=gain,
        tested_gain=test.gain(),
        against=against,
        games=games,
        think_us=test.think_us,
    )


class _PairedGames:
    def __init__(self, run: Run, version: Version, matchup: Matchup, players: tuple[Player, Player], use: str) -> None:
        self._run, self._version, self._matchup, self._players = run, version, matchup, players
        self._use, self._opponents = use, gate_opponents(matchup, players[1])
        self.scores: dict[str, Floats] = {opponent.name: np.empty((2, 0)) for opponent in self._opponents}
        self.seeds = self.games = self._empty_looks = 0
        self.incumbents_fault: Fault | None = None
        self.think_us: float | None = None

    def extend_to(self, seeds: int) -> None:
        if seeds > self.seeds:
            self._play(seeds - self.seeds)
        while not self.by_seed().size:
            self._play(FIRST_LOOK)

    def by_seed(self) -> Floats:
        """The candidate's and the incumbent's score on each seed, averaged over the opponents that both finished."""
        scores = np.array(list(self.scores.values()))
        means: Floats = np.nanmean(scores[..., ~np.isnan(scores[:, 1]).all(axis=0)], axis=0)
        return means

    def gain(self) -> Estimate:
        new, old = self.by_seed()
        return estimate(new - old)

    def against(self) -> dict[str, Estimate]:
        finished = {name: new[~np.isnan(new)] for name, (new, _) in self.scores.items()}
        trials = self._matchup.arena.trials(self._matchup.arena.ticks)
        return {name: mean_score(scores, trials) for name, scores in finished.items() if scores.size}

    def _play(self, seeds: int) -> None:
        matchup, line = self._matchup, self._run.line
        matches = [
            Match(matchup.reference, player, opponent, seeds, seed, None, matchup.role.name, self.seeds)
            for opponent in self._opponents
            for seed in [line.seed_for(self._version.number, f"{self._use} {opponent.name}")]
            for player in self._players
            if opponent.name in self.scores
        ]
        purpose = "the candidate and the incumbent" if self._use == "gate" else "fresh games, to confirm the gain"
        play = partial(self._run.play, purpose)
        results = play(matches)
        self.seeds, self.games = self.seeds + seeds, self.games + seeds * len(matches)
        usable = [self._add(new, old) for new, old in zip(results[::2], results[1::2], strict=True)]
        self._empty_looks += not any(usable)
        if not self.scores or self._empty_looks > MAX_EMPTY_LOOKS:
            raise _Settled(
                Verdict(outcome="inconclusive", reason=say("nothing_to_compare", fault=self.incumbents_fault))
            )
        is_first = self._use == "gate" and self.seeds == seeds
        if is_first:
            new, old = tabulate({"new": results[::2], "old": results[1::2]}, matchup.arena, Guardrails())
            self._run.workspace.store.save_diagnostics(
                self._version, Diagnostics(candidate=new.measures, incumbent=old.measures)
            )
        # A trial is short, and a brain may think harder later in a game or against a stronger side.
        # It is timed again before it is refused, since a function may have been compiling.
        if is_first and self._slow(results[::2]) and (slow := self._slow(play(matches[::2]))):
            raise _Settled(rejection([slow]))

    def _add(self, new: MatchResult, old: MatchResult) -> bool:
        """Only the candidate's own forfeit counts for anything: no other may look like a gain."""
        name = new.match.opponent.name
        if new.fault:
            raise _Settled(rejection([forfeit(new.fault)]))
        if new.opponent_fault or old.opponent_fault:
            del self.scores[name]
            return False
        self.incumbents_fault = self.incumbents_fault or old.fault
        self.scores[name] = np.hstack([self.scores[name], np.where(bool(old.fault), np.nan, [new.scores, old.scores])])
        return not old.fault

    def _slow(self, results: list[MatchResult]) -> Breach | None:
        self.think_us = thinking_us(results)
        return too_slow(self.think_us, self._version.brief.guardrails)
