"""The machine instructions that numba has no name for."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mxdask.arrays import Ints
from mxdask.kernels.compiler.jit import kernel

# Decorates a function from the types of its arguments to a signature and what emits its code.
instruction = cast(Callable[[Callable[..., Any]], Callable[..., Any]], intrinsic)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    """Of a contiguous array's item, as a pointer to another kind."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


@instruction
def popcount(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """A hint that ``array[index]`` will soon be read. It cannot fail."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, word = (
            _address(context, builder, signature, arguments, ir.IntType(8)),
            ir.IntType(32),
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, word(0), word(3), word(1)])  # Read, keep near, data.

    return types.void(array, types.intp), emit


@instruction
def word_at(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes from ``array[index]`` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(
            _address(context, builder, signature, arguments, ir.IntType(64)), align=1
        )

    return types.uint64(array, types.intp), emit


@instruction
def _pointer(_: Any, address: Any) -> Any:
    pointer = types.CPointer(types.int64)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(types.int64), emit


@kernel
def keys_at(address: Any, length: Any) -> Ints:
    """View keys by address, so that one call can read many blocks without a copy."""
    return numba.carray(_pointer(address), length)  # type: ignore[no-any-return]
