"""A store counts no row twice, and takes rows that only look old."""

import dask
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.support.settings import TINY_CHUNKS
from tests.support.stores import PARTS, appended, assert_same_network, daily, events, files_of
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
        day.assign(layer="other"),
        day.assign(source=day.target, target=day.source),
    ]
    options = {"period": "month", "directed": True}
    assert_same_network(appended(tmp_path, parts, **options), mx.read(pd.concat(parts), **options))
    with pytest.raises(mx.InputError, match="count twice"):  # Two of its three rows are old.
        appended(tmp_path, [day.assign(weight=day.weight * [1, 1, 1.000001])], **options)


def test_old_files_among_new_ones_are_refused(tmp_path):
    old, new = daily("2020-01-01", "2020-03-10"), daily("2020-03-11", "2020-04-30")
    appended(tmp_path, [old], period="month")
    with pytest.raises(mx.InputError, match=r"repeats rows of batch 'batch-1'.*replace=True"):
        appended(tmp_path, [pd.concat([old, new])], period="month")
    assert_same_network(mx.read(tmp_path), mx.read(old, period="month"))


def test_an_old_file_is_known_among_new_ones_of_the_same_period(tmp_path):
    store, pattern = tmp_path / "store", str(tmp_path / "*.csv")
    days = [daily(f"2020-01-0{day}", f"2020-01-0{day}", day) for day in (1, 2, 3)]
    days[0].to_csv(tmp_path / "a.csv", index=False)
    appended(store, [pattern], period="month")
    mx.read(store).save(store, overwrite=True)
    days[1].to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(mx.InputError, match="count twice"):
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
    with pytest.raises(mx.InputError, match=r"repeats rows of batch 'edges\.csv"):
        net.sel(layer=second).save(store, append=True)
    assert_same_network(mx.read(store), net.sel(layer=first))


def test_a_file_can_be_appended_in_separate_selections(tmp_path):
    store, file = tmp_path / "store", tmp_path / "edges.csv"
    file.write_text("source,target,layer,time\nx,y,a,1\ny,z,b,1\nx,z,a,2\n")
    net = mx.read(file)
    for layer, time in [("a", 1), ("b", 1), (None, 2)]:
        net.sel(layer=layer, time=[time]).save(store, append=True)
    assert_same_network(mx.read(store), net)


@pytest.mark.parametrize("copies", [1, 40])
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
    with pytest.raises(mx.InputError, match=r"has a batch 'log\.csv'.*--replace.*--batch"):
        appended(store, [log], period="month")
    mx.read(log, period="month").save(store, append=True, batch="the rest of January")
    assert_same_network(mx.read(store), at_once)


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


@pytest.mark.parametrize("name", ["day.csv", "other.csv"])
def test_a_corrected_file_is_refused_until_it_replaces_the_first(tmp_path, name):
    store, rows = tmp_path / "store", events(0, 1000)
    rows.to_csv(tmp_path / "day.csv", index=False)
    appended(store, [tmp_path / "day.csv"], period="month")
    rows[1:].to_csv(tmp_path / name, index=False)
    corrected = mx.read(tmp_path / name, period="month")
    with pytest.raises(mx.InputError, match=r"batch='day\.csv', replace=True"):
        corrected.save(store, append=True)
    corrected.save(store, batch="day.csv", replace=True)
    assert mx.read(store).to_pandas().weight.sum() == 999


@pytest.mark.filterwarnings("ignore:.*already has")
def test_files_of_one_name_in_two_folders_are_two_batches(tmp_path):
    for month in (1, 2, 2):
        (folder := tmp_path / str(month)).mkdir(exist_ok=True)
        events(month, 50, f"2024-0{month}-01").to_csv(folder / "edges.csv", index=False)
        mx.read(folder / "edges.csv", period="month").save(tmp_path / "store", replace=True)
    assert mx.read(tmp_path / "store").to_pandas().weight.sum() == 100


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", ["s", "D", None])
@pytest.mark.parametrize("nodes", [6, 40, 2000])  # With 6, every pair is in every delivery.
def test_old_rows_are_refused_and_new_rows_between_the_same_pairs_are_not(tmp_path, nodes, unit):
    def week(seed):
        return [events(10 * seed + d, 1000, f"2024-01-0{d}", nodes, unit) for d in range(1, 8)]

    options, days = {"period": "month" if unit else None}, week(0)
    appended(tmp_path, [pd.concat(days)], **options)
    rolled, half = [*days[1:], events(8, 1000, "2024-01-08", nodes, unit)], [pd.concat(days)[::2]]
    # Without times, the counts of only 21 pairs cannot show that a part of them is old.
    for rows in [rolled, half] if (nodes, unit) != (6, None) else [[pd.concat(days)[1:]]]:
        with pytest.raises(mx.InputError, match="count twice"):
            appended(tmp_path, [pd.concat(rows).sample(frac=1, random_state=0)], **options)
    net = appended(tmp_path, [pd.concat(week(1)), week(2)[3]], **options)
    assert net.to_pandas().weight.sum() == 15_000


def test_large_deliveries_are_judged_by_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr("mxdask.network.row_samples.SIZE", 256)
    old, new = events(0, 8000), events(1, 8000)
    with dask.config.set({"mxdask.partition-rows": 3000}):
        appended(tmp_path, [old], period="month")
    assert len(pd.read_parquet(*tmp_path.glob("mx-tables/*/batch-sample.parquet"))) <= 256
    with pytest.raises(mx.InputError, match="count twice"):
        appended(tmp_path, [pd.concat([new, old[:2000]])], period="month")
    appended(tmp_path, [new], period="month")
    with pytest.warns(UserWarning, match="differ too much in size"):
        appended(tmp_path, [events(2, 5)], period="month")


def test_a_table_with_where_and_then_without(tmp_path):
    rows = events(0, 1000).assign(rank=np.arange(1000) % 4)
    appended(tmp_path, [rows], where="rank > 0", period="month")
    with pytest.raises(mx.InputError, match="where is 'rank > 0' in the store and not given"):
        appended(tmp_path, [rows], period="month")


@pytest.mark.parametrize("upkeep", ["compact", "rewrite"])
def test_rows_are_still_known_after_upkeep(tmp_path, upkeep):
    parts = [events(day, 1000, f"2024-01-0{day}") for day in (1, 2, 3)]
    net = appended(tmp_path, parts, period="month")
    mx.Store(tmp_path).compact() if upkeep == "compact" else net.save(tmp_path, overwrite=True)
    with pytest.warns(UserWarning, match="already"):
        appended(tmp_path, parts[2:], period="month")
    with pytest.raises(mx.InputError, match="count twice"):
        appended(tmp_path, [parts[1][:300]], period="month")
    assert mx.read(tmp_path).to_pandas().weight.sum() == 3000


def test_edges_are_compared_where_the_rows_are_lost(tmp_path):
    rows = events(0, 1000, nodes=200)
    mx.read([mx.read(rows[:900], period="month"), rows[900:]], period="month").save(tmp_path)
    with pytest.raises(mx.InputError, match="count twice"):
        appended(tmp_path, [rows[:500]], period="month")
    net = appended(tmp_path, [events(1, 1000, nodes=200)], period="month")
    assert net.to_pandas().weight.sum() == 2000


def test_a_user_can_insist_and_still_retry(tmp_path):
    net = mx.read(events(0, 100, unit=None))
    net.save(tmp_path)
    net.save(tmp_path, append=True, batch="again", allow_repeats=True)
    with pytest.warns(UserWarning, match="already"):
        net.save(tmp_path, append=True, batch="again", allow_repeats=True)
    assert mx.read(tmp_path).to_pandas().weight.sum() == 200
