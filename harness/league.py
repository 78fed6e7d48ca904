"""The league: who is in the field, the games that they owe each other, and the table."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from checks.intervals import Estimate, estimate
from harness.arenas import house_brains, load_arena
from harness.frozen import Frozen
from harness.matches.match import Match, MatchResult, Player
from harness.workspace.folder import Workspace
from harness.workspace.records import Version
from ledger.totals import Totals
from sim.cache import digest_of

PAIRING_GAMES = 12
YARDSTICK_GAMES = 48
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
        played = self._results(held_out=False)
        pairs = [(one, other) for one, other in self._pairings(self.field()) if _key(one, other) not in played]
        return [self._match(one.player, other.player, one.role, PAIRING_GAMES) for one, other in pairs]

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
        field, played = self.field(), self._results(held_out=False)
        games: dict[str, list[tuple[float, float]]] = {}
        for one, other in self._pairings(field):
            if result := played.get(_key(one, other)):
                pairs = list(zip(result.scores, result.opponent_scores, strict=True))
                games.setdefault(one.player.name, []).extend(pairs)
                games.setdefault(other.player.name, []).extend(pair[::-1] for pair in pairs)
        rows = [self._row(each, games[each.player.name]) for each in field if each.player.name in games]
        return sorted(rows, key=lambda row: (row.role, -row.points / row.played, -row.score.mean))

    def yardstick_scores(self) -> dict[str, dict[str, Estimate]]:
        """By version, then by yardstick. Only people see these."""
        scores: dict[str, dict[str, Estimate]] = {}
        for (name, yardstick), result in self._results(held_out=True).items():
            scores.setdefault(name, {})[yardstick] = estimate(result.scores)
        return scores

    def _row(self, entrant: Entrant, games: list[tuple[float, float]]) -> Row:
        own, others = np.array(games).T
        version = entrant.version
        lineage = self._workspace.lineage_cost(version.line, version.number) if version else None
        won, drawn, lost = (int(each.sum()) for each in (own > others, own == others, own < others))
        return Row(entrant.player.name, entrant.role, won, drawn, lost, estimate(own), lineage)

    def _pairings(self, field: Sequence[Entrant]) -> list[tuple[Entrant, Entrant]]:
        symmetric = len(self._arena.roles) == 1
        return [(b, a) for a, b in itertools.combinations(field, 2) if symmetric or a.role != b.role]

    def _match(self, player: Player, opponent: Player, role: str, games: int) -> Match:
        seed = int(digest_of("league", player.brain.id, opponent.brain.id)[:12], 16)
        return Match(self._reference, player, opponent, games, seed, role=role)

    def _results(self, held_out: bool) -> dict[tuple[str, str], Result]:
        rows = self._workspace.connection.execute(
            "SELECT player, opponent, record FROM results WHERE arena = ? AND rules_version = ? AND held_out = ?",
            (self._reference, self._arena.rules_version, held_out),
        )
        return {(player, opponent): Result.model_validate_json(record) for player, opponent, record in rows}


def _key(one: Entrant, other: Entrant) -> tuple[str, str]:
    return one.player.name, other.player.name
