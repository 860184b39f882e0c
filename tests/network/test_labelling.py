"""A network's results share their nodes' labels, and nothing else."""

import gc

import numpy as np

import mxdask as mx
from mxdask.network import labelling


def test_results_share_labels_and_keep_their_own_attributes():
    net = mx.read({"talk": [("ana", "bo"), ("bo", "chen")]})
    ranks, degrees = mx.pagerank(net), mx.degrees(net.aggregate("layer"))
    assert np.shares_memory(ranks.get_index("node").values, degrees.get_index("node").values)
    ranks.score.isel(layer=0).to_series().index.name = "person"
    ranks.get_index("node").name = "person"
    ranks.node.attrs["unit"] = "people"
    ranks["node"] = ["a", "b", "c"]
    for result in (degrees, mx.pagerank(net)):
        assert (result.node.values.tolist(), result.node.attrs) == (["ana", "bo", "chen"], {})
        assert result.get_index("node").name == "node"
        assert result.sel(node="bo").node.item() == "bo"


def test_labels_are_let_go_with_their_network():
    net = mx.read({"talk": [("ana", "bo")]})
    key, ranks = id(net.layout.nodes), mx.pagerank(net)
    assert key in labelling._node_axes
    del net
    gc.collect()
    assert key not in labelling._node_axes
    assert ranks.node.values.tolist() == ["ana", "bo"]
