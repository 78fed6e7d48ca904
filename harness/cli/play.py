"""Commands about single brains: `play`, `same`, `check` and `export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import (
    HERE,
    ArenaName,
    AsJson,
    BriefFile,
    Cluster,
    Folder,
    ImportPaths,
    NoSandbox,
    RoleName,
    Workers,
    reading,
)

GAMES, MAX_GAMES, MAX_TICKS = 64, 1_000_000, 10_000_000
BrainName = Annotated[str, typer.Argument(help="A league name, LINE, LINE/v002, FILE.py or FILE.py:Class.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed plays the same games.")]
Format = StrEnum("Format", {"ai_soccer": "ai-soccer"})


def play(
    a: BrainName,
    b: BrainName,
    games: Annotated[int | None, typer.Option(min=1, max=MAX_GAMES, help=f"Seats rotate. {GAMES} by default.")] = None,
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

    from harness.arenas.registry import formats_of, load_arena
    from harness.cli.output import play as output
    from harness.cli.terminal import counting, show, show_json
    from harness.evaluation import rule_changes
    from harness.matches.executor import Executor
    from harness.matches.match import Match
    from harness.workspace.players import find_pairing

    pairing = find_pairing(a, b, arena, role, workspace, import_paths=import_path or ())
    if rule == ["list"] and load_arena(pairing.arena).adjustable:
        return output.show_rules(load_arena(pairing.arena), as_json)
    rules, reports = rule_changes.read_rules(load_arena(pairing.arena), rule or ()), []
    with Executor(workers, sandbox=not no_sandbox, cluster=cluster) as executor:
        for number, reference in enumerate(formats_of(pairing.arena) if formats else [pairing.arena]):
            count = games or load_arena(reference).whole_rotations(GAMES, pairing.role)
            match = Match(reference, pairing.player, pairing.opponent, count, seed, ticks, pairing.role, rules=rules)
            with counting() as watch:
                found = rule_changes.try_rules(match, executor, watch) if rules else executor.play([match], watch)[0]
            reports.append(output.as_json(found))
            if not as_json:
                if number:
                    show()
                output.show_found(found)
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
    from dataclasses import asdict

    from harness.cli.terminal import counting, show, show_json
    from harness.evaluation.equivalence import compare_moves
    from harness.matches.executor import Executor
    from harness.workspace.players import find_pairing

    pairing = find_pairing(a, b, arena, role, workspace, alike=True, import_paths=import_path or ())
    with Executor(workers, sandbox=not no_sandbox) as executor, counting() as watch:
        found = compare_moves(pairing, executor, states, seed, watch)
    if as_json:
        show_json({"same": not found.difference, **asdict(found)})
    elif first := found.difference:
        show(f"They differ at tick {first.tick} of game {first.game} against {found.rival}, with seed {seed}.")
        show("\n".join(f"  {name}: {value}" for name, value in first.view.items()))
        show(f"{a} answers {first.moves[0]}\n{b} answers {first.moves[1]}")
    else:
        show(f"{a} and {b} make exactly the same moves in {found.states:,} states.")
    raise typer.Exit(1 if found.difference else 0)


def check(
    file: Path,
    brief: BriefFile,
    parent: Annotated[
        str | None, typer.Option(help="What a step is measured from. The brief's start by default.")
    ] = None,
    workers: Workers = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Hold a brain against a brief's guardrails. Exits 1 if it breaks one."""
    from harness.cli.terminal import show, show_json
    from harness.evaluation.guardrails import check_file
    from harness.matches.executor import Executor

    with reading(workspace) as opened, Executor(workers, sandbox=not no_sandbox) as executor:
        found = check_file(file, brief, parent, opened, executor.play)
    if as_json:
        show_json(
            {
                "passed": not found.breaches,
                "breaches": [each.text for each in found.breaches],
                "lines": found.lines,
                "step": found.step,
                "think_us": found.think_us,
            }
        )
    elif found.breaches:
        show("\n".join((f"{file} fails.", *map(str, found.breaches))))
    else:
        step = "" if found.step is None else f", {found.step} changed"
        show(f"{file} passes: {found.lines} lines{step}, {found.think_us:.0f} µs a tick.")
    raise typer.Exit(1 if found.breaches else 0)


def export(
    name: BrainName,
    form: Annotated[Format, typer.Option("--format", help="The program to write for.")] = Format.ai_soccer,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="ClassName.py by default.")] = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a soccer brain as a class that plays the same moves inside ai-soccer."""
    from harness.cli.terminal import show, show_json
    from harness.matches.aisoccer import export as exporting
    from harness.workspace.players import find_pairing

    done = exporting.export(find_pairing(name, "starter", "soccer", root=workspace).player, out)
    if as_json:
        return show_json({"files": list(map(str, done.files)), "class": done.kind, "needs": done.needs})
    show(
        f"Wrote {' and '.join(map(str, done.files))}, with the class {done.kind}. It needs {' and '.join(done.needs)}."
    )
    return show(f"To test it: harness same {name} {done.files[0]}:{done.kind} --import-path YOUR/ai-soccer")
