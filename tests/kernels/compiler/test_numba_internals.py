"""Each fails if numba changes a part that is not public. ``test_views`` covers the arrays."""

import gc
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.extending import overload

from mxdask.kernels.compiler.numba_internals import (
    NO_C_WRAPPER,
    NO_MACHINE_CODE,
    NO_REFERENCE_COUNTS,
    caching_in,
    stand_for,
    with_checked_cache,
    with_paused_collector,
)


def same(values):
    return values


def code_of(**options):
    compiled = numba.njit(**options)(same)
    compiled(np.arange(3))
    return compiled.inspect_llvm(compiled.signatures[0])


def test_the_options_leave_out_what_they_name():
    plain = code_of()
    for option, code in ((NO_C_WRAPPER, "@cfunc."), (NO_REFERENCE_COUNTS, "@NRT_incref(")):
        assert code in plain
        assert code not in code_of(**option)


def test_a_part_gets_machine_code_only_in_its_caller():
    part = numba.njit(**NO_MACHINE_CODE, **NO_C_WRAPPER)(lambda values: values.sum() // 2)

    def stand_in(values):
        raise AssertionError

    stand_for(stand_in, part)
    assert numba.njit(lambda values: stand_in(values) + 1)(np.arange(5)) == 6
    (compiled,) = part.overloads.values()
    assert compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name) == 0


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_pauses_for_compiling_alone(enabled):
    seen = []

    def probe():
        pass

    overload(probe)(lambda: seen.append(gc.isenabled()) or (lambda: 1))
    gc.enable() if enabled else gc.disable()
    try:
        assert with_paused_collector(numba.njit(lambda: probe()))() == 1
        with pytest.raises(numba.TypingError):
            with_paused_collector(numba.njit(lambda: object()))()
        assert (set(seen), gc.isenabled()) == ({False}, enabled)
    finally:
        gc.enable()


def test_a_function_is_cached_where_it_was_decorated(tmp_path):
    before = numba.config.CACHE_DIR
    with caching_in(tmp_path):
        compiled = numba.njit(cache=True)(same)
    assert before == numba.config.CACHE_DIR
    compiled(1)
    assert len(list(tmp_path.rglob("*.nbc"))) == 1


def test_compiling_calls_back_once():
    script = """
import numba
from mxdask.kernels.compiler.numba_internals import before_compiling
before_compiling(lambda dispatcher: print(dispatcher.py_func.__name__))
@numba.njit
def one(): return 1
one(), one()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "one\n"


def test_two_compilers_that_take_one_number_leave_a_sound_cache(tmp_path):
    def fresh():
        with caching_in(tmp_path):
            return with_checked_cache(numba.njit(cache=True)(same))

    fresh()(1.5)
    (index,) = tmp_path.rglob("*.nbi")
    for_floats = index.read_bytes()
    index.unlink()  # The other process, too, finds the cache cold.
    fresh()(2)
    index.write_bytes(for_floats)  # The first one's index lands last.
    assert fresh()(1.5) == 1.5
    mended = fresh()
    assert mended(1.5) == 1.5
    assert sum(mended.stats.cache_hits.values()) == 1
