"""Tables, graphs and matrices that are in memory."""

from datetime import UTC, date, datetime
from uuid import UUID

import dask.dataframe
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

import mxdask as mx
from tests.support.reading import added_up, edges, refusal


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = {"source": 30, "target": 7, "layer": 3, "time": 4, "weight": 3}
    return pd.DataFrame({name: rng.integers(size, size=400) for name, size in columns.items()})


def twin(table, directed):
    rows = table.astype({"time": str}).itertuples(index=False)
    return added_up(rows, directed)


CONTAINERS = {
    "pandas": lambda table: table,
    "shuffled": lambda table: table.sample(frac=1, random_state=0),
    "categorical": lambda table: table.astype("category"),
    "floats and text": lambda table: table.astype({"source": float, "target": str}),
    "arrow": pa.Table.from_pandas,
    "dask": lambda table: dask.dataframe.from_pandas(table, npartitions=3),
    "list": lambda table: [table[:9], table[:0], table[9:]],
}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("container", CONTAINERS)
def test_repeats_add_in_every_container(table, chunking, container, directed):
    assert edges(mx.read(CONTAINERS[container](table), directed=directed)) == twin(table, directed)


def test_a_dask_table_on_a_cluster(table, client, tiny_chunks):
    net = mx.read(dask.dataframe.from_pandas(table, npartitions=3), directed=[1])
    own = table.layer == 1
    assert edges(net) == twin(table[own], True) | twin(table[~own], False)


def test_nodes_without_edges_and_self_loops():
    table = pd.DataFrame({"u": ["b", "c", "d"], "v": ["a", "c", "e"], "w": [None, 2, 0]}, dtype="O")
    net = mx.read(table, nodes=["z"])
    assert edges(net) == {("a", "b", "edges"): 1, ("c", "c", "edges"): 2}
    assert net.nodes.tolist() == ["a", "b", "c", "d", "e", "z"]
    assert edges(mx.read(table, self_loops=False)) == {("a", "b", "edges"): 1}
    assert mx.read(pd.DataFrame({"u": ["NA"], "v": "NA"})).nodes.tolist() == ["NA"]


@pytest.mark.parametrize(
    ("labels", "nodes"),
    [
        (["10", "9", "-1"], [-1, 9, 10]),
        (["10", "9", "007"], ["007", "10", "9"]),
        (["1", "9" * 20], ["1", "9" * 20]),
        ([2, "a", (1, 2)], ["(1, 2)", "2", "a"]),
        ([b"a", b"\xff"], ["\\xff", "a"]),
        ([UUID(int=0)], [str(UUID(int=0))]),
        ([0.0, -0.0, 3.0], [0, 3]),
    ],
)
def test_labels_stay_as_written_unless_all_are_plain_integers(labels, nodes):
    assert mx.read(pd.DataFrame({"u": labels, "v": labels})).nodes.tolist() == nodes


def test_layers_are_sorted_unless_they_have_an_order():
    table = pd.DataFrame({"u": 1, "v": 2, "layer": ["b", "a"]})
    assert mx.read(table).layers.tolist() == ["a", "b"]
    ordered = table.astype({"layer": pd.CategoricalDtype(["b", "c", "a"], ordered=True)})
    lazy = dask.dataframe.from_pandas(ordered, npartitions=2)
    for form in (ordered, pa.table(ordered), lazy, lazy.assign(layer=lazy.layer.cat.as_unknown())):
        assert mx.read(form).layers.tolist() == ["b", "c", "a"]
    assert mx.read({"b": [], "a": [(1, 2)]}).layers.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("weight", -1, "-1"),
        ("weight", np.nan, "nan"),
        ("weight", np.inf, "inf"),
        ("target", np.nan, "target is empty"),
        ("time", np.nan, "time is empty"),
    ],
)
def test_a_bad_row_is_named(table, chunking, column, value, cause):
    table = table.astype(float)
    table.loc[333, column] = value
    message = refusal(table)
    assert "row 333" in message
    assert cause in message


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (3, {}, "Give a path"),
        ([("a", "b")], {}, "dict of layers"),
        ({}, {}, "empty"),
        ({"x": 3}, {}, "Layer 'x'"),
        ({"x": [(1,)]}, {}, "(1,)"),
        ({"x": [(1, 2, "many")]}, {}, "'many'"),
        ({"x": np.ones((2, 3))}, {}, "square"),
        ({"x": -np.eye(2)}, {}, "edge (0, 0)"),
        ({"x": nx.Graph([(1, "1")])}, {}, "written alike"),
        ({"x": [(1, 2)]}, {"directed": ["y"]}, "no layer 'y'"),
        ({"x": [(1, 2)]}, {"period": "day"}, "needs times"),
        ({"x": [(1, 2)]}, {"timezone": "Mars"}, "timezone"),
        (pd.DataFrame({"from": [1], "src": 1, "to": 2}), {}, "could each be"),
    ],
)
def test_bad_input_is_named(data, options, cause):
    assert cause in refusal(data, **options)


def test_graphs_keep_their_nodes_directions_and_attributes():
    talk = nx.MultiGraph([("b", "a", {"weight": 2}), ("a", "b")])
    talk.add_node("z", age=3)
    net = mx.read({"talk": talk, "boss": nx.DiGraph([("b", "a")])})
    assert edges(net) == {("a", "b", "talk"): 3, ("b", "a", "boss"): 1}
    assert net.directed.tolist() == [False, True]
    assert net.node_attributes.age.dropna().to_dict() == {"z": 3}


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array, nx.DiGraph])
def test_symmetric_arcs_are_undirected_unless_the_user_says(form):
    even, odd = form(np.array([[1, 2], [2, 0]])), form(np.array([[0, 2], [3, 0]]))
    assert edges(mx.read({"x": even})) == {(0, 0, "x"): 1, (0, 1, "x"): 2}
    assert len(edges(mx.read({"x": even}, directed=True))) == 3
    assert edges(mx.read({"x": odd})) == {(0, 1, "x"): 2, (1, 0, "x"): 3}
    assert edges(mx.read({(1, "x"): even, (2, "x"): odd}))[1, 0, "x", "1"] == 2


def test_a_layer_that_is_directed_once_runs_both_ways_elsewhere(tmp_path):
    table = pd.DataFrame({"u": [1], "v": 2})
    layers = {(1, "x"): nx.Graph([(1, 2)]), (2, "x"): nx.DiGraph([(2, 1)]), (1, "y"): table}
    assert set(edges(mx.read(layers))) == {
        *((1, 2, "x", "1"), (2, 1, "x", "1"), (2, 1, "x", "2"), (1, 2, "y", "1"))
    }


def test_nodes_name_the_rows_of_a_matrix():
    net = mx.read({"x": np.array([[0, 5], [0, 0]])}, nodes=["z", "a"])
    assert edges(net) == {("z", "a", "x"): 5}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("naive", [datetime(2020, 1, 31, 23), date(2020, 1, 31)])
def test_each_object_keeps_its_own_zone(order, naive):
    rows = [("a", "b", naive), ("c", "d", datetime(2020, 1, 31, 23, tzinfo=UTC))][::order]
    table = pd.DataFrame(rows, columns=["u", "v", "time"], dtype=object)
    net = mx.read(table, period="month", timezone="Asia/Tokyo")
    assert set(edges(net)) == {("a", "b", "edges", "2020-01-01"), ("c", "d", "edges", "2020-02-01")}


def test_dates_before_1677_can_be_selected():
    net = mx.read(pd.DataFrame({"u": 1, "v": 2, "year": [1427, 1430]}), period="year")
    assert net.sel(time=slice("1428", "1429-06")).times.year.tolist() == [1428, 1429]
    for time in ("1430", 1430, "1430-01-01", date(1430, 1, 1), np.datetime64("1430-01-01")):
        assert net.sel(time=[time]).times.year.tolist() == [1430]
