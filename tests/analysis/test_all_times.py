import dask
import pandas as pd
import pytest

import mxdask as mx
from mxdask.analysis.all_times import held_aggregate
from tests.support.tables import random_table


@pytest.mark.parametrize("task_edges", [60, 1 << 24])
def test_it_has_the_edges_of_the_aggregate(task_edges):
    table = random_table(3, nodes=30, rows=900)
    with dask.config.set({"mxdask.block-edges": 100, "mxdask.task-edges": task_edges}):
        net = mx.read(table, directed=[table.layer[0]])
        held = held_aggregate(net)
        pd.testing.assert_frame_equal(held.to_pandas(), net.aggregate("time").to_pandas())
    layers_in_block = pd.DataFrame(held.layout.runs).groupby("chunk").layer.nunique()
    assert (layers_in_block == 1).all() == (task_edges == 60)
