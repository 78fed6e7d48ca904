"""Keeps each of a brain's functions as numba translated it, in a file that is named by what went into it.

The files are pickles, and a sandbox wrote them. Only a sandbox with the same folder may ever load one.
"""

# numba's stubs leave out its private parts.
# mypy: allow-untyped-calls, disable-error-code="attr-defined"

import contextlib
import copy
import pickle
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numba.core import compiler, serialize
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.extending import is_jitted

from harness.matches.compiler.fingerprints import NotDescribable, OwnCode, describe_type
from harness.matches.compiler.library import FunctionLibrary
from sim.cache import digest_of
from sim.checked_cache import read_checked, write_checked

# What loading can raise if an edit has removed or changed a function or a class that the file refers to.
OUT_OF_DATE = (AttributeError, ImportError, KeyError, NotDescribable, NumbaError, TypeError)


@dataclass(frozen=True)
class Callee:
    """A function that a translated function calls, as it was then."""

    module: str
    name: str
    arguments: tuple[Any, ...]
    returns: str
    symbol: str


@dataclass(frozen=True)
class Translation:
    """One function's code for one set of argument types, before it is linked."""

    signature: Any
    description: Any  # numba's `FunctionDescriptor`
    environment: Any
    bitcode: bytes
    parts: list[Callee | bytes]
    environments: list[Any]
    program: str | None  # the only program in which it holds, if it has copies of other functions' code


class FunctionCache:
    """The compiled functions of the program in `code_folder`, and of any earlier drafts that had the same `folder`."""

    def __init__(self, code_folder: Path, folder: Path) -> None:
        self.own_code, self._program, self._folder = OwnCode(code_folder), code_folder.name, folder
        self._kernels = {result.library: result.fndesc.mangled_name for result in _loaded_kernels()}
        self._machine = repr((cpu_target.target_context.codegen().magic_tuple(), sorted(self._kernels.values())))
        self._owners: dict[FunctionLibrary, tuple[Any, Any]] = {}  # each library's dispatcher and result

    def new_library(self, name: str) -> FunctionLibrary:
        return FunctionLibrary(cpu_target.target_context.codegen(), name, self._folder, self._kernels)

    def path(self, dispatcher: Any, arguments: tuple[Any, ...], variant: str) -> Path | None:
        """The file for a function with these argument types, if they can be described."""
        try:
            kinds = [describe_type(each) for each in arguments]
        except NotDescribable:
            return None
        try:
            code = self.own_code.fingerprint(dispatcher)
        except NotDescribable:
            # It is then good for this program alone, in which a name is enough to tell it from the others.
            if not (address := self.own_code.address_of(dispatcher)):
                return None
            code = repr((self._program, address))
        return self._folder / f"{digest_of(self._machine, code, variant, *kinds)[:32]}.function"

    def load(self, dispatcher: Any, arguments: tuple[Any, ...], path: Path) -> Any:
        """numba's result for a function that is in the cache and still holds, or None. It compiles the callees."""
        if not (content := read_checked(path)):
            return None
        library = self.new_library(dispatcher.py_func.__qualname__)
        try:
            saved: Translation = pickle.loads(content)
            if saved.program not in (None, self._program) or saved.signature.args != arguments:
                return None
            parts = [each if isinstance(each, bytes) else _library_of(each, library) for each in saved.parts]
        except OUT_OF_DATE:
            return None
        library.name_as(saved.description.mangled_name)
        library.restore(saved.bitcode, parts, saved.environments)
        library.is_portable = all(isinstance(each, bytes) or each.is_portable for each in parts)
        context = cpu_target.target_context
        context.insert_user_function(library, saved.description, [library])
        result = compiler.compile_result(
            typing_context=cpu_target.typing_context,
            target_context=context,
            entry_point=library,
            signature=saved.signature,
            objectmode=False,
            lifted=(),
            fndesc=saved.description,
            library=library,
            environment=saved.environment,
        )
        self._owners[library] = dispatcher, result
        return result

    def save(self, dispatcher: Any, path: Path | None, result: Any) -> None:
        """Keep a function that has just been translated, if another process could use it."""
        library: FunctionLibrary = result.library
        library.name_as(result.fndesc.mangled_name)
        library.is_portable &= not (result.lifted or result.reload_init)
        if not (path and library.is_portable and _is_describable(result.signature.return_type)):
            return
        self._owners[library] = dispatcher, result
        parts, environments, has_copies = list[Callee | bytes](), list(library.environments), library.has_copies
        for part in library.parts:
            if isinstance(part, bytes):
                parts.append(part)
            elif callee := self._as_callee(part):
                parts.append(callee)
            else:
                parts.append(part.linked_bitcode())
                environments, has_copies = environments + part.environments, True
        description = copy.copy(result.fndesc)
        description.typemap = description.calltypes = None  # large, and needed no more
        program = self._program if has_copies else None
        saved = Translation(
            result.signature, description, result.environment, library.bitcode, parts, environments, program
        )
        with contextlib.suppress(pickle.PicklingError, TypeError):  # it is then translated again in the next process
            write_checked(path, serialize.dumps(saved))

    def _as_callee(self, library: FunctionLibrary) -> Callee | None:
        """How another process can find a function, if it can."""
        if library not in self._owners:
            return None
        dispatcher, result = self._owners[library]
        if not (address := self.own_code.address_of(dispatcher)):
            return None
        return Callee(*address, result.signature.args, describe_type(result.signature.return_type), library.symbol)


def _library_of(callee: Callee, caller: FunctionLibrary) -> Any:
    """Compile a callee as it is now, and point its caller at it. Raises TypeError if it returns something else."""
    dispatcher = vars(sys.modules[callee.module])[callee.name]
    if callee.arguments not in dispatcher.overloads:
        dispatcher.compile(callee.arguments)
    result = dispatcher.overloads[callee.arguments]
    if describe_type(result.signature.return_type) != callee.returns or not isinstance(result.library, FunctionLibrary):
        raise TypeError(f"{callee.name} has changed")
    caller.new_symbols[callee.symbol] = result.fndesc.mangled_name
    return result.library


def _is_describable(kind: Any) -> bool:
    try:
        describe_type(kind)
    except NotDescribable:
        return False
    return True


def _loaded_kernels() -> Iterable[Any]:
    """The simulator's precompiled functions. A brain calls their machine code, which is already in its process."""
    modules = (module for name, module in list(sys.modules.items()) if name.startswith("sim."))
    kernels = (each for module in modules for each in vars(module).values() if is_jitted(each))
    return [result for each in kernels if not each._can_compile for result in each.overloads.values()]
