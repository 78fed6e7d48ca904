"""Lays out the private folder that a brain's sandbox reads, and in which its compiled code is kept."""

import ast
import functools
from pathlib import Path

from checks.imports import imported_names
from harness.arenas.bundle import unpack
from harness.files import write_atomically
from harness.matches import compiled_views
from harness.matches.channel import CHECKOUT_FOLDER, SeatPlan
from harness.matches.match import MEMORY_FLOATS, Player
from sim.arena import AFRESH, Arena, Field, Role
from sim.cache import cache_folder, digest_of

# numba caches a loop only if it names `move` as a global of a module on disk.
DRIVER = """\
from collections import namedtuple

from numba import njit
from numba.extending import is_jitted

from harness.matches.compiled_views import generator, storer, window

View = namedtuple("View", {fields!r})
Params = namedtuple("Params", {params!r})
store = storer({move_shape!r})
memory_of = window(0, ({memory},))
{windows}

import brain

move = brain.move
if is_jitted(move):
    move.targetoptions["forceinline"] = True


@njit(cache=True)
def drive(views, moves, acting, memory, values, rngs, cursor):
    for game in range(len(acting)):
        if acting[game]:
            cursor[0] = game
            if acting[game] == {afresh}:
                for index in range({memory}):
                    memory[game, index] = 0
            rng = generator(rngs[game, 0], rngs[game, 1], rngs[game, 2], rngs[game, 3])
            params = {values}
            view = View({parts}, memory_of(memory, game), params, rng)
            store(moves, game, move(view))
"""


@functools.lru_cache(maxsize=64)
def _driver(role: Role, params: tuple[str, ...], has_weights: bool) -> str:
    starts = {name: columns.start for name, columns in role.columns().items()}
    arrays = [each for each in role.view if each.shape]
    values = ", ".join(f"values[game, {index}]" for index in range(len(params)))
    return DRIVER.format(
        fields=[*starts, "memory", "params", "rng"],
        params=params,
        move_shape=role.move_shape,
        memory=MEMORY_FLOATS,
        afresh=AFRESH,
        windows="\n".join(f"view_{each.name} = window({starts[each.name]}, {each.shape})" for each in arrays),
        values="values[0][values[1][game]]" if has_weights else f"Params({values})",
        parts=", ".join(_field_expression(each, starts[each.name]) for each in role.view),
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
    driver = _driver(role, tuple(program.params), player.weights is not None)
    modules = arena.modules.get(player.grants.lookahead, ())
    support = Path(compiled_views.__file__).read_bytes()
    # Compiled code is a pickle, so what a sandbox wrote must never be loaded outside one.
    permissions = repr((modules, player.grants.packages, sandbox))
    folder = cache_folder() / "brains" / digest_of(program.code, player.brain.arrays, driver, support, permissions)
    if not (folder / "driver.py").exists():
        if player.brain.arrays:
            write_atomically(folder / "brain.npz", player.brain.arrays)
        write_atomically(folder / "brain.py", program.code)
        write_atomically(folder / "driver.py", driver)
    needed = modules if _imports_any(player.brain.tree, modules) else ()
    plan = SeatPlan(folder, role, needed, player.grants.packages, sandbox)
    plan.compiled.mkdir(parents=True, exist_ok=True)
    return plan


def _stage_aisoccer(player: Player, role: Role, sandbox: bool) -> SeatPlan:
    folder = cache_folder() / "brains" / digest_of(player.brain.id, repr((player.grants.packages, sandbox)))
    module, kind, files = unpack(player.brain.arrays)
    if not (folder / "staged").exists():
        for path, content in files.items():
            write_atomically(folder / CHECKOUT_FOLDER / path, content)
        write_atomically(folder / "staged", "")
    plan = SeatPlan(folder, role, (), player.grants.packages, sandbox, aisoccer_class=(module, kind))
    plan.compiled.mkdir(parents=True, exist_ok=True)
    return plan


def _imports_any(tree: ast.Module, modules: tuple[str, ...]) -> bool:
    packages = {name.partition(".")[0] for name in modules}
    return any(name.partition(".")[0] in packages for name in imported_names(tree))
