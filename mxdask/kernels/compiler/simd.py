"""Several numbers that the processor treats as one, for loops that numba does not vectorise well.

``in_lanes(array, width)`` views an array as rows of ``width`` whole numbers. A row is a value: it
takes arithmetic, ``==``, ``min`` and ``max`` lane by lane, without signs, also with a plain number,
and keeps its type. LLVM turns that into whatever vector instructions the machine has.

A width must be known when compiling, so it is given as any tuple of that length.
"""

import operator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from mxdask.arrays import Array
from mxdask.kernels.compiler.intrinsics import instruction
from mxdask.kernels.compiler.jit import compilable, signed

Lanes: TypeAlias = Any
LaneRows: TypeAlias = Any
Width: TypeAlias = tuple[int, ...]
VECTOR_BYTES = 64

_INDEX = ir.IntType(32)


@compilable
def aligned_zeros(count: int, dtype: Any) -> Array:
    """An array none of whose rows straddles two cache lines, which would double their cost."""
    room = np.zeros(count + VECTOR_BYTES, dtype)
    start = (VECTOR_BYTES - signed(room.ctypes.data) % VECTOR_BYTES) // room.itemsize
    return room[start : start + count]


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"lanes({dtype} x {width})")


class _Rows(types.Type):  # type: ignore[misc]
    def __init__(self, row: _Lanes) -> None:
        self.row = row
        super().__init__(f"rows({row})")


def _machine_type(manager: Any, lanes: _Lanes) -> Any:
    return ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width)


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes | _Rows) -> None:
        is_row = isinstance(kind, _Lanes)
        row = _machine_type(manager, kind if isinstance(kind, _Lanes) else kind.row)
        super().__init__(manager, kind, row if is_row else row.as_pointer())


register_model(_Lanes)(_Model)
register_model(_Rows)(_Model)


def _picked(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(places))(places))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    """The value as it is if it has lanes, or else in every lane."""
    if isinstance(kind, _Lanes):
        return value
    blank = context.get_value_type(lanes)(ir.Undefined)
    one = builder.insert_element(blank, context.cast(builder, value, kind, lanes.dtype), _INDEX(0))
    return _picked(builder, one, blank, [0] * lanes.width)


def _define(function: Any, operation: Any) -> None:
    """Give lanes an operation, from what emits it."""

    def typer(left: Any, right: Any) -> Any:
        fits = isinstance(left, _Lanes) and (left == right or isinstance(right, types.Integer))
        return left if fits else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, other = signature.args
        return operation(
            builder, arguments[0], _spread(context, builder, arguments[1], other, lanes)
        )

    type_callable(function)(lambda _: typer)
    lower_builtin(function, _Lanes, _Lanes)(emit)
    lower_builtin(function, _Lanes, types.Integer)(emit)


_define(operator.add, ir.IRBuilder.add)
_define(operator.mul, ir.IRBuilder.mul)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.lshift, ir.IRBuilder.shl)
_define(operator.rshift, ir.IRBuilder.lshr)
_define(operator.eq, lambda to, a, b: to.zext(to.icmp_unsigned("==", a, b), a.type))
_define(min, lambda to, a, b: to.select(to.icmp_unsigned("<", a, b), a, b))
_define(max, lambda to, a, b: to.select(to.icmp_unsigned(">", a, b), a, b))

type_callable(operator.getitem)(
    lambda _: lambda rows, index: rows.row if isinstance(rows, _Rows) else None
)
type_callable(operator.setitem)(
    lambda _: lambda rows, index, row: types.void if isinstance(rows, _Rows) else None
)


def _place(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(arguments[0], [index])


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_place(context, builder, signature, arguments), align=1)


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    row = _spread(context, builder, arguments[2], signature.args[2], signature.args[0].row)
    builder.store(row, _place(context, builder, signature, arguments), align=1)


lower_builtin(operator.getitem, _Rows, types.Integer)(_load)
lower_builtin(operator.setitem, _Rows, types.Integer, types.Any)(_store)


@instruction
def in_lanes(_: Any, array: Any, width: Any) -> Any:
    """A contiguous array as rows. The view checks no index and does not keep the array alive."""
    rows = _Rows(_Lanes(array.dtype, len(width)))

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.bitcast(data, context.get_value_type(rows))

    return rows(array, width), emit


@instruction
def repeated(_: Any, number: Any, width: Any) -> Any:
    """A number in every lane."""
    lanes = _Lanes(types.unliteral(number), len(width))
    return lanes(number, width), lambda context, builder, _, arguments: _spread(
        context, builder, arguments[0], number, lanes
    )


@instruction
def widened(_: Any, lanes: Any, rows: Any) -> Any:
    """The same numbers in the type of these rows, which is no narrower."""
    return rows.row(lanes, rows), lambda context, builder, _, arguments: builder.zext(
        arguments[0], context.get_value_type(rows.row)
    )


@instruction
def lane_bits(_: Any, lanes: Any) -> Any:
    """A number with a bit set for each lane that is not 0."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        marks = builder.icmp_unsigned("!=", arguments[0], arguments[0].type(None))
        return builder.zext(builder.bitcast(marks, ir.IntType(lanes.width)), ir.IntType(64))

    return types.int64(lanes), emit


def _call(builder: Any, name: str, result: Any, lanes: Any) -> Any:
    name = f"llvm.{name}.v{lanes.type.count}{lanes.type.element}"
    kind = ir.FunctionType(result, [lanes.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [lanes])


@instruction
def popcounts(_: Any, words: Any) -> Any:
    """The number of set bits in each lane."""
    return words(words), lambda _, builder, __, arguments: _call(
        builder, "ctpop", arguments[0].type, arguments[0]
    )


@instruction
def lane_sum(_: Any, counts: Any) -> Any:
    """The sum of whole numbers over the lanes."""
    return counts.dtype(counts), lambda _, builder, __, arguments: _call(
        builder, "vector.reduce.add", arguments[0].type.element, arguments[0]
    )


@instruction
def transpose(_: Any, source: Any, taken: Any, target: Any, put: Any) -> Any:
    """Turn a square of rows over. ``taken`` and ``put`` each give a first row and a step."""
    width = source.row.width
    halves = [[half + i // 2 + i % 2 * width for i in range(width)] for half in (0, width // 2)]

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        def places(rows: Any, span: Any) -> list[Any]:
            first, step = cgutils.unpack_tuple(builder, span)
            offsets = (builder.mul(step, step.type(row)) for row in range(width))
            return [builder.gep(rows, [builder.add(first, offset)]) for offset in offsets]

        rows = [builder.load(place, align=1) for place in places(*arguments[:2])]
        for _ in range(width.bit_length() - 1):  # Each round riffles the two halves of the rows.
            pairs = zip(rows[: width // 2], rows[width // 2 :], strict=True)
            rows = [_picked(builder, *pair, half) for pair in pairs for half in halves]
        for row, place in zip(rows, places(*arguments[2:]), strict=True):
            builder.store(row, place, align=1)

    return types.void(source, taken, target, put), emit
