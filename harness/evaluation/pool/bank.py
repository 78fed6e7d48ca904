"""A line's stored games against its pool. None is played twice, so a stopped gate resumes where it was.

Seeds come in streams, each named by a version's number. A version's games on its own stream are its *bank*, which
later candidates are compared with. They play on the same stream, so that their games can be paired with it.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from harness.arenas.registry import rules_id
from harness.evaluation.billed_play import BilledPlay
from harness.evaluation.matchup import Matchup
from harness.evaluation.pool.forfeits import MAX_FORFEITS_FOUND, Forfeits, split_around_forfeits
from harness.matches.match import Fault, Match, MatchResult
from harness.workspace.folder import Workspace
from harness.workspace.gate_store import GateStore, Opponent, Series
from harness.workspace.records import Line, Version
from sim.arena import Floats

SURVEY = 0  # the stream on which an incumbent first meets an opponent, to choose and weigh its pool
MEASURED_GAMES = 12  # of a series, whose diagnostics are kept
BATCH_US = 15  # what a tick of a batch costs whatever its size, in waking the seats
MAX_AHEAD = 48  # games in each seat


class CandidateForfeited(Exception):
    """A version that has no verdict yet forfeited a game."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


@dataclass(frozen=True)
class SeriesName:
    """Which version, against which opponent, on which stream of seeds."""

    version: Version
    opponent: Opponent
    seeds: int

    @property
    def key(self) -> tuple[int, str, int]:
        return self.version.number, self.opponent.key, self.seeds


class GameBank:
    def __init__(self, workspace: Workspace, line: Line, matchup: Matchup, play: BilledPlay) -> None:
        self.matchup, self._workspace, self._line, self._play = matchup, workspace, line, play
        self._store = GateStore(workspace.connection, line.name, rules_id(matchup.reference))
        self._forfeits = Forfeits(workspace, line)
        self._loaded: dict[tuple[int, str, int], Series] = {}

    @property
    def rotation(self) -> int:
        """Games come in multiples of this, so that each of a role's places counts alike."""
        return self.matchup.arena.rotation(self.matchup.role.name)

    def series(self, name: SeriesName) -> Series:
        if name.key not in self._loaded:
            self._loaded[name.key] = self._store.series(name.version.number, name.opponent, name.seeds)
        return self._loaded[name.key]

    def survey(self, version: Version, opponent: Opponent) -> SeriesName:
        """The games by which an opponent is weighed: from the version's own gate, if it met the opponent there.

        They are never its bank, since weights that followed the bank's bad luck would flatter every candidate.
        """
        tested = SeriesName(version, opponent, version.baseline or SURVEY)
        return tested if self.series(tested).counted else SeriesName(version, opponent, SURVEY)

    def known(self, version: Version, opponent: Opponent) -> list[Series]:
        """A version's survey of an opponent, and its bank against it."""
        return [self.series(self.survey(version, opponent)), self.series(SeriesName(version, opponent, version.number))]

    def top_up(self, purpose: str, version: Version, opponents: Sequence[Opponent], games: int) -> None:
        """Add to a version's bank, until it is known to have played so many games against each opponent."""
        wanted = []
        for opponent in opponents:
            lacking = games - self.series(self.survey(version, opponent)).counted
            wanted.append((SeriesName(version, opponent, version.number), self.whole_rotations(lacking)))
        self.fill(purpose, wanted)
        self.count(wanted)

    def whole_rotations(self, games: int) -> int:
        """At least so many games, with as many in each of the role's places."""
        return -(-games // self.rotation) * self.rotation

    def count(self, counts: Iterable[tuple[SeriesName, int]]) -> int:
        """Record that a decision has used so many games of each series. Returns how many had not been used before."""
        new_games = 0
        with self._workspace.transaction():
            for name, games in counts:
                if games > (series := self.series(name)).counted:
                    self._save(name, series.model_copy(update={"counted": games}))
                    new_games += games - series.counted
        return new_games

    def fill(self, purpose: str, wanted: Iterable[tuple[SeriesName, int]], plays_ahead: bool = False) -> None:
        """Play what each series lacks of so many games. With `plays_ahead`, cheap games come in larger batches."""
        lacking = [each for each in {n.key: (n, games) for n, games in wanted}.values() if self._lacks(*each)]
        if plays_ahead:
            # A forfeit in a game that nobody asked for must have no say, so such a match is played again without it.
            self._play_and_add(purpose, [(name, max(games, self._worth_playing(name))) for name, games in lacking])
        for name, result in self._play_and_add(purpose, [each for each in lacking if self._lacks(*each)]):
            self._add_forfeited(purpose, name, result)

    def match(self, name: SeriesName, games: int, first_game: int = 0) -> Match:
        """These games of a series."""
        store = self._workspace.store
        return Match(
            self.matchup.reference,
            store.player(name.version),
            store.entered(name.opponent.entrant),
            games,
            self._line.seed_for(name.seeds, f"pool {name.opponent.key}"),
            role=self.matchup.role.name,
            first_game=first_game,
            handicap=name.opponent.handicap,
        )

    def _lacks(self, name: SeriesName, games: int) -> bool:
        return games > len(self.series(name).scores)

    def _play_and_add(
        self, purpose: str, wanted: Sequence[tuple[SeriesName, int]]
    ) -> list[tuple[SeriesName, MatchResult]]:
        """Play each series up to its length, and store each match as it ends. Returns those with a forfeit."""
        matches = [self.match(name, games - (had := len(self.series(name).scores)), had) for name, games in wanted]

        def add(index: int, result: MatchResult) -> None:
            if not any(result.forfeits):
                self._add(wanted[index][0], result.match, [result])

        results = zip(wanted, self._play(purpose, matches, add), strict=True)
        return [(name, result) for (name, _), result in results if any(result.forfeits)]

    def _add_forfeited(self, purpose: str, name: SeriesName, result: MatchResult) -> None:
        """Store the games of a match that both sides finished. A candidate's own forfeit ends its gate."""
        is_candidate = name.version.verdict is None
        is_worth_splitting = not (name.opponent.variant_of and result.opponent_fault) and not (
            is_candidate and result.fault
        )
        parts = [result]
        if is_worth_splitting:
            parts += split_around_forfeits(result, partial(self._play, purpose), MAX_FORFEITS_FOUND)
        if own := next((part for part in parts if part.fault), None):
            self._forfeits.keep(own)
        if own and own.fault and is_candidate:
            raise CandidateForfeited(own.fault)
        self._add(name, result.match, parts)

    def _worth_playing(self, name: SeriesName) -> int:
        """The length to play a series up to, which weighs the cost of one more batch against games left unused."""
        series = self.series(name)
        if not series.ticks:
            return 0
        game_us = max(series.other_us + 1e6 * series.think_seconds / series.ticks, BATCH_US / MAX_AHEAD)
        games_a_batch = BATCH_US / game_us  # that cost as much as one more batch
        expected = max(len(series.scores) / self.rotation, games_a_batch)  # in each seat, before the test ends
        return len(series.scores) + self.rotation * min(int(math.sqrt(2 * expected * games_a_batch)), MAX_AHEAD)

    def _add(self, name: SeriesName, match: Match, parts: Sequence[MatchResult]) -> None:
        """Add a match to its series. Any game that is in no whole part counts as forfeited."""
        series, whole = self.series(name), [part for part in parts if not any(part.forfeits)]

        def joined(earlier: Sequence[float | None], values: Sequence[Floats]) -> tuple[float | None, ...]:
            games = np.full(match.first_game + match.games, np.nan)
            games[: len(earlier)] = np.array(earlier, float)
            for part, each in zip(whole, values, strict=True):
                games[part.match.first_game :][: part.match.games] = each
            return tuple(games.tolist())

        measures = dict(series.measures)
        for measure in whole[0].measures if whole and match.first_game < MEASURED_GAMES else ():
            values = [part.measures.get(measure, np.zeros(part.match.games)) for part in whole]
            measures[measure] = joined(measures.get(measure, ()), values)[:MEASURED_GAMES]
        changes = {
            "scores": joined(series.scores, [part.scores for part in whole]),
            "opponent_scores": joined(series.opponent_scores, [part.opponent_scores for part in whole]),
            "measures": measures,
            "ticks": series.ticks + sum(part.ticks for part in whole),
            "think_seconds": series.think_seconds + sum(part.think_us * part.ticks for part in whole) / 1e6,
            "other_us": self._other_us(whole[0]) if whole else series.other_us,
            "fault": series.fault or next((part.fault for part in parts if part.fault), None),
            "opponent_fault": series.opponent_fault
            or next((p.opponent_fault for p in parts if p.opponent_fault), None),
        }
        self._save(name, series.model_copy(update=changes))

    def _other_us(self, result: MatchResult) -> float:
        batch_us = BATCH_US * self.rotation / result.match.games
        return 1e6 * result.cpu_seconds / max(result.ticks, 1) - result.think_us - batch_us

    def _save(self, name: SeriesName, series: Series) -> None:
        self._loaded[name.key] = series
        self._store.save_series(name.version.number, name.opponent, name.seeds, series)


def first_games(series: Series, values: Sequence[float | None], games: int | None = None) -> Floats:
    """One of a series' columns, for its counted games or for so many. NaN marks a game that was forfeited."""
    column = np.full(series.counted if games is None else games, np.nan)
    known = np.array(values[: len(column)], float)
    column[: len(known)] = known
    return column


def scores_in(series: Iterable[Series]) -> Floats:
    """The scores of the counted games that both sides finished."""
    scores = np.concatenate([first_games(each, each.scores) for each in series])
    finished: Floats = scores[~np.isnan(scores)]
    return finished


def as_table(rows: Sequence[Floats]) -> Floats:
    """Rows of unequal lengths, with NaN after the shorter ones."""
    table = np.full((len(rows), max(map(len, rows), default=0)), np.nan)
    for place, row in zip(table, rows, strict=True):
        place[: len(row)] = row
    return table
