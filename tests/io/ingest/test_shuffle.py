"""Rows reach their blocks, however many there are."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import mxdask as mx


@pytest.mark.parametrize("where", ["threads", "client"])
def test_rows_reach_many_blocks_through_groups(request, where):
    if where == "client":
        request.getfixturevalue("client")
    values = np.random.default_rng(0).integers(1, [60, 40, 4, 5], size=(2000, 4))
    table = pd.DataFrame(values, columns=["source", "target", "layer", "weight"])
    with dask.config.set({"mxdask.block-edges": 40}):
        net = mx.read(dd.from_pandas(table, npartitions=7), directed=True)
    assert len(net.layout.chunks) > 32
    edge = ["layer", "source", "target"]
    found = net.to_pandas().set_index(edge).weight
    assert found.index.is_unique
    assert found.to_dict() == table.groupby(edge).weight.sum().to_dict()
