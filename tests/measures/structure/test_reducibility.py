"""Which layers can be merged."""

import math
from itertools import product

import dask
import networkx as nx
import numpy as np
import pytest
import xarray as xr

import mxdask as mx
from tests.reference import structure_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table


def test_every_cut_equals_its_twin(chunking):
    table = random_table(3, nodes=20, layers=5, times=2, rows=420)
    dense, net = Dense(table, nodes=["x"]), mx.read(table, directed=["L1"], nodes=["x"])
    results = mx.reducibility(net)
    for time in dense.times:
        result = results.sel(time=time)
        layers = [structure_twins.simple(dense.weights[time, layer]) for layer in dense.layers]
        twin = [structure_twins.jensen_shannon(*pair) for pair in product(layers, repeat=2)]
        assert result.distance.values.ravel() == pytest.approx(twin, abs=1e-7)
        for groups, quality, sides in structure_twins.reduction(layers):
            cut = result.sel(groups=len(groups))
            assert cut.quality == pytest.approx(quality, abs=1e-12)
            found = [np.flatnonzero(cut.partition == n).tolist() for n in range(len(groups))]
            assert found == sorted(map(sorted, groups))
            if sides:
                merged = [np.flatnonzero(cut.merged == side).tolist() for side in (1, 2)]
                assert sorted(merged) == sorted(map(sorted, sides))
                a, b = (np.triu(sum(layers[i] for i in side)) > 0 for side in sides)
                assert cut.observed == (a & b).sum()
                assert cut.expected == pytest.approx(a.sum() * b.sum() / math.comb(len(a), 2))
        assert (result.group == result.partition.sel(groups=result.quality.idxmax())).all()
        assert not any(result[name].any() for name in result if name.endswith("_error"))


@pytest.fixture(scope="module")
def hubs():
    graphs = {name: nx.barabasi_albert_graph(300, 2, seed=seed) for seed, name in enumerate("abc")}
    graphs["b"].add_edges_from(list(graphs["a"].edges)[::2])
    graphs["c"].add_edges_from(nx.star_graph(299).edges)
    return mx.read(graphs)


@pytest.mark.parametrize("steps", [40, 5])
def test_estimates_lie_within_their_errors(hubs, steps):
    exact = mx.reducibility(hubs)
    runs = [mx.reducibility(hubs, exact_nodes=0, steps=steps, seed=seed) for seed in range(20)]
    runs = xr.concat(runs, "seed", data_vars="all")
    for name in ("entropy", "distance", "quality"):
        error = runs[f"{name}_error"]
        misses = (runs[name] - exact[name]) / error.where(error > 0)
        assert abs(misses).max() < 4
        assert steps == 5 or 0.6 < np.sqrt((misses**2).mean()) < 1.4
    assert steps == 5 or runs.distance_error.max() < 0.01


def test_a_probe_is_the_same_in_vectors_of_any_width(hubs, monkeypatch):
    expected = mx.reducibility(hubs, exact_nodes=0, probes=5)
    monkeypatch.setattr("mxdask.measures.structure.von_neumann._MOST_VALUES", 1)
    xr.testing.assert_allclose(mx.reducibility(hubs, exact_nodes=0, probes=5), expected, rtol=1e-9)


def test_estimates_do_not_depend_on_rows_or_chunks(hubs, monkeypatch):
    expected = mx.reducibility(hubs, exact_nodes=0, steps=30)
    monkeypatch.setattr("mxdask.measures.structure.von_neumann._MOST_VALUES", 300 * 20)
    with dask.config.set({"mxdask.block-edges": 300, "mxdask.task-edges": 2000}):
        net = mx.read(hubs.to_pandas().sample(frac=1, random_state=0))
        xr.testing.assert_allclose(
            mx.reducibility(net, exact_nodes=0, steps=30), expected, rtol=1e-9
        )


@pytest.mark.parametrize("exact_nodes", [0, 1000])
@pytest.mark.parametrize(
    "graph", [nx.barabasi_albert_graph(90, 2, seed=0), nx.star_graph(9), nx.path_graph(2)]
)
def test_equal_layers_are_one_group(graph, exact_nodes):
    result = mx.reducibility(mx.read(dict.fromkeys("abc", graph)), exact_nodes=exact_nodes)
    assert (result.distance == 0).all()
    assert result.quality.values == pytest.approx(0, abs=1e-9)
    assert result.group.values.tolist() == [0, 0, 0]
    assert result.observed.values[:2].tolist() == [len(graph.edges)] * 2


def test_empty_layers_and_snapshots_take_no_part():
    ring, star = nx.cycle_graph(9), nx.star_graph(8)
    layers = {(1, "a"): ring, (1, "loop"): [(0, 0)], (1, "z"): star, (3, "z"): ring}
    net = mx.read(layers, period=1)
    result = mx.reducibility(net)
    assert result.group.values.tolist() == [[0, -1, 1], [-1, -1, -1], [-1, -1, 0]]
    assert result.quality.count("groups").values.tolist() == [2, 0, 1]
    without = mx.reducibility(net.sel(time=1, layer=["a", "z"]))
    assert result.quality.values[0, :2] == pytest.approx(without.quality.values)
    assert result.distance.sel(layer_a="loop").isnull().all()
    with pytest.raises(mx.OptionError, match=r"by layer alone.*\.sel"):
        net.group_layers(result.group)
    with pytest.raises(mx.OptionError, match=r"such as result\.group"):
        net.group_layers(result.sel(time=1))


def test_one_layer_is_one_group():
    result = mx.reducibility(mx.read({"a": nx.complete_graph(5)}))
    assert (result.group.item(), result.quality.item(), result.distance.item()) == (0, 0, 0)
    assert result.entropy.item() == pytest.approx(math.log(4))


def test_too_many_layers_are_refused():
    with pytest.raises(mx.LimitError, match="1,000 layers"):
        mx.reducibility(mx.read(random_table(0, layers=1500, times=0, rows=9000)))
