"""Finds an arena by name or path, and its house brains."""

import functools
import importlib
import runpy
import traceback
from pathlib import Path

from harness import shipped
from harness.brain import Brain, read_brain
from harness.errors import BadInput, suggestion
from sim.arena import Arena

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


@functools.cache
def load_arena(reference: str) -> Arena:
    """An arena file is the referee, so it is trusted and runs outside the sandbox."""
    if reference in SHIPPED_ARENAS:
        names = vars(importlib.import_module(SHIPPED_ARENAS[reference]))
    else:
        try:
            names = runpy.run_path(reference)
        except Exception as error:
            place = traceback.format_exception(error, limit=-1)[1:]
            raise BadInput(f"{reference} cannot be loaded:\n{''.join(place).rstrip()}") from error
    arena = names.get("ARENA")
    if not isinstance(arena, Arena):
        raise BadInput(f"{reference}: an arena file must set ARENA to a sim.arena.Arena.")
    return arena


@functools.cache
def house_brains(reference: str) -> dict[str, Brain]:
    """Those that the arena's roles name. An arena file keeps them in a `brains` folder beside it."""
    folder = shipped.BRAINS / reference if reference in SHIPPED_ARENAS else Path(reference).with_name("brains")
    roles = load_arena(reference).seats
    names = {name for role in roles for name in (role.starter, *role.rivals, *role.yardsticks)}
    return {name: read_brain(folder / f"{name}.py") for name in sorted(names)}
