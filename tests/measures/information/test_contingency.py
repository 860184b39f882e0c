"""Contingency tables, on inputs that are dense, sparse, or of many layers."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import mxdask as mx


@pytest.mark.parametrize(
    ("nodes", "layers", "rows"),
    [(400, 5, 300_000), (50_000, 5, 120_000), (3_000, 150, 90_000)],
    ids=["dense", "sparse", "many layers"],
)
@pytest.mark.parametrize("directed", [False, True])
def test_every_way_of_counting_agrees_with_sets(nodes, layers, rows, directed):
    rng = np.random.default_rng(nodes)
    pool = rng.integers(nodes, size=(rows // 3, 2))[rng.integers(rows // 3, size=rows)]
    table = pd.DataFrame(pool, columns=["source", "target"])
    table["layer"], table["time"] = rng.integers(layers, size=rows), rng.integers(2, size=rows)
    result = mx.iinf(mx.read(table, directed=directed, nodes=range(nodes))).isel(time=0)
    edges = {
        cell: {
            (s, t) if directed else (min(s, t), max(s, t))
            for s, t in zip(g.source, g.target, strict=True)
            if s != t
        }
        for cell, g in table.groupby(["time", "layer"])
    }
    pairs = nodes * (nodes - 1) // (1 if directed else 2)
    for a, b in product([0, 3, layers - 1], range(layers)):
        u, v, later = edges[0, a], edges[0, b], edges[1, b]
        expected = len(u & v) * len(later & v) / len(v)
        expected += len(u - v) * len(later - v) / (pairs - len(v))
        assert result.observed.values[a, b] == len(u & later)
        assert result.expected.values[a, b] == pytest.approx(expected, rel=1e-9)
