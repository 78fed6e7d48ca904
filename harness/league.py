"""The league: who is in the field, the games that they owe each other, and the table."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from checks.intervals import Estimate, estimate
from harness.arenas import house_brains, load_arena
from harness.frozen import Frozen
from harness.matches.match import Match, MatchResult, Player
from harness.workspace.folder import Workspace
from harness.workspace.records import Version
from ledger.totals import Totals
from sim.cache import digest_of

PAIRING_GAMES = 8
YARDSTICK_GAMES = 32
VERSIONS_PER_LINE = 2  # older ones retire from the field, so that a round stays quick
POINTS_FOR_A_WIN = 3


@dataclass(frozen=True)
class Entrant:
    player: Player
    role: str
    version: Version | None = None


class Result(Frozen):
    """Enough to play the match again."""

    brains: tuple[str, str]
    role: str
    seed: int
    ticks: int
    scores: tuple[float, ...]
    opponent_scores: tuple[float, ...]
    forfeits: tuple[int, int]


class Game(NamedTuple):
    score: float
    opponent_score: float
    void: bool  # a brain forfeited


@dataclass(frozen=True)
class Row:
    name: str
    role: str
    won: int
    drawn: int
    lost: int
    score: Estimate
    lineage: Totals | None

    @property
    def played(self) -> int:
        return self.won + self.drawn + self.lost

    @property
    def points(self) -> int:
        return POINTS_FOR_A_WIN * self.won + self.drawn


class League:
    def __init__(self, workspace: Workspace, reference: str) -> None:
        self._workspace, self._reference = workspace, reference
        self._arena, self._house = load_arena(reference), house_brains(reference)

    def field(self) -> list[Entrant]:
        """The house rivals, and each line's newest authored versions. Yardsticks never enter."""
        store, roles = self._workspace.store, self._arena.roles
        house = {role.starter: role.name for role in roles.values()}
        for role in roles.values():
            house |= dict.fromkeys(role.rivals, self._arena.opposite(role).name)
        entrants = [Entrant(Player(name, self._house[name]), role) for name, role in house.items()]
        for line in store.lines().values():
            if line.arena == self._reference:
                authored = [version for version in store.versions(line.name)[1:] if version.accepted]
                entrants += [Entrant(store.player(v), line.role, v) for v in authored[-VERSIONS_PER_LINE:]]
        return entrants

    def round(self) -> list[Match]:
        """The matches that complete a round robin of the field."""
        owed = [(one, other) for one, other, result in self._fixtures(self.field()) if not result]
        return [self._match(one.player, other.player, one.role, PAIRING_GAMES) for one, other in owed]

    def yardstick_matches(self, version: Version) -> list[Match]:
        store, played = self._workspace.store, self._results(held_out=True)
        role = self._arena.roles[store.line(version.line).role]
        owed = [Player(name, self._house[name]) for name in role.yardsticks if (version.name, name) not in played]
        return [self._match(store.player(version), each, role.name, YARDSTICK_GAMES) for each in owed]

    def enter(self, results: Sequence[MatchResult], held_out: bool) -> None:
        with self._workspace.transaction():
            for result in results:
                match = result.match
                record = Result(
                    brains=(self._workspace.store.add_brain(match.player.brain), match.opponent.brain.id),
                    role=str(match.role),
                    seed=match.seed,
                    ticks=self._arena.ticks,
                    scores=tuple(result.scores),
                    opponent_scores=tuple(result.opponent_scores),
                    forfeits=result.forfeits,
                )
                names = match.player.name, match.opponent.name
                self._workspace.connection.execute(
                    "INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                    (self._reference, self._arena.rules_version, held_out, *names, record.model_dump_json()),
                )

    def table(self) -> list[Row]:
        field = self.field()
        games: dict[str, list[Game]] = {}
        for one, other, result in self._fixtures(field):
            if result:
                pairs = list(zip(result.scores, result.opponent_scores, strict=True))
                void = any(result.forfeits)
                games.setdefault(one.player.name, []).extend(Game(a, b, void) for a, b in pairs)
                games.setdefault(other.player.name, []).extend(Game(b, a, void) for a, b in pairs)
        rows = [self._row(each, games[each.player.name]) for each in field if each.player.name in games]
        return sorted(rows, key=lambda row: (row.role, -row.points / row.played, -row.score.mean))

    def yardstick_scores(self) -> dict[str, dict[str, Estimate]]:
        """By version, then by yardstick. Only people see these."""
        scores: dict[str, dict[str, Estimate]] = {}
        for (name, yardstick), result in self._results(held_out=True).items():
            scores.setdefault(name, {})[yardstick] = estimate(result.scores)
        return scores

    def _row(self, entrant: Entrant, games: list[Game]) -> Row:
        version = entrant.version
        lineage = self._workspace.lineage_cost(version.line, version.number) if version else None
        won = sum(game.score > game.opponent_score for game in games)
        drawn = sum(game.score == game.opponent_score and not game.void for game in games)
        # A forfeit is a loss, but its nominal score would swamp the mean.
        scores = [game.score for game in games if not game.void] or [game.score for game in games]
        return Row(entrant.player.name, entrant.role, won, drawn, len(games) - won - drawn, estimate(scores), lineage)

    def _fixtures(self, field: Sequence[Entrant]) -> Iterator[tuple[Entrant, Entrant, Result | None]]:
        """Each pairing, with its result unless a house brain has changed since."""
        played = self._results(held_out=False)
        for other, one in itertools.combinations(field, 2):
            if len(self._arena.roles) == 1 or one.role != other.role:
                result = played.get((one.player.name, other.player.name))
                brains = one.player.brain.id, other.player.brain.id
                yield one, other, result if result and result.brains == brains else None

    def _match(self, player: Player, opponent: Player, role: str, games: int) -> Match:
        seed = int(digest_of("league", player.brain.id, opponent.brain.id)[:12], 16)
        return Match(self._reference, player, opponent, games, seed, role=role)

    def _results(self, held_out: bool) -> dict[tuple[str, str], Result]:
        rows = self._workspace.connection.execute(
            "SELECT player, opponent, record FROM results WHERE arena = ? AND rules_version = ? AND held_out = ? "
            "ORDER BY id",
            (self._reference, self._arena.rules_version, held_out),
        )
        return {(player, opponent): Result.model_validate_json(record) for player, opponent, record in rows}
