import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mxdask as mx
from tests.reference import centrality_twins
from tests.support.rankings import OPTIONS, TABLE, assert_close, matrices, network


@pytest.mark.parametrize(
    ("coupling", "replicas", "weighted"),
    [(1, "active", True), (0.3, "all", True), (2.5, "active", False)],
)
@pytest.mark.parametrize("kind", ["pagerank", "eigenvector", "hub", "authority"])
def test_it_equals_its_twin(kind, coupling, replicas, weighted, chunking):
    result = mx.versatility(
        network(), kind=kind, coupling=coupling, replicas=replicas, weighted=weighted
    )
    for time in (0, 1):
        exact = centrality_twins.versatility(matrices(time, weighted), kind, coupling, replicas)
        found = result.sel(time=time)
        distance = found.error_bound.item() if kind == "pagerank" else 1e-7
        assert found["error_bound" if kind == "pagerank" else "residual"] <= 1e-9
        assert_close(found.layer_score, exact, distance)
        assert_close(found.score, exact.sum(axis=0), distance)


def test_with_no_coupling_a_replica_can_be_a_dead_end():
    found = mx.versatility(network().sel(time=1), coupling=0, replicas="all").layer_score
    assert_close(found, centrality_twins.versatility(matrices(1), "pagerank", 0, "all"))


@pytest.mark.parametrize("kind", ["eigenvector", "hub"])
def test_equal_components_and_bipartite_layers_score_evenly(kind):
    squares = nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(4))
    assert_close(mx.versatility(mx.read({"a": squares}), kind=kind).score, 1 / 8)


def test_a_layer_with_no_cycle_has_no_eigenvector():
    net = mx.read({"cites": nx.path_graph(30, nx.DiGraph)})
    with pytest.raises(mx.ConvergenceError, match=r"'cites': No arc lies on a cycle.*pagerank"):
        mx.versatility(net, kind="eigenvector")


@pytest.mark.parametrize("basis", [16, 96])
def test_citations_score_as_under_plain_iteration(shared, basis, monkeypatch):
    """Two small cycles tie for the leading value, and long paths lead away from them."""
    monkeypatch.setattr("mxdask.measures.centrality.perron._MOST_BASIS", basis)
    papers = pd.read_csv(shared / "vis-papers/ieee_vis_1990-2018.csv").dropna(subset="DOI")
    cites = papers.assign(target=papers.InternalReferences.str.split(";")).explode("target")
    cites = cites[cites.target.fillna("") != ""].fillna({"Conference": "other"})
    table = cites.rename(columns={"DOI": "source", "Conference": "layer"})
    net = mx.read(table[["source", "target", "layer"]], directed=True)
    layers, size = list(net.to_scipy().values()), len(net.nodes)
    active = np.concatenate([own.sum(axis=0) + own.sum(axis=1) > 0 for own in layers])
    couplings = sparse.kron(1 - np.eye(len(layers)), sparse.eye_array(size))
    supra = (sparse.block_diag(layers) + couplings).T.tocsr()[active][:, active]
    exact = np.ones(active.sum())
    for _ in range(100):  # Iteration starts from the replicas that a cycle leads to.
        exact = 1.0 * (supra @ exact > 0)
    for _ in range(5000):
        exact += supra @ exact
        exact /= exact.sum()
    found = mx.versatility(net, kind="eigenvector").layer_score
    assert_close(found.values.ravel()[active], exact, 1e-6)


@pytest.mark.parametrize("kind", ["pagerank", "hub"])
def test_an_empty_snapshot_scores_nobody(kind):
    net = mx.read({(1, "a"): [(0, 1)], (3, "b"): [(1, 2)]}, period=1)
    assert mx.versatility(net, kind=kind).score.sum("node").values == pytest.approx([1, 0, 1])


def test_memory_follows_the_active_replicas():
    net = mx.generate(nodes=20_000, edges=30_000, layers=1000).persist()
    mx.versatility(net.sel(layer=[0, 1]))  # So that compiling is not measured.
    tracemalloc.start()
    result = mx.versatility(net, replicas="all")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < result.layer_score.nbytes / 4
    some = result.isel(node=slice(50))
    np.testing.assert_allclose(some.layer_score.sum("layer"), some.score)


def test_aarhus_as_in_muxviz(aarhus):
    scores = mx.versatility(aarhus, replicas="all").score.to_series()
    top = (scores / scores.max()).nlargest(3).to_dict()
    assert top == pytest.approx({"U4": 1, "U67": 0.948592, "U91": 0.920074}, abs=1e-6)


def test_airports_hubs_stand_apart_unless_idle_replicas_count(shared):
    net = mx.read(shared / "eu-air" / "EUAirTransportation_multiplex.edges")
    scores, even = (mx.versatility(net, replicas=which).score for which in ("active", "all"))
    assert scores.max() > 10 * scores.median()
    assert even.min() / even.max() == pytest.approx(0.957, abs=1e-3)


@pytest.mark.parametrize("kind", ["eigenvector", "hub"])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_eigenvectors_do_not_depend_on_the_unit_of_weight(kind, unit):
    scaled = mx.read(TABLE.assign(weight=TABLE.weight * unit), **OPTIONS)
    found = mx.versatility(scaled, kind=kind, coupling=unit)
    assert_close(found.score, mx.versatility(network(), kind=kind).score.values, 1e-7)
