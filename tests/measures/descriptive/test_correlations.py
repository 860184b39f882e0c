from itertools import product

import dask
import networkx as nx
import numpy as np
import pytest
import xarray as xr
from scipy.stats import spearmanr

import mxdask as mx
from tests.reference import descriptive_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table

DIRECTED = [[], ["L1"], ["L0", "L1", "L2"]]
MEASURES = ["degrees", "layer_correlations"]
# Dense; with many inactive nodes; so sparse that some layers are empty at some times.
SHAPES = [{}, {"nodes": 40, "rows": 130}, {"nodes": 90, "rows": 40, "times": 6, "weighted": False}]


def assert_equals_the_twins(net, dense):
    degrees, correlations = mx.degrees(net), mx.layer_correlations(net)
    assert degrees.node.values.tolist() == dense.nodes
    assert len(degrees.data_vars) == (6 if dense.directed else 2)
    for time, a in product(dense.times, dense.layers):
        expected = descriptive_twins.degrees(dense.weights[time, a], a in dense.directed)
        for name, values in degrees.sel(time=time, layer=a).items():
            np.testing.assert_array_equal(values, expected[name], err_msg=name)
        for b in dense.layers:
            pair = correlations.sel(time=time, layer_a=a, layer_b=b)
            found = {name: values.item() for name, values in pair.items()}
            expected = descriptive_twins.correlations(dense, (time, a), (time, b))
            assert found == pytest.approx(expected, nan_ok=True, abs=1e-12)


@pytest.mark.parametrize(
    ("directed", "shape"), [*zip(DIRECTED, SHAPES, strict=True), (["L0"], {}), ([], SHAPES[2])]
)
def test_equal_the_twins(chunking, directed, shape):
    table = random_table(3, **shape)
    assert_equals_the_twins(mx.read(table, directed=directed), Dense(table, directed))


def test_equal_the_twins_on_a_cluster(client, tiny_chunks):
    table = random_table(4)
    assert_equals_the_twins(mx.read(table, directed=["L2"]), Dense(table, ["L2"]))


def test_equal_the_twins_after_an_append_that_brings_earlier_labels(chunking, tmp_path):
    table = random_table(5)
    first = (table.time == 0) & (table.source > "n3") & (table.target > "n2")
    table = table[first | (table.time > 0)]
    mx.read(table[table.time == 0]).save(tmp_path / "net.mx")
    mx.read(table[table.time > 0]).save(tmp_path / "net.mx", append=True)
    net = mx.read(tmp_path / "net.mx")
    assert net.layout.node_positions is not None
    assert_equals_the_twins(net, Dense(table))


def test_equal_the_twins_after_grouping_layers(chunking):
    table = random_table(6)
    net = mx.read(table).group_layers({"L2": "L0"})
    assert_equals_the_twins(net, Dense(table.replace({"L2": "L0"})))


@pytest.mark.parametrize("measure", MEASURES)
def test_a_result_past_the_limit_can_be_lazy(measure):
    net, measure = mx.read(random_table(7), directed=["L0"]), getattr(mx, measure)
    whole = measure(net)
    with dask.config.set({"mxdask.result-size": whole.nbytes // 2, "mxdask.task-counts": 40}):
        with pytest.raises(mx.LimitError, match="compute=False"):
            measure(net)
        lazy = measure(net, compute=False)
    assert len(lazy.chunks["time"]) > 1
    xr.testing.assert_allclose(lazy.compute(), whole)


def test_a_layer_of_equal_degrees_has_no_correlation():
    size = 100_003
    ring = np.column_stack([np.arange(size), np.roll(np.arange(size), 1)]).tolist()
    result = mx.layer_correlations(mx.read({"ring": ring, "star": nx.star_graph(5)}))
    assert "time" not in result.dims
    for name in ("degree_correlation", "degree_rank_correlation", "activity_correlation"):
        np.testing.assert_array_equal(result[name], [[np.nan, np.nan], [np.nan, 1]])


def test_correlations_over_dense_and_sparse_stretches_of_many_nodes():
    rng = np.random.default_rng(0)
    ends = (3000 * rng.random((5, 1500, 2)) ** 5).astype(int)
    net = mx.read({layer: edges.tolist() for layer, edges in enumerate(ends)}, nodes=range(4000))
    degrees = np.array([(matrix > 0).sum(axis=1) for matrix in net.to_scipy().values()])
    with dask.config.set({"mxdask.task-counts": 5000, "mxdask.task-edges": 500}):
        result = mx.layer_correlations(net)
    np.testing.assert_allclose(result.activity_correlation, np.corrcoef(degrees > 0))
    np.testing.assert_allclose(result.degree_correlation, np.corrcoef(degrees))
    np.testing.assert_allclose(result.degree_rank_correlation, spearmanr(degrees, axis=1).statistic)
