"""Stores and results on an S3 server that the tests start on loopback."""

import dask
import fsspec
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from tests.support.stores import PARTS, appended, assert_same_network, daily, overtaken_append
from tests.support.tables import TABLE


def test_a_store_and_its_results(bucket):
    store, at_once = f"{bucket}/people.mx", mx.read(TABLE, directed=["L1"])
    net = appended(store, PARTS, directed=["L1"])
    assert_same_network(net, at_once)
    with pytest.warns(UserWarning, match="already"):
        appended(store, PARTS[:1], directed=["L1"])
    with pytest.raises(mx.OutputError, match="exists"):
        at_once.save(store)

    mx.save_results({"iinf": mx.iinf(net)}, f"{bucket}/out/results.zarr")
    found = mx.open_results(f"{bucket}/out")["iinf"]
    xr.testing.assert_allclose(found.compute(), mx.iinf(at_once))

    at_once.save(store, overwrite=True)
    assert_same_network(mx.read(store), at_once)
    mx.Store(store).compact(keep_days=0)
    assert len(fsspec.filesystem("s3").find(f"{store}/mx-edges")) == 1
    with pytest.raises(mx.StoreError, match="old versions were removed"):
        net.to_pandas()


def test_workers_write_and_read_it(bucket, client):
    with dask.config.set({"mxdask.block-edges": 100}):
        net = appended(f"{bucket}/people.mx", PARTS[:2])
    at_once = mx.read(TABLE.query("time > 0"))
    assert_same_network(net, at_once)
    xr.testing.assert_allclose(mx.iinf(net), mx.iinf(at_once))


def test_an_overtaken_append_starts_again(bucket, monkeypatch):
    overtaken_append(f"{bucket}/people.mx", monkeypatch)


def test_a_damaged_object(bucket):
    store, s3 = f"{bucket}/people.mx", fsspec.filesystem("s3")
    net = appended(store, [TABLE])
    (file,) = s3.find(f"{store}/mx-edges")
    s3.pipe_file(file, s3.cat_file(file)[100:])
    with pytest.raises(mx.StoreError, match="damaged"):
        mx.iinf(net)


def test_a_grown_log_is_refused_and_a_shorter_new_one_is_added(bucket, tmp_path):
    log, old = f"{bucket}/log.csv", pd.concat([daily("2020-01-01", "2020-01-20")] * 20)
    new = daily("2020-01-21", "2020-01-31", seed=1)

    def append(*tables, batch=None):
        fsspec.filesystem("s3").pipe_file(log, pd.concat(tables).to_csv(index=False).encode())
        mx.read(log, period="month").save(tmp_path, append=True, batch=batch)
        return mx.read(tmp_path)

    append(old)
    with pytest.raises(mx.InputError, match="count twice"):
        append(old, new)
    assert_same_network(append(new, batch="later"), mx.read(pd.concat([old, new]), period="month"))
