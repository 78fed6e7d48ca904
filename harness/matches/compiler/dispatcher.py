"""Makes numba compile a sandbox's code through the function cache, with bounds checks and for one thread."""

# numba's stubs leave out its private parts.
# mypy: allow-untyped-calls, disable-error-code="attr-defined"

import contextlib
import itertools
import secrets
from collections.abc import Iterator
from typing import Any, ClassVar

from numba.core import bytecode, compiler, config, sigutils, target_extension
from numba.core.compiler_lock import global_compiler_lock
from numba.core.cpu import CPUContext, CPUTargetOptions
from numba.core.errors import ForceLiteralArg
from numba.core.registry import CPUDispatcher

from harness.matches.channel import SeatPlan
from harness.matches.compiler.function_cache import FunctionCache
from harness.matches.compiler.library import FunctionLibrary

_make_executable = CPUContext.get_executable


def install(plan: SeatPlan) -> None:
    """Apply to every function that is decorated in this process from now on."""
    CachingDispatcher.cache = FunctionCache(plan.folder, plan.compiled)
    CachingDispatcher.may_skip_checks = plan.may_skip_checks
    dispatchers, cpu = target_extension.dispatcher_registry, target_extension.target_registry["cpu"]
    del dispatchers[cpu]  # which refuses to overwrite an entry
    dispatchers[cpu] = CachingDispatcher
    # numba numbers its symbols from 1, and those of different processes will be linked together.
    bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))
    CPUContext.get_executable = _executable_or_library  # type: ignore[method-assign]
    vars(config)["BOUNDSCHECK"] = 1
    _compile_for_one_thread()


class CachingDispatcher(CPUDispatcher):
    """What `@njit` gives. It makes machine code only for the functions that Python calls."""

    cache: ClassVar[FunctionCache]
    may_skip_checks: ClassVar[bool]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._is_own = self.cache.own_code.has_module(self.py_func.__module__) and bool(self.targetoptions["nopython"])
        self._executables: dict[tuple[Any, ...], Any] = {}
        if self._is_own:
            self._compiler.pipeline_class = _Pipeline

    def enable_caching(self) -> None:
        """Ignore `cache=True`: numba's own cache would miss an edit to a function that this one calls."""

    def compile(self, sig: Any) -> Any:
        skips_checks = self._is_own and self.may_skip_checks and self.targetoptions.get("boundscheck") is False
        is_called_by_python = not global_compiler_lock.is_locked()
        with global_compiler_lock, _bounds_checks(not skips_checks):
            if not self._is_own:
                return super().compile(sig)
            arguments, return_type = sigutils.normalize_signature(sig)
            result = self.overloads.get(tuple(arguments)) or self._add(tuple(arguments), return_type, skips_checks)
            return self._executable(result) if is_called_by_python else result.entry_point

    def _compile_for_args(self, *arguments: Any, **keywords: Any) -> Any:
        """What a call from Python runs. That call may come while numba is compiling, as from an `@overload`."""
        entry_point = super()._compile_for_args(*arguments, **keywords)  # type: ignore[misc]
        if not isinstance(entry_point, FunctionLibrary):
            return entry_point
        return self._executable(next(each for each in self.overloads.values() if each.entry_point is entry_point))

    def _add(self, arguments: tuple[Any, ...], return_type: Any, skips_checks: bool) -> Any:
        """Load or translate the function for these argument types."""
        if not self._can_compile:
            raise RuntimeError("compilation disabled")
        self.targetctx.refresh()
        with self._compiling_counter:
            path = self.cache.path(self, arguments, repr((return_type, skips_checks)))
            if not (result := path and self.cache.load(self, arguments, path)):
                result = self._translate(arguments, return_type)
                self.cache.save(self, path, result)
        self.overloads[tuple(result.signature.args)] = result
        return result

    def _translate(self, arguments: tuple[Any, ...], return_type: Any) -> Any:
        try:
            return self._compiler.compile(arguments, return_type)
        except ForceLiteralArg as error:  # as numba's own dispatcher does, for `numba.literally`
            raise error.bind_fold_arguments(lambda *call: self._compiler.fold_argument_types(*call)[1]) from None

    def _executable(self, result: Any) -> Any:
        arguments = tuple(result.signature.args)
        if arguments not in self._executables:
            executable = _make_executable(result.target_context, result.library, result.fndesc, result.environment)
            self._insert([each._code for each in arguments], executable, False)
            self._executables[arguments] = executable
        return self._executables[arguments]


class _Pipeline(compiler.Compiler):
    """numba's compiler, writing into a `FunctionLibrary`."""

    def __init__(self, typing_context: Any, target_context: Any, library: Any, *more: Any) -> None:
        super().__init__(typing_context, target_context, CachingDispatcher.cache.new_library("brain"), *more)


def _executable_or_library(context: Any, library: Any, description: Any, environment: Any) -> Any:
    """numba knows a compiled function by its executable. Until it has one, its library stands for it."""
    if isinstance(library, FunctionLibrary):
        library._ensure_finalized()
        return library
    return _make_executable(context, library, description, environment)


@contextlib.contextmanager
def _bounds_checks(are_on: bool) -> Iterator[None]:
    """Use numba's global switch, since it also reaches the indexing inside NumPy's functions."""
    before, vars(config)["BOUNDSCHECK"] = vars(config)["BOUNDSCHECK"], int(are_on)
    try:
        yield
    finally:
        vars(config)["BOUNDSCHECK"] = before


def _compile_for_one_thread() -> None:
    """Make numba ignore `parallel=True`, because a sandbox cannot start threads. `prange` is then `range`."""
    finalize: Any = CPUTargetOptions.finalize

    def finalize_as_serial(self: Any, flags: Any, options: Any) -> None:
        finalize(self, flags, options)
        flags.auto_parallel = False

    CPUTargetOptions.finalize = finalize_as_serial  # type: ignore[method-assign]
