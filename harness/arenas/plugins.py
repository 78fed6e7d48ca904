"""Loads an arena from a file, an entry point or a PettingZoo environment."""

import ast
import contextlib
import importlib
import os
import runpy
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from urllib.parse import unquote_to_bytes

from harness import shipped
from harness.arenas.pettingzoo.lookup import require_pettingzoo
from harness.arenas.plugin_check import check_arena
from harness.errors import BadInput, HarnessError, error_context
from sim.arena import Arena
from sim.cache import digest_of

ENTRY_POINTS, PETTINGZOO = "harness.arenas", "pettingzoo:"
OUR_FILES = (*(f"{shipped.ROOT / each}/" for each in ("harness", "sim")), "<", contextlib.__file__)
MAX_FRAMES_SHOWN = 4

# What should be the arena, the file that it comes from, and any package whose code its rules may be in.
Found = tuple[object, Path, Path | None]


@dataclass(frozen=True)
class LoadedArena:
    """An arena, with the folder of its house brains."""

    arena: Arena
    house: Path
    code: str = ""  # what its rules depend on, if it is not ours


def is_arena_file(reference: str) -> bool:
    return reference.endswith(".py") and not reference.startswith(PETTINGZOO)


def file_reference(file: Path) -> str:
    """The text that an arena file is stored under: its path, or a `file:` URI if the path is not UTF-8."""
    return str(file) if os.fsencode(file).decode(errors="replace") == str(file) else file.resolve().as_uri()


def arena_file(reference: str) -> Path:
    """The file that `file_reference` gave this text for."""
    if reference.startswith("file:///"):
        return Path(os.fsdecode(unquote_to_bytes(reference.removeprefix("file://"))))
    return Path(reference)


def installed_arenas() -> set[str]:
    """The names of the arenas that installed packages offer as entry points."""
    return entry_points(group=ENTRY_POINTS).names


def load_plugin(reference: str) -> LoadedArena:
    """Load and check an arena that does not ship with the harness."""
    with showing_its_errors(f"{reference} cannot be loaded"):
        arena, file, package = _find(reference)
        with error_context(reference):
            if not isinstance(arena, Arena):
                raise BadInput("It must set ARENA to a sim.arena.Arena, as `sim.plain.plain_arena` makes.")
            check_arena(arena)
        house = file.parent / (arena.house or "brains")
        if not package:
            return LoadedArena(arena, house, ast.unparse(ast.parse(file.read_bytes())))
        sources = (each for each in sorted(package.rglob("*.py")) if not each.is_relative_to(house))
        return LoadedArena(arena, house, digest_of(*(each.read_bytes() for each in sources)))


@contextlib.contextmanager
def showing_its_errors(heading: str) -> Iterator[None]:
    """Turn an error in somebody else's arena into BadInput, shown at that arena's own lines."""
    try:
        yield
    except (HarnessError, EOFError, ConnectionError):  # the last two are of our own processes
        raise
    except (Exception, SystemExit) as error:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(OUR_FILES)]
        lines = traceback.format_list(frames[-MAX_FRAMES_SHOWN:]) + traceback.format_exception_only(error)
        raise BadInput(f"{heading}:\n{''.join(lines).rstrip()}") from error


def _find(reference: str) -> Found:
    if reference.startswith(PETTINGZOO):
        return _from_pettingzoo(reference)
    return _from_file(reference) if is_arena_file(reference) else _from_entry_point(reference)


def _from_pettingzoo(reference: str) -> Found:
    require_pettingzoo()
    from harness.arenas.pettingzoo.adapter import adapt

    arena, file = adapt(reference.removeprefix(PETTINGZOO))
    return arena, file, file.parent if file.with_name("__init__.py").exists() else None


def _from_entry_point(name: str) -> Found:
    if name not in installed_arenas():
        raise BadInput(f"The arena `{name}` is not installed here.")
    entry = entry_points(group=ENTRY_POINTS)[name]
    module, top = map(importlib.import_module, (entry.module, entry.module.partition(".")[0]))
    arena = entry.load() if entry.attr else getattr(module, "ARENA", None)
    return arena, Path(str(module.__file__)), Path(top.__path__[0]) if hasattr(top, "__path__") else None


def _from_file(reference: str) -> Found:
    if not (file := arena_file(reference)).is_file():
        raise BadInput(f"There is no arena file {file}.")
    try:
        return runpy.run_path(str(file)).get("ARENA"), file, None
    except ModuleNotFoundError as error:
        if (file.parent / f"{error.name}.py").exists() or (file.parent / str(error.name)).is_dir():
            raise BadInput(
                f"{file} imports `{error.name}` from beside it, but an arena file stands alone, since its hash stands "
                f"for its rules. Make it one file, or a package with an entry point in `{ENTRY_POINTS}`."
            ) from error
        raise
