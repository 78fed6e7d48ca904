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
    emit: Callable[..., Any]  # takes the builder, then the arguments, with any array as `_Items`


@dataclass(frozen=True)
class _Items:
    """A 1-D array in the function that is being emitted."""

    context: Any
    kind: Any
    array: Any

    def pointer(self, builder: Any, index: Any) -> Any:
        """The address of an item, in a contiguous array."""
        return builder.gep(self.array.data, [index])

    def call(self, builder: Any, emit: Callable[..., None], result: Any, *more: Any) -> Any:
        """Call a function of this array's first item, stride and length, and of `more`.

        It is emitted once in a module for each type of array, since a copy at each call is slow to compile.
        """
        arguments = [self.array.data, builder.extract_value(self.array.strides, 0), self.array.nitems, *more]
        kind = ir.FunctionType(result, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(builder.module, kind, f"simd{emit.__name__}_{self.kind.dtype}")
        if function.is_declaration:
            function.linkage = "internal"
            function.attributes.add("noinline")
            emit(ir.IRBuilder(function.append_basic_block()), self, *function.args)
        return builder.call(function, arguments)

    def is_whole(self, builder: Any, start: Any) -> Any:
        """Whether one instruction can move 16 lanes from here."""
        if self.kind.layout != "C" or self.kind.dtype != types.float32:
            return cgutils.false_bit
        last_start = builder.sub(self.array.nitems, start.type(LANES))
        return builder.and_(
            builder.icmp_signed(">=", start, start.type(0)), builder.icmp_signed("<=", start, last_start)
        )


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


def _lanes_inside(builder: Any, length: Any, start: Any) -> Any:
    """How many lanes lie in the array. None do if the start is negative."""
    left = builder.sub(length, start)
    left = builder.select(builder.icmp_signed("<", left, left.type(LANES)), left, left.type(LANES))
    return builder.select(builder.icmp_signed("<", start, start.type(0)), left.type(0), left)


def _item_at(builder: Any, first: Any, stride: Any, index: Any) -> Any:
    return cgutils.pointer_add(builder, first, builder.mul(stride, index))


def _load_each(builder: Any, items: _Items, first: Any, stride: Any, length: Any, start: Any) -> None:
    vector = cgutils.alloca_once_value(builder, _FLOATS(None))
    numbers = builder.bitcast(vector, ir.FloatType().as_pointer())
    with cgutils.for_range(builder, _lanes_inside(builder, length, start)) as lane:
        pointer = _item_at(builder, first, stride, builder.add(start, lane.index))
        item = items.context.unpack_value(builder, items.kind.dtype, pointer)
        item = items.context.cast(builder, item, items.kind.dtype, types.float32)
        builder.store(item, builder.gep(numbers, [lane.index]))
    builder.ret(builder.load(vector))


def _store_each(builder: Any, items: _Items, first: Any, stride: Any, length: Any, start: Any, vector: Any) -> None:
    numbers = builder.bitcast(cgutils.alloca_once_value(builder, vector), ir.FloatType().as_pointer())
    with cgutils.for_range(builder, _lanes_inside(builder, length, start)) as lane:
        item = builder.load(builder.gep(numbers, [lane.index]))
        item = items.context.cast(builder, item, types.float32, items.kind.dtype)
        pointer = _item_at(builder, first, stride, builder.add(start, lane.index))
        items.context.pack_value(builder, items.kind.dtype, item, pointer)
    builder.ret_void()


def _load(builder: Any, items: _Items, start: Any) -> Any:
    vector = cgutils.alloca_once(builder, _FLOATS)
    with builder.if_else(items.is_whole(builder, start), likely=True) as (at_once, one_by_one):
        with at_once:
            builder.store(_load_whole(builder, items, start), vector)
        with one_by_one:
            builder.store(items.call(builder, _load_each, _FLOATS, start), vector)
    return builder.load(vector)


def _store(builder: Any, items: _Items, start: Any, vector: Any) -> None:
    with builder.if_else(items.is_whole(builder, start), likely=True) as (at_once, one_by_one):
        with at_once:
            _store_whole(builder, items, start, vector)
        with one_by_one:
            items.call(builder, _store_each, ir.VoidType(), start, vector)


def _in_every_lane(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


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
