"""The commands that take two brains: `play` and `same`."""

from typing import Annotated

import typer

from harness.cli.options import (
    HERE,
    ArenaName,
    AsJson,
    BrainName,
    Cluster,
    Folder,
    ImportPaths,
    NoSandbox,
    RoleName,
    Workers,
    open_executor,
)
from harness.cli.terminal import counting, show, show_json

MAX_GAMES, MAX_TICKS = 1_000_000, 10_000_000
Seed = Annotated[int, typer.Option(min=0, help="The same seed plays the same games.")]


def play(
    a: BrainName,
    b: BrainName,
    games: Annotated[int | None, typer.Option(min=1, max=MAX_GAMES, help="Seats rotate. 64 by default.")] = None,
    ticks: Annotated[int | None, typer.Option(min=1, max=MAX_TICKS, help="A game's length.")] = None,
    seed: Seed = 0,
    arena: ArenaName = None,
    formats: Annotated[bool, typer.Option("--formats", help="Play in each of the arena's formats.")] = False,
    rule: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Also play with this rule changed, and compare. `list` lists them."),
    ] = None,
    role: RoleName = None,
    import_path: ImportPaths = None,
    workers: Workers = None,
    cluster: Cluster = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Play A against B, and report A's score."""
    from dataclasses import replace

    from harness.arenas.registry import formats_of, load_arena
    from harness.cli.output.play import show_match
    from harness.evaluation.rule_changes import list_rules
    from harness.reports.match import play_pairing
    from harness.workspace.players import find_pairing

    pairing = find_pairing(a, b, arena, role, workspace, import_paths=import_path or ())
    if rule == ["list"] and (game := load_arena(pairing.arena)).adjustable:
        return show_json(dict(game.adjustable)) if as_json else show(list_rules(game))
    reports = []
    with open_executor(workers, no_sandbox, cluster) as executor:
        for number, reference in enumerate(formats_of(pairing.arena) if formats else [pairing.arena]):
            seated = replace(pairing, arena=reference)
            with counting() as watch:
                report = play_pairing(
                    seated, executor, games=games, ticks=ticks, seed=seed, rules=rule or (), watch=watch
                )
            reports.append(report)
            if not as_json:
                if number:
                    show()
                show_match(report)
    return show_json(reports if formats else reports[0]) if as_json else None


def same(
    a: BrainName,
    b: BrainName,
    states: Annotated[int, typer.Option(min=1, max=100_000_000, help="The least number to compare.")] = 150_000,
    seed: Seed = 0,
    arena: ArenaName = None,
    role: RoleName = None,
    import_path: ImportPaths = None,
    workers: Workers = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Show both brains the same states from real games. Exits 1 at the first move that differs."""
    from harness.evaluation.equivalence import compare_moves
    from harness.workspace.players import find_pairing

    pairing = find_pairing(a, b, arena, role, workspace, alike=True, import_paths=import_path or ())
    with open_executor(workers, no_sandbox) as executor, counting() as watch:
        found = compare_moves(pairing, executor, states, seed, watch)
    if as_json:
        show_json({"same": not found.difference, **vars(found)})
    elif first := found.difference:
        show(f"They differ at tick {first.tick} of game {first.game} against {found.rival}, with seed {seed}.")
        show("\n".join(f"  {name}: {value}" for name, value in first.view.items()))
        show(f"{a} answers {first.moves[0]}\n{b} answers {first.moves[1]}")
    else:
        show(f"{a} and {b} make exactly the same moves in {found.states:,} states.")
    raise typer.Exit(1 if found.difference else 0)
