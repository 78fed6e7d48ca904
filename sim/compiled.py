"""How the simulator's functions are compiled."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic

from sim.cache import cache_folder
from sim.checked_cache import caching_in

Function = TypeVar("Function", bound=Callable[..., Any])

# With no reference counts a kernel cannot allocate, and passing arrays around costs nothing.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}


def inlined(function: Function) -> Function:
    """Compile a step of a kernel. It is inlined into its caller, so that the caller's loops still vectorise."""
    return cast(Function, numba.njit(**_OPTIONS, **_INLINED)(function))


def kernel(*arguments: Any, allocates: bool = False) -> Callable[[Function], Function]:
    """Compile for these argument types alone, once per install. A sandbox can then use it with no files.

    Only a kernel that `allocates` can make arrays and return them.
    """
    options: dict[str, Any] = _OPTIONS | {"_nrt": allocates}

    def compile_or_load(function: Function) -> Function:
        if not Path(function.__code__.co_filename).is_file():  # as in an exported brain: numba caches only files
            return cast(Function, numba.njit([arguments], **options)(function))
        with caching_in(cache_folder() / "sim"):
            return cast(Function, numba.njit([arguments], cache=True, **options)(function))

    return compile_or_load


def reads(dimensions: int, kind: Any = types.float64, layout: Literal["C", "A"] = "C") -> Any:
    """The type of an array argument that a kernel only reads. Layout "A" also takes strided slices."""
    return types.Array(kind, dimensions, layout, readonly=True)


def writes(dimensions: int, kind: Any = types.float64, layout: Literal["C", "A"] = "C") -> Any:
    """The type of an array argument that a kernel writes to."""
    return types.Array(kind, dimensions, layout)


def stack_array(shape: tuple[int, ...], kind: Any = types.float64) -> Callable[[], Any]:
    """A function that gives the calling kernel an uninitialised scratch array on its stack."""

    array_type = writes(len(shape), kind)

    def scratch(typing_context: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            memory = cgutils.alloca_once(builder, context.get_data_type(kind), size=math.prod(shape))
            memory.align = 64
            return array_at(context, builder, array_type, memory, shape)

        return array_type(), generate

    return cast(Callable[[], Any], intrinsic(scratch))


def array_at(context: Any, builder: Any, array_type: Any, pointer: Any, shape: tuple[int, ...]) -> Any:
    """Emit a C-ordered array over memory that it does not own. LLVM sees its shape as constants."""
    item = array_type.dtype.bitwidth // 8
    strides = [item * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    array = context.make_array(array_type)(context, builder)
    context.populate_array(
        array,
        data=pointer,
        shape=[cgutils.intp_t(size) for size in shape],
        strides=[cgutils.intp_t(stride) for stride in strides],
        itemsize=item,
        meminfo=None,
    )
    return array._getvalue()
