"""Chunking, row order and the scheduler change no answer."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import dask
import dask.dataframe as dd
import pytest
import xarray as xr

import mxdask as mx
from tests.support.answers import answers, assert_same_answers
from tests.support.settings import TINY_CHUNKS
from tests.support.tables import TABLE


@pytest.fixture(scope="module")
def expected():
    with dask.config.set(scheduler="sync"):
        return answers(mx.read(TABLE, directed=["L1"]))


def test_row_order_and_chunking(expected, chunking):
    assert_same_answers(
        answers(mx.read(TABLE.sample(frac=1, random_state=0), directed=["L1"])), expected
    )


@pytest.mark.parametrize("settings", [{}, TINY_CHUNKS], ids=["whole", "chunked"])
def test_a_cluster_of_two_processes(expected, client, settings):
    with dask.config.set(settings):
        net = mx.read(dd.from_pandas(TABLE, npartitions=4), directed=["L1"])
        assert any(client.has_what().values())
        assert_same_answers(answers(net), expected)


def test_a_pool_of_processes(expected):
    net, pool = mx.read(TABLE, directed=["L1"]), ProcessPoolExecutor(1, get_context("spawn"))
    with pool, dask.config.set({"pool": pool, "mxdask.task-counts": 30}):
        xr.testing.assert_allclose(mx.iinf(net), expected["iinf"])


def test_a_local_network_works_on_a_cluster_and_after_it(expected, cluster):
    with cluster.get_client():
        net = mx.read(TABLE, directed=["L1"])
        held = net.persist()
        xr.testing.assert_allclose(mx.iinf(net), expected["iinf"])
        xr.testing.assert_allclose(mx.iinf(held, compute=False).compute(), expected["iinf"])
    xr.testing.assert_allclose(mx.iinf(net), expected["iinf"])
    with pytest.raises(mx.ClusterError, match="closed"):
        mx.iinf(held)
