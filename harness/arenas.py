"""Finds an arena by its name, path, entry point or PettingZoo module, and its house brains."""

import ast
import contextlib
import functools
import importlib
import runpy
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from harness import shipped
from harness.arena_checks import check_arena
from harness.brain import Brain, read_brain
from harness.errors import BadInput, HarnessError, blaming, suggestion
from harness.zoo.finding import require_pettingzoo, standard_name
from sim.arena import Arena
from sim.cache import digest_of

SHIPPED_ARENAS = {
    "soccer": "sim.soccer.arena:ARENA",
    "territory": "sim.territory.arena:ARENA",
    "territory:duel": "sim.territory.arena:DUEL",
    "territory:crowd": "sim.territory.arena:CROWD",
    "passrush": "sim.passrush.arena:ARENA",
}
ALIASES = {"territory:six": "territory"}
DEFAULT_ARENA = "soccer"
ENTRY_POINTS, ZOO = "harness.arenas", "pettingzoo:"
MOST_FRAMES_SHOWN = 4


@dataclass(frozen=True)
class _Loaded:
    arena: Arena
    house: Path
    code: str = ""  # what its rules depend on, if it is not ours


def is_arena_file(reference: str) -> bool:
    return reference.endswith(".py") and not reference.startswith(ZOO)


def game_of(reference: str) -> str:
    """The formats of one game share their brains, and each has its own league and scores."""
    return reference.partition(":")[0] if reference in SHIPPED_ARENAS else reference


def formats_of(reference: str) -> list[str]:
    """This one first."""
    return list(dict.fromkeys([reference, *(each for each in SHIPPED_ARENAS if game_of(each) == game_of(reference))]))


def arena_reference(name: str, folder: Path = Path()) -> str:
    """The one name that an arena is stored under. For a file, named from `folder`, it is the absolute path."""
    name = ALIASES.get(name, name)
    if name in SHIPPED_ARENAS:
        return name
    if name.startswith(ZOO):
        return ZOO + standard_name(name.removeprefix(ZOO))
    if not is_arena_file(name):
        return _entry_point(name).name
    path = (folder / Path(name).expanduser()).resolve()
    if not path.is_file():
        raise BadInput(f"There is no arena file {path}.")
    return str(path)


def load_arena(reference: str) -> Arena:
    return _load(reference).arena


def house_folder(reference: str) -> Path:
    return _load(reference).house


def rules_of(reference: str) -> str:
    """What results are pooled by. Another's code counts too, since its author may forget to raise the number."""
    found = _load(reference)
    variant = digest_of(found.code)[:8] if found.code else reference.partition(":")[2]
    return f"{found.arena.rules_version}-{variant}".removesuffix("-")


def forget_arenas() -> None:
    _load.cache_clear()
    house_brains.cache_clear()


@functools.cache
def house_brains(reference: str) -> dict[str, Brain]:
    """Those that the arena's roles name."""
    roles, folder = load_arena(reference).seats, house_folder(reference)
    names = {name for role in roles for name in (role.starter, *role.rivals, *role.yardsticks)}
    with blaming(f"A house brain of {load_arena(reference).name}"):
        return {name: read_brain(folder / f"{name}.py") for name in sorted(names)}


@contextlib.contextmanager
def running_code_of(reference: str, failure: str) -> Iterator[None]:
    """An error in somebody else's arena is shown at its own lines, as bad input."""
    try:
        yield
    except (HarnessError, EOFError, ConnectionError):  # the last two are of our own processes
        raise
    except (Exception, SystemExit) as error:
        if reference in SHIPPED_ARENAS:
            raise
        ours = tuple(str(shipped.ROOT / each) + "/" for each in ("harness", "sim"))
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith((*ours, "<"))
        ]
        text = traceback.format_list(
            [each for each in frames if each.filename != contextlib.__file__][-MOST_FRAMES_SHOWN:]
        )
        raise BadInput(
            f"{reference} {failure}:\n{''.join(text + traceback.format_exception_only(error)).rstrip()}"
        ) from error


def _entry_point(name: str) -> EntryPoint:
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        known = suggestion(name, {*SHIPPED_ARENAS, *installed.names})
        raise BadInput(f"There is no arena `{name}`. {known} Or give a .py file, or {ZOO}MODULE.")
    return installed[name]


@functools.cache
def _load(reference: str) -> _Loaded:
    """An arena is the referee, so it is trusted and runs outside the sandbox."""
    if reference in SHIPPED_ARENAS:
        arena = EntryPoint(reference, SHIPPED_ARENAS[reference], ENTRY_POINTS).load()
        return _Loaded(arena, shipped.BRAINS / game_of(reference))
    with running_code_of(reference, "cannot be loaded"):
        arena, file, package = _import(reference)
        with blaming(reference):
            if not isinstance(arena, Arena):
                raise BadInput("It must set ARENA to a sim.arena.Arena, as `sim.plain.plain_arena` makes.")
            check_arena(arena)
        house = file.parent / (arena.house or "brains")
        if not package:
            return _Loaded(arena, house, ast.unparse(ast.parse(file.read_bytes())))
        sources = (each for each in sorted(package.rglob("*.py")) if not each.is_relative_to(house))
        return _Loaded(arena, house, digest_of(*(each.read_bytes() for each in sources)))


def _import(reference: str) -> tuple[object, Path, Path | None]:
    """What should be the arena, the file that it comes from, and any package whose code its rules may be in."""
    if reference.startswith(ZOO):
        require_pettingzoo()
        from harness.zoo.adapter import adapt

        arena, file = adapt(reference.removeprefix(ZOO))
        return arena, file, file.parent if file.with_name("__init__.py").exists() else None
    if not is_arena_file(reference):
        entry = _entry_point(reference)
        found, names = entry.load(), (entry.module, entry.module.partition(".")[0])
        module, top = map(importlib.import_module, names)
        package = Path(top.__path__[0]) if hasattr(top, "__path__") else None
        return found if entry.attr else getattr(found, "ARENA", None), Path(str(module.__file__)), package
    if not (file := Path(reference)).is_file():
        raise BadInput(f"There is no arena file {reference}.")
    try:
        return runpy.run_path(reference).get("ARENA"), file, None
    except ModuleNotFoundError as error:
        if (file.parent / f"{error.name}.py").exists() or (file.parent / str(error.name)).is_dir():
            raise BadInput(
                f"{file} imports `{error.name}` from beside it, but an arena file stands alone, since its hash stands "
                f"for its rules. Make it one file, or a package with an entry point in `{ENTRY_POINTS}`."
            ) from error
        raise
