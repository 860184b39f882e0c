"""The methods of a Multiplex, against the same steps in plain pandas."""

import pandas as pd
import pytest

import mxdask as mx
from tests.support.views import DATED, DIRECTED, NODES, TABLE, assert_holds, edges


def as_arcs(table, layers):
    """The table with these layers' edges listed both ways."""
    back = table[table.layer.isin(layers) & (table.source != table.target)]
    return pd.concat([table, back.assign(source=back.target, target=back.source)])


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
