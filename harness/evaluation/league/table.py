"""The league table, and the head-to-head matrix with what it shows."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from checks import ladder, title
from checks.intervals import Estimate
from checks.ratings import is_measured, ratings, weighted
from checks.standings import ResultCounts, pooled, records
from harness.evaluation.league.field import field
from harness.evaluation.league.rounds import leaders_too_new
from harness.evaluation.league.scorecards import held_out_scores
from harness.evaluation.league.store import LeagueStore, Round, StoredMatch
from harness.formatting import footnotes
from harness.workspace.lineage_cost import Lineages
from harness.workspace.records import Entrant
from harness.workspace.version_names import line_of
from ledger.totals import Totals

ALL_DRAWN = (
    "Every game was drawn, as with shared rewards. So ratings and the title mean nothing, and For gives the order."
)


@dataclass(frozen=True)
class TableRow:
    """One brain's place in the table."""

    name: str
    role: str
    brain: str
    record: ResultCounts
    rating: Estimate | None
    lineage: Totals | None
    outside_author: bool
    holds_title: bool
    active: bool
    replay: bool

    @property
    def counts(self) -> list[str]:
        """Its games played, won, drawn and lost, and its scores for and against, as they are written."""
        record = self.record
        games = (record.played, record.won, record.drawn, record.lost)
        scores = (record.scored_for, record.scored_against)
        return [*map(str, games), *(f"{each:.1f}".removesuffix(".0") for each in scores)]

    def json_fields(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "record"} | {
            **asdict(self.record),
            "lost": self.record.lost,
            "points": self.record.points,
            "rating": self.rating and self.rating.mean,
            "ci95": self.rating and self.rating.interval,
        }


@dataclass(frozen=True)
class Table:
    """The standings of some rounds together."""

    rounds: range
    rows: list[TableRow]
    waiting: list[str]  # in the field, and not yet in these rounds
    leaders_too_new: list[str]  # for which a title stays vacant
    unfinished: int | None  # a round that is under way, or was interrupted
    under_other_rules: int  # how many rounds were, and so are left out
    unit: str
    has_roles: bool

    @property
    def heading(self) -> str:
        """Which rounds it adds up. It must have some."""
        first, last = self.rounds[0], self.rounds[-1]
        order = "each role's margin" if self.has_roles else "points"
        return f"Round {last}" if first == last else f"Rounds {first} to {last} together, in order of {order} a game"

    @property
    def rating_note(self) -> str:
        average = "of its role" if self.has_roles else "brain"
        return f"A rating is the margin over the average {average}, in {self.unit}, with its 95% interval."

    @property
    def notes(self) -> list[str]:
        """The sentences that go under it."""
        notes = []
        if self.rows and all(row.record.drawn == row.record.played for row in self.rows):
            notes.append(ALL_DRAWN)
        for name in self.leaders_too_new:
            notes.append(
                f"{name} is top over the last {title.ROUNDS} rounds but has not played in all of them, "
                "so the title stays vacant for now."
            )
        if self.rows and self.waiting:
            notes.append(f"Joining at the next round: {', '.join(self.waiting)}.")
        if self.unfinished:
            notes.append(f"Round {self.unfinished} is not finished, and is left out.")
        if self.under_other_rules:
            notes.append(f"Rounds left out for being under other rules: {self.under_other_rules}.")
        return notes + footnotes(
            estimated=any(row.lineage and row.lineage.estimated for row in self.rows),
            replay=any(row.replay for row in self.rows),
            outside_author=any(row.outside_author for row in self.rows),
        )


@dataclass(frozen=True)
class Matrix:
    """Each brain's margin over each other, with the cycles and reversals among them."""

    names: list[str]
    cells: dict[str, dict[str, Estimate]]
    cycles: list[tuple[str, ...]]
    reversals: list[ladder.Reversal]
    unscored: list[str]  # on the yardsticks
    outside_authors: list[str]

    @property
    def cycle_notes(self) -> list[str]:
        return [f"Cycle: {' beats '.join((*each, each[0]))}." for each in self.cycles]

    @property
    def reversal_notes(self) -> list[str]:
        return [
            f"Opposite orders: {each.league_prefers} leads {each.yardsticks_prefer} by {each.league_lead} {each.by}, "
            f"but trails it by {each.yardstick_lead} on the yardsticks."
            for each in self.reversals
        ]


def table(league_store: LeagueStore, rounds: int | None = title.ROUNDS) -> Table:
    """The table of the last finished rounds together, or for None, of all."""
    stored = league_store.rounds(rounds + 1 if rounds else -1)
    played = [each for each in stored if each.finished][-(rounds or len(stored)) :]
    numbers = range(played[0].number, played[-1].number + 1) if played else range(0)
    entrants, active = _entrants(played), {each.key: each for each in field(league_store)}
    meetings = pooled(league_store.meetings(numbers.start, numbers.stop - 1))
    rated, names = ratings(meetings, {key: each.role for key, each in entrants.items()}), _names(entrants)
    lineages = Lineages(league_store.workspace)
    replays = {name for name, line in league_store.workspace.store.lines().items() if line.replay}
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
            replay=line_of(entrants[key].name) in replays,
        )
        for key, record in records(meetings).items()
    ]
    rows.sort(
        key=lambda row: (row.role, *(-each for each in row.record.standing(league_store.arena.is_mixed)), row.name)
    )
    return Table(
        rounds=numbers,
        rows=rows,
        waiting=[each.name for key, each in active.items() if key not in meetings],
        leaders_too_new=[each.name for each in leaders_too_new(league_store)],
        unfinished=next((each.number for each in stored if not each.finished), None),
        under_other_rules=league_store.rounds_under_other_rules(),
        unit=league_store.arena.unit,
        has_roles=league_store.arena.is_mixed,
    )


def matrix(league_store: LeagueStore, retired: bool = False) -> Matrix:
    """The matrix of every finished round's games, among the current field or with the retired too."""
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
    lineages = Lineages(league_store.workspace)
    return Matrix(
        names=order,
        cells=cells,
        cycles=ladder.cycles(meetings, order),
        reversals=ladder.reversals(meetings, held_out),
        unscored=[name for name in order if has_yardsticks and not held_out[name]],
        outside_authors=[name for name in order if lineages.has_outside_author(name)],
    )


def matches_of_cells(league_store: LeagueStore) -> dict[frozenset[str], list[StoredMatch]]:
    """The matches behind each cell of the matrix, by the pair's names."""
    played = [each for each in league_store.rounds() if each.finished]
    names, found = _names(_entrants(played)), dict[frozenset[str], list[StoredMatch]]()
    keys, last = [entrant.key for entrant in field(league_store)], played[-1].number if played else 0
    for match in league_store.among(keys, last):
        pair = frozenset(names[side.key] for side in (match.fixture.player, match.fixture.opponent))
        found.setdefault(pair, []).append(match)
    return found


def _entrants(rounds: Sequence[Round]) -> dict[str, Entrant]:
    return {each.key: each for played in rounds for each in played.field}


def _names(entrants: dict[str, Entrant]) -> dict[str, str]:
    """The name to show for each key. It stays with the latest code that bore it, and earlier code shows its hash."""
    latest = {each.name: key for key, each in entrants.items()}
    return {key: each.name if latest[each.name] == key else key for key, each in entrants.items()}
