"""How a version does against each opponent of a pool, from the games that are already stored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from checks.intervals import Estimate, average, estimate, mean_score, weighted_sum
from harness.evaluation.pool.bank import first_games, scores_in
from harness.workspace.gate_store import Opponent, Series
from sim.arena import Arena


@dataclass(frozen=True)
class PoolScores:
    """One version's games against each opponent, of which those that it could not finish are left out."""

    arena: Arena
    games: Sequence[tuple[Opponent, Sequence[Series]]]

    def scores(self, held_back: bool = False) -> dict[str, Estimate]:
        """Against the opponents that an author can practise on, or else against the others."""
        trials = self.arena.trials(self.arena.ticks)
        found = ((each, scores_in(series)) for each, series in self.games if each.is_held_back == held_back)
        return {each.name: mean_score(scores, trials) for each, scores in found if scores.size}

    def shares(self) -> dict[str, float]:
        """The share of the gate's weight for each opponent that an author can practise on, with its variant's."""
        shares = {each.name: 0.0 for each, _ in self.games if not each.is_held_back}
        for each, _ in self.games:
            if (name := each.variant_of or each.name) in shares:
                shares[name] += each.weight
        return {name: share / sum(shares.values()) for name, share in shares.items()}

    def practice_score(self) -> Estimate | None:
        """The weighted mean over the opponents that an author can practise on."""
        scores, shares = self.scores(), self.shares()
        return average(list(scores.values()), [shares[name] for name in scores]) if scores else None

    def practice_gap(self) -> Estimate | None:
        """How far the score against held-back opponents falls below that in practice.

        A variant is held against its original, and a challenger against the weighted mean.
        """
        practice, hidden, shares = self.scores(), self.scores(held_back=True), self.shares()
        members = [each for each, _ in self.games if each.name in hidden and each.variant_of in (None, *practice)]
        if not (practice and members):
            return None
        factors, whole = dict.fromkeys(practice, 0.0), sum(each.weight for each in members)
        for each in members:
            against = {each.variant_of: 1.0} if each.variant_of else {name: shares[name] for name in practice}
            for name, share in against.items():
                factors[name] += each.weight / whole * share / sum(against.values())
        terms = [*practice.values(), *(hidden[each.name] for each in members)]
        plain = [Estimate(each.mean, each.margin, each.count) for each in terms]
        return weighted_sum(plain, [*factors.values(), *(-each.weight / whole for each in members)])

    def measures(self) -> dict[str, Estimate]:
        """Each diagnostic's mean over the opponents that an author can practise on."""
        found: dict[str, list[Estimate]] = {}
        for opponent, series in self.games:
            for name in () if opponent.is_held_back else dict.fromkeys(name for s in series for name in s.measures):
                values = np.concatenate([first_games(each, each.measures.get(name, ())) for each in series])
                if (known := values[~np.isnan(values)]).size:
                    found.setdefault(name, []).append(estimate(known))
        return {name: average(each) for name, each in found.items()}
