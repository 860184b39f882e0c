"""Saving, opening and appending. A store answers as the data read at once does."""

import json
import shutil
from pathlib import Path

import dask
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import xarray as xr
from click.testing import CliRunner
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import mxdask as mx
from mxdask.cli.ingest import command
from mxdask.network.store import snapshot_tokens
from tests import twins
from tests.conftest import TINY_CHUNKS
from tests.test_invariance import TABLE, answers, assert_same_answers

VERSION_1 = Path(__file__).parent / "data" / "version-1.mx"


def assert_same_network(found, expected):
    pd.testing.assert_frame_equal(found.to_pandas(), expected.to_pandas())
    pd.testing.assert_index_equal(found.nodes, expected.nodes, exact="equiv")
    pd.testing.assert_frame_equal(found.summary.layers, expected.summary.layers)
    pd.testing.assert_frame_equal(found.node_attributes, expected.node_attributes)
    assert found.summary.headline == expected.summary.headline
    xr.testing.assert_identical(found.to_xarray().coords, expected.to_xarray().coords)


def appended(store, parts, **options):
    for part in parts:
        mx.read(part, **options).save(store, append=True)
    return mx.read(store)


def files_of(store):
    return {path: path.read_bytes() for path in Path(store).rglob("*") if path.is_file()}


def daily(first, last, seed=0):
    days = pd.date_range(first, last)
    table = twins.random_table(seed, times=0, rows=3 * len(days))
    return table.assign(time=days.repeat(3))


# Later parts bring a layer, snapshots on both sides, nodes that sort first, and repeated edges.
LATE = TABLE.source.isin(["n0", "n13"]) | TABLE.target.isin(["n0", "n13"]) | (TABLE.layer == "L0")
PART = np.select([(TABLE.time == 1) & ~LATE & (TABLE.index % 3 > 0), TABLE.time > 0], [0, 1], 2)
PARTS = [TABLE[number == PART] for number in range(3)]


def more_answers(net):
    drawn = {"permutations": 9, "seed": 3}
    last = net.sel(time=2)
    return {
        "degree null": mx.iinf(net, null="degree", **drawn),
        "relabelled": mx.mutual_information(last, null="relabel", **drawn),
        "strata": mx.mutual_information(
            last, null="degree", strata=pd.Series(net.nodes.str.len(), net.nodes), **drawn
        ),
        "active": mx.iinf(net, universe="active"),
        "within": mx.mutual_information(net, within="L0"),
        "shifted": mx.iinf(net, pooled=True, null="shift"),
        "conditioned": mx.iinf(net, history=2, condition_on=["L2"]),
        "explained": mx.explain_influence(net, "L1", "L0", 2),
        "heavy edges": mx.iinf(mx.read(net, min_weight=1)),
        "beside a table": mx.iinf(mx.read([net, TABLE[:9].assign(layer="new")])),
        "decomposed": mx.decompose_influence(net),
        "correlations": mx.layer_correlations(net),
        "degrees": mx.degrees(net),
    }


@pytest.fixture(scope="module")
def expected():
    net = mx.read(TABLE, directed=["L1"])
    return answers(net) | more_answers(net)


def test_an_appended_store_gives_every_answer(expected, chunking, tmp_path):
    net = appended(tmp_path, PARTS, directed=["L1"])
    assert net.layout.node_positions is not None
    assert_same_answers(answers(net) | more_answers(net), expected)


def test_on_a_cluster(client, tiny_chunks, tmp_path):
    net = appended(tmp_path, PARTS, directed=["L1"])
    at_once = mx.read(TABLE, directed=["L1"])
    assert_same_network(net, at_once)
    xr.testing.assert_allclose(mx.iinf(net), mx.iinf(at_once))


@settings(max_examples=12, phases=[Phase.generate])
@given(
    st.integers(0, 999), st.integers(2, 4), st.booleans(), st.booleans(), st.sampled_from([None, 2])
)
def test_any_split_of_the_rows(tmp_path_factory, seed, count, directed, weighted, period):
    table = twins.random_table(seed, nodes=60, times=4, rows=200, weighted=weighted)
    places = (count * np.random.default_rng(seed).random(len(table)) ** 0.5).astype(int)
    options = {"directed": directed, "period": period}
    with dask.config.set({"mxdask.block-edges": 20 + seed % 90}, scheduler="sync"):
        parts = [part for _, part in table.groupby(places)]
        found = appended(tmp_path_factory.mktemp("split"), parts, **options)
        assert_same_network(found, mx.read(table, **options))


@pytest.mark.parametrize(
    "view",
    [
        lambda net: net,
        lambda net: net.sel(layer=["L2", "L1"], time=[0, 2]),
        lambda net: net.sel(time=1),
        lambda net: net.aggregate("layer").resample(2),
        lambda net: net.aggregate("time").group_layers(lambda layer: layer == "L0"),
    ],
)
def test_saving_a_view_over_its_own_store(view, chunking, tmp_path):
    view(appended(tmp_path, PARTS, directed=["L1"])).save(tmp_path, overwrite=True)
    assert_same_network(mx.read(tmp_path), view(mx.read(TABLE, directed=["L1"])))
    assert mx.read(tmp_path).layout.node_positions is None
    assert len(list((tmp_path / "mx-edges").iterdir())) == 1


@pytest.mark.parametrize("step", [1, -1])
def test_integer_labels_turn_to_text(step, tmp_path):
    numbers = pd.DataFrame({"source": [2, 10], "target": [10, 7], "layer": [9, 10]})
    texts = pd.DataFrame({"source": ["007", "2"], "target": ["7", "10"], "layer": ["x", "9"]})
    net = appended(tmp_path, [numbers, texts][::step])
    assert net.nodes.tolist() == ["007", "10", "2", "7"]
    assert_same_network(net, mx.read(pd.concat([numbers.astype(str), texts])))
    with pytest.warns(UserWarning, match="already"):
        mx.read(numbers).save(tmp_path, append=True)


def test_layers_keep_the_order_that_the_input_gave(tmp_path):
    net = appended(tmp_path, [{"z": [(1, 2)], "m": [(1, 3)]}, {"a": [(1, 2)], "z": [(2, 3)]}])
    assert net.layers.tolist() == ["z", "m", "a"]


def test_partial_periods_follow_the_data(tmp_path):
    spans = [("01-20", "02-10"), ("02-11", "02-11"), ("02-12", "02-29"), ("05-01", "05-09")]
    parts = [daily(f"2020-{first}", f"2020-{last}") for first, last in [*spans, ("01-01", "01-19")]]
    flags = []
    for count, part in enumerate(parts, 1):
        net = appended(tmp_path, [part], period="month")
        assert_same_network(net, mx.read(pd.concat(parts[:count]), period="month"))
        flags.append("".join(map(str, net.to_xarray().partial.values * 1)))
    assert flags == ["11", "11", "10", "10001", "00001"]


@pytest.mark.parametrize("span", [("01-20", "06-30"), ("01-01", "06-09")])
def test_a_network_saved_a_snapshot_at_a_time(span, tmp_path):
    net = mx.read(daily(*(f"2020-{day}" for day in span)), period="month")
    for time in net.times:
        net.sel(time=time).save(tmp_path, append=True)
    assert_same_network(mx.read(tmp_path), net)


def test_node_attributes(tmp_path):
    first, second = nx.Graph([("b", "c")]), nx.Graph([("a", "b")])
    nx.set_node_attributes(first, {"b": {"age": 30, "code": 1}, "c": {"age": 40, "code": "x"}})
    nx.set_node_attributes(second, {"a": {"team": "red"}, "b": {"age": 31}})
    found = appended(tmp_path, [{"talk": first}]).node_attributes
    assert found.to_dict("list") == {"age": [30, 40], "code": ["1", "x"]}
    found = appended(tmp_path, [{"talk": second}, {"work": [("c", "d")]}]).node_attributes
    assert found.stack().dropna().to_dict() == {
        ("a", "team"): "red",
        ("b", "age"): 31,
        ("b", "code"): "1",
        ("c", "age"): 40,
        ("c", "code"): "x",
    }


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"period": "year"}, "period is month in the store and year"),
        ({}, {"period": None}, "period='month'"),
        ({}, {"timezone": "Asia/Tokyo"}, "zone is UTC in the store and Asia/Tokyo"),
        ({}, {"directed": ["L1"]}, "'L1' is undirected in the store and directed"),
        ({"time": 3}, {"period": None}, "a date in the store and a number"),
    ],
)
def test_data_read_another_way_is_refused(change, options, message, tmp_path):
    appended(tmp_path, [daily("2020-01-01", "2020-01-31")], period="month")
    before = files_of(tmp_path)
    later = daily("2020-02-01", "2020-02-20").assign(**change)
    with pytest.raises(mx.InputError, match=message):
        appended(tmp_path, [later], **{"period": "month", **options})
    assert files_of(tmp_path) == before


def test_the_same_rows_are_not_added_twice(tmp_path):
    rng = np.random.default_rng(0)  # Sums of these depend on their order.
    parts = [
        part.assign(weight=rng.random(len(part))) for part in [*PARTS[:2], TABLE.query("time==0")]
    ]
    appended(tmp_path, parts)
    before = files_of(tmp_path)
    for part in parts:
        with dask.config.set(TINY_CHUNKS), pytest.warns(UserWarning, match="already"):
            appended(tmp_path, [part.sample(frac=1, random_state=1)])
    assert files_of(tmp_path) == before
    with pytest.warns(UserWarning, match="already"):
        net = appended(tmp_path, parts[:1], nodes=["hermit"])
    assert_same_network(net, mx.read(pd.concat(parts), nodes=["hermit"]))


@pytest.mark.filterwarnings("error")
def test_rows_that_are_nearly_the_same_are_added(tmp_path):
    day = daily("2020-01-01", "2020-01-01")
    parts = [
        day,
        day.assign(time=pd.Timestamp("2020-01-02")),
        day.assign(weight=day.weight * [1, 1, 1.000001]),
        day.assign(layer="other"),
        day.assign(source=day.target, target=day.source),
    ]
    options = {"period": "month", "directed": True}
    assert_same_network(appended(tmp_path, parts, **options), mx.read(pd.concat(parts), **options))


def test_old_files_among_new_ones_are_refused(tmp_path):
    old, new = daily("2020-01-01", "2020-03-10"), daily("2020-03-11", "2020-04-30")
    appended(tmp_path, [old], period="month")
    with pytest.raises(mx.InputError, match="in 2 of its 4 snapshots"):
        appended(tmp_path, [pd.concat([old, new])], period="month")
    assert_same_network(mx.read(tmp_path), mx.read(old, period="month"))


def test_an_old_file_is_known_among_new_ones_of_the_same_period(tmp_path):
    store, pattern = tmp_path / "store", str(tmp_path / "*.csv")
    days = [daily(f"2020-01-0{day}", f"2020-01-0{day}", day) for day in (1, 2, 3)]
    days[0].to_csv(tmp_path / "a.csv", index=False)
    appended(store, [pattern], period="month")
    mx.read(store).save(store, overwrite=True)
    days[1].to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(mx.InputError, match=r"already has the rows of '.*a\.csv',"):
        appended(store, [pattern], period="month")
    days[2].to_csv(tmp_path / "a.csv", index=False)  # The name alone means nothing.
    net = appended(store, [pattern], period="month")
    assert_same_network(net, mx.read(pd.concat(days), period="month"))


@pytest.mark.parametrize(("first", "second"), [(None, "a"), ("a", None), (["a", "b"], ["b", "c"])])
def test_selections_from_one_file_never_count_twice(tmp_path, first, second):
    store, file = tmp_path / "store", tmp_path / "edges.csv"
    file.write_text("source,target,layer,time\nx,y,a,1\ny,z,b,1\nx,z,c,1\n")
    net = mx.read(file)
    net.sel(layer=first).save(store)
    with pytest.raises(mx.InputError, match=r"already has the rows of '.*edges\.csv',"):
        net.sel(layer=second).save(store, append=True)
    assert_same_network(mx.read(store), net.sel(layer=first))


def test_a_file_can_be_appended_in_separate_selections(tmp_path):
    store, file = tmp_path / "store", tmp_path / "edges.csv"
    file.write_text("source,target,layer,time\nx,y,a,1\ny,z,b,1\nx,z,a,2\n")
    net = mx.read(file)
    for layer, time in [("a", 1), ("b", 1), (None, 2)]:
        net.sel(layer=layer, time=[time]).save(store, append=True)
    assert_same_network(mx.read(store), net)


def test_an_append_leaves_old_files_and_readers_alone(tiny_chunks, tmp_path):
    early = appended(tmp_path, PARTS[:1])
    before = files_of(tmp_path / "mx-edges")
    appended(tmp_path, PARTS[1:])
    assert before.items() < files_of(tmp_path / "mx-edges").items()
    assert_same_network(early, mx.read(PARTS[0]))
    with pytest.raises(mx.OutputError, match="has changed"):
        early.save(tmp_path, overwrite=True)
    mx.read(PARTS[0].assign(weight=9)).save(tmp_path, overwrite=True)
    with pytest.raises(mx.StoreError, match="overwritten"):
        early.to_pandas()


def test_nothing_is_replaced_unasked(tmp_path):
    net, notes = mx.read(TABLE), tmp_path / "notes.txt"
    notes.write_text("mine")
    net.save(tmp_path / "store")
    before = files_of(tmp_path)
    with pytest.raises(mx.OutputError, match="overwrite=True"):
        net.save(tmp_path / "store")
    with pytest.raises(mx.OptionError, match="not both"):
        net.save(tmp_path / "store", append=True, overwrite=True)
    for path in (tmp_path, notes):
        with pytest.raises(mx.OutputError, match="not a store"):
            net.save(path, overwrite=True)
    with pytest.raises(mx.OutputError, match="Cannot write"):
        net.save(notes / "store")
    assert files_of(tmp_path) == before


def test_tokens_follow_a_snapshots_edges_alone(tmp_path):
    table = twins.random_table(1, times=4).replace(r"^n", "", regex=True)
    first = snapshot_tokens(appended(tmp_path, [table]).layout)
    assert len(set(first)) == 4
    more = pd.DataFrame({"source": "!", "target": "1", "layer": ["L0", "A"], "time": [3, 4]})
    more["weight"] = 1.0
    net = appended(tmp_path, [more])
    at_once = mx.read(pd.concat([table, more]))
    tokens = snapshot_tokens(net.layout)
    assert tokens[:3] == first[:3]
    assert tokens[3] != first[3]
    with dask.config.set(TINY_CHUNKS):
        assert tokens == snapshot_tokens(at_once.layout)
    assert snapshot_tokens(net.sel(time=[1]).layout) == first[1:2]
    for other in (
        net.sel(layer="L0"),
        net.group_layers({"L0": "L1", "L1": "L0"}),
        mx.read(table, directed=True),
        mx.read(table.assign(weight=table.weight * 2)),
    ):
        assert not set(snapshot_tokens(other.layout)) & set(first)


def test_the_summary_reads_only_snapshots_written_in_parts(tmp_path):
    old, new = TABLE.query("time < 2"), TABLE.query("time == 2")
    net = appended(tmp_path, [old, new[::2], new[1::2]])
    (tmp_path / net.layout.chunks[0].source.name).unlink()
    assert net.summary.layers.equals(mx.read(TABLE).summary.layers)


def test_a_generated_network_and_an_empty_one(tiny_chunks, tmp_path):
    empty = mx.read(TABLE.assign(weight=0))
    for name, net in {"made": mx.generate(nodes=30, edges=200), "empty": empty}.items():
        net.save(tmp_path / name)
        assert_same_network(mx.read(tmp_path / name), net)
    assert_same_network(appended(tmp_path / "empty", [TABLE]), mx.read(TABLE))


def test_a_task_reads_only_the_row_groups_that_it_needs(tmp_path, monkeypatch):
    table = twins.random_table(0, nodes=500, layers=4, times=0, rows=4000)
    with dask.config.set({"mxdask.block-edges": 4096}):
        net = appended(tmp_path, [table])
    read, real = [], pq.ParquetFile.read_row_groups

    def counting(file, groups, *arguments, **options):
        read.extend(groups)
        return real(file, groups, *arguments, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_groups", counting)
    (chunk,) = net.layout.chunks
    (whole,) = mx.read(table).layout.chunks
    (block,) = mx.execution.scheduler.compute([whole.source])
    for low, high in zip(chunk.marks[:-3], chunk.marks[3:], strict=True):
        read.clear()
        runs = np.array([3, 1])
        found, wanted = chunk.source(runs, low, high), block.select(runs, low, high).packed()
        assert np.array_equal(found.packed().keys, wanted.keys)
        assert np.array_equal(found.packed().weights, wanted.weights)
        assert len(read) <= len(wanted.keys) / 32 + 4


def test_other_tools_can_read_it(tiny_chunks, tmp_path):
    net = appended(tmp_path, PARTS, directed=True)
    manifest = json.loads(max(tmp_path.glob("mx-manifests/*/manifest.json")).read_text())

    def table(name):
        return pd.read_parquet(tmp_path / "mx-tables" / manifest["write"] / f"{name}.parquet")

    rows = pd.concat(pd.read_parquet(tmp_path / file) for file in table("chunks").file)
    for role in ("source", "target", "layer", "time"):
        labels = table({"layer": "layers", "time": "times"}.get(role, "nodes"))
        rows[role] = rows[role].map(labels.set_index("id").label)
    assert_same_network(net, mx.read(rows, directed=True))


def version_1_parts():
    """What the fixture was made from, with period="month" and directed=["talk"]."""
    columns = ["source", "target", "layer", "time", "weight"]
    first = [("b", "c", "talk", "2020-01-01", 2.5), ("d", "c", "work", "2020-02-03", 1)]
    second = [("c", "a", "talk", "2020-02-20", 1), ("c", "d", "work", "2020-02-21", 3)]
    return [pd.DataFrame(rows, columns=columns) for rows in (first, second)]


def test_a_version_1_store_opens_and_grows(tmp_path):
    store, options = tmp_path / "old.mx", {"period": "month", "directed": ["talk"]}
    shutil.copytree(VERSION_1, store)
    parts = version_1_parts()
    assert_same_network(mx.read(store), mx.read(pd.concat(parts), **options))
    with pytest.warns(UserWarning, match="already"):
        appended(store, parts[:1], **options)
    parts.append(parts[0].assign(time="2020-04-01", source="0"))
    assert_same_network(appended(store, parts[2:], **options), mx.read(pd.concat(parts), **options))


def test_the_command(tmp_path):
    store = str(tmp_path / "store")
    for number, part in enumerate(PARTS):
        part.to_csv(tmp_path / f"{number}.csv", index=False)

    def ingest(number, *flags):
        data = str(tmp_path / f"{number}.csv")
        return CliRunner().invoke(command, [data, "-o", store, "--directed", *flags])

    assert ingest(2).exit_code == 0
    assert "exists" in str(ingest("not even read").exception)
    assert ingest(0, "--overwrite").exit_code == ingest(1, "--append").exit_code == 0
    assert "already has" in ingest(1, "--append").stderr
    at_once = mx.read(TABLE, directed=True)
    assert ingest(2, "--append").stdout.endswith("now has 25 nodes, 3 layers, 3 snapshots.\n")
    assert_same_network(mx.read(store), at_once)
