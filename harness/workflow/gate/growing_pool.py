"""The gate's games for a growing pool: a candidate against all of it, or a challenger against the incumbent."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from checks.gains import Floats, Gain, Means
from checks.growing_gate import PoolResult, PoolTerms, PoolTest
from harness.evaluation.guardrails import TICKS_TO_TIME, Breach, forfeit, rejection, too_slow
from harness.evaluation.pool.bank import SURVEY, CandidateForfeited, SeriesName, as_table, first_games
from harness.evaluation.pool.scores import PoolScores
from harness.matches.trial import TRIAL_GAMES
from harness.prompts import say
from harness.run.context import Run
from harness.workflow.gate.stored_games import Side, StoredGames
from harness.workspace.gate_store import Opponent
from harness.workspace.records import Diagnostics, Merit, Verdict, VerdictOutcome, Version

MAX_RECORDS = 8  # the latest champions, none of which a candidate may fall clearly below against the rivals
CHALLENGE_GAINS = 2  # a challenger is tested for so many smallest gains


class _TooSlow(Exception):
    def __init__(self, breach: Breach) -> None:
        self.breach = breach


def judge_on_growing_pool(run: Run, version: Version, merit: Merit | None, tests_for_a_gain: bool = True) -> Verdict:
    """Accept the candidate for a gain on the weighted pool, or else, if it has a merit, for being no worse."""
    store, judging = run.workspace.store, _Judging(run, version)
    try:
        if tests_for_a_gain:
            result = judging.test(baseline := store.baseline(version))
            if not merit or result.outcome == "accepted" or result.refusal:
                return judging.verdict(result, baseline)
        # Held against the last version that gained, so that a run of these cannot drift down by a step each.
        anchor = next(each for each in reversed(store.versions(version.line)) if _was_accepted_for_a_gain(each))
        return judging.verdict(judging.test(anchor, is_for_no_worse=True), anchor, merit)
    except CandidateForfeited as error:
        return rejection([forfeit(error.fault)])
    except _TooSlow as error:
        return rejection([error.breach], judging.think_us)


def judge_challenger(run: Run, version: Version) -> Verdict:
    """Let a challenger join the pool if the incumbent does measurably worse against it than against its mark."""
    assert version.challenge
    store, bank = run.workspace.store, run.bank(version.brief)
    target, to_outdo = store.baseline(version), version.challenge.to_outdo
    entrant = version.entrant(run.line.role).model_copy(update={"name": version.label})
    mark = [each for each in run.gate_store.pool(version) if each.name == to_outdo]
    new = Side(target, [Opponent(entrant=entrant, kind="challenger")], {"test": SURVEY, "confirmation": target.number})
    old = Side(target, mark, {"test": target.number, "confirmation": SURVEY})
    games = StoredGames(run, bank, new, old, sign=-1)
    terms = PoolTerms(
        weights=np.ones(1),
        smallest_gain=CHALLENGE_GAINS * bank.matchup.smallest_gain,
        max_games=version.brief.max_gate_games,
        banked=games.banked(),
        rotation=bank.rotation,
        itself=old.row_of_itself(),
    )
    result = (test := PoolTest(games, terms, on_look=games.show_progress)).run()
    played = bank.count(games.used_by(test))
    if fault := next((each.opponent_fault for each in games.series(new) if each.opponent_fault), None):
        return rejection([forfeit(fault)])
    if not (result.gain and result.tested):
        return Verdict(outcome="inconclusive", reason=say("nothing_to_compare", fault=None))
    outcome: VerdictOutcome = "joined" if result.outcome == "accepted" else result.outcome
    [score] = PoolScores(bank.matchup.arena, [(new.opponents[0], games.series(new))]).scores().values()
    gain, unit = result.gain.estimate(), bank.matchup.arena.unit
    reason = say("challenge_result", outcome=outcome, score=score, gain=gain, mark=to_outdo, unit=unit)
    return Verdict(outcome=outcome, reason=reason, gain=gain, tested_gain=result.tested.estimate(), games=played)


def _was_accepted_for_a_gain(version: Version) -> bool:
    return version.accepted and version.verdict is not None and version.verdict.merit is None


class _Judging:
    """One candidate's games against its pool."""

    def __init__(self, run: Run, version: Version) -> None:
        self._run, self._store, self._version = run, run.workspace.store, version
        self._bank, self._pool = run.bank(version.brief), run.gate_store.pool(version)
        self._used: list[tuple[SeriesName, int]] = []
        self._was_timed_again = False
        self.think_us: float | None = None

    def test(self, baseline: Version, is_for_no_worse: bool = False) -> PoolResult:
        """Test for a gain on this baseline, or for being no worse than it."""
        new, old = self._sides(baseline)
        games = StoredGames(self._run, self._bank, new, old, check=lambda: self._require_quick(new))
        terms = self._terms(old, games)
        test = PoolTest(games, terms, terms.smallest_gain if is_for_no_worse else 0, games.show_progress)
        result = test.run()
        self._used += games.used_by(test)
        return result

    def verdict(self, result: PoolResult, baseline: Version, merit: Merit | None = None) -> Verdict:
        """The verdict from the last test. Only now do its games count, so that a resumed gate sees the same bank."""
        games = self._bank.count(self._used)
        new, old = self._sides(baseline)
        fault = next(filter(None, (self._bank.series(name).fault for name in old.names("test"))), None)
        if not (result.gain and result.tested):
            return Verdict(outcome="inconclusive", reason=say("nothing_to_compare", fault=fault))
        verdict = self._with_figures(result, new, baseline, merit)
        reason = f"{verdict.reason}\n{say('incumbent_forfeited', fault=fault)}" if fault else verdict.reason
        return verdict.model_copy(update={"reason": reason, "games": games})

    def _sides(self, baseline: Version) -> tuple[Side, Side]:
        new = Side(self._version, self._pool, {"test": baseline.number, "confirmation": self._version.number})
        return new, replace(new, version=baseline)

    def _terms(self, old: Side, games: StoredGames) -> PoolTerms:
        pool, versions, baseline = self._pool, self._store.versions(self._version.line), old.version
        rows = {each.name: row for row, each in enumerate(pool)}
        incumbent = replace(old, version=self._store.baseline(self._version)).row_of_itself()
        groups = {
            "loses_to_incumbent": np.array([row == incumbent for row in range(len(pool))], float),
            "worse_against_rivals": self._members("rival"),
            "worse_against_champions": self._members("champion"),
        }
        champions = [each for each in versions if each.accepted and each.number != baseline.number][-MAX_RECORDS:]
        return PoolTerms(
            weights=np.array([each.weight for each in pool]),
            smallest_gain=self._bank.matchup.smallest_gain,
            max_games=self._version.brief.max_gate_games,
            banked=games.banked(),
            rotation=self._bank.rotation,
            earlier_candidates=sum(_had_games(each) and each.baseline == baseline.number for each in versions),
            itself=old.row_of_itself(),
            incumbent=incumbent,
            groups={name: weights for name, weights in groups.items() if weights.any()},
            variants={rows[each.variant_of]: row for row, each in enumerate(pool) if each.variant_of},
            records={"worse_against_rivals": self._records(champions, groups["worse_against_rivals"])},
        )

    def _members(self, kind: str) -> Floats:
        return np.array([each.kind == kind and not each.is_held_back for each in self._pool], float)

    def _records(self, champions: Sequence[Version], weights: Floats) -> list[Gain]:
        """The banked mean of each champion that has met every opponent of a group."""
        records = []
        for champion in champions:
            series = [self._bank.series(SeriesName(champion, each, champion.number)) for each in self._pool]
            means = Means.of(as_table([first_games(each, each.scores) for each in series]))
            if weights.any() and (means.counts[weights > 0] > 1).all():
                records.append(means.weighted(weights))
        return records

    def _with_figures(self, result: PoolResult, new: Side, baseline: Version, merit: Merit | None) -> Verdict:
        assert result.gain and result.tested
        arena = self._bank.matchup.arena
        series = zip(new.names("test"), new.names("confirmation"), strict=True)
        standing = PoolScores(arena, [(each[0].opponent, [*map(self._bank.series, each)]) for each in series])
        before = PoolScores(arena, [(each, self._bank.known(baseline, each)) for each in self._pool])
        diagnostics = Diagnostics(candidate=standing.measures(), incumbent=before.measures())
        self._store.save_diagnostics(self._version, diagnostics)
        verdict = Verdict(
            outcome=result.outcome,
            reason="",
            merit=merit,
            breaches=(result.refusal,) if result.refusal else (),
            gain=result.gain.estimate(),
            tested_gain=result.tested.estimate(),
            against=standing.scores(),
            held_back=standing.scores(held_back=True),
            practice_gap=standing.practice_gap(),
            think_us=self.think_us,
        )
        reason = say(
            "pool_result",
            verdict=verdict,
            merit=merit,
            baseline=None if baseline.number == self._version.baseline else baseline.label,
            shortfall=result.shortfall and result.shortfall.estimate(),
            unit=arena.unit,
        )
        return verdict.model_copy(update={"reason": reason})

    def _require_quick(self, new: Side) -> None:
        """Raise `_TooSlow` if the candidate thinks too long, on average or against an opponent that could be timed.

        A trial is short, and a brain may think harder later in a game or against a stronger side.
        """
        if self._was_timed_again:
            return
        times = []
        for names in zip(new.names("test"), new.names("confirmation"), strict=True):
            series = [self._bank.series(name) for name in names]
            if ticks := sum(each.ticks for each in series):
                times.append((1e6 * sum(each.think_seconds for each in series) / ticks, ticks, names[0]))
        if not times:
            return
        timed = [think_us for think_us, ticks, _ in times if ticks >= TICKS_TO_TIME]
        self.think_us = max([float(np.mean([think_us for think_us, _, _ in times])), *timed])
        if too_slow(self.think_us, guardrails := self._version.brief.guardrails):
            # Small batches cost more a tick, and a function may have been compiling, so it gets one fair match.
            hardest = max(times, key=lambda each: each[0])[2]
            [result] = self._run.play("the candidate, timed again", [self._bank.match(hardest, TRIAL_GAMES)])
            self.think_us, self._was_timed_again = result.think_us, True
            if breach := too_slow(result.think_us, guardrails):
                raise _TooSlow(breach)


def _had_games(version: Version) -> bool:
    return not version.challenge and version.verdict is not None and version.verdict.games > 0
