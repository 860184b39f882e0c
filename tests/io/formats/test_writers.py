"""What ``mx.write`` makes is read back unchanged, by mxdask and by other tools."""

import csv

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import mxdask as mx
from mxdask.cli import main

SUFFIXES = ["_multiplex.edges", ".mpx", ".graphml", ".csv", ".parquet"]
AWKWARD = [
    *("=SUM(A1)", "'=x", "-1", "+a", "@b", "007", "7", "1e3", "NA", "NULL", "nan", "n0", "n1"),
    *("a,b", "a;b", "a b", "ab", " a", "a ", " ", 'say "hi"', '"', "O'Neil", "a\tb", "a\nb", "a\r"),
    *("#x", "--y", "*Arcs", "%41", "50%", "<&>", "&#39;", "\\", "é", "e\u0301", "北京", "🙂", ";"),
]
LABELS = st.sampled_from(AWKWARD) | st.text(
    st.characters(categories="LNPSZ"), min_size=1, max_size=4
)


@st.composite
def networks(draw, timed):
    labels = draw(st.sampled_from([LABELS, LABELS, LABELS, st.integers(-5, 20)]))
    nodes = draw(st.lists(labels, min_size=1, max_size=7, unique=True))
    layers = draw(st.lists(labels, min_size=1, max_size=3, unique=True))
    weights = st.sampled_from([1, 2, 0.1, 1 / 3, 1.234, 1e-300, 1e22])
    edge = st.tuples(st.sampled_from(nodes), st.sampled_from(nodes), weights)
    dates = [pd.Timestamp("2020-01-01"), pd.Timestamp("2020-01-02 03:04:05")]
    times = draw(st.sampled_from([None, [1, 2, 5], [0.5, 1.0], dates])) if timed else None
    keys = layers if times is None else [(time, layer) for time in times for layer in layers]
    graphs = {key: draw(st.lists(edge, max_size=4)) for key in keys}
    return mx.read(graphs, nodes=nodes, directed=[name for name in layers if draw(st.booleans())])


def assert_same(read, net):
    assert read.nodes.tolist() == net.nodes.tolist()
    assert list(read.directed.items()) == list(net.directed.items())
    assert net.times is read.times is None or read.times.tolist() == net.times.tolist()
    assert read.to_pandas().to_numpy().tolist() == net.to_pandas().to_numpy().tolist()


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=30)
@given(data=st.data())
def test_round_trip_with_awkward_labels(suffix, tmp_path_factory, data):
    net = data.draw(networks(timed=suffix in SUFFIXES[2:]))
    path = tmp_path_factory.getbasetemp() / f"awkward{suffix}"
    mx.write(net, path, overwrite=True)
    assert_same(mx.read(path), net)


@pytest.fixture
def net():
    """Two kinds of direction, a loop, an isolated node, and attributes with gaps."""
    talk, likes = nx.Graph(), nx.DiGraph()
    talk.add_weighted_edges_from([("ann", "bo", 2.5), ("cy", "cy", 1)])
    likes.add_weighted_edges_from([("cy", "ann", 1), ("bo", "ann", 3)])
    talk.add_node("ann", age=0.1 + 0.2, role="head, acting")
    talk.add_node("alone", role="NA")
    return mx.read({"talk": talk, "likes": likes})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_awkward_label_in_many_blocks_and_through_fsspec(suffix, tiny_chunks, tmp_path):
    pairs = np.random.default_rng(0).integers(len(AWKWARD), size=(3, 90, 2))
    graphs = {
        name: [(AWKWARD[a], AWKWARD[b]) for a, b in own]
        for name, own in zip("z=a", pairs, strict=True)
    }
    net = mx.read(graphs, directed=["="], nodes=AWKWARD)
    for path in (tmp_path / f"x{suffix}", f"memory://{tmp_path}/x{suffix}"):
        mx.write(net, path)
        assert_same(mx.read(path), net)


@pytest.mark.parametrize("suffix", [suffix for suffix in SUFFIXES if suffix != ".csv"])
def test_node_attributes_come_back(net, tmp_path, suffix):
    mx.write(net, tmp_path / f"x{suffix}")
    read = mx.read(tmp_path / f"x{suffix}").node_attributes
    pd.testing.assert_frame_equal(read, net.node_attributes, check_like=True, check_exact=True)


@pytest.mark.parametrize("suffix", [".graphml", ".parquet"])
@pytest.mark.parametrize(
    ("times", "period"),
    [(pd.date_range("2020-01-25", "2020-03-31"), "month"), (np.arange(8, 30), 10)],
)
def test_the_period_and_partial_snapshots_come_back(tmp_path, suffix, times, period):
    net = mx.read(pd.DataFrame({"source": "a", "target": "b", "time": times}), period=period)
    mx.write(net, tmp_path / f"x{suffix}")
    read = mx.read(tmp_path / f"x{suffix}").layout.timeline
    assert (read.period, read.partial.tolist()) == (period, [True, False, False])
    np.testing.assert_array_equal(read.outer_times, net.layout.timeline.outer_times)


def test_the_csv_saved_again_keeps_its_labels_and_directions(tmp_path):
    net = mx.read({"talk": [("Zo\u00eb", "=x")], "likes": [("NA", "=x")]}, directed=["likes"])
    mx.write(net, tmp_path / "x.csv")
    header, rows = (tmp_path / "x.csv").read_text("utf-8").split("\n", 1)
    rows = rows.replace(",", ", ").replace("\u00eb", "e\u0308")
    (tmp_path / "x.csv").write_text(f"{header.upper()}\n{rows}", "utf-8")
    assert_same(mx.read(tmp_path / "x.csv"), net)


def test_uunet_reads_the_mpx(net, tmp_path):
    multinet = pytest.importorskip("uunet.multinet")
    mx.write(net, tmp_path / "x.mpx")
    theirs = multinet.read(str(tmp_path / "x.mpx"))
    table = pd.DataFrame(multinet.edges(theirs, attributes=True))
    rows = table[["from_actor", "to_actor", "from_layer", "weight"]].to_numpy().tolist()
    assert sorted(rows) == sorted(net.to_pandas().to_numpy().tolist())
    assert dict(zip(table.from_layer, table.dir, strict=True)) == net.directed.to_dict()
    assert sorted(multinet.actors(theirs)["actor"]) == net.nodes.tolist()


def test_uunet_keeps_awkward_labels_apart(tmp_path):
    multinet = pytest.importorskip("uunet.multinet")
    mx.write(mx.read({"a b": [(label, "hub") for label in AWKWARD]}), tmp_path / "x.mpx")
    theirs = multinet.read(str(tmp_path / "x.mpx"))
    assert multinet.num_edges(theirs) == multinet.num_actors(theirs) - 1 == len(AWKWARD)


def test_uunet_reads_a_network_with_no_edges(tmp_path):
    multinet = pytest.importorskip("uunet.multinet")
    mx.write(mx.read({"x": []}, nodes=["a"]), tmp_path / "x.mpx")
    assert multinet.num_actors(multinet.read(str(tmp_path / "x.mpx"))) == 1


def test_networkx_reads_the_graphml(net, tmp_path):
    def edges(written):
        mx.write(written, tmp_path / "x.graphml", overwrite=True)
        graph = nx.read_graphml(tmp_path / "x.graphml")
        assert sorted(graph) == net.nodes.tolist()
        return sorted(
            [a, b, data["layer"], data["weight"]] for a, b, data in graph.edges(data=True)
        )

    rows = net.to_pandas().to_numpy().tolist()
    assert edges(net.sel(layer="talk")) == rows[:2]
    assert edges(net) == sorted([*rows, ["bo", "ann", "talk", 2.5]])


def test_the_network_of_layers_for_gephi(tmp_path):
    distances = np.array([[0, 0.2, 0.9], [0.2, 0, 0.4], [0.9, 0.4, 0]])
    clustering = mx.LayerClustering.from_distances(distances, ["a", "<b>", "c"])
    mx.write(clustering, tmp_path / "layers.graphml")
    graph = nx.read_graphml(tmp_path / "layers.graphml")
    assert list(graph.edges(data="distance")) == [("a", "<b>", 0.2), ("<b>", "c", 0.4)]


def test_a_formula_stays_text_in_the_csv(tmp_path):
    mx.write(mx.read({"@x": [("=SUM(A1)", "b")]}), tmp_path / "x.csv")
    with open(tmp_path / "x.csv", newline="") as stream:
        assert list(csv.reader(stream))[1:] == [["'=SUM(A1)", "b", "'@x", "1", "False"]]


def test_nothing_is_overwritten_unasked(net, tmp_path):
    (tmp_path / "x_nodes.txt").write_text("mine")
    with pytest.raises(mx.OutputError, match=r"x_nodes\.txt, beside .*, exists"):
        mx.write(net, tmp_path / "x_multiplex.edges")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "x.graphml").write_text("old")
    with pytest.raises(mx.OutputError, match="control character"):
        mx.write(mx.read({"x": [("a", "\a")]}), tmp_path / "x.graphml", overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_convert_command(tmp_path):
    (tmp_path / "x.csv").write_text("source,target,layer,year\na,b,x,2000\nb,a,x,2001\n")
    arguments = ["convert", str(tmp_path / "x.csv"), "-o", str(tmp_path / "x.mpx")]
    refused = CliRunner().invoke(main, arguments)
    assert (refused.exit_code, "--aggregate time" in refused.stderr) == (2, True)
    assert CliRunner().invoke(main, [*arguments, "--aggregate", "time"]).exit_code == 0
    assert mx.read(tmp_path / "x.mpx").to_pandas().to_numpy().tolist() == [["a", "b", "x", 2]]
    assert "exists" in CliRunner().invoke(main, arguments).stderr


def test_a_network_on_a_cluster_is_written_by_the_client(client, tmp_path, tiny_chunks):
    net = mx.generate(edges=300, nodes=50, snapshots=2).persist()
    mx.write(net, tmp_path / "x.parquet")
    assert_same(mx.read(tmp_path / "x.parquet"), net)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_layers_keep_their_order_when_a_later_one_has_the_first_edge(suffix, tmp_path):
    rows = {"source": "a", "target": "b", "layer": ["work", "talk"], "time": [1, 2]}
    mx.write(mx.read(pd.DataFrame(rows)), tmp_path / f"edges{suffix}")
    assert mx.read(tmp_path / f"edges{suffix}").layers.tolist() == ["talk", "work"]


def test_whole_days_are_written_as_dates(tmp_path):
    table = pd.DataFrame({"u": "a", "v": "b", "date": ["2020-01-05", "2020-03-01"]})
    mx.write(mx.read(table), tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").time.tolist() == table.date.tolist()


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".graphml"])
def test_many_slices_and_parts_make_one_file(tmp_path, monkeypatch, tiny_chunks, suffix):
    monkeypatch.setattr("mxdask.io.formats.edge_batches._ROWS_AT_ONCE", 7)
    monkeypatch.setattr("mxdask.io.text_output._ROWS_AT_ONCE", 2)
    net = mx.generate(nodes=30, edges=400, layers=2, snapshots=5)
    mx.write(net, tmp_path / f"a{suffix}")
    pd.testing.assert_frame_equal(mx.read(tmp_path / f"a{suffix}").to_pandas(), net.to_pandas())


@pytest.mark.parametrize(
    "use",
    [
        lambda net, path: mx.write(net, path, overwrite=True),
        lambda net, path: mx.save_results(mx.degrees(net), path, overwrite=True),
        lambda net, path: net.save(path, overwrite=True),
        lambda net, path: mx.read(path),
    ],
)
def test_a_path_with_two_colons_reaches_no_other_file(net, tmp_path, use):
    (tmp_path / "a").write_text("u,v\na,b\n")
    with pytest.raises(mx.MxdaskError, match="holds ::"):
        use(net, str(tmp_path / "a::b.csv"))
    assert (tmp_path / "a").read_text() == "u,v\na,b\n"


def test_a_message_shows_no_password(net):
    with pytest.raises(mx.MxdaskError, match="nowhere://localhost/a") as caught:
        mx.write(net, "nowhere://ada:secret@localhost/a.csv")
    assert "secret" not in str(caught.value)
