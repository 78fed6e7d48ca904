"""Finds a brain by its name: a file, a house brain, a league's member, a version, or a line's incumbent."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness.arenas import showcase
from harness.arenas.brain import read_brain
from harness.arenas.registry import DEFAULT_ARENA, SHIPPED_ARENAS, arena_reference, game_of, house_brains, load_arena
from harness.errors import BadInput, error_context, suggestion
from harness.matches.match import Player
from harness.workspace.version_names import VersionName, line_of, typed_label
from sim.arena import Role

if TYPE_CHECKING:
    from harness.workspace.records import Version
    from harness.workspace.store import Store


@dataclass(frozen=True)
class Pairing:
    """Two brains, with the arena and the role in which the first plays the second."""

    arena: str
    role: str
    player: Player
    opponent: Player


def find_role(arena: str, name: str | None) -> Role:
    """The arena's role of this name, or its first role if none is named."""
    roles = load_arena(arena).roles
    if name is not None and name not in roles:
        raise BadInput(f"This arena has no role `{name}`. {suggestion(name, roles)}")
    return roles[name] if name else load_arena(arena).seats[0]


def is_file(name: str) -> bool:
    """Whether a brain's name is a Python file, or a class in one."""
    return name.endswith(".py") or ".py:" in name


def is_shipped(name: str, arena: str) -> bool:
    """Whether a brain of this name comes with the arena."""
    return name in ("starter", *house_brains(arena)) or (name, arena) == (showcase.NAME, showcase.ARENA)


def house_roles(name: str, arena: str) -> list[str]:
    """The roles in which the arena uses this house brain."""
    game = load_arena(arena)
    roles = [role.name for role in game.seats if name == role.starter]
    return roles + [game.opposite(role).name for role in game.seats if name in (*role.rivals, *role.yardsticks)]


def _require_role(name: str, own: Sequence[str], wanted: Role) -> None:
    if own and wanted.name not in own:
        raise BadInput(f"`{name}` plays the role `{own[0]}`, and this seat is for the role `{wanted.name}`.")


def find_on_disk(
    name: str, arena: str, role: Role, folder: Path = Path(), import_paths: Sequence[Path] = ()
) -> Player | None:
    """The brain in a file or one that ships, neither of which needs a workspace. None for any other name."""
    if name.endswith(".py"):
        return Player(name, read_brain(folder / name), drafts=str((folder / name).resolve()))
    if is_file(name):
        from harness.matches.aisoccer.checkout import read_aisoccer_brain

        if arena != "soccer":
            raise BadInput(f"`{name}` names an ai-soccer class, which can only play soccer.")
        file, _, kind = name.rpartition(":")
        return read_aisoccer_brain(name, folder / file, kind, import_paths)
    if not is_shipped(name, arena):
        return None
    name = role.starter if name == "starter" else name
    _require_role(name, house_roles(name, arena), role)
    return Player(name, house_brains(arena).get(name) or showcase.brain())


def find_version(name: str, arena: str, store: "Store") -> "Version":
    """The version that is named as `LINE/v002` or `LINE/v2`, or the incumbent of `LINE`."""
    line, label = line_of(name), typed_label(name)
    lines = {each.name for each in store.lines().values() if game_of(each.arena) == game_of(arena)}
    if line not in lines:
        if elsewhere := next((each for each in SHIPPED_ARENAS if name in house_brains(each)), None):
            raise BadInput(
                f"`{name}` plays {elsewhere}, not {load_arena(arena).name}. Did you mean --arena {elsewhere}?"
            )
        known = suggestion(name, {*house_brains(arena), *store.members(arena), *lines})
        raise BadInput(f"There is no brain `{name}` in {load_arena(arena).name}. {known} Or give a .py file.")
    if not label:
        return store.incumbent(line)
    versions = {str(version.number): version for version in store.versions(line)}
    if version := versions.get(label.removeprefix("v").lstrip("0")):
        return version
    raise BadInput(f"There is no brain `{name}`. That line has v001 to {VersionName(line, len(versions)).label}.")


def find_player(
    name: str, arena: str, role: Role, store: "Store | None", folder: Path = Path(), import_paths: Sequence[Path] = ()
) -> Player:
    """The brain of any name, checked to suit the role. A file is looked for from `folder`."""
    if player := find_on_disk(name, arena, role, folder, import_paths):
        return player
    assert store
    member = store.members(arena).get(name)
    player = store.entered(member.entrant) if member else store.player(find_version(name, arena, store))
    own = member.entrant.role if member else _role_in_its_line(name, store)
    if own in load_arena(arena).roles:
        _require_role(name, [own], role)
    with error_context(player.name):
        _ = player.brain.program
    return player


def find_pairing(
    a: str,
    b: str,
    arena: str | None = None,
    role: str | None = None,
    root: Path = Path(),
    alike: bool = False,
    import_paths: Sequence[Path] = (),
) -> Pairing:
    """Find two brains that are to meet.

    By default the arena and A's role are those of a brain in the workspace. `alike` gives B that role too.
    """
    reference = arena_reference(arena or DEFAULT_ARENA)
    with contextlib.ExitStack() as stack:
        store = None
        if not all(is_file(name) or is_shipped(name, reference) for name in (a, b)):
            from harness.workspace.folder import Workspace  # slow to import, and most games need none

            workspace = stack.enter_context(Workspace.open(root, create=False))
            reference, store = workspace.find_arena(reference), workspace.store
            own, other = (_arena_and_role(name, store) for name in (a, b))
            if arena is None and (stored := own or other):
                reference = stored[0]
            role = role or (own[1] if own and game_of(own[0]) == game_of(reference) else None)
        mine = find_role(reference, role or _likely_role(a, b, reference, store, alike))
        theirs = mine if alike else load_arena(reference).opposite(mine)
        player = find_player(a, reference, mine, store, import_paths=import_paths)
        opponent = find_player(b, reference, theirs, store, import_paths=import_paths)
        return Pairing(reference, mine.name, player, opponent)


def own_role(name: str, reference: str, store: "Store") -> str | None:
    """The role that a named brain plays, or None for a file, which could play any."""
    stored = _arena_and_role(name, store)
    known = [stored[1]] if stored and game_of(stored[0]) == game_of(reference) else house_roles(name, reference)
    return next((each for each in known if each in load_arena(reference).roles), None)


def _likely_role(a: str, b: str, reference: str, store: "Store | None", alike: bool) -> str | None:
    """The role that A has as a house brain, or else the one that suits B."""
    arena, stored = load_arena(reference), _arena_and_role(b, store) if store else None
    theirs = [stored[1]] if stored else house_roles(b, reference)
    fitting = [each.name for each in arena.seats if (each if alike else arena.opposite(each)).name in theirs]
    own = house_roles(a, reference)
    return next(iter([*(each for each in fitting if each in own), *own, *fitting]), None)


def _role_in_its_line(name: str, store: "Store") -> str:
    """The role of a line's version, which is the line's own unless the version is a challenger."""
    line = store.line(line_of(name))
    return find_version(name, line.arena, store).role(line.role)


def _arena_and_role(name: str, store: "Store") -> tuple[str, str] | None:
    """The arena and the role of a line or of a brain that was added to a league."""
    if line := store.lines().get(line_of(name)):
        return line.arena, _role_in_its_line(name, store)
    members = ((arena, store.members(arena).get(name)) for arena in dict.fromkeys(reversed(store.arenas())))
    return next(((arena, member.entrant.role) for arena, member in members if member), None)
