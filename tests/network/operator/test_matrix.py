"""The sparse operator's products equal a dense matrix's, in one task or spread over workers."""

import dask
import numpy as np
import pytest

import mxdask as mx
from mxdask.network.operator import ReadAs, map_operators
from tests.reference.dense import Dense
from tests.support.stores import appended
from tests.support.tables import random_table

TABLE = random_table(5, nodes=24, times=2, rows=400)
TABLE = TABLE[(TABLE.layer != "L2") | (TABLE.time == 0)]  # One layer is empty at the end.
OPTIONS = {"directed": ["L1"], "nodes": ["alone"]}
DENSE = Dense(TABLE, **OPTIONS)
VALUES = np.random.default_rng(0).normal(size=(len(DENSE.nodes), 3))


def products(operator):
    columns = VALUES[operator.nodes]
    found = [
        multiply(values)
        for values in (columns, columns[:, 1])
        for multiply in (operator.product, operator.transpose_product)
    ]
    return operator.is_spread, [operator.by_node(values, 0) for values in found]


def assert_products(found, weights):
    expected = (
        weights.T @ VALUES,
        weights @ VALUES,
        weights.T @ VALUES[:, 1],
        weights @ VALUES[:, 1],
    )
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-12)


def as_read(time, layer, read_as):
    weights = DENSE.weights[time, layer].copy()
    if read_as.undirected and layer in DENSE.directed:
        weights += weights.T - np.diag(weights.diagonal())
    if not read_as.self_loops:
        np.fill_diagonal(weights, 0)
    return weights if read_as.weighted else 1.0 * (weights > 0)


@pytest.mark.parametrize(
    "read_as",
    [ReadAs(), ReadAs(weighted=False), ReadAs(undirected=True), ReadAs(False, True, False)],
    ids=str,
)
def test_each_layer(read_as, chunking):
    found = map_operators(mx.read(TABLE, **OPTIONS).layout, "test", products, read_as=read_as)
    for cell, (_, values) in zip(DENSE.weights, found, strict=True):
        assert_products(values, as_read(*cell, read_as))


@pytest.mark.parametrize("weighted", [True, False])
def test_weighted_sums_of_mixed_layers(weighted, chunking):
    layout, read_as = mx.read(TABLE, **OPTIONS).layout, ReadAs(weighted)
    factors = np.array([[0.5, 3, 1], [2, 0.1, 7]])
    found = map_operators(
        layout, "test", products, sums=layout.cells(), coefficients=factors, read_as=read_as
    )
    for time, (_, values) in enumerate(found):
        layers = [as_read(time, layer, read_as) for layer in DENSE.layers]
        assert_products(values, np.tensordot(factors[time], layers, 1))


def test_an_appended_store_on_a_cluster(tmp_path, client, tiny_chunks):
    late = TABLE.source.isin(["n0", "n11"]) | TABLE.target.isin(["n0", "n11"])
    layout = appended(tmp_path / "store", [TABLE[~late], TABLE[late]], **OPTIONS).layout
    assert layout.node_positions is not None
    found = map_operators(layout, "test", products)
    assert {is_spread for is_spread, _ in found} == {True, False}
    for weights, (_, values) in zip(DENSE.weights.values(), found, strict=True):
        assert_products(values, weights)


@pytest.mark.parametrize("task_edges", [2, 1000])
def test_a_failed_iteration_names_its_layer(task_edges):
    def diverge_on_three_nodes(operator):
        if len(operator) == 3:
            raise mx.ConvergenceError("It diverges.")

    net = mx.read({"talk": [(0, 1)], "work": [(0, 1), (1, 2)]})
    with (
        dask.config.set({"mxdask.task-edges": task_edges}),
        pytest.raises(mx.ConvergenceError, match="In 'work': It diverges"),
    ):
        map_operators(net.layout, "solve", diverge_on_three_nodes)
