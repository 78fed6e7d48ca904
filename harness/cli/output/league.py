"""Prints a league's table, rounds, titles and matrix."""

import json
from dataclasses import asdict

from checks.title import ROUNDS
from harness.cli.terminal import estimate_json, marked, show, show_columns, show_json, show_outside_note
from harness.evaluation.league.store import LeagueStore, Round, TitleChange
from harness.evaluation.league.table import TableRow, matrix, table
from harness.formatting import ESTIMATE_NOTE, dollars
from harness.workspace.lineage import Lineages

NO_ROUNDS = "No round has been played. Try: harness league round"
ALL_DRAWN = (
    "Every game was drawn, as with shared rewards. So ratings and the title mean nothing, and For gives the order."
)
MAX_LISTED = 20


def show_table(league_store: LeagueStore, rounds: int | None, as_json: bool) -> None:
    found = table(league_store, rounds)
    if as_json:
        return show_json([_row_json(row) for row in found.rows])
    if rows := found.rows:
        first, last, has_roles = found.rounds[0], found.rounds[-1], league_store.arena.is_mixed
        order, average = ("each role's margin", "of its role") if has_roles else ("points", "brain")
        show(f"Round {last}" if first == last else f"Rounds {first} to {last} together, in order of {order} a game")
        headings = ("Brain", "Played", "Won", "Drawn", "Lost", "For", "Against", "Points", "Rating", "Lineage")
        show_columns(headings, [_cells(row, has_roles) for row in rows])
        show(
            f"\nA rating is the margin over the average {average}, in {league_store.arena.unit}, with its 95% interval."
        )
        is_held = any(row.holds_title for row in rows)
        show("* holds the title." if is_held else f"The title is vacant. It takes {ROUNDS} rounds to win.")
    notes = {
        NO_ROUNDS: not rows,
        ALL_DRAWN: rows and all(row.record.drawn == row.record.played for row in rows),
        ESTIMATE_NOTE: any(row.lineage and row.lineage.estimated for row in rows),
        f"Joining at the next round: {', '.join(found.waiting)}.": rows and found.waiting,
        f"Round {found.unfinished} is not finished, and is left out.": found.unfinished,
        f"Rounds left out for being under other rules: {(others := league_store.rounds_under_other_rules())}.": others,
    }
    for note in filter(notes.get, notes):
        show(note)
    return show_outside_note(any(row.outside_author for row in rows))


def _cells(row: TableRow, has_roles: bool) -> tuple[object, ...]:
    record = row.record
    name = marked(row.name, row.outside_author) + " *" * row.holds_title + f" ({row.role})" * has_roles
    return (
        name + " (retired)" * (not row.active),
        *(record.played, record.won, record.drawn, record.lost),
        *(f"{each:.1f}".removesuffix(".0") for each in (record.scored_for, record.scored_against)),
        *(record.points, row.rating or ""),
        dollars(row.lineage.total_usd, row.lineage.estimated) if row.lineage else "",
    )


def _row_json(row: TableRow) -> dict[str, object]:
    facts = {name: value for name, value in vars(row).items() if name != "record"}
    return facts | {
        **asdict(row.record),
        "lost": row.record.lost,
        "points": row.record.points,
        "rating": row.rating and row.rating.mean,
        "ci95": row.rating and row.rating.interval,
        "lineage": row.lineage and row.lineage.as_json(),
    }


def show_round(league_store: LeagueStore, played: Round, as_json: bool) -> None:
    """As JSON it is one line, since a continuous league prints one after another."""
    from harness.prompts import say  # slow to import, and a table needs none of it

    stored = league_store.matches(played.number)
    if as_json:
        crownings = [_crowning_json(played.number, each) for each in played.crownings]
        facts = {"round": played.number, "brains": len(played.field), "matches": len(stored), "titles": crownings}
        return print(json.dumps(facts), flush=True)
    games = sum(each.fixture.games for each in stored)
    show(f"Round {played.number}: {len(played.field)} brains, {len(stored)} matches, {games:,} games.")
    sides = ((each.fixture.player, each.fixture.opponent, each.outcome) for each in stored)
    faults = {
        entrant.name: fault
        for *entrants, outcome in sides
        for entrant, fault in zip(entrants, outcome.faults if outcome else (), strict=False)
        if fault
    }
    for name, fault in faults.items():
        show(f"  {name}: {say('forfeit', fault=fault)}")
    for crowning in played.crownings:
        show(f"  {crowning.holder.name} takes the title{_how(crowning)}.")
    return None


def _how(crowning: TitleChange) -> str:
    if not crowning.previous:
        return ", which was vacant"
    how = f"with a lead of {crowning.lead}" if crowning.lead else "which had retired or was forfeiting"
    return f" from {crowning.previous.name}, {how}"


def _crowning_json(number: int, crowning: TitleChange) -> dict[str, object]:
    return {
        "round": number,
        **crowning.holder.model_dump(include={"name", "role", "brain"}),
        "previous": crowning.previous and crowning.previous.name,
        "lead": crowning.lead and estimate_json(crowning.lead),
    }


def show_titles(league_store: LeagueStore, as_json: bool) -> None:
    crownings, lineages = league_store.crownings(), Lineages(league_store.workspace)
    marks = [lineages.has_outside_author(each.holder.name) for _, each in crownings]
    if as_json:
        return show_json(
            [_crowning_json(*each) | {"outside_author": mark} for each, mark in zip(crownings, marks, strict=True)]
        )
    for (number, each), mark in zip(crownings, marks, strict=True):
        role = f" for {each.holder.role}" * league_store.arena.is_mixed
        show(f"Round {number}: {marked(each.holder.name, mark)} took the title{role}{_how(each)}.")
    return show_outside_note(any(marks)) if crownings else show(f"Nobody has held the title. It takes {ROUNDS} rounds.")


def show_matrix(league_store: LeagueStore, retired: bool, as_json: bool) -> None:
    found = matrix(league_store, retired)
    if as_json:
        cells = {name: {other: estimate_json(each) for other, each in row.items()} for name, row in found.cells.items()}
        reversals = [
            vars(each) | {name: estimate_json(getattr(each, name)) for name in ("league_lead", "yardstick_lead")}
            for each in found.reversals
        ]
        return show_json(vars(found) | {"cells": cells, "reversals": reversals})
    if not found.names:
        return show(NO_ROUNDS)
    rows = [
        (
            f"{number} {marked(name, name in found.outside_authors)}",
            *(str(found.cells[name].get(each, "·")).replace(" ", "") for each in found.names),
        )
        for number, name in enumerate(found.names, 1)
    ]
    show_columns(("", *map(str, range(1, len(rows) + 1))), rows)
    show(
        f"\nCells are the row's margin over the column in all rounds, in {league_store.arena.unit}, with 95% intervals."
    )
    _show_some([f"Cycle: {' beats '.join((*each, each[0]))}." for each in found.cycles], "No cycle is significant.")
    opposite = [
        f"Opposite orders: {each.league_prefers} leads {each.yardsticks_prefer} by {each.league_lead} {each.by}, "
        f"but trails it by {each.yardstick_lead} on the yardsticks."
        for each in found.reversals
    ]
    _show_some(opposite, "No pair is clearly ranked one way by the league and the other by the yardsticks.")
    if found.unscored:
        show(f"{len(found.unscored)} of these have no yardstick scores to compare: `harness league yardsticks --all`.")
    return show_outside_note(bool(found.outside_authors))


def _show_some(lines: list[str], otherwise: str) -> None:
    show("\n".join(lines[:MAX_LISTED]) or otherwise)
    if len(lines) > MAX_LISTED:
        show(f"… and {len(lines) - MAX_LISTED:,} more, which --json lists.")
