"""Leiden's communities, against the supra-matrix written out, leidenalg and planted groups."""

import dask
import igraph
import leidenalg
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from mxdask.measures.structure.leiden import search
from tests.reference.dense import Dense
from tests.reference.modularity_twins import Multislice
from tests.support.settings import TINY_CHUNKS
from tests.support.tables import random_table

ACROSS = [(), "layer", "time", ["time", "layer"]]


@pytest.fixture(params=["in turn", "in sub-rounds"])
def route(request, monkeypatch):
    """The second takes small graphs the way of large ones."""
    if request.param == "in sub-rounds":
        monkeypatch.setattr(search, "SMALL_ARCS", 30)


def groups_of(result, dense):
    """The cells that were partitioned together, their labels and their modularity."""
    apart = result.modularity.dims
    for place in np.ndindex(result.modularity.shape):
        own = result.isel({name: [i] for name, i in zip(apart, place, strict=True)})
        times = own.time.values.tolist() if "time" in own.dims else dense.times
        cells = [(time, layer) for time in times for layer in own.layer.values]
        yield cells, own.community.values.ravel(), own.modularity.item()


def assert_sound(table, directed=(), across=(), **options):
    dense = Dense(table, directed)
    result = mx.communities(mx.read(table, directed=list(directed)), across=across, **options)
    for cells, labels, modularity in groups_of(result, dense):
        twin = Multislice(dense, cells, **options)
        assert modularity == pytest.approx(twin.modularity(labels), abs=1e-10, nan_ok=True)
        np.testing.assert_array_equal(labels >= 0, twin.active)
        in_order = pd.unique(labels[labels >= 0])
        np.testing.assert_array_equal(in_order, np.arange(len(in_order)))
        assert all(twin.is_connected(np.flatnonzero(labels == label)) for label in in_order)
    return result


def agreement(found, planted):
    """The share of nodes in the commonest pairing of their groups, from the worse side."""
    counts = pd.crosstab(np.ravel(found), np.ravel(planted)).to_numpy()
    return min(counts.max(axis=0).sum(), counts.max(axis=1).sum()) / counts.sum()


@pytest.mark.parametrize("across", ACROSS, ids=str)
@pytest.mark.parametrize("seed", range(5))
def test_modularity_is_the_twins_and_communities_are_connected(across, seed, route):
    table = random_table(seed, nodes=30, times=4, rows=60 + 120 * seed)
    table["weight"] *= np.random.default_rng(seed).random(len(table))
    table = table[(table.layer != "L2") | (table.time != 1) | (table.source == table.target)]
    coupling, resolution = [1, 0.3, 2.5, 0, 0.01][seed], [1, 2.2, 0.6, 1, 1.3][seed]
    options = {"coupling": coupling, "resolution": resolution, "weighted": seed % 2 == 0}
    result = assert_sound(table, ["L1"], across, **options)
    assert set(result.modularity.dims) == {"time", "layer"} - set(np.atleast_1d(across))


@pytest.mark.parametrize("coupling", [0.01, 0.2, 1])
def test_a_node_in_dozens_of_layers(coupling, route):
    table = random_table(3, nodes=12, layers=40, times=2, rows=1500)
    assert_sound(table, across=["layer", "time"], coupling=coupling)


@pytest.mark.parametrize("across", ["layer", "time"])
def test_tiny_networks_get_their_best_partition(across):
    for seed in range(12):
        shape = {"layers": 2, "times": 0} if across == "layer" else {"layers": 1, "times": 2}
        table = random_table(seed, nodes=4, rows=9, **shape)
        options, dense = {"coupling": 0.4, "weighted": True}, Dense(table)
        result = mx.communities(mx.read(table), across=across, **options)
        ((cells, _, modularity),) = groups_of(result, dense)
        assert modularity == pytest.approx(Multislice(dense, cells, **options).best_modularity())


def leidenalg_layers(net, coupled, coupling=1, resolution=1, weighted=False):
    """Its partitions of the slices and of their couplings, over the replicas with an edge."""
    table = net.to_pandas().query("source != target")
    slices = [
        own for _, own in table.groupby("time" if "time" in table else "layer", observed=True)
    ]
    graphs = [
        igraph.Graph.TupleList(s[["source", "target", "weight"]].values, weights=True)
        for s in slices
    ]
    for graph in graphs:
        graph.es["weight"] = graph.es["weight"] if weighted else 1
    coupled.vs["slice"], coupled.es["weight"] = graphs, coupling
    layers, between, whole = leidenalg.slices_to_layers(coupled, vertex_id_attr="name")
    kind = leidenalg.RBConfigurationVertexPartition
    partitions = [
        kind(layer, weights="weight", resolution_parameter=resolution) for layer in layers
    ]
    partitions.append(
        leidenalg.CPMVertexPartition(between, weights="weight", resolution_parameter=0)
    )
    return partitions, whole


def quality(partitions, whole):
    return sum(partition.quality() for partition in partitions) / (2 * sum(whole.es["weight"]))


@pytest.mark.parametrize("options", [{}, {"coupling": 0.3, "resolution": 1.4, "weighted": True}])
@pytest.mark.parametrize("across", ["layer", "time"])
def test_modularity_equals_leidenalgs(across, options):
    shape = {"layers": 4, "times": 0} if across == "layer" else {"layers": 1, "times": 4}
    net = mx.read(random_table(1, nodes=60, rows=300, **shape))
    result = mx.communities(net, across=across, **options).squeeze()
    coupled = igraph.Graph.Full(4) if across == "layer" else igraph.Graph.Ring(4, circular=False)
    partitions, whole = leidenalg_layers(net, coupled, **options)
    labels = result.community.values[whole.vs["slice"], net.nodes.get_indexer(whole.vs["name"])]
    for partition in partitions:
        partition.set_membership(labels.tolist())
    assert result.modularity.item() == pytest.approx(quality(partitions, whole), abs=1e-12)


@pytest.mark.parametrize(("weighted", "best"), [(False, 0.419790), (True, 0.444904)])
def test_the_karate_club_gets_its_best_partition(weighted, best):
    net = mx.read({"club": nx.karate_club_graph()})
    found = [mx.communities(net, weighted=weighted, seed=s).modularity.item() for s in range(10)]
    assert found == pytest.approx([best] * 10, abs=1e-6)


@pytest.mark.parametrize("coupling", [0.2, 1])
def test_aarhus_is_partitioned_as_well_as_by_the_best_of_ten_leidenalg_runs(aarhus, coupling):
    theirs = []
    for seed in range(10):
        partitions, whole = leidenalg_layers(aarhus, igraph.Graph.Full(5), coupling)
        optimiser = leidenalg.Optimiser()
        optimiser.set_rng_seed(seed)
        optimiser.optimise_partition_multiplex(partitions, n_iterations=-1)
        theirs.append(quality(partitions, whole))
    assert mx.communities(aarhus, across="layer", coupling=coupling).modularity > max(theirs) - 1e-9


def test_dense_weighted_layers_split(shared):
    file = shared / "icews-countries" / "icews_countries.csv.gz"
    layers = ["verbCoop", "matlCoop", "verbConf", "matlConf"]
    net = mx.read(file, source="i", target="j", time="year", layer_columns=layers, directed=True)
    result = mx.communities(net.aggregate("time"), weighted=True)
    assert (result.community.max("node") >= 3).all()
    assert (result.modularity > 0.2).all()


@pytest.mark.parametrize("across", ACROSS, ids=str)
def test_planted_groups_are_found(across, route):
    net = mx.generate(nodes=900, edges=60_000, layers=2, snapshots=3, communities=6, partitions=1)
    found = mx.communities(net, across=across).community
    planted = net.planted.communities[0]
    apart = {name: 0 for name in ("time", "layer") if name not in across}
    assert agreement(*xr.broadcast(found.isel(apart), planted.drop_vars("layer"))) > 0.99


def test_a_community_keeps_its_label_while_others_change():
    cliques = [range(8), range(8, 16), range(16, 24)]
    years = {1: cliques, 2: cliques[1:], 3: [range(8, 24)], 4: [range(8, 24), cliques[0]]}
    rows = [
        (*pair, year)
        for year, own in years.items()
        for c in own
        for pair in nx.complete_graph(c).edges
    ]
    net = mx.read(pd.DataFrame(rows, columns=["source", "target", "time"]))
    found = mx.communities(net, across="time", coupling=0.5).community.sel(node=[0, 8, 16])[:, 0]
    assert found[:2].values.tolist() == [[0, 1, 2], [-1, 1, 2]]
    assert found[2, 1] == found[2, 2] == found[3, 1]
    assert found[3, 0] == found.max()  # Its members had no edge in between, so it is a new one.


def test_resolution_sets_the_size_of_communities(route):
    net = mx.read({"x": nx.disjoint_union(nx.ring_of_cliques(8, 5), nx.path_graph(2))})
    counts = [mx.communities(net, resolution=r).community.max() + 1 for r in (0, 1, 1000)]
    assert counts == [2, 9, 42]


@pytest.mark.parametrize("scale", [1e-200, 1e-7, 1e25, 1e200])
def test_the_unit_of_the_weights_does_not_matter(scale):
    table = random_table(2, nodes=20, times=0)
    options = {"across": "layer", "weighted": True}
    expected = mx.communities(mx.read(table), **options).modularity
    scaled = mx.read(table.assign(weight=table.weight * scale))
    assert mx.communities(scaled, coupling=scale, **options).modularity == pytest.approx(expected)


def uneven_table():
    """Weights whose sums depend on their order, and names whose order an append upsets."""
    table = mx.generate(nodes=400, edges=5000, layers=2, snapshots=2, mixing=0.6).to_pandas()
    table["weight"] = np.random.default_rng(0).choice([0.1, 0.2, 0.3, 0.7], len(table))
    return table.assign(
        source=table.source.map("n{}".format), target=table.target.map("n{}".format)
    )


@pytest.mark.parametrize("small_arcs", [10**6, 500], ids=["in turn", "in sub-rounds"])
@pytest.mark.parametrize("across", [(), ["time", "layer"]], ids=["apart", "coupled"])
def test_only_the_seed_changes_the_partition(across, small_arcs, monkeypatch, tmp_path):
    monkeypatch.setattr(search, "SMALL_ARCS", small_arcs)
    table = uneven_table()

    def found(net, seed=0):
        net = net if across else net.sel(time=[1], layer=[1])
        return mx.communities(net, across=across, coupling=0.15, weighted=True, seed=seed)

    with dask.config.set(scheduler="sync"):
        expected = found(mx.read(table, directed=[1]))
    assert not found(mx.read(table, directed=[1]), seed=1).community.equals(expected.community)
    is_late = (table.source < "n2") | (table.target < "n2")
    mx.read(table[~is_late], directed=[1]).save(tmp_path / "net.mx")
    mx.read(table[is_late], directed=[1]).save(tmp_path / "net.mx", append=True)
    xr.testing.assert_identical(found(mx.read(tmp_path / "net.mx")), expected)
    shuffled = table.sample(frac=1, random_state=0)
    sizes = {"mxdask.task-edges": 4000 if across else 1000, "mxdask.block-edges": 500}
    with dask.config.set({**sizes, "num_workers": 3}):
        xr.testing.assert_identical(found(mx.read(shuffled, directed=[1])), expected)


def test_a_layer_is_partitioned_alike_in_any_company():
    net = mx.read(uneven_table())
    alone = mx.communities(net.sel(time=[1], layer=[1]))
    xr.testing.assert_identical(mx.communities(net).sel(time=[1], layer=[1]), alone)


@pytest.mark.parametrize("settings", [{}, TINY_CHUNKS | {"mxdask.task-edges": 1}])
@pytest.mark.parametrize("across", ACROSS, ids=str)
def test_layers_of_loops_alone_have_no_community(across, settings):
    with dask.config.set(settings):
        result = mx.communities(mx.read({"a": [(0, 0), (1, 1)], "b": [(2, 2)]}), across=across)
    assert (result.community == -1).all()
    assert result.modularity.isnull().all()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"method": "louvain"}, "method must be one of 'leiden', 'infomap'"),
        ({"across": "layers"}, "across must be one of 'layer', 'time'"),
        ({"across": True}, "across must be one of"),
        ({"coupling": -1}, "coupling must be at least 0"),
        ({"resolution": np.nan}, "resolution must be a finite number"),
        ({"coupling": 1e308, "across": "layer"}, "Rescale the weights or the coupling"),
    ],
)
def test_bad_options_are_refused(option, message):
    with pytest.raises(mx.MxdaskError, match=message):
        mx.communities(mx.read({"a": [(0, 1)], "b": [(0, 1)]}), **option)
