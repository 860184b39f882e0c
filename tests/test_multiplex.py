"""The methods of a Multiplex, against the same steps in plain pandas."""

import dask.array
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.reference.dense import Dense
from tests.support.tables import random_table

TABLE = random_table(3, nodes=16, layers=4, times=5, rows=330)
DIRECTED = ["L1"]
NODES = sorted({*TABLE.source, *TABLE.target})
DAYS = pd.to_datetime(["2019-11-03", "2019-12-31", "2020-01-01", "2020-02-29", "2020-07-15"])
DATED = TABLE.assign(time=DAYS[TABLE.time])


def edges(table, directed=DIRECTED):
    """One row an edge, with repeats added, in the order of ``to_pandas``."""
    turned = ~table.layer.isin(directed) & (table.source > table.target)
    table = table.assign(
        source=table.source.where(~turned, table.target),
        target=table.target.where(~turned, table.source),
    )
    cell = [name for name in ("time", "layer") if name in table]
    return table.groupby([*cell, "source", "target"], as_index=False).weight.sum()


def as_arcs(table, layers):
    """The table with these layers' edges listed both ways."""
    back = table[table.layer.isin(layers) & (table.source != table.target)]
    return pd.concat([table, back.assign(source=back.target, target=back.source)])


def assert_holds(net, expected):
    found = net.to_pandas()
    assert sorted(found) == sorted(expected)
    pd.testing.assert_frame_equal(
        found, expected[found.columns].reset_index(drop=True), check_dtype=False
    )
    counts = expected.assign(edges=1, self_loops=expected.source == expected.target)
    counts = counts.groupby("layer")[["edges", "self_loops"]].sum()
    counts = counts.reindex(net.layers, fill_value=0)
    assert net.summary.layers[["edges", "self_loops"]].values.tolist() == counts.values.tolist()


@pytest.fixture(params=["read", "appended"])
def net(request, chunking, tmp_path):
    if request.param == "read":
        return mx.read(TABLE, directed=DIRECTED)
    early = (TABLE.source > "n2") & (TABLE.target > "n2")
    for part in (TABLE[early], TABLE[~early]):
        mx.read(part, directed=DIRECTED).save(tmp_path, append=True)
    return mx.read(tmp_path)


def test_labels_and_edges(net):
    assert net.nodes.tolist() == NODES
    assert net.times.tolist() == [0, 1, 2, 3, 4]
    assert net.directed.to_dict() == {"L0": False, "L1": True, "L2": False, "L3": False}
    assert_holds(net, edges(TABLE))
    assert_holds(net.persist(), edges(TABLE))


def test_selecting(net):
    picked = net.sel(layer=["L3", "L1"], time=[3, 1])
    expected = edges(TABLE.query("layer in ['L3', 'L1'] and time in [1, 3]"))
    assert picked.nodes.tolist() == NODES
    assert picked.directed.tolist() == [False, True]
    order = {"ascending": [True, False], "kind": "stable"}
    assert_holds(picked, expected.sort_values(["time", "layer"], **order))
    assert_holds(net.sel(time=slice(1, 3)).sel(time=slice(2, None)), edges(TABLE.query("1<time<4")))
    assert_holds(net.sel(time=2), edges(TABLE.query("time == 2").drop(columns="time")))
    assert net.sel(time=[2]).times.tolist() == [2]


def test_resampling_and_aggregating(net):
    assert_holds(net.resample(2), edges(TABLE.assign(time=TABLE.time // 2 * 2)))
    assert_holds(net.aggregate("time"), edges(TABLE.drop(columns="time")))
    flat = as_arcs(TABLE, ["L0", "L2", "L3"]).assign(layer="aggregate")
    assert_holds(net.aggregate("layer"), edges(flat, ["aggregate"]))
    for both in (
        net.aggregate("layer").aggregate("time"),
        net.aggregate("time").persist().aggregate("layer").persist(),
    ):
        assert_holds(both, edges(flat.drop(columns="time"), ["aggregate"]))


def test_grouping(net):
    names = {"L0": "mixed", "L1": "mixed", "L2": "plain", "L3": "plain"}
    expected = edges(as_arcs(TABLE, ["L0"]).replace({"layer": names}), ["mixed"])
    assert_holds(net.group_layers(names), expected)
    assert_holds(net.group_layers(names.get), expected)
    assert_holds(net.group_layers(pd.Series(names)), expected)
    assert_holds(net.group_layers({"L3": "L0"}), edges(TABLE.replace({"layer": {"L3": "L0"}})))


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


def test_calendar_periods(chunking):
    net = mx.read(DATED, period="month", directed=DIRECTED)

    def binned(frequency, table=DATED):
        return edges(table.assign(time=table.time.dt.to_period(frequency).dt.start_time))

    assert len(net.times) == 9
    assert "; 4 empty" in repr(net)
    assert_holds(net.resample("quarter"), binned("Q"))
    assert_holds(net.resample("quarter").resample("year"), binned("Y"))
    assert_holds(net.sel(time="2020"), binned("M", DATED[DATED.time >= "2020"]))
    assert_holds(net.sel(time=slice(None, "2019")), binned("M", DATED[DATED.time < "2020"]))


def test_an_empty_period(chunking):
    empty = mx.read(DATED, period="month").sel(time="2020-04")
    for net in (empty, empty.persist(), empty.aggregate("layer")):
        assert net.to_pandas().shape == (0, 4)
        assert "0 edges" in repr(net)
        assert {matrix.nnz for matrix in net.to_scipy().values()} == {0}
        assert {len(graph) for graph in net.to_networkx().values()} == {len(NODES)}


def test_one_node_and_an_empty_layer(tmp_path):
    read = mx.read({"self": [("a", "a")], "none": []})
    read.save(tmp_path)
    for net in (read, read.persist(), mx.read(tmp_path)):
        assert net.to_pandas().values.tolist() == [["a", "a", "self", 1.0]]
        matrices = {layer: matrix.toarray().tolist() for layer, matrix in net.to_scipy().items()}
        assert matrices == {"self": [[1.0]], "none": [[0.0]]}
        assert repr(net).splitlines()[:3] == [
            "Multiplex: 1 node, 2 layers, 1 edge",
            "  self   1 edge  undirected",
            "  none  0 edges  undirected",
        ]


def test_graphs_carry_node_attributes():
    graph = nx.Graph([("a", "b"), ("b", "c")])
    nx.set_node_attributes(graph, {"a": {"age": 31, "team": "red"}, "b": {"age": 7}})
    found = mx.read({"talk": graph}).to_networkx("talk")
    assert dict(found.nodes(data=True)) == dict(graph.nodes(data=True))


def test_a_single_snapshot_says_which_it_is():
    assert "2020-02-01" in repr(mx.read(DATED, period="month").sel(time="2020-02"))


def test_the_summary_of_many_layers_shows_the_largest():
    net = mx.read({f"L{size}": [(0, i + 1) for i in range(size)] for size in range(1, 16)})
    lines = repr(net).splitlines()
    assert lines[0] == "Multiplex: 16 nodes, 15 layers, 120 edges"
    assert [line.split()[0] for line in lines[1:13]] == [f"L{size}" for size in range(15, 3, -1)]
    assert lines[13] == "  and 3 smaller layers"
    assert len(net.summary.layers) == 15


def test_labels_stay_text_in_the_summary():
    label = "<script>" + "x" * 80
    net = mx.read({label: [("a", "b")], "two\nlines\x1b[2J": [("a", "b")]})
    html = net._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" + "x" * 80 in html
    assert len(repr(net).splitlines()) == 3
    assert "\x1b" not in repr(net)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: net.sel(layer="l1"), "Did you mean 'L1'"),
        (lambda net: net.sel(layer=["L1", "L1"]), "each once"),
        (lambda net: net.sel(layer=[]), "at least one"),
        (lambda net: net.sel(time=9), "No snapshot"),
        (lambda net: net.aggregate("time").sel(time=0), "no time dimension"),
        (lambda net: net.aggregate("node"), "one of 'layer', 'time'"),
        (lambda net: net.resample("year"), "does not suit"),
        (lambda net: net.resample(2).resample(3), "do not fit"),
        (lambda net: net.group_layers({"x": "y"}), "names none"),
        (lambda net: net.group_layers({"both": ["L0", "L1"]}), "from each layer to its group"),
        (lambda net: net.group_layers(["L0", "L1"]), "a mapping or a function"),
        (lambda net: net.group_layers(lambda _: None), "one group"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(mx.OptionError, match=message):
        call(mx.read(TABLE))
