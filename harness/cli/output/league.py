"""What the `league` commands print."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from checks.intervals import mean_score
from checks.title import ROUNDS
from harness.arenas.registry import load_arena
from harness.cli.terminal import show, show_columns, show_lines, show_some
from harness.evaluation.league.scorecards import Scorecard
from harness.evaluation.league.store import StoredMatch, TitleChange
from harness.evaluation.league.table import Matrix, Table, TableRow
from harness.formatting import footnotes, marked, total_cost
from harness.reports.league import RoundReport, Title

if TYPE_CHECKING:
    from harness.evaluation.league.verification import Verification

NO_ROUNDS = "No round has been played. Try: harness league round"
NOBODY = "There is no brain of yours to score. Try `harness league add FILE.py`, or --all for the house brains."
MAX_LISTED = 20


def show_standings(table: Table) -> None:
    if not table.rows:
        return show_lines([NO_ROUNDS, *table.notes])
    show(table.heading)
    headings = ("Brain", "Played", "Won", "Drawn", "Lost", "For", "Against", "Points", "Rating", "Lineage")
    show_columns(headings, [_cells(row, table.has_roles) for row in table.rows])
    show(f"\n{table.rating_note}")
    is_held = any(row.holds_title for row in table.rows)
    show("* holds the title." if is_held else f"The title is vacant. It takes {ROUNDS} rounds to win.")
    return show_lines(table.notes)


def _cells(row: TableRow, has_roles: bool) -> tuple[object, ...]:
    name = marked(row.name, row.outside_author)
    if row.holds_title:
        name += " *"
    if has_roles:
        name += f" ({row.role})"
    if not row.active:
        name += " (retired)"
    return name, *row.counts, row.record.points, row.rating or "", total_cost(row.lineage) if row.lineage else ""


def show_round(report: RoundReport) -> None:
    from harness.prompts import say  # slow to import, and a table needs none of it

    games = sum(each.fixture.games for each in report.matches)
    show(f"Round {report.number}: {report.brains} brains, {len(report.matches)} matches, {games:,} games.")
    faults = {
        entrant.name: fault
        for match in report.matches
        if match.outcome
        for entrant, fault in zip((match.fixture.player, match.fixture.opponent), match.outcome.faults, strict=False)
        if fault
    }
    show_lines(f"  {name}: {say('forfeit', fault=fault)}" for name, fault in faults.items())
    show_lines(f"  {each.change.holder.name} takes the title{_how(each.change)}." for each in report.titles)


def _how(change: TitleChange) -> str:
    if not change.previous:
        return ", which was vacant"
    how = f"with a lead of {change.lead}" if change.lead else "which had retired or was forfeiting"
    return f" from {change.previous.name}, {how}"


def show_titles(titles: Sequence[Title], has_roles: bool) -> None:
    if not titles:
        show(f"Nobody has held the title. It takes {ROUNDS} rounds.")
    for each in titles:
        holder = marked(each.change.holder.name, each.outside_author)
        role = f" for {each.change.holder.role}" if has_roles else ""
        show(f"Round {each.round}: {holder} took the title{role}{_how(each.change)}.")
    show_lines(footnotes(outside_author=any(each.outside_author for each in titles)))


def show_matrix(matrix: Matrix, unit: str) -> None:
    if not matrix.names:
        return show(NO_ROUNDS)
    rows = [
        (
            f"{number} {marked(name, name in matrix.outside_authors)}",
            *(str(matrix.cells[name].get(each, "·")).replace(" ", "") for each in matrix.names),
        )
        for number, name in enumerate(matrix.names, 1)
    ]
    show_columns(("", *map(str, range(1, len(rows) + 1))), rows)
    show(f"\nCells are the row's margin over the column in all rounds, in {unit}, with 95% intervals.")
    show_some(matrix.cycle_notes or ["No cycle is significant."], MAX_LISTED)
    no_reversal = "No pair is clearly ranked one way by the league and the other by the yardsticks."
    show_some(matrix.reversal_notes or [no_reversal], MAX_LISTED)
    if matrix.unscored:
        show(f"{len(matrix.unscored)} of these have no yardstick scores to compare: `harness league yardsticks --all`.")
    return show_lines(footnotes(outside_author=bool(matrix.outside_authors)))


def show_scorecards(by_format: Mapping[str, Sequence[Scorecard]], unit: str) -> None:
    if not (cards := [card for each in by_format.values() for card in each]):
        return show(NOBODY)
    names = list(dict.fromkeys(name for card in cards for name in card.yardsticks))
    rows = [
        (
            marked(card.name, card.outside_author) + (f" in {form}" if len(by_format) > 1 else ""),
            *(card.yardsticks.get(name, "") for name in names),
            (card.held_out or "") if card.has_yardsticks else "not held out",
            card.visible or "",
            card.gap or "",
        )
        for form, each in by_format.items()
        for card in each
    ]
    show_columns(("Brain", *names, "Held out", "Visible", "Gap"), rows)
    show(f"\nScores are in {unit}, with 95% intervals. Visible is the mean against the rivals.")
    if any(card.gap for card in cards):
        show("Gap is visible less held out. If it grows under one brief, the line may be fitting its rivals.")
    if broken := dict.fromkeys(name for card in cards for name in card.forfeited):
        show(f"Scores are missing where an opponent forfeited: {', '.join(broken)}. `harness league retire` drops one.")
    if not all(card.has_yardsticks for card in cards):
        show("With no yardstick, a score is not held out. Add one with `harness league add FILE.py --yardstick`.")
    return show_lines(footnotes(outside_author=any(card.outside_author for card in cards)))


def show_matches(matches: Sequence[StoredMatch]) -> None:
    rows = [
        (
            each.id,
            each.round or "",
            each.fixture.player.key,
            each.fixture.opponent.key,
            _score(each),
            each.fixture.games,
            each.rules,
            each.fixture.seed,
        )
        for each in matches
    ]
    headings = ("Match", "Round", "Brain", "Against", "Score", "Games", "Rules", "Seed")
    return show_columns(headings, rows, (2, 3)) if rows else show("No match has been played. Try: harness league round")


def _score(match: StoredMatch) -> object:
    assert match.outcome
    trials = load_arena(match.arena).trials(match.fixture.ticks)
    return "forfeit" if any(match.outcome.faults) else mean_score(match.outcome.scores, trials)


def show_verifications(findings: Sequence["Verification"]) -> None:
    failed = [each for each in findings if each.state != "same"]
    for each in failed:
        fixture = each.match.fixture
        show(
            f"Match {each.match.id}, {fixture.player.name} against {fixture.opponent.name}: {each.state}. {each.detail}"
        )
    show(f"{len(findings) - len(failed):,} of {len(findings):,} matches gave exactly their stored scores.")
