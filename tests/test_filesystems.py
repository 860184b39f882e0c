"""A cache in front of a remote file system is not a local disk."""

import uuid

import pytest
import xarray as xr

import mxdask as mx
from mxdask.filesystems import is_local, system_of


def test_only_this_machines_paths_are_local(tmp_path):
    remote = ["memory://a", "simplecache::memory://a", "filecache::memory://a"]
    paths = [str(tmp_path), f"file://{tmp_path}", *remote]
    assert [is_local(system_of(path)[0]) for path in paths] == [True, True, False, False, False]


@pytest.mark.parametrize("cache", ["simplecache", "filecache"])
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".zarr"])
def test_results_pass_through_a_cache_to_their_place(tmp_path, cache, suffix):
    ranks = mx.pagerank(mx.read({"talk": [("a", "b"), ("b", "c")]}))
    place = f"memory://{tmp_path}/{uuid.uuid4().hex}{suffix}"
    mx.save_results(ranks, f"{cache}::{place}")
    assert not list(tmp_path.iterdir())
    xr.testing.assert_identical(mx.open_results(place)["pagerank"].compute(), ranks)


@pytest.mark.parametrize("cache", ["simplecache", "filecache"])
def test_a_store_is_read_through_a_cache(tmp_path, cache):
    net, place = mx.read({"talk": [("a", "b"), ("b", "c")]}), f"memory://{tmp_path}/net.mx"
    net.save(place)
    assert mx.read(f"{cache}::{place}").to_pandas().equals(net.to_pandas())
