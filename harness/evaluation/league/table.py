"""The league table, and the head-to-head matrix with what it shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from checks import ladder, title
from checks.intervals import Estimate
from checks.ratings import is_measured, ratings, weighted
from checks.standings import ResultCounts, pooled, records
from harness.evaluation.league.field import field
from harness.evaluation.league.scorecards import held_out_scores
from harness.evaluation.league.store import LeagueStore, Round, StoredMatch
from harness.workspace.lineage import Lineages
from harness.workspace.records import Entrant
from ledger.totals import Totals


@dataclass(frozen=True)
class TableRow:
    name: str
    role: str
    brain: str
    record: ResultCounts
    rating: Estimate | None
    lineage: Totals | None
    outside_author: bool
    holds_title: bool
    active: bool


@dataclass(frozen=True)
class Table:
    rounds: range
    rows: list[TableRow]
    waiting: list[str]  # in the field, and not yet in these rounds
    unfinished: int | None  # a round that is under way, or was interrupted


@dataclass(frozen=True)
class Matrix:
    names: list[str]
    cells: dict[str, dict[str, Estimate]]
    cycles: list[tuple[str, ...]]
    reversals: list[ladder.Reversal]
    unscored: list[str]  # on the yardsticks
    outside_authors: list[str]


def table(league_store: LeagueStore, rounds: int | None = title.ROUNDS) -> Table:
    """Of the last finished rounds together, or for None of all."""
    stored = league_store.rounds(rounds + 1 if rounds else -1)
    played = [each for each in stored if each.finished][-(rounds or len(stored)) :]
    numbers = range(played[0].number, played[-1].number + 1) if played else range(0)
    entrants, active = _entrants(played), {each.key: each for each in field(league_store)}
    meetings = pooled(league_store.meetings(numbers.start, numbers.stop - 1))
    rated, names = ratings(meetings, {key: each.role for key, each in entrants.items()}), _names(entrants)
    lineages = Lineages(league_store.workspace)
    holders = {each.key for each in league_store.holders().values()}
    rows = [
        TableRow(
            name=names[key],
            role=entrants[key].role,
            brain=entrants[key].brain,
            record=record,
            rating=rated.get(key),
            lineage=lineages.known_cost(entrants[key].name),
            outside_author=lineages.has_outside_author(entrants[key].name),
            holds_title=key in holders and key in active,
            active=key in active,
        )
        for key, record in records(meetings).items()
    ]
    rows.sort(
        key=lambda row: (row.role, *(-each for each in row.record.standing(league_store.arena.is_mixed)), row.name)
    )
    unfinished = next((each.number for each in stored if not each.finished), None)
    return Table(numbers, rows, [each.name for key, each in active.items() if key not in meetings], unfinished)


def matrix(league_store: LeagueStore, retired: bool = False) -> Matrix:
    """Every finished round's games, among the current field or among all."""
    played = [each for each in league_store.rounds() if each.finished]
    entrants = _entrants(played)
    names, active = _names(entrants), {each.key for each in field(league_store)}
    stored = league_store.meetings(1, played[-1].number if played else 0)
    meetings = pooled(each._replace(one=names[each.one], other=names[each.other]) for each in stored)
    rated = ratings(meetings, {names[key]: each.role for key, each in entrants.items()})
    shown = {
        names[key]: each for key, each in entrants.items() if (retired or key in active) and names[key] in meetings
    }
    order = sorted(shown, key=lambda name: (shown[name].role, -rated[name].mean if name in rated else float("inf")))
    cells = {
        name: {
            other: weighted([each], [1])
            for other, each in meetings[name].items()
            if other in shown and is_measured(each)
        }
        for name in order
    }
    scores = held_out_scores(league_store)
    held_out = {name: scores.get((shown[name].brain, shown[name].role), {}) for name in order}
    has_yardsticks = any(role.yardsticks for role in league_store.arena.seats) or any(held_out.values())
    unscored = [name for name in order if has_yardsticks and not held_out[name]]
    lineages = Lineages(league_store.workspace)
    found = ladder.cycles(meetings, order), ladder.reversals(meetings, held_out)
    return Matrix(order, cells, *found, unscored, [name for name in order if lineages.has_outside_author(name)])


def matches_of_cells(league_store: LeagueStore) -> dict[frozenset[str], list[StoredMatch]]:
    """Those behind each cell of the matrix, by the pair's names."""
    played = [each for each in league_store.rounds() if each.finished]
    names, found = _names(_entrants(played)), dict[frozenset[str], list[StoredMatch]]()
    for each in league_store.among(
        [entrant.key for entrant in field(league_store)], played[-1].number if played else 0
    ):
        found.setdefault(
            frozenset(names[side.key] for side in (each.fixture.player, each.fixture.opponent)), []
        ).append(each)
    return found


def _entrants(rounds: Sequence[Round]) -> dict[str, Entrant]:
    return {each.key: each for played in rounds for each in played.field}


def _names(entrants: dict[str, Entrant]) -> dict[str, str]:
    """A name stays with the latest code that bore it, and earlier code shows its hash."""
    latest = {each.name: key for key, each in entrants.items()}
    return {key: each.name if latest[each.name] == key else key for key, each in entrants.items()}
