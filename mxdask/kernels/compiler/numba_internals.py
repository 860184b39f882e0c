"""All that is used of numba beyond its public interface. ``test_numba_internals`` guards each."""

import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from numba.core import codegen, compiler, event

# Compiler options. The first leaves out an entry point for C, which takes time to compile.
NO_C_WRAPPER = {"no_cfunc_wrapper": True}
NO_REFERENCE_COUNTS = {"_nrt": False}

_redirecting = threading.Lock()


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The code of a function that only compiled code calls.

    numba would optimise it and make its machine code, and do both again in each caller up the
    chain. This leaves it to the outermost.
    """

    # Only the way in from Python reads a function's environment.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PartCompiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.state.library = _Part(self.state.targetctx.codegen(), "part")


NO_MACHINE_CODE = {"pipeline_class": _PartCompiler, "no_cpython_wrapper": True}


def stand_for(function: Any, dispatcher: Any) -> None:
    """Have compiled code that calls the function call the dispatcher.

    With ``overload``, numba would compile it again for each kind of caller.
    """
    # The type refers to its dispatcher only weakly.
    function.dispatcher, function._numba_type_ = dispatcher, numba.typeof(dispatcher)


@contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """numba has one cache folder for the whole process, and reads it as it decorates a function."""
    with _redirecting:
        chosen, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            yield
        finally:
            numba.config.CACHE_DIR = chosen


class _KeyedEntries:
    """A function's cache, in which each file says what it was compiled for.

    numba numbers the files without a lock. Two processes may both take number 1, for other types
    or processors, and leave the index of one with the code of the other.
    """

    def __init__(self, entries: Any) -> None:
        self._entries, self.flush = entries, entries.flush

    def save(self, key: Any, code: Any) -> None:
        self._entries.save(key, (key, code))

    def load(self, key: Any) -> Any:
        own_key, code = self._entries.load(key) or (None, None)
        return code if own_key == key else None


def with_checked_cache(dispatcher: Any) -> Any:
    """Have a cached function compile again, where it would load code meant for another call."""
    dispatcher._cache._cache_file = _KeyedEntries(dispatcher._cache._cache_file)
    return dispatcher


def before_compiling(callback: Callable[[Any], None]) -> None:
    """Call back with each function that numba compiles, but not those that it loads."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, compiling: Any) -> None:
            callback(compiling.data["dispatcher"])

        def on_end(self, compiling: Any) -> None:
            pass

    event.register("numba:compile", Listener())


def with_paused_collector(dispatcher: Any) -> Any:
    """Compiling makes so many objects that searching them for cycles takes a sixth of its time."""
    compile_for = dispatcher.compile

    def paused(signature: Any) -> Any:
        if not gc.isenabled():  # By the user, or by another thread that will enable it again.
            return compile_for(signature)
        gc.disable()
        try:
            return compile_for(signature)
        finally:
            gc.enable()

    dispatcher.compile = paused
    return dispatcher


def first_item(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """Emit a pointer to an array's data."""
    return context.make_array(kind)(context, builder, array).data


def borrowed_array(context: Any, builder: Any, kind: Any, data: Any, length: Any) -> Any:
    """Emit a flat array on memory that it does not own."""
    array, size = context.make_array(kind)(context, builder), length.type(kind.dtype.bitwidth // 8)
    context.populate_array(
        array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None
    )
    return array._getvalue()
