"""The parts of a compiled driver. Views carry no reference counts: those cost more than a short brain."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import cgutils, errors, types
from numba.extending import intrinsic, overload

from harness.arenas.tables import is_field_name
from sim.compiled import array_at, writes


def window(start: int, shape: tuple[int, ...]) -> Any:
    """A function of (rows, game) that gives part of that game's row as an array."""
    array_type = writes(len(shape))

    def slice_row(typing_context: Any, rows: Any, game: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array = context.make_array(rows)(context, builder, arguments[0])
            first = cgutils.get_item_pointer(context, builder, rows, array, [arguments[1], cgutils.intp_t(start)])
            return array_at(context, builder, array_type, first, shape)

        return array_type(rows, game), generate

    return intrinsic(slice_row)


@intrinsic
def generator(typing_context: Any, state: Any, next_uint64: Any, next_uint32: Any, next_double: Any) -> Any:
    """A NumPy generator from the addresses in its `ctypes` interface. Its owner must keep it alive."""
    generator_type = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = cgutils.create_struct_proxy(generator_type)(context, builder)
        bits = cgutils.create_struct_proxy(types.NumPyRandomBitGeneratorType("bit_generator"))(context, builder)
        bits.state, bits.fnptr_next_uint64, bits.fnptr_next_uint32, bits.fnptr_next_double = arguments
        whole.bit_generator = bits._getvalue()
        return whole._getvalue()

    return generator_type(state, next_uint64, next_uint32, next_double), generate


def array_names(driver_file: str, networks: Sequence[str]) -> list[str]:
    """The fields of `view.arrays`: a network for each name that the brain logs, and all else in its file."""
    return sorted({*networks, *filter(is_field_name, _saved_arrays(driver_file))})


def read_arrays(driver_file: str, names: Sequence[str]) -> list[Any]:
    """The brain's arrays, read-only so that no game can leave anything in them. One that is not saved yet is empty."""
    saved = _saved_arrays(driver_file)
    arrays = [np.array(saved[name], order="C") if name in saved else np.empty(0, np.float32) for name in names]
    for each in arrays:
        each.flags.writeable = False
    return arrays


def _saved_arrays(driver_file: str) -> Any:
    file = Path(driver_file).with_name("brain.npz")
    return np.load(file) if file.exists() else {}


def storer(shape: tuple[int, ...]) -> Any:
    """A function of (moves, game, answer) that checks the answer's shape and copies it."""
    complaint = f"move must return numbers of shape {shape}"

    def store(moves: Any, game: int, answer: Any) -> None:
        raise TypeError("only compiled code calls this")

    def store_number(moves: Any, game: Any, answer: Any) -> None:
        moves[game] = answer

    def store_array(moves: Any, game: Any, answer: Any) -> None:
        array = np.asarray(answer)
        if array.shape != shape:
            raise ValueError(complaint)
        for index in np.ndindex(shape):
            moves[(game, *index)] = array[index]

    @overload(store, jit_options={"forceinline": True})
    def choose(moves: Any, game: Any, answer: Any) -> Any:
        if answer == types.none or (isinstance(answer, types.Array) and answer.ndim != len(shape)):
            raise errors.TypingError(f"{complaint}, not {answer}")
        return store_array if shape else store_number

    return store
