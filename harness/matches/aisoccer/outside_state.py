"""A checksum of all that an ai-soccer brain could keep outside its instance."""

import contextlib
import functools
import pickle
import random
import sys
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

PLAIN = (str, bytes, int, float, complex, type(None))
# Python fills these in by itself.
UNWATCHED = frozenset(("__builtins__", "__loader__", "__spec__", "__warningregistry__", "__slotnames__", "_abc_impl"))


def checksum(folder: str) -> int:
    """A checksum of the modules under `folder`, their classes and functions, and the global random generators."""
    modules = {
        name: each for name, each in sys.modules.items() if str(getattr(each, "__file__", "")).startswith(folder)
    }
    pending: list[Any] = [random.getstate(), np.random.get_state(), *map(vars, modules.values())]
    total, seen = 0, {}
    while pending:
        thing = pending.pop()
        if isinstance(thing, PLAIN):
            total = zlib.crc32(repr(thing).encode(errors="replace"), total)
        elif id(thing) not in seen:
            seen[id(thing)] = thing  # held, so that its id is not used again
            if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
                total = zlib.crc32(thing.tobytes(), total)
            else:
                pending += (type(thing).__name__, *_contents(thing, modules))
    return total


def _contents(thing: Any, own: Mapping[str, ModuleType]) -> Iterator[Any]:
    if isinstance(thing, dict):
        yield from (
            part
            for key, value in thing.items()
            if not (isinstance(key, str) and key in UNWATCHED)
            for part in (key, value)
        )
    elif isinstance(thing, list | tuple | set | frozenset | deque):
        yield from thing
    elif isinstance(thing, staticmethod | classmethod):
        yield thing.__func__
    elif isinstance(thing, ModuleType) or is_jitted(thing) or isinstance(thing, functools._lru_cache_wrapper):
        yield from _cache_size(thing)
    elif isinstance(thing, type | FunctionType):
        yield thing.__qualname__
        yield from _definition(thing) if thing.__module__ in own else ()
    elif type(thing).__module__ in own:
        slots = (name for kind in type(thing).__mro__ for name in vars(kind).get("__slots__", ()))
        yield from (getattr(thing, "__dict__", None), *(getattr(thing, name, None) for name in slots))
    else:
        yield _pickled(thing)


def _cache_size(thing: Any) -> Iterable[int]:
    """The size of a function's cache, since a cached function may hand every game the same list."""
    return [thing.cache_info().currsize] if isinstance(thing, functools._lru_cache_wrapper) else []


def _definition(thing: type | FunctionType) -> Iterator[Any]:
    yield dict(vars(thing))
    if isinstance(thing, FunctionType):
        yield from (thing.__defaults__, thing.__kwdefaults__)
        for cell in thing.__closure__ or ():
            with contextlib.suppress(ValueError):  # it is empty
                yield cell.cell_contents


def _pickled(thing: Any) -> Any:
    """A stand-in for the state of a counter, a generator or a library's own object. Nothing is unpickled."""
    if frame := getattr(thing, "gi_frame", None):
        return frame.f_lasti, dict(frame.f_locals)
    try:
        return zlib.crc32(pickle.dumps(thing))
    except Exception:  # noqa: BLE001 (any library may refuse in its own way)
        return repr(thing)
