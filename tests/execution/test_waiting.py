"""No call waits for ever. The clusters here run in this process, on loopback."""

import asyncio
import json
import threading
import time
from contextlib import contextmanager

import dask
import pytest
import xarray as xr
from distributed import Client, LocalCluster, Worker
from distributed.core import Status

import mxdask as mx
from mxdask.execution import waiting
from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import task
from mxdask.sweeps import increments
from tests.support.sweeps import edges, write_plan
from tests.support.waiting import soon

RANKS = 'measure = "pagerank"\ngrid.damping = [0.3, 0.4, 0.5, 0.6]'


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(waiting, "_CHECK_SECONDS", 0.02)
    with dask.config.set({"mxdask.worker-timeout": "200ms"}):
        yield


@contextmanager
def small_cluster(workers):
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, processes=False, **options
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def store(tmp_path):
    mx.read(edges(range(3))).save(tmp_path / "people.mx")
    return tmp_path / "people.mx"


def test_calls_from_tasks_that_fill_every_thread(store, client, tmp_path):
    def job(number, held):
        mx.save_results(mx.iinf(mx.read(store), compute=False), tmp_path / f"{number}.zarr")
        plan = {"data": str(store), "output": tmp_path / str(number), "run": [{"measure": "iinf"}]}
        assert mx.sweep(plan).computed == 1
        return mx.iinf(mx.read(store)), mx.iinf(held)

    held = mx.read(store).persist()
    futures = client.map(job, range(3), held=held)
    for found in [each for future in futures for each in future.result(timeout=200)]:
        xr.testing.assert_identical(found, mx.iinf(held))


def test_a_cluster_with_no_workers(store, tmp_path):
    plan, lazy = write_plan(tmp_path, RANKS), mx.iinf(mx.read(store), compute=False)
    with small_cluster(0):
        with pytest.raises(mx.ClusterError, match=r"no workers for .*mxdask\.worker-timeout"):
            mx.sweep(plan)
        for suffix in (".csv", ".zarr", ".nc"):
            with pytest.raises(mx.ClusterError, match="no workers"):
                mx.save_results(lazy, tmp_path / f"x{suffix}")
    assert mx.sweep(plan).computed == 4


def test_workers_whose_memory_stays_full():
    def pause(dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = False  # Or it would resume.
        dask_worker.status = Status.paused

    with small_cluster(1) as client:
        client.run(pause)
        with pytest.raises(mx.ClusterError, match="paused for lack of memory"):
            compute([task("one", int)])


def test_workers_that_keep_dying_with_no_task_to_blame():
    """Each worker takes its results with it. Dask's own limit, for one task, is lifted."""
    settings = {"distributed.scheduler.allowed-failures": 999, "mxdask.worker-timeout": "1h"}
    with dask.config.set(settings), small_cluster(0) as client:
        scheduler, ended = client.cluster.scheduler, threading.Event()

        async def come_and_die():
            while not ended.is_set():
                local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
                worker = await Worker(scheduler.address, nthreads=1, **local)
                await scheduler.remove_worker(worker.address, stimulus_id="killed")
                await worker.close()

        dying = asyncio.run_coroutine_threadsafe(come_and_die(), client.loop.asyncio_loop)
        endless = task("nap", int)
        for _ in range(200):
            endless = task("nap", lambda _: time.sleep(0.01), endless)
        try:
            with pytest.raises(mx.ClusterError, match=r"Workers died .* lack of memory"):
                compute([endless])
        finally:
            ended.set()
            dying.result(60)


def test_a_scheduler_that_dies_during_a_sweep(store, tmp_path, monkeypatch, caplog):
    real = increments.write_job

    def write_then_stop_the_scheduler(*arguments):
        real(*arguments)
        client._timeout = client.cluster.scheduler_comm.timeout = 0.1  # For connecting again.
        client.sync(client.cluster.scheduler.close)
        assert soon(lambda: client.status != "running")

    monkeypatch.setattr(increments, "write_job", write_then_stop_the_scheduler)
    with small_cluster(1) as client, pytest.raises(mx.ClusterError, match="scheduler closed"):
        mx.sweep(write_plan(tmp_path, RANKS))
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (summary["state"], summary["computed"], summary["failed"]) == ("stopped", 1, [])
    assert "AttributeError" not in caplog.text


def test_a_timeout_that_is_no_time(client):
    with dask.config.set({"mxdask.worker-timeout": "soon"}), pytest.raises(mx.OptionError):
        compute([task("one", int)])
