"""The log, undo, drop and compact; what they leave to open readers; and when old versions go."""

import shutil
import time

import networkx as nx
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from mxdask.store.folder import Folder
from mxdask.sweeps.tokens import content_of
from tests.support.answers import answers, assert_same_answers
from tests.support.stores import PARTS, appended, assert_same_network, daily, events, files_of
from tests.support.tables import TABLE

BAD = TABLE[:20].assign(source="a typo", layer="L9", time=5)


def test_every_answer_is_as_if_the_dropped_rows_had_never_come(tmp_path):
    appended(tmp_path, [BAD, *PARTS], directed=True)
    mx.Store(tmp_path).compact()
    mx.Store(tmp_path).drop(batch="batch-1")
    net, expected = mx.read(tmp_path), mx.read(TABLE, directed=True)
    assert len(net.layout.node_positions) > len(net.nodes)
    assert_same_answers(answers(net), answers(expected))
    assert_same_network(net.sel(node=net.nodes[::2]), expected.sel(node=net.nodes[::2]))
    net.save(tmp_path, overwrite=True)
    assert_same_network(mx.read(tmp_path), expected)


def test_undo_takes_back_nodes_and_the_log_tells(tmp_path):
    store, file = tmp_path / "store", tmp_path / "bad.csv"
    BAD.to_csv(file, index=False)
    before = mx.iinf(appended(store, [TABLE]))
    appended(store, [file])
    mx.Store(store).compact()
    mx.Store(store).undo()
    xr.testing.assert_identical(mx.iinf(mx.read(store)), before)
    log = mx.Store(store).log()
    assert log.action.tolist() == ["append", "append", "compact", "undo"]
    assert log.in_store.tolist() == [True, False, False, False]
    told = log.loc[2, ["batch", "source", "rows", "new_nodes", "new_layers", "first", "last"]]
    assert told.tolist() == ["bad.csv", str(file), 20, 1, 1, "5", "5"]
    assert pd.Timestamp.now("UTC") - log.when[2] < pd.Timedelta(minutes=10)
    with pytest.raises(mx.OutputError, match="nothing to undo"):
        mx.Store(store).undo()


def test_attributes_and_directions_go_with_their_batch(tmp_path):
    def graph(kind, **teams):
        made = kind([("a", "b")])
        made.add_nodes_from((node, {"team": team}) for node, team in teams.items())
        return made

    mx.read({"talk": graph(nx.Graph, a="red", b="red")}).save(tmp_path, batch="1")
    mx.read({"asks": graph(nx.DiGraph, b="blue", c="blue")}).save(tmp_path, True, batch="2")
    mx.read({"work": graph(nx.Graph, b="green")}).save(tmp_path, True, batch="3")
    mx.read({"asks": graph(nx.Graph, b="grey")}).save(tmp_path, batch="2", replace=True)
    net = mx.read(tmp_path)
    assert net.node_attributes.team.to_dict() == {"a": "red", "b": "green"}
    assert not net.directed.any()
    mx.Store(tmp_path).drop(batch="3")
    assert mx.read(tmp_path).node_attributes.team.to_dict() == {"a": "red", "b": "grey"}


def test_a_drop_keeps_declared_nodes_and_finds_the_new_first_period_partial(tmp_path):
    late = pd.concat(events(day, 80, f"2024-02-{day}") for day in range(20, 30))
    early = events(0, 200).assign(source="gone", target=["kept", "n1"] * 100)
    options = {"period": "month", "nodes": ["kept"]}
    rows = [early, late, events(1, 200, "2024-03-31")]
    appended(tmp_path, [pd.concat(rows)], **options)
    mx.Store(tmp_path).drop(before="2024-02")
    assert_same_network(mx.read(tmp_path), mx.read(pd.concat(rows[1:]), **options))
    assert mx.read(tmp_path).layout.timeline.partial[0]


def test_a_drop_keeps_intervals_that_last_beyond_it(tmp_path):
    ties = pd.DataFrame({"source": list("abc"), "target": "z", "time": 1, "end": [1, 3, None]})
    later = ties[:1].assign(source="d", time=5, end=5)
    whole = appended(tmp_path, [ties, later], period=1, end="end").to_pandas()
    for start, nodes in [(2, "bcdz"), (4, "cdz")]:
        mx.Store(tmp_path).drop(before=start)
        net = mx.read(tmp_path)
        assert net.to_pandas().values.tolist() == whole[whole.time >= start].values.tolist()
        assert net.nodes.tolist() == list(nodes)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({}, "either"),
        ({"batch": "batch-11"}, "Did you mean 'batch-1'"),
        ({"batch": ["batch-1"]}, "no batch"),
        ({"batch": "batch-1"}, "empty"),
        ({"before": "2020-03"}, "empty"),
        ({"before": "2020-01-15"}, "2020-01-01 or 2020-02-01"),
        ({"before": "soon"}, "such as 2020-02-01"),
    ],
)
def test_a_drop_that_makes_no_sense_changes_nothing(how, message, tmp_path):
    appended(tmp_path, [daily("2020-01-01", "2020-02-20")], period="month")
    before = files_of(tmp_path)
    with pytest.raises(mx.OptionError, match=message):
        mx.Store(tmp_path).drop(**how)
    mx.Store(tmp_path).drop(before="2019")
    assert files_of(tmp_path) == before


def test_compaction_leaves_one_run_a_cell_and_tokens_follow_the_data(tmp_path):
    def token():
        return content_of(mx.read(tmp_path).layout).whole

    first, store = content_of(appended(tmp_path, PARTS).layout).whole, mx.Store(tmp_path)
    store.compact()
    layout = mx.read(tmp_path).layout
    assert len(set(layout.run_cells)) == len(layout.runs)
    assert token() == first
    edges = files_of(tmp_path / "mx-edges")
    store.compact()
    assert files_of(tmp_path / "mx-edges") == edges
    tokens = [first]
    for change in (
        lambda: mx.read(PARTS[0][1:]).save(tmp_path, batch="batch-1", replace=True),
        lambda: store.drop(batch="batch-1"),
        lambda: store.drop(before=1),
    ):
        change()
        tokens.append(token())
    assert len(set(tokens)) == 4
    for earlier in tokens[-2::-1]:
        store.undo()
        assert token() == earlier


def test_old_versions_go_after_a_week(tmp_path, monkeypatch):
    early, store = appended(tmp_path, [BAD, TABLE]), mx.Store(tmp_path)
    store.drop(batch="batch-1")
    start = time.time()
    monkeypatch.setattr(time, "time", lambda: start + 6.9 * 86_400)
    appended(tmp_path, [TABLE.assign(time=3)])
    early.to_pandas()
    monkeypatch.setattr(time, "time", lambda: start + 14 * 86_400)
    store.compact()
    with pytest.raises(mx.StoreError, match="read it again"):
        early.to_pandas()
    store.undo()  # An append needs no old version.
    assert_same_network(mx.read(tmp_path), mx.read(TABLE))
    with pytest.raises(mx.OutputError, match="Cannot undo the drop"):
        store.undo()


@pytest.mark.parametrize(
    "opened",
    [
        lambda store: mx.read(store).persist(),
        lambda store: mx.read(store, min_weight=1),
        lambda store: mx.read([store, BAD]),
    ],
)
def test_saving_over_a_store_never_erases_a_later_append(opened, tmp_path):
    appended(tmp_path, PARTS[:1])
    net = opened(tmp_path)
    appended(tmp_path, PARTS[1:2])
    with pytest.raises(mx.OutputError, match="has changed"):
        net.save(tmp_path, overwrite=True)


def test_an_undo_happens_once_and_to_the_change_that_was_meant(tmp_path, monkeypatch):
    appended(tmp_path, PARTS)
    real = Folder.publish

    def with_lost_reply(*arguments):
        real(*arguments)
        raise TimeoutError

    def overtaken(*arguments):
        monkeypatch.undo()
        appended(tmp_path, [BAD])
        real(*arguments)

    monkeypatch.setattr(Folder, "publish", with_lost_reply)
    mx.Store(tmp_path).undo()
    monkeypatch.setattr(Folder, "publish", overtaken)
    with pytest.raises(mx.OutputError, match="Another writer"):
        mx.Store(tmp_path).undo()
    assert_same_network(mx.read(tmp_path), mx.read(pd.concat([*PARTS[:2], BAD])))


def test_a_persisted_network_outlives_its_store(tmp_path):
    net = appended(tmp_path / "store", PARTS).persist()
    shutil.rmtree(tmp_path / "store")
    net.save(tmp_path / "store")
    assert_same_network(mx.read(tmp_path / "store"), mx.read(TABLE))


def test_a_damaged_store_can_be_overwritten(tmp_path):
    appended(tmp_path, PARTS[:1])
    next(tmp_path.glob("mx-tables/*/runs.parquet")).unlink()
    mx.read(TABLE).save(tmp_path, overwrite=True)
    assert_same_network(mx.read(tmp_path), mx.read(TABLE))
