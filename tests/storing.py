"""Data and checks for the tests of stores."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import mxdask as mx
from tests.measures.test_invariance import TABLE
from tests.reference import twins


def assert_same_network(found, expected):
    pd.testing.assert_frame_equal(found.to_pandas(), expected.to_pandas())
    pd.testing.assert_index_equal(found.nodes, expected.nodes, exact="equiv")
    pd.testing.assert_frame_equal(found.summary.layers, expected.summary.layers)
    pd.testing.assert_frame_equal(found.node_attributes, expected.node_attributes)
    assert found.summary.headline == expected.summary.headline
    xr.testing.assert_identical(found.to_xarray().coords, expected.to_xarray().coords)


def appended(store, parts, **options):
    for part in parts:
        mx.read(part, **options).save(store, append=True)
    return mx.read(store)


def files_of(store):
    return {path: path.read_bytes() for path in Path(store).rglob("*") if path.is_file()}


def daily(first, last, seed=0):
    days = pd.date_range(first, last)
    table = twins.random_table(seed, times=0, rows=3 * len(days))
    return table.assign(time=days.repeat(3))


# Later parts bring a layer, snapshots on both sides, nodes that sort first, and repeated edges.
LATE = TABLE.source.isin(["n0", "n13"]) | TABLE.target.isin(["n0", "n13"]) | (TABLE.layer == "L0")
PART = np.select([(TABLE.time == 1) & ~LATE & (TABLE.index % 3 > 0), TABLE.time > 0], [0, 1], 2)
PARTS = [TABLE[number == PART] for number in range(3)]
