"""A large layer is cut into even blocks of rows."""

import dask
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import exchange, graph_of, task
from mxdask.network.operator import AS_STORED
from mxdask.network.operator.building import ROW_COST
from mxdask.network.sharding import shards


@pytest.mark.parametrize("hub", [0, 20_000, 39_999])
def test_a_hub_with_a_tenth_of_the_edges_keeps_the_balance(hub):
    rng = np.random.default_rng(0)
    ends = rng.integers(40_000, size=(2, 200_000))
    ends[:, :20_000] = rng.permutation(40_000)[:20_000], np.full(20_000, hub)
    with dask.config.set({"mxdask.block-edges": 10_000, "mxdask.task-edges": 25_000}):
        net = mx.read(pd.DataFrame({"source": ends[0], "target": ends[1]})).persist()
        parts = shards(net.layout, np.array([0]), 10_000)
        sizes = compute([task("size", lambda shard: shard.sizes.sum(), part) for part in parts])
        assert max(sizes) < 1.5 * np.mean(sizes)
        with dask.config.set(num_workers=2):
            kept = net.operators.get(0, AS_STORED)
    costs = [len(rows.sources) + ROW_COST * len(rows.offsets) for rows in compute(kept.blocks)]
    assert len(costs) > 10
    assert max(costs) < 1.1 * np.mean(costs)


def test_arcs_reach_many_blocks_in_stages():
    table = mx.generate(nodes=2000, layers=1).to_pandas()
    table.loc[table.target > 1900, "weight"] = 3.0  # So that only some parts have weights.
    expected = mx.pagerank(mx.read(table)).score
    with dask.config.set({"mxdask.block-edges": 400, "mxdask.task-edges": 400}):
        assert abs(mx.pagerank(mx.read(table)).score - expected).sum() < 2e-9
    incoming = exchange("arcs", [task("part", list) for _ in range(400)], 400, np.concatenate)
    assert len(graph_of(piece for pieces in incoming for piece in pieces)) < 400 * 400 / 8
