"""A store counts no row twice, and takes rows that only look old."""

import dask
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.support.settings import TINY_CHUNKS
from tests.support.stores import PARTS, appended, assert_same_network, daily, files_of
from tests.support.tables import TABLE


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
    with pytest.raises(mx.InputError, match=r"already has rows of '.*a\.csv',"):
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
    with pytest.raises(mx.InputError, match=r"already has rows of '.*edges\.csv',"):
        net.sel(layer=second).save(store, append=True)
    assert_same_network(mx.read(store), net.sel(layer=first))


def test_a_file_can_be_appended_in_separate_selections(tmp_path):
    store, file = tmp_path / "store", tmp_path / "edges.csv"
    file.write_text("source,target,layer,time\nx,y,a,1\ny,z,b,1\nx,z,a,2\n")
    net = mx.read(file)
    for layer, time in [("a", 1), ("b", 1), (None, 2)]:
        net.sel(layer=layer, time=[time]).save(store, append=True)
    assert_same_network(mx.read(store), net)


@pytest.mark.parametrize("copies", [1, 40])  # Shorter and longer than the ends that are hashed.
def test_a_log_that_has_grown_is_refused_and_a_replaced_one_is_added(tmp_path, copies):
    log, store = tmp_path / "log.csv", tmp_path / "store"
    old = pd.concat([daily("2020-01-01", "2020-01-09")] * copies)
    new = pd.concat([daily("2020-01-10", "2020-01-31", seed=1)] * copies)
    old.to_csv(log, index=False)
    appended(store, [log], period="month")
    pd.concat([old, new]).to_csv(log, index=False)
    with pytest.raises(mx.InputError, match=r"log\.csv.*count twice"):
        appended(store, [log], period="month")
    new.to_csv(log, index=False)
    at_once = mx.read(pd.concat([old, new]), period="month")
    assert_same_network(appended(store, [log], period="month"), at_once)


def test_later_snapshots_of_a_grown_log_are_added(tmp_path):
    log, store, table = tmp_path / "log.csv", tmp_path / "store", daily("2020-01-01", "2020-02-29")
    table[table.time < "2020-02"].to_csv(log, index=False)
    appended(store, [log], period="month")
    table.to_csv(log, index=False)
    mx.read(log, period="month").sel(time=["2020-02"]).save(store, append=True)
    assert_same_network(mx.read(store), mx.read(table, period="month"))


def test_a_store_is_not_added_to_itself_or_to_its_copy_again(tmp_path):
    store, copy, table = tmp_path / "store", tmp_path / "copy", daily("2020-01-01", "2020-01-31")
    appended(store, [table[:40]], period="month").save(copy)
    net = appended(store, [table[40:]], period="month")
    for goal in (store, copy):
        with pytest.raises(mx.InputError, match="count twice"):
            net.save(goal, append=True)
    net.aggregate("layer").save(store, append=True)
    assert "aggregate" in mx.read(store).layers
