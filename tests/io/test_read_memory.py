"""Tables, graphs and matrices that are in memory, and the numbering of their labels."""

from uuid import UUID

import dask.dataframe
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

import mxdask as mx
from mxdask.io.ingest import factorizing as numbering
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
    assert mx.read(ordered).layers.tolist() == ["b", "c", "a"]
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


@pytest.mark.parametrize("kind", ["text", "integers"])
def test_many_labels_are_numbered_as_few_are(monkeypatch, tiny_chunks, kind):
    monkeypatch.setattr(numbering, "_AT_ONCE", 7)
    rng = np.random.default_rng(3)
    pieces = ["a", "b", "é", "拣", "\0", "x" * 7]
    labels = ["id" + "".join(pieces[i] for i in rng.integers(6, size=n % 6)) for n in range(200)]
    if kind == "integers":
        labels = [0, *(rng.integers(-99, 99, 199) << 40).tolist()]
    rows = [(labels[i], labels[j], "edges", 1) for i, j in rng.integers(200, size=(500, 2))]
    net = mx.read(pd.DataFrame(rows, columns=["u", "v", "layer", "w"]))
    assert edges(net) == added_up(rows)
    assert net.nodes.tolist() == sorted({node for row in rows for node in row[:2]})


@pytest.mark.parametrize("odd", ["NA", " n7", "n7 ", "e\u0301", "", "source"])
def test_one_odd_label_among_many_is_treated_as_among_few(monkeypatch, tmp_path, odd):
    rows = [f"n{number},n{number + 1}" for number in range(40)]
    (tmp_path / "a.csv").write_text("\n".join(["source,target", *rows, f"{odd},target", "a,b"]))

    def outcome():
        try:
            return edges(mx.read(tmp_path / "a.csv"))
        except mx.InputError as error:
            return str(error)

    among_few = outcome()
    monkeypatch.setattr(numbering, "FEW", 4)
    assert outcome() == among_few
    assert isinstance(among_few, str) == (odd in ("NA", "", "source"))


def test_the_summary_points_out_labels_that_look_alike():
    with pytest.warns(UserWarning, match="spell them alike"):
        assert "'BOB.', 'Bob'" in repr(mx.read({"x": [("Bob", "BOB.")]}))
    assert "kept apart" not in repr(mx.read({"x": [("Bob", "Rob")]}))


@pytest.mark.parametrize("label", ["1,789", "1.789", "1 789", "12'345'678"])
def test_the_summary_points_out_ids_with_marks_between_thousands(label):
    with pytest.warns(UserWarning, match="mark between thousands"):
        assert mx.read({"x": [("7", label)]}).nodes.tolist() == [label, "7"]
    assert "thousands" not in repr(mx.read({"x": [("007", "1.78"), ("007", label)]}))


def test_the_summary_points_out_times_that_may_be_a_spreadsheets_dates():
    table = pd.DataFrame({"u": "a", "v": "b", "time": [43_831, 43_832]})
    with pytest.warns(UserWarning, match="kept as numbers"):
        assert "time_format='excel'" in repr(mx.read(table))
    assert "time_format='excel'" not in repr(mx.read(table.assign(time=[2020, 2021])))
