"""The `league` commands."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.options import (
    HERE,
    AsJson,
    Cluster,
    Folder,
    Games,
    ImportPaths,
    NoSandbox,
    Workers,
    open_executor,
    open_workspace,
)
from harness.cli.terminal import counting, resumable, show, show_json
from harness.errors import BadInput

if TYPE_CHECKING:
    from harness.evaluation.league.runner import LeagueRunner
    from harness.evaluation.league.store import LeagueStore
    from harness.workspace.folder import Workspace

league = typer.Typer(help="The league, its title and the yardsticks.", no_args_is_help=True)
ArenaName = Annotated[str | None, typer.Option(help="As for `play`. The newest line's by default, or soccer.")]


def _league_store(workspace: "Workspace", arena: str | None) -> "LeagueStore":
    """The league of this arena, or by default of the newest line's."""
    from harness.arenas.plugins import arena_file, is_arena_file
    from harness.arenas.registry import DEFAULT_ARENA
    from harness.evaluation.league.store import LeagueStore

    known = [each for each in workspace.store.arenas() if not is_arena_file(each) or arena_file(each).is_file()]
    return LeagueStore(workspace, workspace.find_arena(arena or [DEFAULT_ARENA, *known][-1]))


@contextlib.contextmanager
def _league_runner(
    root: Path, workers: int | None, no_sandbox: bool, cluster: str | None = None, create: bool = True
) -> Iterator["LeagueRunner"]:
    from harness.evaluation.league.runner import LeagueRunner

    with (
        open_workspace(root, create) as workspace,
        open_executor(workers, no_sandbox, cluster) as executor,
        counting() as watch,
    ):
        yield LeagueRunner(workspace, executor, watch)


@league.command()
def table(
    rounds: Annotated[int, typer.Option(min=1, max=10**9, help="How many of the last rounds to add up.")] = 3,
    every: Annotated[bool, typer.Option("--all", help="Every round, retired brains included.")] = False,
    arena: ArenaName = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """The standings of the last rounds together."""
    from harness.cli.output import league as output
    from harness.evaluation.league.table import table as read_table

    with open_workspace(workspace) as opened:
        found = read_table(_league_store(opened, arena), None if every else rounds)
    return show_json(found.rows) if as_json else output.show_standings(found)


@league.command("round")
def play_rounds(
    rounds: Annotated[int | None, typer.Option(min=1, help="How many to play. One by default.")] = None,
    continuous: Annotated[bool, typer.Option("--continuous", help="Keep playing until stopped.")] = False,
    games: Games = None,
    arena: ArenaName = None,
    workers: Workers = None,
    cluster: Cluster = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Play a round, or finish one that was interrupted."""
    from harness.cli.output import league as output
    from harness.reports.league import read_round

    if continuous and rounds:
        raise BadInput("Give --continuous or --rounds, not both.")
    with resumable(), _league_runner(workspace, workers, no_sandbox, cluster) as runner:
        reference = _league_store(runner.workspace, arena).reference
        for played in runner.rounds(reference, None if continuous else rounds or 1, games):
            report = read_round(_league_store(runner.workspace, reference), played)
            if not as_json:
                output.show_round(report)
            elif continuous:
                show_json(report, indent=None)  # a line for each round
    table(arena=reference, workspace=workspace, as_json=as_json)


@league.command()
def add(
    brains: Annotated[list[str], typer.Argument(help="FILE.py, FILE.py:Class, or the name of a retired brain.")],
    name: Annotated[str | None, typer.Option(help="Its name in the league. The file's or class's by default.")] = None,
    yardstick: Annotated[bool, typer.Option("--yardstick", help="Hold it out, to score others on.")] = False,
    role: Annotated[str | None, typer.Option(help="The role that it plays, where seats differ.")] = None,
    arena: ArenaName = None,
    import_path: ImportPaths = None,
    workers: Workers = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Copy brains into the league, as rivals or as yardsticks. They join at the next round."""
    from harness.arenas.bundle import unpack
    from harness.evaluation.league import members
    from harness.workspace.players import find_player, find_role, own_role

    if name is not None and len(brains) > 1:
        raise BadInput("--name can name only one brain.")
    with open_workspace(workspace) as opened:
        reference = _league_store(opened, arena).reference
        seats = [find_role(reference, role or own_role(each, reference, opened.store)) for each in brains]
        players = [
            (find_player(each, reference, seat, opened.store, HERE, import_path or ()), seat)
            for each, seat in zip(brains, seats, strict=True)
        ]
    added = []
    with _league_runner(workspace, workers, no_sandbox) as runner:
        for player, seat in players:
            league_store = _league_store(runner.workspace, reference)
            added.append(members.add(league_store, runner.play, player, seat, name, yardstick))
            if not as_json:
                place = "is a yardstick, and stays out of the league" if yardstick else "joins at the next round"
                show(f"`{added[-1].entrant.name}` {place}.")
                if player.brain.is_aisoccer:
                    files = (path.as_posix().partition("/")[2] for path in unpack(player.brain.arrays)[2])
                    show(f"Copied: {', '.join(files)}")
    if as_json:
        show_json([each.entrant.model_dump() | {"held_out": each.held_out} for each in added])


@league.command()
def retire(names: list[str], arena: ArenaName = None, workspace: Folder = HERE) -> None:
    """Take brains out of the field, or stop scoring on a yardstick. `league add` brings them back."""
    from harness.evaluation.league import members

    with open_workspace(workspace, create=True) as opened, opened.transaction():
        for name in dict.fromkeys(names):
            members.retire(_league_store(opened, arena), name)
    show(f"Retired from the next round on: {', '.join(names)}.")


@league.command()
def title(arena: ArenaName = None, workspace: Folder = HERE, as_json: AsJson = False) -> None:
    """Who has held the title, and how each took it."""
    from harness.cli.output import league as output
    from harness.reports.league import read_titles

    with open_workspace(workspace) as opened:
        league_store = _league_store(opened, arena)
        titles = read_titles(league_store)
    return show_json(titles) if as_json else output.show_titles(titles, league_store.arena.is_mixed)


@league.command()
def matrix(
    every: Annotated[bool, typer.Option("--all", help="Include retired brains.")] = False,
    arena: ArenaName = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Head-to-head scores, with any cycles and any pairs that the yardsticks rank the other way."""
    from harness.cli.output import league as output
    from harness.evaluation.league.table import matrix as read_matrix

    with open_workspace(workspace) as opened:
        league_store = _league_store(opened, arena)
        found = read_matrix(league_store, every)
    return show_json(found) if as_json else output.show_matrix(found, league_store.arena.unit)


@league.command()
def yardsticks(
    every: Annotated[bool, typer.Option("--all", help="Also score the house brains and retired versions.")] = False,
    games: Games = None,
    arena: ArenaName = None,
    workers: Workers = None,
    cluster: Cluster = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Held-out scores beside visible ones, in each format. It first plays the games that are missing."""
    from harness.arenas.registry import formats_of
    from harness.cli.output import league as output
    from harness.evaluation.league import scorecards as scoring

    with _league_runner(workspace, workers, no_sandbox, cluster, create=every) as runner:
        reference, cards = _league_store(runner.workspace, arena).reference, {}
        for each in [reference] if ":" in (arena or "") else formats_of(reference):
            league_store = _league_store(runner.workspace, each)
            chosen = scoring.subjects(league_store) if every else scoring.of_interest(league_store)
            scoring.score(league_store, runner.play, chosen, games or runner.workspace.settings.league.yardstick_games)
            cards[league_store.arena.name] = scoring.scorecards_of(league_store)
    if as_json:
        show_json([card.json_fields() | {"arena": name} for name, each in cards.items() for card in each])
    else:
        output.show_scorecards(cards, league_store.arena.unit)


@league.command()
def matches(
    number: Annotated[int | None, typer.Option("--round", min=1, max=10**9, help="The latest by default.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every round, and the yardsticks' matches.")] = False,
    arena: ArenaName = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Stored matches, each with the hashes, rules and seed that reproduce it."""
    from harness.cli.output import league as output
    from harness.reports.league import match_fields

    with open_workspace(workspace) as opened:
        played = _league_store(opened, arena).played(number, every)
    return show_json([match_fields(each) for each in played]) if as_json else output.show_matches(played)


@league.command()
def verify(
    ids: Annotated[list[int] | None, typer.Argument(help="Matches. The latest round's by default.", min=1)] = None,
    number: Annotated[int | None, typer.Option("--round", min=1, max=10**9, help="That round's matches.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every match under today's rules.")] = False,
    arena: ArenaName = None,
    workers: Workers = None,
    cluster: Cluster = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Play stored matches again. Exits 1 if one does not give the same scores."""
    from harness.cli.output import league as output
    from harness.evaluation.league import verification

    with _league_runner(workspace, workers, no_sandbox, cluster, create=False) as runner:
        league_store = _league_store(runner.workspace, arena)
        chosen = [league_store.find(each) for each in ids] if ids else league_store.played(number, every)
        if not chosen:
            raise BadInput("There is no match to verify. `harness league round` plays some.")
        findings = verification.verify(league_store, runner.play, chosen)
    if as_json:
        show_json([{"id": each.match.id, "state": each.state, "detail": each.detail} for each in findings])
    else:
        output.show_verifications(findings)
    raise typer.Exit(0 if all(each.state == "same" for each in findings) else 1)
