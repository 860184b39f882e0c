"""The machine instructions that numba has no name for.

Each is a Python function, which says what it means, and the LLVM code that kernels get instead.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from mxdask.arrays import Array
from mxdask.kernels.compiler.numba_internals import first_item


def compiles(function: Callable[..., Any]) -> Callable[[Callable[..., Any]], None]:
    """Decorates what compiles ``function``: from types, to a signature and what emits the code."""

    def register(define: Callable[..., Any]) -> None:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return define(*signature.args)[1](context, builder, signature, arguments)

        type_callable(function)(lambda _: wraps(define)(lambda *kinds: define(*kinds)[0]))
        lower_builtin(function, types.VarArg(types.Any))(emit)

    return register


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    """Of a contiguous array's item, as a pointer to another kind."""
    data = first_item(context, builder, signature.args[0], arguments[0])
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def popcount(word: int) -> int:
    """The number of set bits."""
    return (int(word) % 2**64).bit_count()


@compiles(popcount)
def _popcount(word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


def prefetch(array: Array, index: int) -> None:
    """A hint that ``array.flat[index]`` will soon be read. It cannot fail."""


@compiles(prefetch)
def _prefetch(array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, word(0), word(3), word(1)])  # Read, keep near, data.

    return types.void(array, types.intp), emit


def word_at(data: Array, index: int) -> Any:
    """The eight bytes from ``data[index]`` on, as one unsigned number."""
    return data[index : index + 8].view(np.uint64)[0]


@compiles(word_at)
def _word_at(data: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, ir.IntType(64))
        return builder.load(address, align=1)

    return types.uint64(data, types.intp), emit
