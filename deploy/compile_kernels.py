"""Fills numba's cache by running the usual jobs on a small network, so that workers start warm."""

import tempfile

import numpy as np
import pandas as pd

import mxdask as mx

columns = {"source": 40, "target": 40, "layer": 3, "time": 3}
rng = np.random.default_rng(0)
table = pd.DataFrame({name: rng.integers(count, size=900) for name, count in columns.items()})

for directed in (False, True):
    with tempfile.TemporaryDirectory() as folder:
        mx.read(table, directed=directed).save(f"{folder}/small.mx")
        net = mx.read(f"{folder}/small.mx")
        mx.analyze(net)
        mx.fit_forecast(net).predict(net)
        mx.pair_states(net)
        mx.iinf(net, null="degree", permutations=9)
        mx.multiplex_pagerank(net, weighted=False)
