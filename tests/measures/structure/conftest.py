"""A network with two planted pairs of similar layers."""

import networkx as nx
import pytest

import mxdask as mx


@pytest.fixture(scope="module")
def planted():
    graphs = {
        name: nx.planted_partition_graph(4, 15, 0.5, 0.03, seed=i) for i, name in enumerate("abcd")
    }
    for name in "cd":
        graphs[name] = nx.relabel_nodes(graphs[name], lambda node: node * 7 % 60)
    return mx.read(graphs)
