"""Finds a brain by its name: a file, a house brain, a version, or a line's incumbent."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness.arenas import DEFAULT_ARENA, arena_reference, house_brains, load_arena
from harness.brain import read_brain
from harness.errors import BadInput, blaming, suggestion
from harness.matches.match import Player
from sim.arena import Role

if TYPE_CHECKING:
    from harness.workspace.records import Version
    from harness.workspace.store import Store


@dataclass(frozen=True)
class Pairing:
    arena: str
    role: str
    player: Player
    opponent: Player


def find_role(arena: str, name: str | None) -> Role:
    roles = load_arena(arena).roles
    if name is not None and name not in roles:
        raise BadInput(f"This arena has no role `{name}`. {suggestion(name, roles)}")
    return roles[name] if name else load_arena(arena).seats[0]


def find_on_disk(name: str, arena: str, role: Role, folder: Path = Path()) -> Player | None:
    """A file or a house brain, neither of which needs a workspace."""
    if name.endswith(".py"):
        return Player(name, read_brain(folder / name))
    name = role.starter if name == "starter" else name
    house = house_brains(arena)
    return Player(name, house[name]) if name in house else None


def find_version(name: str, arena: str, store: "Store") -> "Version":
    """`LINE/v002`, `LINE/v2`, or `LINE` for its incumbent."""
    line, _, label = name.partition("/")
    lines = {each.name for each in store.lines().values() if each.arena == arena}
    if line not in lines:
        known = suggestion(name, [*house_brains(arena), *lines])
        raise BadInput(f"There is no brain `{name}` in {load_arena(arena).name}. {known} Or give a .py file.")
    if not label:
        return store.incumbent(line)
    versions = {str(version.number): version for version in store.versions(line)}
    if version := versions.get(label.removeprefix("v").lstrip("0")):
        return version
    raise BadInput(f"There is no brain `{name}`. That line has v001 to v{len(versions):03d}.")


def find_player(name: str, arena: str, role: Role, store: "Store | None", folder: Path = Path()) -> Player:
    if player := find_on_disk(name, arena, role, folder):
        return player
    assert store
    player = store.player(find_version(name, arena, store))
    with blaming(player.name):
        _ = player.brain.program
    return player


def find_pairing(
    a: str, b: str, arena: str | None = None, role: str | None = None, root: Path = Path(), alike: bool = False
) -> Pairing:
    """By default the arena and A's role are those of a line that is named. `alike` gives B that role too."""
    reference = arena_reference(arena or DEFAULT_ARENA)
    on_disk = [name.endswith(".py") or name in ("starter", *house_brains(reference)) for name in (a, b)]
    with contextlib.ExitStack() as stack:
        store = None
        if not all(on_disk):
            from harness.workspace.folder import Workspace  # slow to import, and most games need none

            store = stack.enter_context(Workspace.open(root, create=False)).store
            own, other = (store.lines().get(name.partition("/")[0]) for name in (a, b))
            if arena is None and (line := own or other):
                reference = line.arena
            role = role or (own.role if own and own.arena == reference else None)
        mine = find_role(reference, role)
        theirs = mine if alike else load_arena(reference).opposite(mine)
        return Pairing(
            reference, mine.name, find_player(a, reference, mine, store), find_player(b, reference, theirs, store)
        )
