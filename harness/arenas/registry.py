"""Finds an arena by what a user calls it, and its house brains."""

import functools
import pkgutil
from pathlib import Path

from harness import shipped
from harness.arenas.brain import Brain, read_brain
from harness.arenas.pettingzoo.lookup import standard_name
from harness.arenas.plugins import (
    PETTINGZOO,
    LoadedArena,
    arena_file,
    file_reference,
    installed_arenas,
    is_arena_file,
    load_plugin,
)
from harness.errors import BadInput, error_context, suggestion
from sim.arena import Arena, Lookahead
from sim.cache import digest_of

SHIPPED_ARENAS = {
    "soccer": "sim.soccer.arena:ARENA",
    "territory": "sim.territory.arena:ARENA",
    "territory:duel": "sim.territory.arena:DUEL",
    "territory:crowd": "sim.territory.arena:CROWD",
    "passrush": "sim.passrush.arena:ARENA",
}
ALIASES = {"territory:six": "territory"}
NETWORK_MODULE = "sim.network"
DEFAULT_ARENA = "soccer"


def game_of(reference: str) -> str:
    """The game that an arena is a format of. Formats share their brains, and each has its own league and scores."""
    return reference.partition(":")[0] if reference in SHIPPED_ARENAS else reference


def formats_of(reference: str) -> list[str]:
    """Every format of this arena's game, starting with the one that was named."""
    return list(dict.fromkeys([reference, *(each for each in SHIPPED_ARENAS if game_of(each) == game_of(reference))]))


def arena_reference(name: str, folder: Path = Path()) -> str:
    """The one name that an arena is stored under. For a file, named from `folder`, it is the absolute path."""
    name = ALIASES.get(name, name)
    if name in SHIPPED_ARENAS:
        return name
    if name.startswith(PETTINGZOO):
        return PETTINGZOO + standard_name(name.removeprefix(PETTINGZOO))
    if not is_arena_file(name):
        if name in (installed := installed_arenas()):
            return name
        known = suggestion(name, {*SHIPPED_ARENAS, *installed})
        raise BadInput(f"There is no arena `{name}`. {known} Or give a .py file, or {PETTINGZOO}MODULE.")
    path = (folder / arena_file(name).expanduser()).resolve()
    if not path.is_file():
        raise BadInput(f"There is no arena file {path}.")
    return file_reference(path)


def load_arena(reference: str) -> Arena:
    return _load(reference).arena


def house_folder(reference: str) -> Path:
    return _load(reference).house


def rules_id(reference: str) -> str:
    """The id of an arena's rules, by which results are pooled.

    A plugin's code counts too, since its author may forget to raise the version.
    """
    found = _load(reference)
    variant = digest_of(found.code)[:8] if found.code else reference.partition(":")[2]
    return f"{found.arena.rules_version}-{variant}".removesuffix("-")


def forget_arenas() -> None:
    """Clear the caches, so that arenas and house brains are read again."""
    _load.cache_clear()
    house_brains.cache_clear()


@functools.cache
def house_brains(reference: str) -> dict[str, Brain]:
    """The house brains that the arena's roles name, by name."""
    roles, folder = load_arena(reference).seats, house_folder(reference)
    names = {name for role in roles for name in (role.starter, *role.rivals, *role.yardsticks)}
    with error_context(f"A house brain of {load_arena(reference).name}"):
        return {name: read_brain(folder / f"{name}.py") for name in sorted(names)}


@functools.cache
def _load(reference: str) -> LoadedArena:
    if reference not in SHIPPED_ARENAS:
        return load_plugin(reference)
    return LoadedArena(pkgutil.resolve_name(SHIPPED_ARENAS[reference]), shipped.BRAINS / game_of(reference))


def granted_modules(arena: Arena, lookahead: Lookahead) -> tuple[str, ...]:
    """The simulator's modules that a brain may import. Evaluating a network is no lookahead, so all may."""
    return (*arena.modules.get(lookahead, ()), NETWORK_MODULE)
