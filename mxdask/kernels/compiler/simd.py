"""SIMD vectors, for loops that numba does not vectorise well.

``as_vectors(array, width)`` views an array as vectors of ``width`` numbers, the lanes. A
vector is a value: it takes arithmetic, ``==``, ``min`` and ``max`` lane by lane, without signs,
also with a plain number, and keeps its type. Vectors of floats take only ``+``, ``-`` and ``*``.
LLVM picks the instructions that the machine has.

A width must be known when compiling, so it is given as any tuple of that length. Unless it is a
power of two, only the first vector may be used.
"""

import operator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from mxdask.arrays import Array
from mxdask.kernels.compiler.intrinsics import compiles
from mxdask.kernels.compiler.jit import compilable, signed
from mxdask.kernels.compiler.numba_internals import first_item

Vector: TypeAlias = Any
Vectors: TypeAlias = Any
Width: TypeAlias = tuple[int, ...]
VECTOR_BYTES = 64

_INDEX = ir.IntType(32)


@compilable
def aligned_zeros(count: int, dtype: Any) -> Array:
    """An array none of whose vectors straddles two cache lines, which would double their cost."""
    room = np.zeros(count + VECTOR_BYTES, dtype)
    start = (VECTOR_BYTES - signed(room.ctypes.data) % VECTOR_BYTES) // room.itemsize
    return room[start : start + count]


class _NumPyVector(np.ndarray[Any, Any]):
    """A vector outside compiled code."""

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **_: Any) -> Any:
        result = ufunc(*(np.asarray(each).astype(self.dtype) for each in operands))
        return _vector(result.astype(self.dtype))


def _vector(lanes: Array) -> Vector:
    kind = "f" if lanes.dtype.kind == "f" else "u"
    return lanes.astype(f"{kind}{lanes.itemsize}").view(_NumPyVector)


class _NumPyVectors:
    def __init__(self, array: Array, width: int) -> None:
        self.lanes = array.reshape(-1)[: array.size // width * width].reshape(-1, width)

    def __getitem__(self, index: int) -> Vector:
        return _vector(self.lanes[index])

    def __setitem__(self, index: int, vector: Vector) -> None:
        self.lanes[index] = np.asarray(vector).astype(self.lanes.dtype)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"vector({dtype} x {width})")


class _VectorsType(types.Type):  # type: ignore[misc]
    def __init__(self, vector: _VectorType) -> None:
        self.vector = vector
        super().__init__(f"vectors({vector})")


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType | _VectorsType) -> None:
        one = kind if isinstance(kind, _VectorType) else kind.vector
        value = ir.VectorType(manager.lookup(one.dtype).get_value_type(), one.width)
        super().__init__(manager, kind, value if one is kind else value.as_pointer())


register_model(_VectorType)(_Model)
register_model(_VectorsType)(_Model)


def _picked(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(places))(places))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _VectorType) -> Any:
    """The value as it is if it is a vector, or else in every lane."""
    if isinstance(kind, _VectorType):
        return value
    blank = context.get_value_type(lanes)(ir.Undefined)
    one = builder.insert_element(blank, context.cast(builder, value, kind, lanes.dtype), _INDEX(0))
    return _picked(builder, one, blank, [0] * lanes.width)


def _define(function: Any, operation: Any, on_floats: Any = None) -> None:
    """Give vectors an operation, from what emits it."""

    def typer(left: Any, right: Any) -> Any:
        if not isinstance(left, _VectorType):
            return None
        floats = isinstance(left.dtype, types.Float)
        fits = left == right or isinstance(right, types.Float if floats else types.Integer)
        return left if fits and (on_floats or not floats) else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, other = signature.args
        return (on_floats if isinstance(lanes.dtype, types.Float) else operation)(
            builder, arguments[0], _spread(context, builder, arguments[1], other, lanes)
        )

    type_callable(function)(lambda _: typer)
    lower_builtin(function, _VectorType, _VectorType)(emit)
    lower_builtin(function, _VectorType, types.Number)(emit)


_define(operator.add, ir.IRBuilder.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.mul, ir.IRBuilder.fmul)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.lshift, ir.IRBuilder.shl)
_define(operator.rshift, ir.IRBuilder.lshr)
_define(operator.eq, lambda to, a, b: to.zext(to.icmp_unsigned("==", a, b), a.type))
_define(min, lambda to, a, b: to.select(to.icmp_unsigned("<", a, b), a, b))
_define(max, lambda to, a, b: to.select(to.icmp_unsigned(">", a, b), a, b))

type_callable(operator.getitem)(
    lambda _: lambda vectors, index: vectors.vector if isinstance(vectors, _VectorsType) else None
)
type_callable(operator.setitem)(
    lambda _: (
        lambda vectors, index, vector: types.void if isinstance(vectors, _VectorsType) else None
    )
)


def _place(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(arguments[0], [index])


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_place(context, builder, signature, arguments), align=1)


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    vector = _spread(context, builder, arguments[2], signature.args[2], signature.args[0].vector)
    builder.store(vector, _place(context, builder, signature, arguments), align=1)


lower_builtin(operator.getitem, _VectorsType, types.Integer)(_load)
lower_builtin(operator.setitem, _VectorsType, types.Integer, types.Any)(_store)


def as_vectors(array: Array, width: Width) -> Vectors:
    """A view of a contiguous array. Compiled, it checks no index and does not keep it alive."""
    return _NumPyVectors(array, len(width))


@compiles(as_vectors)
def _as_vectors(array: Any, width: Any) -> Any:
    vectors = _VectorsType(_VectorType(array.dtype, len(width)))
    return vectors(array, width), lambda context, builder, _, arguments: builder.bitcast(
        first_item(context, builder, array, arguments[0]), context.get_value_type(vectors)
    )


def widened(vector: Vector, like: Vectors) -> Vector:
    """The same numbers in the type of other vectors, which is no narrower."""
    return _vector(vector.astype(like.lanes.dtype))


@compiles(widened)
def _widened(vector: Any, like: Any) -> Any:
    extend = ir.IRBuilder.fpext if isinstance(vector.dtype, types.Float) else ir.IRBuilder.zext
    return like.vector(vector, like), lambda context, builder, _, arguments: extend(
        builder, arguments[0], context.get_value_type(like.vector)
    )


def lane_bits(vector: Vector) -> int:
    """A number with a bit set for each lane that is not 0."""
    return signed(sum(1 << lane for lane, value in enumerate(vector) if value))


@compiles(lane_bits)
def _lane_bits(vector: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        bits = builder.icmp_unsigned("!=", arguments[0], arguments[0].type(None))
        return builder.zext(builder.bitcast(bits, ir.IntType(vector.width)), ir.IntType(64))

    return types.int64(vector), emit


def _call(builder: Any, name: str, result: Any, vector: Any) -> Any:
    name = f"llvm.{name}.v{vector.type.count}{vector.type.element}"
    kind = ir.FunctionType(result, [vector.type])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), [vector])


def popcounts(words: Vector) -> Vector:
    """The number of set bits in each lane."""
    return np.bitwise_count(words)


@compiles(popcounts)
def _popcounts(words: Any) -> Any:
    return words(words), lambda _, builder, __, arguments: _call(
        builder, "ctpop", arguments[0].type, arguments[0]
    )


def lane_sum(counts: Vector) -> int:
    """The sum over the lanes, which must fit in one."""
    return signed(sum(counts.tolist()))


@compiles(lane_sum)
def _lane_sum(counts: Any) -> Any:
    return counts.dtype(counts), lambda _, builder, __, arguments: _call(
        builder, "vector.reduce.add", arguments[0].type.element, arguments[0]
    )


def transpose(
    source: Vectors, taken: tuple[int, int], target: Vectors, put: tuple[int, int]
) -> None:
    """Transpose as many vectors as one has lanes. ``taken`` and ``put`` give a first and a step."""
    steps = np.arange(source.lanes.shape[1])
    target.lanes[put[0] + put[1] * steps] = source.lanes[taken[0] + taken[1] * steps].T


@compiles(transpose)
def _transpose(source: Any, taken: Any, target: Any, put: Any) -> Any:
    width = source.vector.width
    halves = [[half + i // 2 + i % 2 * width for i in range(width)] for half in (0, width // 2)]

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        def places(vectors: Any, span: Any) -> list[Any]:
            first, step = (builder.extract_value(span, field) for field in range(2))
            offsets = (builder.mul(step, step.type(i)) for i in range(width))
            return [builder.gep(vectors, [builder.add(first, offset)]) for offset in offsets]

        square = [builder.load(place, align=1) for place in places(*arguments[:2])]
        for _ in range(width.bit_length() - 1):  # Each round interleaves the square's halves.
            pairs = zip(square[: width // 2], square[width // 2 :], strict=True)
            square = [_picked(builder, *pair, half) for pair in pairs for half in halves]
        for vector, place in zip(square, places(*arguments[2:]), strict=True):
            builder.store(vector, place, align=1)

    return types.void(source, taken, target, put), emit
