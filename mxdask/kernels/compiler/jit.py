"""The compiler options of each kind of kernel."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.extending import overload_method, register_jitable

from mxdask.kernels.compiler.caching import cache_folder_for
from mxdask.kernels.compiler.notice import announce
from mxdask.kernels.compiler.numba_internals import (
    NO_C_WRAPPER,
    NO_REFERENCE_COUNTS,
    before_compiling,
    caching_in,
    with_checked_cache,
)

Function = TypeVar("Function", bound=Callable[..., Any])
Fields = TypeVar("Fields")

_OPTIONS = {"nogil": True, "error_model": "numpy", **NO_C_WRAPPER}

# Casts that wrap. An unsigned index spares a tight loop numba's costly test for a negative one.
signed: Callable[[Any], int] = numba.int64
unsigned: Callable[[Any], int] = numba.uint64

if numba.config.DISABLE_JIT:
    from mxdask.kernels.compiler import uncompiled

    signed, unsigned = uncompiled.signed, uncompiled.unsigned

before_compiling(announce)


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def compile_on_first_call(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return cast(Function, uncompiled.with_machine_arithmetic(function))
        folder = cache_folder_for(function)
        if folder is None:
            return cast(Function, numba.njit(**_OPTIONS, **options)(function))
        with caching_in(folder):
            compiled = numba.njit(cache=True, **_OPTIONS, **options)(function)
        return cast(Function, with_checked_cache(compiled))

    return compile_on_first_call


kernel = _compiler()
# For helpers of inner loops that take arrays: a call would count references to each.
inlined_kernel = _compiler(inline="always")
# The same where the arrays come in tuples, whose references even an inlined helper would count.
# Such a helper cannot allocate.
borrowing_kernel = _compiler(forceinline=True, fastmath={"contract"}, **NO_REFERENCE_COUNTS)
# For loops whose sums may be taken in any order, so that they vectorise.
summing_kernel = _compiler(fastmath={"reassoc", "contract", "nsz"})


def compilable(function: Function) -> Function:
    """Leave a function as Python, and have a kernel that calls it compile it too."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def borrowing_helper(function: Function) -> Function:
    """A ``borrowing_kernel`` that only kernels call, so no way in from Python is compiled."""
    if numba.config.DISABLE_JIT:
        return borrowing_kernel(function)
    options = {**_OPTIONS, **NO_REFERENCE_COUNTS, "forceinline": True}
    return cast(Function, register_jitable(**options)(function))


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
