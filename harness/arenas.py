"""Finds an arena by name or path, and its house brains."""

import ast
import functools
import importlib
import runpy
import traceback
from pathlib import Path

from harness import shipped
from harness.brain import Brain, read_brain
from harness.errors import BadInput, suggestion
from sim.arena import Arena
from sim.cache import digest_of

SHIPPED_ARENAS = {"soccer": "sim.soccer.arena"}
DEFAULT_ARENA = "soccer"


def arena_reference(name: str, folder: Path = Path()) -> str:
    """A shipped arena's name, or the absolute path of an arena file named from `folder`."""
    if name in SHIPPED_ARENAS:
        return name
    if not name.endswith(".py"):
        raise BadInput(f"There is no arena `{name}`. {suggestion(name, SHIPPED_ARENAS)} Or give a .py file.")
    path = (folder / name).resolve()
    if not path.is_file():
        raise BadInput(f"There is no arena file {path}.")
    return str(path)


def load_arena(reference: str) -> Arena:
    return _load(reference)[0]


def rules_of(reference: str) -> str:
    """What results are pooled by. An arena file's code counts too, since its author may forget to raise the number."""
    arena, code = _load(reference)
    return f"{arena.rules_version}-{digest_of(code)[:8]}" if code else str(arena.rules_version)


def forget_arenas() -> None:
    _load.cache_clear()
    house_brains.cache_clear()


@functools.cache
def _load(reference: str) -> tuple[Arena, str]:
    """An arena file is the referee, so it is trusted and runs outside the sandbox."""
    if reference in SHIPPED_ARENAS:
        names, code = vars(importlib.import_module(SHIPPED_ARENAS[reference])), ""
    elif not Path(reference).is_file():
        raise BadInput(f"There is no arena file {reference}.")
    else:
        try:
            names, code = runpy.run_path(reference), ast.unparse(ast.parse(Path(reference).read_bytes()))
        except Exception as error:
            place = traceback.format_exception(error, limit=-1)[1:]
            raise BadInput(f"{reference} cannot be loaded:\n{''.join(place).rstrip()}") from error
    arena = names.get("ARENA")
    if not isinstance(arena, Arena):
        raise BadInput(f"{reference}: an arena file must set ARENA to a sim.arena.Arena.")
    visible = {name for role in arena.seats for name in (role.starter, *role.rivals)}
    if both := sorted(visible.intersection(name for role in arena.seats for name in role.yardsticks)):
        raise BadInput(f"{reference}: `{both[0]}` is a yardstick, so it cannot also be a rival or a starter.")
    return arena, code


@functools.cache
def house_brains(reference: str) -> dict[str, Brain]:
    """Those that the arena's roles name. An arena file keeps them in a `brains` folder beside it."""
    folder = shipped.BRAINS / reference if reference in SHIPPED_ARENAS else Path(reference).with_name("brains")
    roles = load_arena(reference).seats
    names = {name for role in roles for name in (role.starter, *role.rivals, *role.yardsticks)}
    return {name: read_brain(folder / f"{name}.py") for name in sorted(names)}
