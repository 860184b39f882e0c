"""With ``NUMBA_DISABLE_JIT=1``, kernels run as Python and give what they give compiled."""

import os
import pickle
import subprocess
import sys
import traceback
from itertools import product
from unittest.mock import patch

import dask
import numba
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from mxdask.kernels.compiler.uncompiled import with_machine_arithmetic


def arithmetic(a, b):
    total = a
    total *= b
    return a + b, a - b, total, a << 40, a >> 3, a ^ b, a // 7, a * 0x2545F4914F6CDD1D


def out_of_range(values):
    last = len(values) - 1
    return values[last + 1]


def test_integers_widen_and_wrap_as_in_numba():
    plain, compiled = with_machine_arithmetic(arithmetic), numba.njit(arithmetic)
    numbers = -(2**62) - 5, np.uint32(2**32 - 3), np.uint64(2**62 + 9)
    for a, b in product(numbers, numbers[:2]):
        assert tuple(map(int, plain(a, b))) == compiled(a, b)


def test_a_fault_points_at_the_kernels_own_line():
    with pytest.raises(IndexError) as caught:
        with_machine_arithmetic(out_of_range)(np.arange(3))
    assert traceback.extract_tb(caught.tb)[-1].line == "return values[last + 1]"


def results(table, store):
    net = mx.read(table)
    net.save(store)
    with patch("mxdask.measures.structure.leiden.search.SMALL_ARCS", 40):
        communities = mx.communities(net, across=["time", "layer"], weighted=True)
    with dask.config.set({"mxdask.task-edges": 90}):
        lead_lag = mx.lead_lag(net, weighted=True)
    return {
        "lead and lag in shards": lead_lag,
        "communities in sub-rounds": communities,
        **mx.analyze(net, permutations=20),
        "stored": mx.iinf(mx.read(store)),
        "rewired": mx.mutual_information(net.sel(time=0), null="degree", permutations=3),
    }


def test_a_small_analysis_agrees_with_the_compiled_one(tmp_path):
    rng, table = np.random.default_rng(0), tmp_path / "edges.csv"
    names = [f"{'a rather long name ' * (node % 2)}n{node}" for node in range(14)]
    columns = {"source": names, "target": names, "layer": ["x", "y"], "time": [0, 1, 2]}
    rows = {name: rng.choice(values, 150) for name, values in columns.items()}
    pd.DataFrame(rows).to_csv(table, index=False)
    script = f"""
import pickle, sys, warnings
from {__name__} import results
from mxdask.io.ingest import factorizing
factorizing.FEW = 4  # So that kernels number the labels.
warnings.simplefilter("error", RuntimeWarning)
pickle.dump(results(*sys.argv[1:]), sys.stdout.buffer)
"""
    command = [sys.executable, "-c", script, table, tmp_path / "plain.zarr"]
    plain = pickle.loads(
        subprocess.check_output(command, env={**os.environ, "NUMBA_DISABLE_JIT": "1"})
    )
    compiled = results(table, tmp_path / "compiled.zarr")
    assert plain.keys() == compiled.keys() >= {"iinf", "pagerank", "layer_similarity"}
    for name, result in compiled.items():
        xr.testing.assert_allclose(plain[name], result, rtol=1e-9, atol=1e-12)
    stores = [mx.read(tmp_path / f"{kind}.zarr") for kind in ("plain", "compiled")]
    xr.testing.assert_identical(*map(mx.iinf, stores))
