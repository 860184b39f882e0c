"""The compiler options of each kind of kernel."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.extending import overload_method

from mxdask.kernels.compiler.caching import awaits_compiling, cache_folder_for
from mxdask.kernels.compiler.notice import announce
from mxdask.kernels.compiler.numba_internals import (
    NO_C_WRAPPER,
    NO_MACHINE_CODE,
    NO_REFERENCE_COUNTS,
    before_compiling,
    caching_in,
    stand_for,
    with_checked_cache,
    with_paused_collector,
)

Function = TypeVar("Function", bound=Callable[..., Any])
Fields = TypeVar("Fields")

_OPTIONS = {"nogil": True, "error_model": "numpy", **NO_C_WRAPPER}
_PART_OPTIONS = {**_OPTIONS, **NO_MACHINE_CODE}
_PYTHON_RUNS = 200
_python_runs_left: dict[Callable[..., Any], int] = {}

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
        compiled = _dispatcher(function, options)

        @wraps(function)
        def from_python(*arguments: Any, **named: Any) -> Any:
            return compiled(*arguments, **named)

        # A kernel that calls this one gets a build of its own, which is much quicker to make.
        stand_for(from_python, numba.njit(**_PART_OPTIONS, **options)(function))
        return cast(Function, from_python)

    return compile_on_first_call


def _dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    folder, options = cache_folder_for(function), {**_OPTIONS, **options}
    if folder is None:
        return with_paused_collector(numba.njit(**options)(function))
    with caching_in(folder):
        compiled = numba.njit(cache=True, **options)(function)
    return with_paused_collector(with_checked_cache(compiled))


kernel = _compiler()
# For helpers of inner loops that take arrays: a call would count references to each. Such a helper
# cannot allocate.
borrowing_helper = _compiler(forceinline=True, **NO_REFERENCE_COUNTS)
# The same, where a product and a sum may be rounded once, as one instruction.
borrowing_kernel = _compiler(forceinline=True, fastmath={"contract"}, **NO_REFERENCE_COUNTS)
# For loops whose sums may be taken in any order, so that they vectorise.
summing_kernel = _compiler(fastmath={"reassoc", "contract", "nsz"})


def compilable(function: Function) -> Function:
    """Leave a function as Python, and have a kernel that calls it compile it too."""
    if not numba.config.DISABLE_JIT:
        stand_for(function, numba.njit(**_PART_OPTIONS)(function))
    return function


def outer_loop(loop: Function, *, is_brief: bool) -> Function:
    """A kernel that only calls others; or for a brief job, as Python if it was never compiled.

    Only the kernels that the job comes to are then compiled, which takes seconds less. After
    many such jobs, compiling the loop pays too.
    """
    if loop not in _python_runs_left:
        _python_runs_left[loop] = _PYTHON_RUNS * awaits_compiling(loop)
    left = _python_runs_left[loop] = max(_python_runs_left[loop] - 1, 0) * is_brief
    return cast(Function, inspect.unwrap(loop)) if left else loop


def with_compiled_methods(fields: type[Fields]) -> type[Fields]:
    """Let kernels call the methods of a ``NamedTuple``."""

    def expose(method: Callable[..., Any]) -> None:
        @wraps(method)
        def choose(instance: Any, *arguments: Any) -> Any:
            return method if instance.instance_class is fields else None

        overload_method(types.NamedTuple, method.__name__, jit_options=_PART_OPTIONS)(choose)

    for name, member in vars(fields).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            expose(member)
    return fields
