"""On a first run, a second process compiles about half of the kernels."""

import os
import subprocess
import sys

import pytest
from dask.system import CPU_COUNT

SCRIPT = """
import networkx as nx, psutil
import mxdask as mx
from mxdask.analysis.first_run import compiled_aside
from mxdask.kernels.compiler.numba_internals import before_compiling

children = psutil.Process().children
try:
    with compiled_aside(wanted=True):
        assert children()
        raise KeyboardInterrupt
except KeyboardInterrupt:
    assert not children()
with compiled_aside(wanted=True) as wait:
    wait()
before_compiling(lambda kernel: print(kernel.py_func.__name__))
net = mx.read({"a": nx.karate_club_graph(), "b": nx.cycle_graph(34)})
mx.feature_relevance(net, "club"), mx.multirank(net)
brief = mx.pagerank(net, tol=1e-12).score.sel(layer="a")
assert abs(brief - [*nx.pagerank(nx.karate_club_graph(), tol=1e-13).values()]).max() < 1e-10
assert mx.mutual_information(net).observed.values.tolist() == [[78, 7], [7, 34]]
with compiled_aside(wanted=True):
    assert not children()
"""


@pytest.mark.skipif(CPU_COUNT < 2, reason="It takes a second core.")
def test_the_slow_kernels_are_compiled_aside_and_only_once(tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    compiled = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    assert "count_with_bitsets" in compiled
    assert not {"add_entropies", "extrapolate", "solve_chains", "_count_tiles"} & {
        *compiled.split()
    }
