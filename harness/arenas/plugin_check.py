"""Refuses an arena that would fail later, and less clearly."""

import keyword
import math
import re
from collections.abc import Iterator

from harness.errors import BadInput
from sim.arena import Arena, Role

MAX_SEATS, MAX_NUMBERS, MAX_CROWD = 32, 50_000, 255
TAKEN_FIELDS = ("memory", "params", "rng", "move", "their_move", "score", "diagnostics", "grid_size", "grid_changes")
BRAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
RESERVED_NAMES = ("starter", "incumbent", "draft")


def check_arena(arena: Arena) -> None:
    """Raise BadInput with the arena's first problem, if it has one."""
    if problem := next(_problems(arena), None):
        raise BadInput(problem)


def _problems(arena: Arena) -> Iterator[str]:
    if not 2 <= len(arena.seats) <= MAX_SEATS:
        yield f"It has {len(arena.seats)} seats, and an arena has 2 to {MAX_SEATS}."
    if len(set(arena.seats)) != len(arena.roles):
        yield "Two different roles have the same name."
    if len(arena.roles) > 2:
        yield f"It has the roles {', '.join(arena.roles)}, and an arena has one or two."
    if arena.crowd and not (arena.seats == arena.seats[:1] * 2 and 0 < arena.crowd <= MAX_CROWD):
        yield f"With a `crowd`, of up to {MAX_CROWD}, it needs exactly two seats of one role."
    for name in ("ticks", "smallest_gain", "forfeit_loss", "patience"):
        if not 0 < getattr(arena, name) < math.inf:
            yield f"`{name}` must be a number above 0."
    for role in arena.roles.values():
        yield from _role_problems(role)
    visible = {name for role in arena.seats for name in (role.starter, *role.rivals)}
    for name in sorted(visible.intersection(name for role in arena.seats for name in role.yardsticks)):
        yield f"`{name}` is a yardstick, so it cannot also be a rival or a starter."
    for name in set(arena.sealed) - visible:
        yield f"`{name}` is sealed, but is no rival."


def _role_problems(role: Role) -> Iterator[str]:
    if not role.rivals:
        yield f"The role `{role.name}` needs a rival."
    for name in (role.starter, *role.rivals, *role.yardsticks):
        if not BRAIN_NAME.fullmatch(name) or (name in RESERVED_NAMES and name != role.starter):
            yield f"`{name}` cannot name a house brain. Give its file's name without .py, other than {RESERVED_NAMES}."
    for name in (each.name for each in role.view):
        if not name.isidentifier() or keyword.iskeyword(name) or name[0] == "_" or name in TAKEN_FIELDS:
            yield f"A view cannot have a field `{name}`. Use a Python name other than {', '.join(TAKEN_FIELDS)}."
    if len({each.name for each in role.view}) < len(role.view):
        yield "A view has two fields of one name."
    for what, size in (("view", role.view_size), ("move", math.prod(role.move_shape))):
        if not 0 < size <= MAX_NUMBERS:
            yield f"A {what} has {size:,} numbers, and may have 1 to {MAX_NUMBERS:,}."
