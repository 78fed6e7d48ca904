"""Commands that report on a workspace: the league and notebooks."""

from typing import Annotated

import typer

from harness.cli.options import HERE, NOTHING_YET, AsJson, Folder, reading

league = typer.Typer(help="The league.", no_args_is_help=True)


@league.command()
def table(
    arena: Annotated[str | None, typer.Option(help="The newest line's arena by default.")] = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """The standings of the current field."""
    from harness.arenas import DEFAULT_ARENA, arena_reference
    from harness.cli.terminal import ESTIMATE_NOTE, dollars, estimate_json, show, show_json, show_table
    from harness.league import League

    with reading(workspace) as opened:
        newest = [DEFAULT_ARENA, *(line.arena for line in opened.store.lines().values())][-1]
        rows = League(opened, arena_reference(arena) if arena else newest).table()
    if as_json:
        return show_json(
            [
                vars(row)
                | estimate_json(row.score)
                | {"played": row.played, "points": row.points, "lineage": row.lineage and row.lineage.as_json()}
                for row in rows
            ]
        )
    if not rows:
        return show(NOTHING_YET)
    several_roles = len({row.role for row in rows}) > 1
    cells = [
        (
            row.name + f" ({row.role})" * several_roles,
            *(row.played, row.won, row.drawn, row.lost, row.points, row.score),
            dollars(row.lineage.total_usd, row.lineage.estimated) if row.lineage else "",
        )
        for row in rows
    ]
    show_table(("Brain", "Played", "Won", "Drawn", "Lost", "Points", "Mean score", "Lineage"), cells)
    return show(ESTIMATE_NOTE) if any(row.lineage and row.lineage.estimated for row in rows) else None


@league.command()
def yardsticks(workspace: Folder = HERE, as_json: AsJson = False) -> None:
    """Each accepted version's score against the held-out brains."""
    from harness.cli.terminal import estimate_json, show, show_json, show_table
    from harness.history import history

    with reading(workspace) as opened:
        standings = [each for line in opened.store.lines() for each in history(opened, line)]
    rows = [(each.version.name, name, score) for each in standings for name, score in each.yardsticks.items()]
    if as_json:
        show_json([{"name": name, "yardstick": other, **estimate_json(score)} for name, other, score in rows])
    elif rows:
        show_table(("Version", "Yardstick", "Score", "Games"), [(*row, row[2].count) for row in rows], (0, 1))
    else:
        show(NOTHING_YET)


def notebook(
    line: str,
    search: Annotated[str, typer.Option(help="Only entries that hold all of these words.")] = "",
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """A line's notes and verdicts."""
    from harness import notebook as notebooks
    from harness.cli.terminal import show, show_json
    from harness.prompts import say

    with reading(workspace) as opened:
        entries = notebooks.entries(opened.store, opened.store.line(line).name)
        is_outside = line in opened.store.outside_lines()
    found = notebooks.search(entries, search)
    if as_json:
        return show_json([vars(entry) | {"outside_author": is_outside} for entry in found])
    show("\n\n".join(say("entry", entry=entry, brief=False) for entry in found) or "No entry holds those words.")
    return show(f"\n{say('outside_author')}") if is_outside else None
