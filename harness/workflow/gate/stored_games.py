"""Serves the pool's test with games from a line's bank, and plays those that it lacks."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from checks.gains import Floats, Gain
from checks.growing_gate import Counts, PoolTest, Scores, Stream
from harness.evaluation.pool.bank import GameBank, SeriesName, as_table, first_games
from harness.run.context import Run
from harness.workspace.gate_store import Opponent, Series
from harness.workspace.records import Version

PURPOSES = {"test": "the candidate against the pool", "confirmation": "fresh games, to confirm the gain"}


@dataclass(frozen=True)
class Side:
    """One side of a comparison: whose games, against which opponents, and on which seeds at each step."""

    version: Version
    opponents: Sequence[Opponent]
    seeds: Mapping[Stream, int]

    def names(self, stream: Stream) -> list[SeriesName]:
        return [SeriesName(self.version, each, self.seeds[stream]) for each in self.opponents]

    def wanted(self, stream: Stream, counts: Counts) -> list[tuple[SeriesName, int]]:
        return list(zip(self.names(stream), counts.tolist(), strict=True))

    def row_of_itself(self) -> int | None:
        """The row in which its version meets an unchanged copy of itself, if there is one."""
        rows = (n for n, each in enumerate(self.opponents) if each.entrant.brain == self.version.brain)
        return next((row for row in rows if not self.opponents[row].handicap), None)


class StoredGames:
    """A source of games for `PoolTest`. With a `sign` of -1, lower scores count as better."""

    def __init__(
        self, run: Run, bank: GameBank, new: Side, old: Side, sign: int = 1, check: Callable[[], None] | None = None
    ) -> None:
        self._run, self._bank, self._new, self._old, self._sign, self._check = run, bank, new, old, sign, check
        self._started, self._games_before = time.monotonic(), run.progress.status.games

    def scores(self, stream: Stream, new: Counts, old: Counts) -> Scores:
        mine, theirs = self._new.wanted(stream, new), self._old.wanted(stream, old)
        self._bank.fill(PURPOSES[stream], [*mine, *theirs], plays_ahead=True)
        if self._check:
            self._check()
        baseline = self._table(theirs)
        levels = baseline.copy()
        if (row := self._old.row_of_itself()) is not None:
            series, others = self._bank.series(theirs[row][0]), self._bank.matchup.arena.players - 1
            rest = self._sign * first_games(series, series.opponent_scores, int(old[row]))
            levels[row, : len(rest)] = (baseline[row, : len(rest)] + others * rest) / (others + 1)
        return Scores(self._table(mine), baseline, levels)

    def banked(self) -> Counts:
        """How many of the baseline's games earlier decisions have used."""
        return np.array([self._bank.series(name).counted for name in self._old.names("test")])

    def used_by(self, test: PoolTest) -> list[tuple[SeriesName, int]]:
        """How many games of each series a finished test has used."""
        mine = [each for stream, counts in test.new_games.items() for each in self._new.wanted(stream, counts)]
        return mine + [each for stream, counts in test.old_games.items() for each in self._old.wanted(stream, counts)]

    def series(self, side: Side) -> list[Series]:
        """All of one side's series."""
        return [self._bank.series(name) for stream in side.seeds for name in side.names(stream)]

    def show_progress(self, gain: Gain, games_to_come: int) -> None:
        """Tell the user the evidence so far, and about how long the rest will take at the pace so far."""
        text = f"a gain of {gain.estimate()} after {gain.games:,} games"
        if self._run.progress.status.games > self._games_before:
            seconds = (time.monotonic() - self._started) * games_to_come / gain.games
            text += (
                f", with about {seconds / 60:.0f} min to go" if seconds >= 90 else f", with about {seconds:.0f} s to go"
            )
        self._run.progress.show(evidence=text)

    def _table(self, wanted: Sequence[tuple[SeriesName, int]]) -> Floats:
        series = [(self._bank.series(name), games) for name, games in wanted]
        return self._sign * as_table([first_games(each, each.scores, games) for each, games in series])
