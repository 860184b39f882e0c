"""The compiler options, and the machine instructions that numba has no name for."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numba
from numba import types
from numba.core import event
from numba.extending import intrinsic, overload_method, register_jitable

from mxdask.arrays import Ints
from mxdask.kernels.caching import keep_compiled
from mxdask.kernels.notice import Announcer

Function = TypeVar("Function", bound=Callable[..., Any])
Fields = TypeVar("Fields")

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

event.register("numba:compile", Announcer())


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def compile_on_first_call(function: Function) -> Function:
        dispatcher = numba.njit(**_OPTIONS, **options)(function)
        keep_compiled(dispatcher)
        return cast(Function, dispatcher)

    return compile_on_first_call


kernel = _compiler()
# For helpers of inner loops that take arrays: a call would count references to each.
inlined_kernel = _compiler(inline="always")
# The same where the arrays come in tuples, whose references even an inlined helper would count.
# Such a helper cannot allocate.
borrowing_kernel = _compiler(_nrt=False, forceinline=True, fastmath={"contract"})
# For loops whose sums may be taken in any order, so that they vectorise.
summing_kernel = _compiler(fastmath={"reassoc", "contract", "nsz"})


def compilable(function: Function) -> Function:
    """Leave a function as Python, and have a kernel that calls it compile it too."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def with_compiled_methods(fields: type[Fields]) -> type[Fields]:
    """Let kernels call the methods of a ``NamedTuple``."""

    def expose(method: Callable[..., Any]) -> None:
        @wraps(method)
        def choose(instance: Any, *arguments: Any) -> Any:
            return method if instance.instance_class is fields else None

        overload_method(types.NamedTuple, method.__name__, jit_options=_OPTIONS)(choose)

    for name, member in vars(fields).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            expose(member)
    return fields


if TYPE_CHECKING:

    def popcount(word: Any) -> int: ...
    def keys_at(address: Any, length: Any) -> Ints: ...
    def signed(number: Any) -> int: ...
    def unsigned(index: Any) -> int: ...

else:
    # An unsigned index spares numba its test for a negative one, which costs a tight loop dearly.
    signed, unsigned = numba.int64, numba.uint64

    @intrinsic
    def popcount(typing_context, word):
        return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])

    @intrinsic
    def _pointer(typing_context, address):
        pointer = types.CPointer(types.int64)

        def emit(context, builder, _, args):
            return builder.inttoptr(args[0], context.get_value_type(pointer))

        return pointer(types.int64), emit

    @kernel
    def keys_at(address, length):
        """View keys by address, so that one call can read many blocks without a copy."""
        return numba.carray(_pointer(address), length)
