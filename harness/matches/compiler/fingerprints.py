"""Describes all that a function's own compiled code depends on, so that a cache can tell when it has changed.

Line numbers are left out. So is the body of a function that it calls, since that is linked in afterwards.
"""

# mypy: disable-error-code="attr-defined"

import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import is_jitted

from harness.matches import compiled_views
from sim.cache import digest_of

PLAIN_VALUES = (bool, int, float, complex, str, bytes, type(None), type(...), slice, range, np.generic, np.dtype)
ADDRESS = re.compile("( at 0x|#)[0-9a-f]+")  # in the name of the type of a function or a class
MEMBER_TYPES = ("types", "dtype", "type", "key_type", "value_type", "yield_type")  # attributes of numba's containers


class NotDescribable(Exception):
    """The error for a value whose effect on compiled code cannot be written down."""


class OwnCode:
    """The modules in a sandbox's folder, as opposed to libraries, which do not change between edits."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has_module(self, name: str | None) -> bool:
        file = getattr(sys.modules.get(name or ""), "__file__", None)
        return file is not None and Path(file).is_relative_to(self._folder)

    def address_of(self, dispatcher: Any) -> tuple[str, str] | None:
        """The module and the name under which another process would find a compiled function, if it has one."""
        module = dispatcher.py_func.__module__
        if not self.has_module(module):
            return None
        return next(((module, name) for name, each in vars(sys.modules[module]).items() if each is dispatcher), None)

    def fingerprint(self, dispatcher: Any, inlining: tuple[Any, ...] = ()) -> str:
        """A hash of a function's code and options, and of the values that it reads. Raises NotDescribable."""
        function, inlining = dispatcher.py_func, (*inlining, dispatcher)
        names = sorted(function.__globals__.keys() & set(_names_in(function.__code__)))
        try:
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
        except ValueError as error:  # a cell that has no value yet
            raise NotDescribable from error
        values = (function.__code__, function.__defaults__, *cells, *((n, function.__globals__[n]) for n in names))
        parts = (self._describe(each, inlining) for each in values)
        return digest_of(function.__module__, function.__qualname__, _options(dispatcher), *parts)

    def _describe(self, value: Any, inlining: tuple[Any, ...]) -> str:
        if isinstance(value, PLAIN_VALUES):
            return f"{type(value).__name__} {value!r}"
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return digest_of(repr((value.dtype, value.shape, value.strides)), value.tobytes())
        if isinstance(value, tuple | frozenset):
            parts = [self._describe(each, inlining) for each in value]
            return f"{self._describe(type(value), inlining)}{parts if isinstance(value, tuple) else sorted(parts)}"
        if isinstance(value, CodeType):
            layout = (value.co_names, value.co_varnames, value.co_freevars, value.co_argcount, value.co_flags)
            constants = self._describe(value.co_consts, inlining)
            return digest_of(value.co_code, value.co_exceptiontable, repr(layout), constants)
        if isinstance(value, types.Type):
            return describe_type(value)
        if is_jitted(value) and self.has_module(value.py_func.__module__):
            return self._describe_callee(value, inlining)
        return self._describe_by_name(value)

    def _describe_callee(self, dispatcher: Any, inlining: tuple[Any, ...]) -> str:
        """What a caller must know of a function: how to call it, or all of it if numba pastes its body in."""
        if dispatcher.targetoptions.get("inline", "never") != "never" and dispatcher not in inlining:
            return self.fingerprint(dispatcher, inlining)
        if not (address := self.address_of(dispatcher)):
            raise NotDescribable
        parameters = [(each.name, each.kind) for each in inspect.signature(dispatcher.py_func).parameters.values()]
        defaults = self._describe(dispatcher.py_func.__defaults__, inlining)
        declared = [] if dispatcher._can_compile else dispatcher.nopython_signatures
        return f"{address} {parameters} {defaults} {declared} {_options(dispatcher)}"

    def _describe_by_name(self, value: Any) -> str:
        """A library's module, function or class, or a named tuple's class."""
        if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
            return f"{value.__name__}{value._fields}{getattr(value, '_field_defaults', '')}"
        if isinstance(value, ModuleType) and not self.has_module(value.__name__):
            return value.__name__
        if isinstance(value, np.ufunc):
            return repr(value)
        module, name = getattr(value, "__module__", None), getattr(value, "__name__", "")
        if module == compiled_views.__name__:  # a part of the driver, which depends on the role alone
            return f"{module}.{name}"
        if not self.has_module(module) and getattr(sys.modules.get(module or ""), name, None) is value:
            return f"{module}.{name}"
        raise NotDescribable


def describe_type(kind: Any) -> str:
    """A numba type in words that mean the same in every process. Raises NotDescribable if there are none."""
    if isinstance(kind, types.Generator) or ADDRESS.search(str(kind)):
        raise NotDescribable
    # A type's name leaves out the fields of any named tuple in it.
    classes = (each.instance_class for each in _types_in(kind, set()) if isinstance(each, types.BaseNamedTuple))
    return f"{kind} {[(each.__module__, each.__name__, each._fields) for each in classes]}"


def _types_in(value: Any, seen: set[int]) -> Iterator[Any]:
    """Every numba type that a value is made of, such as those of a list's items or of a tuple's members."""
    if isinstance(value, tuple | list):
        for each in value:
            yield from _types_in(each, seen)
    elif isinstance(value, types.Type) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _types_in([vars(value).get(name) for name in MEMBER_TYPES], seen)


def _options(dispatcher: Any) -> str:
    options = {name: sorted(each) if isinstance(each, set) else each for name, each in dispatcher.targetoptions.items()}
    return repr((sorted(options.items()), dispatcher.locals))


def _names_in(code: CodeType) -> Iterator[str]:
    """The global names that the code may read. Those of attributes come too, which can only cost a recompile."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
