"""Asking the processor for memory ahead of its use."""

from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

if TYPE_CHECKING:

    def prefetch(array: Any, index: Any) -> None: ...

else:

    @intrinsic
    def prefetch(typing_context, array, index):
        """A hint that a contiguous ``array[index]`` will soon be read. It cannot fail."""

        def emit(context, builder, _, args):
            data = context.make_array(array)(context, builder, args[0]).data
            pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
            address = builder.bitcast(builder.gep(data, [args[1]]), pointer)
            kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
            hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
            builder.call(hint, [address, word(0), word(3), word(1)])  # Read, keep near, data.

        return types.void(array, index), emit
