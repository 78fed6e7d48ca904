"""The gate's test against a weighted pool: is a candidate better, and is it clearly worse in no way that matters?

It asks for games as it needs them. What it decides depends only on their scores, and never on how they were batched.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from checks.fixed_gate import Outcome
from checks.gains import Floats, Gain, Gains

Counts = NDArray[np.int64]
Stream = Literal["test", "confirmation"]  # the baseline's seeds, and those on which a winner starts its own bank

FIRST_LOOK, GROWTH = 24, 1.25  # games in all, and from one look to the next
MAX_CONFIRMING_GAMES = 128
MIN_NO_WORSE_GAMES = 96
MAX_BANK_RATIO = 2.0
# For Wald's bounds, which are cautious. With the t-test and the guards, these give the fixed pool's real error rates.
FALSE_ACCEPTS, MISSES = 0.056, 0.1
ACCEPT_ABOVE, REJECT_BELOW = math.log((1 - MISSES) / FALSE_ACCEPTS), math.log(MISSES / (1 - FALSE_ACCEPTS))
# In a game that is mostly won, a worse brain's scores vary more than a lucky run of them shows. So a test for being
# no worse, which stops on such runs, asks for more evidence.
NO_WORSE_ABOVE = math.log((1 - MISSES) / 0.022)
# The likelihood ratio grows only with the logarithm of a huge gain, so each look also tries a t-test.
PLAIN_TAIL = 0.0007
# Between looks the evidence overshoots a bound by about this many deviations of one step (Siegmund has 0.583).
OVERSHOOT, MAX_OVERSHOOT = 0.4, 0.5
CLEARLY, LIKELY = 0.004, 0.03  # tails: to refuse a candidate, and to stop looking for a reason to
MIN_GUARD_GAMES = 128  # that a guard may ask for, or else as many as the test took


@dataclass(frozen=True)
class Scores:
    """Tables of games on one stream of seeds, with a row for each opponent."""

    new: Floats
    old: Floats
    old_levels: Floats  # as `old`, but against itself the mean of all seats, which has the same mean and less noise


class GameSource(Protocol):
    def scores(self, stream: Stream, new: Counts, old: Counts) -> Scores:
        """The first so many games of the candidate and of the baseline against each opponent."""


@dataclass(frozen=True)
class PoolTerms:
    """What a candidate is tested on. Each array has an entry for each opponent."""

    weights: Floats
    smallest_gain: float
    max_games: int
    banked: Counts  # the baseline's games that earlier verdicts have used
    rotation: int = 2  # games come in multiples of this, so that each seat counts alike
    earlier_candidates: int = 0  # that were tested on the same bank
    itself: int | None = None  # the row in which the baseline meets itself
    incumbent: int | None = None
    groups: Mapping[str, Floats] = field(default_factory=dict)  # weights, by name, on which it must be no worse
    variants: Mapping[int, int] = field(default_factory=dict)  # for an opponent's row, that of its held-back variant
    records: Mapping[str, Sequence[Gain]] = field(default_factory=dict)  # earlier champions' scores on a group


@dataclass(frozen=True)
class PoolResult:
    outcome: Outcome
    refusal: str | None  # the name of a group, or "record", "memorised" or "circle"
    tested: Gain | None  # when the test stopped. None if forfeits left nothing to compare
    gain: Gain | None  # from fresh games for a winner, and otherwise the same
    shortfall: Gain | None = None  # the figure behind a refusal


def decide(gain: Gain, smallest_gain: float, accept_above: float = ACCEPT_ABOVE) -> Outcome:
    """Weigh a gain of `smallest_gain` against none. "inconclusive" asks for more games."""
    variance = max(gain.variance, 1e-12 * smallest_gain**2)
    spread, margin = gain.freedom * variance, gain.bound(PLAIN_TAIL)
    evidence = (gain.freedom + 1) / 2 * math.log((spread + gain.mean**2) / (spread + (gain.mean - smallest_gain) ** 2))
    overshoot = min(OVERSHOOT * smallest_gain * math.sqrt((1 - 1 / GROWTH) / variance), MAX_OVERSHOOT)
    if evidence + overshoot >= accept_above or (gain.mean > margin and gain.mean > smallest_gain / 2):
        return "accepted"
    is_too_small = gain.mean + margin < smallest_gain
    return "rejected" if evidence - overshoot <= REJECT_BELOW or is_too_small else "inconclusive"


def games_to_come(gain: Gain, smallest_gain: float) -> int:
    """A guess at how many more games the test will take, if the gain stays as it is."""
    drift = max(abs(gain.mean - smallest_gain / 2), smallest_gain / 3)
    bound = ACCEPT_ABOVE if gain.mean > smallest_gain / 2 else -REJECT_BELOW
    needed = gain.games * gain.variance * min(bound / (smallest_gain * drift), (3 / drift) ** 2)
    return round(max(needed - gain.games, (GROWTH - 1) * gain.games))


class PoolTest:
    """One candidate against one baseline. `allowed_loss` makes it a test that the candidate is no worse."""

    def __init__(
        self,
        source: GameSource,
        terms: PoolTerms,
        allowed_loss: float = 0,
        on_look: Callable[[Gain, int], None] | None = None,
    ) -> None:
        self._source, self._terms, self._allowed_loss, self._on_look = source, terms, allowed_loss, on_look
        none = np.zeros(len(terms.weights), np.int64)
        self.new_games: dict[Stream, Counts] = {"test": none, "confirmation": none}
        self.old_games: dict[Stream, Counts] = {"test": terms.banked, "confirmation": none}
        self._scores: dict[Stream, Scores] = {}
        self._is_exact = np.zeros(len(terms.weights), bool)
        self._is_paired, self._deviations = False, np.ones(len(terms.weights))

    def run(self) -> PoolResult:
        weights = self._terms.weights
        outcome, tested = self._test(weights, "test")
        if outcome != "accepted" or not tested:
            return PoolResult(outcome, None, tested, tested)
        # A test that stops when it is ahead flatters its winner, so a winner's figure comes from fresh games.
        self._play("confirmation", weights, min(tested.games, MAX_CONFIRMING_GAMES), of_stream=True)
        if refused := self._guard(max(tested.games, MIN_GUARD_GAMES)):
            return PoolResult("rejected", refused[0], tested, self.gains().weighted(weights), refused[1])
        confirmed = self.gains(("confirmation",))
        return PoolResult(
            "accepted", None, tested, confirmed.weighted(weights) if confirmed.covers(weights) else tested
        )

    def gains(self, streams: Sequence[Stream] = ("test", "confirmation")) -> Gains:
        """From the candidate's games on these streams, and all of the baseline's."""
        chosen = [self._scores[each] for each in streams if each in self._scores]
        new = np.hstack([each.new for each in chosen])
        same_seeds = np.hstack([_as_wide_as(each.old, each.new) for each in chosen])
        bank = np.hstack([each.old_levels for each in self._scores.values()])
        return Gains.of(new, same_seeds, bank, self._is_exact)

    def _test(self, weights: Floats, stream: Stream) -> tuple[Outcome, Gain | None]:
        """Play more games on a stream, until the gain under these weights is settled."""
        gain = None
        for games in _looks(self._terms.max_games):
            if not (gains := self._play(stream, weights, games)).covers(weights):
                return "inconclusive", None
            gain = gains.weighted(weights)
            shifted = Gain(gain.mean + self._allowed_loss, gain.variance, gain.freedom, gain.games)
            outcome = decide(shifted, self._terms.smallest_gain, NO_WORSE_ABOVE if self._allowed_loss else ACCEPT_ABOVE)
            # Two brains that have both won every game so far look exactly alike, and one may still lose more often.
            is_too_soon = self._allowed_loss and gain.games < min(MIN_NO_WORSE_GAMES, self._terms.max_games / 4)
            if outcome == "rejected" or (outcome == "accepted" and not is_too_soon):
                return outcome, gain
            if self._on_look:
                self._on_look(gain, games_to_come(shifted, self._terms.smallest_gain))
            if self.games_asked_for() >= self._terms.max_games:
                break
        return "inconclusive", gain

    def _guard(self, most_games: int) -> tuple[str, Gain] | None:
        """Why a candidate that has passed the test is refused all the same, if it is, with the figure that shows it."""
        for name, weights in self._terms.groups.items():
            if loss := self._clear_loss(weights, most_games):
                return name, loss
            if loss := self._below_the_record(name, weights):
                return "record", loss
        for name, other_weights in (("memorised", self._without_tricks()), ("circle", self._without_priorities())):
            if other_weights is not None:
                outcome, gain = self._test(other_weights, "confirmation")
                if outcome != "accepted" and gain:
                    return name, gain
        return None

    def _clear_loss(self, weights: Floats, most_games: int) -> Gain | None:
        """The gain on a group, if it is clearly a loss, and of over half the smallest gain.

        Games go on for as long as a loss of the whole smallest gain is not unlikely.
        """
        gains, smallest_gain = self.gains(), self._terms.smallest_gain
        is_last_look = False
        while gains.covers(weights):
            gain = gains.weighted(weights)
            is_last_look = is_last_look or gain.games >= most_games
            if gain.mean < -smallest_gain / 2 and gain.mean + gain.bound(LIKELY if is_last_look else CLEARLY) < 0:
                return gain
            if is_last_look or gain.mean - gain.bound(LIKELY) > -smallest_gain:
                break
            asked = self.games_asked_for()
            gains = self._play("confirmation", weights, min(2 * gain.games, most_games))
            is_last_look = self.games_asked_for() == asked or self.games_asked_for() >= self._terms.max_games
        return None

    def _below_the_record(self, name: str, weights: Floats) -> Gain | None:
        """The gap to an earlier champion that clearly did better on a group, so that small losses cannot add up."""
        gains = self.gains()
        if not gains.covers(weights):
            return None
        own, records = gains.new.weighted(weights), self._terms.records.get(name, ())
        for record in records:
            gap = Gain(own.mean - record.mean, own.variance + record.variance, own.freedom, own.games)
            if gap.mean + gap.bound(CLEARLY / len(records)) < -self._terms.smallest_gain:
                return gap
        return None

    def _without_tricks(self) -> Floats | None:
        """Weights that leave out any gain which holds against only one of an opponent and its variant, if there is one.

        A brain that has memorised its opponents scores less against their variants, and gains less. The lower gain
        alone is no sign of it, since a variant may leave less to gain. One that gains clearly more against a variant
        has only found a weakness of the handicap.
        """
        gains, weights = self.gains(), self._terms.weights
        pairs = [pair for pair in self._terms.variants.items() if gains.counts[list(pair)].all()]
        rows, moved = np.eye(len(weights)), weights.copy()

        def falls(factors: Floats, tail: float) -> bool:
            return all(gap.mean > gap.bound(tail) for gap in (gains.contrast(factors), gains.new.contrast(factors)))

        overall = np.zeros(len(weights))
        for original, variant in pairs:
            overall += weights[original] * (rows[original] - rows[variant])
        for original, variant in pairs:
            gap = gains.contrast(rows[original] - rows[variant])
            if gap.mean < -gap.bound(CLEARLY):
                moved[original], moved[variant] = weights[original] + weights[variant], 0
            elif falls(rows[original] - rows[variant], CLEARLY) or falls(overall, LIKELY):
                moved[original], moved[variant] = 0, weights[original] + weights[variant]
        return None if (moved == weights).all() else moved

    def _without_priorities(self) -> Floats | None:
        """Equal weights on all but the incumbent, if the candidate has a new weakness as bad as the baseline's worst.

        A brain that only trades one weakness for another gains nothing under those.
        """
        gains = self.gains()
        compared = gains.counts > 0
        worst = np.flatnonzero(compared)[gains.old.means[compared].argmin()]
        is_worse = gains.gains + 3 * np.sqrt(gains.errors_squared) < -self._terms.smallest_gain / 2
        noise = 2 * np.sqrt(gains.new.errors_squared + gains.old.errors_squared[worst])
        is_as_bad = gains.new.means - noise < gains.old.means[worst] + self._terms.smallest_gain
        weights = np.ones(len(compared))
        weights[list(self._terms.variants.values())] = 0
        if self._terms.incumbent is not None:
            weights[self._terms.incumbent] = 0
        return weights if (compared & is_worse & is_as_bad).any() and gains.covers(weights) else None

    def _play(self, stream: Stream, weights: Floats, games: int, of_stream: bool = False) -> Gains:
        """Bring the candidate up to about so many games, in all or on this stream, shared out as Neyman would."""
        shares = weights * self._deviations
        wanted = games * shares / shares.sum()
        if stream == "confirmation" and not of_stream:
            wanted -= self.new_games["test"]
        least = np.where(weights > 0, max(self._terms.rotation, 2), 0)
        self.new_games[stream] = np.maximum(self.new_games[stream], np.maximum(self._whole(wanted), least))
        self._fill_the_bank()
        for each, new in self.new_games.items():
            if new.any():
                self._scores[each] = self._source.scores(each, new, self.old_games[each])
        if (row := self._terms.itself) is not None:
            levels = self._scores["test"].old_levels[row]
            self._is_exact[row] = _is_constant(levels) and not _is_constant(self._scores["test"].old[row])
        gains = self.gains()
        was_paired, self._is_paired = self._is_paired, gains.is_paired
        deviations = np.sqrt(gains.errors_squared * gains.counts if gains.is_paired else gains.new.variances)
        self._deviations = np.where(gains.counts > 0, deviations, 0) + 1e-9 * self._terms.smallest_gain
        return self._play(stream, weights, 0) if self._is_paired and not was_paired else gains

    def _fill_the_bank(self) -> None:
        """Decide the baseline's games.

        Every candidate shares the error of the bank, which is in each one's interval. So that it cannot favour or
        hinder them all, the bank grows with the root of their number, as a control group does in Dunnett's design.
        """
        new, old = self.new_games, self.old_games
        if self._is_paired:
            self.old_games = {stream: np.maximum(old[stream], new[stream]) for stream in old}
            return
        ratio = min(math.sqrt(1 + self._terms.earlier_candidates), MAX_BANK_RATIO)
        wanted = np.maximum(self._whole(ratio * new["test"]), self._whole(0.5 * (new["test"] + new["confirmation"])))
        old["test"] = np.maximum(old["test"], np.where(self._is_exact, 0, wanted))

    def _whole(self, games: NDArray[np.floating]) -> Counts:
        rotation = self._terms.rotation
        counts: Counts = (np.round(games / rotation) * rotation).astype(np.int64)
        return counts

    def games_asked_for(self) -> int:
        """The games of both brains so far, less those that were already banked."""
        return int(sum(map(np.sum, (*self.new_games.values(), *self.old_games.values()))) - self._terms.banked.sum())


def _looks(most_games: int) -> Iterator[int]:
    games = float(FIRST_LOOK)
    while games < most_games:
        yield round(games)
        games *= GROWTH
    yield most_games


def _as_wide_as(table: Floats, other: Floats) -> Floats:
    fitted = np.full(other.shape, np.nan)
    fitted[:, : table.shape[1]] = table[:, : other.shape[1]]
    return fitted


def _is_constant(row: Floats) -> bool:
    played = row[~np.isnan(row)]
    return len(played) >= 2 and bool(np.ptp(played) < 1e-9)
