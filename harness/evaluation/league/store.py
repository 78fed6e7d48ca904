"""One arena's stored rounds and matches. It sees only those played under today's rules."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from checks.intervals import Estimate
from checks.standings import Meeting
from harness.arenas.registry import formats_of, load_arena, rules_id
from harness.errors import BadInput
from harness.matches.match import Fault, Match, MatchResult
from harness.validation import Frozen
from harness.workspace.folder import Workspace
from harness.workspace.records import Entrant


class Fixture(Frozen):
    """The terms of a match, which are enough to play it again."""

    player: Entrant
    opponent: Entrant
    seed: int
    games: int
    ticks: int


class MatchOutcome(Frozen):
    """The stored result of a match: each game's scores, and either side's fault."""

    scores: tuple[float, ...]
    opponent_scores: tuple[float, ...]
    faults: tuple[Fault | None, Fault | None]

    @classmethod
    def of(cls, result: MatchResult) -> "MatchOutcome":
        faults = result.fault, result.opponent_fault
        return cls(scores=tuple(result.scores), opponent_scores=tuple(result.opponent_scores), faults=faults)


class TitleChange(Frozen):
    """A brain's taking of a role's title."""

    holder: Entrant
    previous: Entrant | None
    lead: Estimate | None


class Round(Frozen):
    """A round of a league, finished or not."""

    number: int
    field: tuple[Entrant, ...]
    games: int
    queue: tuple[str, ...]  # entrants' keys, in the order in which they get byes
    line: str | None = None  # the line whose run began it, if a run did
    waves: int = 0  # drawn so far
    finished: bool = False
    crownings: tuple[TitleChange, ...] = ()


@dataclass(frozen=True)
class StoredMatch:
    """A match that has been drawn. It has no round if it is a scoring match, and no outcome until it is played."""

    id: int
    arena: str
    rules: str
    round: int | None
    fixture: Fixture
    outcome: MatchOutcome | None


class LeagueStore:
    """The queries on one arena's rounds and matches, under its present rules."""

    def __init__(self, workspace: Workspace, reference: str) -> None:
        self.workspace, self.reference, self.arena = workspace, reference, load_arena(reference)
        self.rules, self._sql = rules_id(reference), workspace.connection.execute
        self._scope = (reference, self.rules)

    def rounds(self, last: int = -1) -> list[Round]:
        """The last so many rounds, by default all, oldest first."""
        query = "SELECT record FROM rounds WHERE arena = ? AND rules = ? ORDER BY number DESC LIMIT ?"
        return [Round.model_validate_json(record) for (record,) in self._sql(query, (*self._scope, last))][::-1]

    def unfinished_round(self) -> Round | None:
        """The round that is under way or was interrupted, if there is one. Only the last can be."""
        return next((each for each in self.rounds(last=1) if not each.finished), None)

    def delete_round(self, number: int) -> None:
        """Delete a round and its matches."""
        with self.workspace.transaction():
            self._sql("DELETE FROM matches WHERE arena = ? AND rules = ? AND round = ?", (*self._scope, number))
            self._sql("DELETE FROM rounds WHERE arena = ? AND rules = ? AND number = ?", (*self._scope, number))

    def rounds_under_other_rules(self) -> int:
        return int(self._sql("SELECT COUNT(*) FROM rounds WHERE arena = ? AND rules != ?", self._scope).fetchone()[0])

    def save(self, played: Round, **changes: object) -> Round:
        """Store a round with these fields changed, and return it."""
        played = played.model_copy(update=changes)
        self._sql(
            "INSERT OR REPLACE INTO rounds VALUES (?, ?, ?, ?)", (*self._scope, played.number, played.model_dump_json())
        )
        return played

    def crownings(self) -> list[tuple[int, TitleChange]]:
        """Each change of title, with its round."""
        query = """SELECT number, value FROM rounds, json_each(record, '$.crownings')
                   WHERE arena = ? AND rules = ? ORDER BY number"""
        return [(number, TitleChange.model_validate_json(each)) for number, each in self._sql(query, self._scope)]

    def holders(self) -> dict[str, Entrant]:
        """The holder of each role's title."""
        return {each.holder.role: each.holder for _, each in self.crownings()}

    def schedule(self, fixture: Fixture, number: int | None) -> int:
        """Store a match that is still to be played, and return its id."""
        row = (*self._scope, number, fixture.model_dump_json())
        return int(
            self._sql("INSERT INTO matches (arena, rules, round, fixture) VALUES (?, ?, ?, ?)", row).lastrowid or 0
        )

    def enter(self, match_id: int, fixture: Fixture, result: MatchResult) -> None:
        """Store a match's result, unless it already has one."""
        row = (json.dumps(self._meeting(fixture, result)), MatchOutcome.of(result).model_dump_json(), match_id)
        self._sql("UPDATE matches SET summary = ?, outcome = ? WHERE id = ? AND outcome IS NULL", row)

    def meetings(self, first: int, last: int) -> list[Meeting]:
        """The summaries of the finished matches from round `first` to round `last`."""
        query = (
            "SELECT summary FROM matches WHERE arena = ? AND rules = ? AND round BETWEEN ? AND ? AND summary NOT NULL"
        )
        return [Meeting(*json.loads(summary)) for (summary,) in self._sql(query, (*self._scope, first, last))]

    def matches(self, number: int | None) -> list[StoredMatch]:
        """The matches of one round, or for None the scoring matches."""
        return self._stored("arena = ? AND rules = ? AND round IS ?", (*self._scope, number))

    def played(self, number: int | None = None, every: bool = False) -> list[StoredMatch]:
        """The finished matches of a round, by default the latest, or else all."""
        if every:
            return self._stored("arena = ? AND rules = ? AND outcome NOT NULL", self._scope)
        latest = max((each.number for each in self.rounds(last=1)), default=0)
        if number and number > latest:
            raise BadInput(f"There is no round {number}: the league has had {latest}.")
        return [each for each in self.matches(number or latest) if each.outcome]

    def among(self, keys: Collection[str], last_round: int) -> list[StoredMatch]:
        """The rounds' finished matches in which both entrants have one of these keys."""
        sides = " AND ".join(f"json_extract(summary, '$[{n}]') IN (SELECT value FROM json_each(?4))" for n in (0, 1))
        values = (*self._scope, last_round, json.dumps(list(keys)))
        return self._stored(f"arena = ?1 AND rules = ?2 AND round <= ?3 AND {sides}", values)

    def has_played(self, brain_id: str) -> bool:
        """Whether the brain was ever in a round's field, under any rules and in any format."""
        query = "SELECT 1 FROM rounds WHERE arena = ? AND instr(record, ?)"
        return any(self._sql(query, (each, brain_id)).fetchone() for each in formats_of(self.reference))

    def forfeited(self, brain_id: str) -> list[StoredMatch]:
        """The rounds' matches that this brain played, and that either side forfeited."""
        where = "arena = ? AND rules = ? AND round NOT NULL AND instr(outcome, 'tick') AND instr(fixture, ?)"
        return self._stored(where, (*self._scope, brain_id))

    def find(self, match_id: int) -> StoredMatch:
        """The finished match with this id, in any arena and under any rules."""
        if not (found := self._stored("id = ? AND outcome NOT NULL", (min(match_id, 2**62),))):
            raise BadInput(f"No match {match_id} has been played. `harness league matches` lists them.")
        return found[0]

    def match(self, fixture: Fixture, reference: str | None = None) -> Match:
        """A fixture as a match that can be played, by default in this arena."""
        player, opponent = map(self.workspace.store.entered, (fixture.player, fixture.opponent))
        arena = reference or self.reference
        return Match(
            arena, player, opponent, fixture.games, fixture.seed, ticks=fixture.ticks, role=fixture.player.role
        )

    def _stored(self, where: str, values: Sequence[object]) -> list[StoredMatch]:
        rows = self._sql(
            f"SELECT id, arena, rules, round, fixture, outcome FROM matches WHERE {where} ORDER BY id", values
        )
        return [
            StoredMatch(
                id=number,
                arena=arena,
                rules=rules,
                round=played,
                fixture=Fixture.model_validate_json(fixture),
                outcome=outcome and MatchOutcome.model_validate_json(outcome),
            )
            for number, arena, rules, played, fixture, outcome in rows
        ]

    def _meeting(self, fixture: Fixture, result: MatchResult) -> Meeting:
        one, other, games = fixture.player.key, fixture.opponent.key, fixture.games
        if any(result.forfeits):  # a loss, whose nominal score would swamp the real ones
            return Meeting(
                one, other, games, won=0 if result.fault else games, conceded=0 if result.opponent_fault else games
            )
        line = self.arena.scoreline
        mine, theirs = (result.measures[name] for name in line) if line else (result.scores, result.opponent_scores)
        margins = (result.scores - result.opponent_scores) / 2
        return Meeting.of(one, other, margins, (float(mine.sum()), float(theirs.sum())))
