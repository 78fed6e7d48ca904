"""Lays out the private folder that a brain's sandbox reads, and in which its compiled code is kept."""

import contextlib
import functools
from pathlib import Path

from checks.imports import imported_names
from harness.arenas.brain import Brain
from harness.arenas.bundle import unpack
from harness.arenas.registry import granted_modules
from harness.arenas.tables import MEMORY_FLOATS
from harness.files import write_atomically
from harness.matches import compiled_views, compiler
from harness.matches.cache_pruning import prune_functions
from harness.matches.channel import BRAINS_FOLDER, CHECKOUT_FOLDER, SeatPlan
from harness.matches.match import Player
from sim.arena import AFRESH, Arena, Field, Role
from sim.cache import cache_folder, digest_of

# The loop is a module on disk, so that it is cached like the brain's own functions.
DRIVER = """\
from collections import namedtuple

from numba import njit
from numba.extending import is_jitted
from numpy import nan

from harness.matches.compiled_views import array_names, generator, storer, window

View = namedtuple("View", {fields!r})
Params = namedtuple("Params", {params!r})
Arrays = namedtuple("Arrays", array_names(__file__, {networks!r}) if "arrays" in {parts!r} else ())
PARTS = {parts!r}
store = storer({move_shape!r})
memory_of = window(0, ({memory},))
{windows}

import brain

move = brain.move
if is_jitted(move):
    move.targetoptions["forceinline"] = True


@njit
def drive(views, moves, acting, memory, values, rngs, cursor, {arguments}):
    for game in range(len(acting)):
        if acting[game]:
            cursor[0] = game
            if acting[game] == {afresh}:
                for index in range({memory}):
                    memory[game, index] = 0
            {clear_log}
            rng = generator(rngs[game, 0], rngs[game, 1], rngs[game, 2], rngs[game, 3])
            params = {values}
            view = View({expressions}, memory_of(memory, game), params, rng, {part_expressions})
            store(moves, game, move(view))
"""
PART_EXPRESSIONS = {"state": "state[game]", "log": "log[game]", "arrays": "arrays"}


@functools.lru_cache(maxsize=64)
def _driver(
    role: Role, params: tuple[str, ...], parts: tuple[str, ...], networks: tuple[str, ...], has_weights: bool
) -> str:
    starts = {name: columns.start for name, columns in role.columns().items()}
    arrays = [each for each in role.view if each.shape]
    values = ", ".join(f"values[game, {index}]" for index in range(len(params)))
    return DRIVER.format(
        fields=[*starts, "memory", "params", "rng", *parts],
        params=params,
        parts=parts,
        networks=networks,
        move_shape=role.move_shape,
        memory=MEMORY_FLOATS,
        afresh=AFRESH,
        windows="\n".join(f"view_{each.name} = window({starts[each.name]}, {each.shape})" for each in arrays),
        arguments=", ".join((*parts, "logged") if "log" in parts else parts),
        clear_log="logged[game] = nan" if "log" in parts else "",
        values="values[0][values[1][game]]" if has_weights else f"Params({values})",
        expressions=", ".join(_field_expression(each, starts[each.name]) for each in role.view),
        part_expressions=", ".join(PART_EXPRESSIONS[name] for name in parts),
    )


def _field_expression(field: Field, start: int) -> str:
    """The driver's code that reads one field of a game's view."""
    if field.shape:
        return f"view_{field.name}(views, game)"
    return f"int(views[game, {start}])" if field.whole else f"views[game, {start}]"


def stage(player: Player, arena: Arena, role: Role, sandbox: bool) -> SeatPlan:
    """Write a player's folder, and return its seat's plan.

    Players that differ only in tunable values get the same plan.
    """
    if player.brain.is_aisoccer:
        return _stage_aisoccer(player, role, sandbox)
    program = player.brain.program
    parts = program.view_parts(role)
    driver = _driver(role, tuple(program.params), parts, tuple(program.logged_shapes), player.weights is not None)
    modules = granted_modules(arena, player.grants.lookahead)
    # Compiled code is a pickle, so what a sandbox wrote must never be loaded outside one.
    terms = repr((role, modules, player.grants.packages, sandbox))
    folder = _brains_folder(program.code, player.brain.arrays, driver, player.drafts, terms)
    if player.brain.arrays:
        ensure_content(folder / "brain.npz", player.brain.arrays)
    ensure_content(folder / "brain.py", program.code.encode())
    ensure_content(folder / "driver.py", driver.encode())
    compiled = drafts_folder(player.drafts, terms) if player.drafts else _compiled_folder(folder)
    needed = needed_modules(player.brain, modules)
    state, log = (program.state if "state" in parts else None), (program.log if "log" in parts else None)
    return SeatPlan(folder, compiled, role, needed, player.grants.packages, sandbox, state=state, log=log)


def _stage_aisoccer(player: Player, role: Role, sandbox: bool) -> SeatPlan:
    folder = _brains_folder(player.brain.id, repr((player.grants.packages, sandbox)))
    module, kind, files = unpack(player.brain.arrays)
    for path, content in files.items():
        ensure_content(folder / CHECKOUT_FOLDER / path, content)
    packages = player.grants.packages
    return SeatPlan(folder, _compiled_folder(folder), role, (), packages, sandbox, aisoccer_class=(module, kind))


def drafts_folder(drafts: str, terms: str) -> Path:
    """The folder of compiled code that a series of drafts shares, under these terms."""
    compiled = _compiled_folder(_brains_folder("drafts", drafts, terms))
    prune_functions(compiled)
    return compiled


def _brains_folder(*identity: str | bytes) -> Path:
    return cache_folder() / BRAINS_FOLDER / digest_of(_support(), *identity)


def _compiled_folder(folder: Path) -> Path:
    """Make the place for a folder's compiled code, and mark the folder as in use, so that it is not pruned."""
    (compiled := folder / "compiled").mkdir(parents=True, exist_ok=True)
    folder.touch()
    return compiled


@functools.cache
def _support() -> str:
    """A hash of the harness's code that ends up in a brain's compiled code, or decides how it is kept."""
    files = [Path(compiled_views.__file__), *sorted(Path(compiler.__file__).parent.glob("*.py"))]
    return digest_of(*(file.read_bytes() for file in files))


def ensure_content(path: Path, content: bytes) -> None:
    """Write a file of the cache unless it already holds exactly this, so that a damaged one is repaired."""
    with contextlib.suppress(OSError):
        if path.read_bytes() == content:
            return
    write_atomically(path, content)


@functools.lru_cache(maxsize=64)
def needed_modules(brain: Brain, granted: tuple[str, ...]) -> tuple[str, ...]:
    """Those of the granted modules that a brain may import. Each takes time to load, and once to compile."""

    def overlap(name: str, module: str) -> bool:
        return f"{name}.".startswith(f"{module}.") or module.startswith(f"{name}.")

    needed = set()
    for name in imported_names(brain.tree):
        # A package can also hand out one of its modules' functions, as `sim.soccer` does `step`.
        siblings = [each for each in granted if each.rpartition(".")[0] == name.rpartition(".")[0]]
        needed.update([each for each in granted if overlap(name, each)] or siblings)
    return tuple(each for each in granted if each in needed)
