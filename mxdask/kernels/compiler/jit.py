"""The compiler options of each kind of kernel."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import event
from numba.extending import overload_method, register_jitable

from mxdask.kernels.compiler.caching import keep_compiled
from mxdask.kernels.compiler.notice import Announcer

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


# An unsigned index spares numba its test for a negative one, which costs a tight loop dearly.
signed: Callable[[Any], int] = numba.int64
unsigned: Callable[[Any], int] = numba.uint64
