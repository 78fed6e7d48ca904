"""Teaches numba the vectors and masks of `sim.simd`, and the LLVM instructions for each operation on them.

The instructions are emitted in place. An `overload` would compile a function for each, which takes far longer.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

Function = TypeVar("Function", bound=Callable[..., Any])

LANES = 16
_FLOATS, _BITS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)


class VectorType(types.Type):
    """The numba type of 16 float32 lanes."""


class MaskType(types.Type):
    """The numba type of 16 true or false lanes."""


VECTOR, MASK = VectorType("vector"), MaskType("mask")
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))
register_model(MaskType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BITS))


@dataclass(frozen=True)
class Operation:
    """An operation's types, and what emits it. A number is accepted in place of a `VECTOR`."""

    result: Any
    arguments: tuple[Any, ...]
    emit: Callable[..., Any]  # takes the builder, then the arguments, with any array as a `_Items`


@dataclass(frozen=True)
class _Items:
    """A 1-D array in the function that is being emitted."""

    context: Any
    kind: Any
    array: Any

    def pointer(self, builder: Any, index: Any) -> Any:
        return cgutils.get_item_pointer(self.context, builder, self.kind, self.array, [index])

    def lanes_from(self, builder: Any, start: Any) -> Any:
        """How many lanes lie in the array. None do if the start is negative."""
        left = builder.sub(self.array.nitems, start)
        left = builder.select(builder.icmp_signed("<", left, left.type(LANES)), left, left.type(LANES))
        return builder.select(builder.icmp_signed("<", start, start.type(0)), left.type(0), left)

    def is_whole(self, builder: Any, lanes: Any) -> Any:
        """Whether one instruction can move these lanes."""
        if self.kind.layout != "C" or self.kind.dtype != types.float32:
            return cgutils.false_bit
        return builder.icmp_signed("==", lanes, lanes.type(LANES))


_READ, _WRITTEN = "an array that is read", "an array that is written"


def _accepts(wanted: Any, given: Any) -> bool:
    if wanted in (_READ, _WRITTEN):
        is_row = isinstance(given, types.Array) and given.ndim == 1
        return is_row and (given.mutable or wanted == _READ)
    if wanted == VECTOR:
        return given == VECTOR or isinstance(given, types.Integer | types.Float)
    return isinstance(given, types.Integer) if wanted == types.intp else bool(given == wanted)


def _converted(context: Any, builder: Any, wanted: Any, given: Any, value: Any) -> Any:
    if wanted in (_READ, _WRITTEN):
        return _Items(context, given, context.make_array(given)(context, builder, value))
    if wanted == VECTOR and given != VECTOR:
        return _in_every_lane(builder, context.cast(builder, value, given, types.float32))
    return context.cast(builder, value, given, wanted)


def _define(function: Any, operation: Operation, patterns: list[tuple[Any, ...]], is_operator: bool) -> None:
    """Make compiled calls of the function emit the operation. An operator keeps its meaning for plain numbers."""

    class Typing(AbstractTemplate):
        key = function

        def generic(self, given: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            if keywords or len(given) != len(operation.arguments):
                return None
            if is_operator and VECTOR not in given and MASK not in given:
                return None
            return signature(operation.result, *given) if all(map(_accepts, operation.arguments, given)) else None

    def lower(context: Any, builder: Any, called: Any, values: Any) -> Any:
        arguments = zip(operation.arguments, called.args, values, strict=True)
        result = operation.emit(builder, *(_converted(context, builder, *each) for each in arguments))
        return context.get_dummy_value() if operation.result == types.none else result

    infer_global(function, types.Function(Typing))
    for pattern in patterns:
        lower_builtin(function, *pattern)(lower)


def lowered(operation: Operation) -> Callable[[Function], Function]:
    """Give a plain function this operation as its compiled form."""

    def define(function: Function) -> Function:
        _define(function, operation, [(types.VarArg(types.Any),)], is_operator=False)
        return function

    return define


def _llvm(name: str) -> Callable[..., Any]:
    """What emits a call of one of LLVM's own functions of vectors."""

    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), vectors)

    return emit


def _load_whole(builder: Any, items: _Items, start: Any) -> Any:
    return builder.load(builder.bitcast(items.pointer(builder, start), _FLOATS.as_pointer()), align=4)


def _store_whole(builder: Any, items: _Items, start: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(items.pointer(builder, start), _FLOATS.as_pointer()), align=4)


def _load(builder: Any, items: _Items, start: Any) -> Any:
    lanes, vector = items.lanes_from(builder, start), cgutils.alloca_once(builder, _FLOATS)
    with builder.if_else(items.is_whole(builder, lanes), likely=True) as (at_once, one_by_one):
        with at_once:
            builder.store(_load_whole(builder, items, start), vector)
        with one_by_one:
            builder.store(_FLOATS(None), vector)
            with cgutils.for_range(builder, lanes) as lane:
                pointer = items.pointer(builder, builder.add(start, lane.index))
                item = items.context.unpack_value(builder, items.kind.dtype, pointer)
                item = items.context.cast(builder, item, items.kind.dtype, types.float32)
                is_here = builder.icmp_signed("==", _lane_numbers(), _in_every_lane(builder, lane.index))
                builder.store(builder.select(is_here, _in_every_lane(builder, item), builder.load(vector)), vector)
    return builder.load(vector)


def _lane_numbers() -> Any:
    return ir.VectorType(cgutils.int32_t, LANES)(list(range(LANES)))


def _in_every_lane(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.IntType):
        value = builder.trunc(value, cgutils.int32_t)
    first = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def _store(builder: Any, items: _Items, start: Any, vector: Any) -> None:
    lanes = items.lanes_from(builder, start)
    with builder.if_else(items.is_whole(builder, lanes), likely=True) as (at_once, one_by_one):
        with at_once:
            _store_whole(builder, items, start, vector)
        with one_by_one:
            spilled = builder.bitcast(cgutils.alloca_once_value(builder, vector), ir.FloatType().as_pointer())
            with cgutils.for_range(builder, lanes) as lane:
                item = builder.load(builder.gep(spilled, [lane.index]))
                item = items.context.cast(builder, item, types.float32, items.kind.dtype)
                pointer = items.pointer(builder, builder.add(start, lane.index))
                items.context.pack_value(builder, items.kind.dtype, item, pointer)


def _any_lane(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _comparing(symbol: str) -> Callable[..., Any]:
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, a, b: compare(builder, symbol, a, b)


def _choosing(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


LOAD = Operation(VECTOR, (_READ, types.intp), _load)
LOAD_WHOLE = Operation(VECTOR, (_READ, types.intp), _load_whole)
STORE = Operation(types.none, (_WRITTEN, types.intp, VECTOR), _store)
STORE_WHOLE = Operation(types.none, (_WRITTEN, types.intp, VECTOR), _store_whole)
SPLAT = Operation(VECTOR, (VECTOR,), lambda builder, vector: vector)
WHERE = Operation(VECTOR, (MASK, VECTOR, VECTOR), ir.IRBuilder.select)
MINIMUM = Operation(VECTOR, (VECTOR, VECTOR), _choosing("<"))
MAXIMUM = Operation(VECTOR, (VECTOR, VECTOR), _choosing(">"))
SQRT = Operation(VECTOR, (VECTOR,), _llvm("sqrt"))
FLOOR = Operation(VECTOR, (VECTOR,), _llvm("floor"))
MULTIPLY_ADD = Operation(VECTOR, (VECTOR, VECTOR, VECTOR), _llvm("fma"))
ANY_LANE = Operation(types.boolean, (MASK,), _any_lane)


def _define_operators() -> None:
    mixed: list[tuple[Any, ...]] = [(VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)]
    for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        operation = Operation(VECTOR, (VECTOR, VECTOR), getattr(ir.IRBuilder, instruction))
        for spelling in (name, f"i{name}"):
            _define(getattr(operator, spelling), operation, mixed, is_operator=True)
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
        _define(getattr(operator, name), Operation(MASK, (VECTOR, VECTOR), _comparing(symbol)), mixed, is_operator=True)
    for spelling, instruction in {"and_": "and_", "iand": "and_", "or_": "or_", "ior": "or_"}.items():
        operation = Operation(MASK, (MASK, MASK), getattr(ir.IRBuilder, instruction))
        _define(getattr(operator, spelling), operation, [(MaskType, MaskType)], is_operator=True)
    _define(operator.invert, Operation(MASK, (MASK,), ir.IRBuilder.not_), [(MaskType,)], is_operator=True)
    _define(operator.neg, Operation(VECTOR, (VECTOR,), ir.IRBuilder.fneg), [(VectorType,)], is_operator=True)
    _define(abs, Operation(VECTOR, (VECTOR,), _llvm("fabs")), [(VectorType,)], is_operator=True)


_define_operators()
