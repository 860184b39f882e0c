"""Faults, leaks and monitoring, on real worker processes."""

import gc
import os
import signal
import time
import tracemalloc
from contextlib import suppress
from unittest.mock import patch

import dask
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import WorkerPlugin, get_task_stream

import mxdask as mx
from mxdask.execution import progress
from mxdask.execution.clusters import local_cluster
from mxdask.execution.scheduler import compute, persist
from mxdask.execution.tasks import add, combine, graph_of, task
from mxdask.execution.waiting import unfinished_tasks
from tests.support.waiting import soon

SMALL_TASKS = {
    "mxdask.partition-rows": 4000,
    "mxdask.block-edges": 4000,
    "mxdask.task-edges": 4000,
    "mxdask.least-task-edges": 1000,
    "mxdask.single-precision-nodes": 500,
}


@pytest.fixture
def small_tasks():
    with dask.config.set(SMALL_TASKS):
        yield


def network():
    return mx.generate(nodes=1500, edges=24_000, layers=2, snapshots=2, couplings=[(0, 1)])


def scheduler_tasks(client):
    return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


class DieOnce(WorkerPlugin):
    """Kills the first worker to start its nth task of this name."""

    name = "die-once"

    def __init__(self, task, nth, marker):
        self.task, self.left, self.marker = task, nth, marker

    def transition(self, key, start, finish, **_):
        if finish == "executing" and dask.utils.key_split(key) == self.task:
            self.left -= 1
            if self.left == 0:
                with suppress(FileExistsError):
                    self.marker.touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)


def ingest(folder):
    table = network().to_pandas().sample(frac=1, random_state=0)
    for part in range(6):
        table[part::6].to_csv(folder / f"{part}.csv", index=False)
    mx.read(str(folder / "*.csv")).save(folder / "net.mx", overwrite=True)
    return mx.read(folder / "net.mx").to_pandas().to_xarray()


def influence(_):
    return mx.iinf(network().persist())


def ranks(_):
    return mx.multiplex_pagerank(network().sel(time=1).persist(), tol=1e-10)[["score"]]


def ensemble(_):
    net = network()
    return mx.layer_similarity(net.sel(time=0), features=net.planted.communities, permutations=900)


def spread_ensemble(_):
    net = mx.read({"ring": nx.circulant_graph(500, [1, 2, 3])})
    with dask.config.set({"mxdask.task-edges": 600}):
        return mx.feature_relevance(net, pd.Series(np.arange(500) // 50), permutations=60)


def partition(_):
    with patch("mxdask.measures.structure.leiden.search.SMALL_ARCS", 4000):
        return mx.communities(network().sel(time=0), across="layer")


@pytest.mark.parametrize(
    ("run", "task", "nth"),
    [
        (ingest, "parse-rows", 2),
        (ingest, "sort-edges", 2),
        (ingest, "write-edges", 2),
        (influence, "count-pairs", 2),
        (ranks, "pagerank-step", 7),
        (ensemble, "permute", 2),
        (spread_ensemble, "route-edges", 2),
        (spread_ensemble, "count-blocks", 3),
        (partition, "move-nodes", 30),
    ],
)
def test_a_killed_worker_costs_only_time(client, small_tasks, tmp_path, run, task, nth):
    with dask.config.set(scheduler="threads"):
        expected = run(tmp_path)
    client.register_plugin(DieOnce(task, nth, tmp_path / "killed"))
    try:
        found = run(tmp_path)
    finally:
        client.wait_for_workers(2, timeout=60)
        client.unregister_worker_plugin(DieOnce.name)
    assert (tmp_path / "killed").exists()
    if run is ranks:
        assert abs(found.score - expected.score).sum("node").max() < 1e-9
    else:
        xr.testing.assert_equal(found, expected)


def test_a_local_cluster_waits_for_a_worker_that_is_slow_to_start_again(tmp_path):
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10ms"}),
        local_cluster(1) as alone,
    ):
        alone.register_plugin(DieOnce("magnitude", 1, tmp_path / "killed"))
        assert alone.submit(abs, -2, key="magnitude").result(timeout=60) == 2
        assert (tmp_path / "killed").exists()
        assert len(alone.cluster.workers) == 1


def test_fifty_calls_leak_nothing(client):
    net = mx.generate(nodes=20_000, edges=240_000, layers=2, snapshots=2)
    feature = net.planted.communities[0].to_series()
    calls = [
        lambda: mx.iinf(net.persist()),
        lambda: mx.pair_states(net),
        lambda: mx.mutual_information(net),
        lambda: mx.pagerank(net.sel(layer=0, time=0), tol=0.9),
        lambda: mx.feature_relevance(net.sel(time=0), feature, permutations=2),
    ]

    def call_and_check(rounds):
        for call in calls * rounds:
            with dask.config.set({"mxdask.task-edges": 100_000}):
                call()
        assert soon(lambda: not scheduler_tasks(client), 5)
        assert soon(lambda: not any(client.run(lambda dask_worker: len(dask_worker.data)).values()))

    gc.disable()  # Results must be freed when they are dropped, not at some later collection.
    try:
        call_and_check(1)
        client.run(tracemalloc.start)
        call_and_check(10)
        assert sum(client.run(traced_bytes).values()) < 4e5  # One call's edges alone are 2 MB.
    finally:
        gc.enable()
        client.run(tracemalloc.stop)


def traced_bytes():
    """The memory of the NumPy arrays made since tracing began."""
    arrays = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)
    return sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces([arrays]).traces)


def test_tasks_have_plain_names_and_convergence_is_logged(client, small_tasks, capsys):
    start = time.time()
    with get_task_stream(client) as stream, mx.progress():
        influence(None), ensemble(None)
        result = mx.pagerank(network().sel(layer=1, time=0))
    names = {dask.utils.key_split(task["key"]) for task in stream.data}
    assert {"count-pairs", "permute", "pagerank-step"} <= names
    events = [event for when, event in client.get_events("pagerank") if when > start]
    assert len(events) > 3
    assert events[-2] == {
        "layer": "1",
        "sweeps": result.iterations.item(),
        "error": result.error_bound.item(),
    }
    assert f"PageRank in 1 (iteration {result.iterations.item()}, error" in capsys.readouterr().err


def test_a_layer_solved_in_one_task_is_logged_too(client):
    mx.pagerank(mx.generate(layers=["solo"]))
    assert soon(lambda: sum(e.get("layer") == "solo" for _, e in client.get_events("pagerank")) > 3)


def test_the_bar_counts_tasks_that_are_not_outputs(client, monkeypatch):
    shares = []
    monkeypatch.setattr(progress.Bar, "update", lambda _, done, total: shares.append(done / total))
    naps = [task("nap", lambda: time.sleep(0.15) or 1) for _ in range(16)]
    with mx.progress():
        assert compute([combine("add", add, naps)], "Napping") == [16]
    assert any(0 < share < 1 for share in shares)
    assert shares[-1] == 1


@pytest.mark.parametrize("run", [compute, persist])
def test_the_first_failure_ends_the_work(client, run):
    def fail():
        raise mx.InputError("bad row")

    first = task("fail", fail)
    endless = task("nap", time.sleep, 0)
    for _ in range(2000):
        endless = task("nap", lambda _: time.sleep(0.1), endless)
    with pytest.raises(mx.InputError, match="bad row") as caught:
        run([endless, first])
    assert soon(lambda: not scheduler_tasks(client), 5), caught


@pytest.fixture
def interruptible():
    """A shell's background job ignores Ctrl-C, and so do tests that run as one."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_cancels_the_work_on_a_cluster_that_stays_up(client, interruptible):
    interrupt = task("interrupt", os.kill, os.getpid(), signal.SIGINT)
    endless = interrupt
    for _ in range(2000):
        endless = task("nap", lambda _: time.sleep(0.1), endless)
    with pytest.raises(KeyboardInterrupt) as caught:
        compute([endless])
    assert soon(lambda: not scheduler_tasks(client), 5), caught


@pytest.mark.parametrize("scheduler", ["threads", "cluster"])
def test_no_task_is_still_writing_when_a_failure_is_raised(client, tmp_path, scheduler):
    def write():
        (tmp_path / "begun").touch()
        time.sleep(0.6)
        (tmp_path / "ended").touch()

    def fail():
        soon((tmp_path / "begun").exists)
        raise mx.InputError("bad row")

    where = {"scheduler": "threads", "num_workers": 2} if scheduler == "threads" else {}
    with dask.config.set(where), pytest.raises(mx.InputError):
        compute([task("write", write), task("fail", fail)], "Writing")
    assert (tmp_path / "ended").exists()


def test_the_scheduler_s_state_still_tells_how_many_tasks_are_left(client, tmp_path):
    done = task("done", int)
    held = task("held", lambda _: soon((tmp_path / "go").exists), done)
    last = task("last", bool, held)
    (future,) = client.get(graph_of([last]), [last.key], sync=False)
    assert soon(lambda: client.run_on_scheduler(unfinished_tasks, [last.key]) == 2)
    (tmp_path / "go").touch()
    future.result()
    assert client.run_on_scheduler(unfinished_tasks, [last.key]) == 0


def test_a_worker_of_another_version_is_refused(client):
    def claim(version):
        mx.__version__ = version

    client.run(claim, "0.0.1", workers=list(client.nthreads())[:1])
    try:
        with pytest.raises(mx.ClusterError, match=rf"{mx.__version__}, but .* has mxdask 0\.0\.1"):
            mx.iinf(network())
    finally:
        client.run(claim, mx.__version__)


def test_a_task_that_kills_every_worker_names_the_cure():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_cluster(1),
        pytest.raises(mx.ClusterError, match=r"too-big.* lack of memory"),
    ):
        compute([task("too-big", os._exit, 1)])
