"""A network as xarray, SciPy and networkx hold it."""

import dask.array
import networkx as nx
import numpy as np

import mxdask as mx
from tests.reference.dense import Dense
from tests.support.views import DIRECTED, NODES, TABLE, assert_holds, edges


def test_matrices_and_graphs(net):
    dense = Dense(TABLE, DIRECTED)
    lazy, matrices, graphs = net.to_xarray(), net.to_scipy(), net.to_networkx()
    assert isinstance(lazy.data, dask.array.Array)
    assert list(matrices) == list(graphs) == list(dense.weights)
    computed = lazy.compute()
    for (time, layer), weights in dense.weights.items():
        graph = graphs[time, layer]
        assert graph.is_directed() == (layer in DIRECTED)
        assert np.array_equal(nx.to_numpy_array(graph, NODES), weights)
        assert np.array_equal(matrices[time, layer].toarray(), weights)
        assert np.array_equal(computed.sel(time=time, layer=layer).item().toarray(), weights)
    assert np.array_equal(net.to_scipy("L1", 3).toarray(), dense.weights[3, "L1"])
    assert list(net.to_scipy(time=3)) == dense.layers


def test_changing_what_was_returned_leaves_the_network_alone():
    net = mx.read(TABLE, directed=DIRECTED)
    for matrix in (*net.to_xarray().to_numpy().ravel(), *net.to_scipy().values()):
        matrix.data[:] = 0
    net.to_xarray().directed.values[:] = True
    assert_holds(net, edges(TABLE))


def test_graphs_carry_node_attributes():
    graph = nx.Graph([("a", "b"), ("b", "c")])
    nx.set_node_attributes(graph, {"a": {"age": 31, "team": "red"}, "b": {"age": 7}})
    found = mx.read({"talk": graph}).to_networkx("talk")
    assert dict(found.nodes(data=True)) == dict(graph.nodes(data=True))
