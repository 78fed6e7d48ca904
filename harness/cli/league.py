"""The league's commands."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.options import (
    HERE,
    INTERRUPTED,
    STOPPED,
    AsJson,
    Cluster,
    Folder,
    Games,
    ImportPaths,
    NoSandbox,
    Workers,
    reading,
)
from harness.errors import BadInput

if TYPE_CHECKING:
    from harness.evaluation.league.runner import LeagueRunner
    from harness.evaluation.league.store import LeagueStore
    from harness.workspace.folder import Workspace

league = typer.Typer(help="The league, its title and the yardsticks.", no_args_is_help=True)
ArenaName = Annotated[str | None, typer.Option(help="As for `play`. The newest line's by default, or soccer.")]


def _archive(workspace: "Workspace", arena: str | None) -> "LeagueStore":
    from harness.arenas.plugins import arena_file, is_arena_file
    from harness.arenas.registry import DEFAULT_ARENA
    from harness.evaluation.league.store import LeagueStore

    known = [each for each in workspace.store.arenas() if not is_arena_file(each) or arena_file(each).is_file()]
    return LeagueStore(workspace, workspace.find_arena(arena or [DEFAULT_ARENA, *known][-1]))


@contextlib.contextmanager
def _hosting(
    root: Path, workers: int | None, no_sandbox: bool, cluster: str | None = None, create: bool = True
) -> Iterator["LeagueRunner"]:
    from harness.cli.terminal import counting
    from harness.evaluation.league.runner import LeagueRunner
    from harness.matches.executor import Executor
    from harness.workspace.folder import Workspace

    with (
        Workspace.open(root, create) as workspace,
        Executor(workers, not no_sandbox, cluster=cluster) as executor,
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
    from harness.cli import standings

    with reading(workspace) as opened:
        standings.show_table(_archive(opened, arena), None if every else rounds, as_json)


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
    from harness.cli import standings

    if continuous and rounds:
        raise BadInput("Give --continuous or --rounds, not both.")
    try:
        with _hosting(workspace, workers, no_sandbox, cluster) as host:
            reference = _archive(host.workspace, arena).reference
            for played in host.rounds(reference, None if continuous else rounds or 1, games):
                if continuous or not as_json:
                    standings.show_round(_archive(host.workspace, reference), played, as_json)
    except KeyboardInterrupt:
        typer.echo(STOPPED, err=True)
        raise typer.Exit(INTERRUPTED) from None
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
    from harness.cli.terminal import show, show_json
    from harness.evaluation.league import members
    from harness.workspace.players import find_player, find_role, own_role

    if name is not None and len(brains) > 1:
        raise BadInput("--name can name only one brain.")
    with reading(workspace) as opened:
        reference = _archive(opened, arena).reference
        seats = [find_role(reference, role or own_role(each, reference, opened.store)) for each in brains]
        players = [
            (find_player(each, reference, seat, opened.store, HERE, import_path or ()), seat)
            for each, seat in zip(brains, seats, strict=True)
        ]
    added = []
    with _hosting(workspace, workers, no_sandbox) as host:
        for player, seat in players:
            added.append(members.add(_archive(host.workspace, reference), host.play, player, seat, name, yardstick))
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
    from harness.cli.terminal import show
    from harness.evaluation.league import members
    from harness.workspace.folder import Workspace

    with Workspace.open(workspace) as opened, opened.transaction():
        for name in dict.fromkeys(names):
            members.retire(_archive(opened, arena), name)
    show(f"Retired from the next round on: {', '.join(names)}.")


@league.command()
def title(arena: ArenaName = None, workspace: Folder = HERE, as_json: AsJson = False) -> None:
    """Who has held the title, and how each took it."""
    from harness.cli import standings

    with reading(workspace) as opened:
        standings.show_titles(_archive(opened, arena), as_json)


@league.command()
def matrix(
    every: Annotated[bool, typer.Option("--all", help="Include retired brains.")] = False,
    arena: ArenaName = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Head-to-head scores, with any cycles and any pairs that the yardsticks rank the other way."""
    from harness.cli import standings

    with reading(workspace) as opened:
        standings.show_matrix(_archive(opened, arena), every, as_json)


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
    from harness.cli import evidence
    from harness.evaluation.league import scorecards as scoring

    with _hosting(workspace, workers, no_sandbox, cluster, create=every) as host:
        reference, cards = _archive(host.workspace, arena).reference, {}
        for each in [reference] if ":" in (arena or "") else formats_of(reference):
            league_store = _archive(host.workspace, each)
            chosen = scoring.subjects(league_store) if every else scoring.of_interest(league_store)
            scoring.score(league_store, host.play, chosen, games or host.workspace.settings.league.yardstick_games)
            cards[league_store.arena.name] = scoring.scorecards_of(league_store)
    evidence.show_cards(cards, league_store.arena.unit, as_json)


@league.command()
def matches(
    number: Annotated[int | None, typer.Option("--round", min=1, max=10**9, help="The latest by default.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every round, and the yardsticks' matches.")] = False,
    arena: ArenaName = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Stored matches, each with the hashes, rules and seed that reproduce it."""
    from harness.cli import evidence

    with reading(workspace) as opened:
        evidence.show_matches(_archive(opened, arena).played(number, every), as_json)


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
    from harness.cli import evidence
    from harness.evaluation.league import verification

    with _hosting(workspace, workers, no_sandbox, cluster, create=False) as host:
        league_store = _archive(host.workspace, arena)
        chosen = [league_store.find(each) for each in ids] if ids else league_store.played(number, every)
        if not chosen:
            raise BadInput("There is no match to verify. `harness league round` plays some.")
        findings = verification.verify(league_store, host.play, chosen)
    evidence.show_findings(findings, as_json)
    raise typer.Exit(0 if all(each.state == "same" for each in findings) else 1)
