from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster
from hypothesis import settings

from mxdask.execution.clusters import WAIT_FOR_RESTARTS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
TINY_CHUNKS = {
    "mxdask.partition-rows": 70,
    "mxdask.block-edges": 40,
    "mxdask.task-edges": 45,
    "mxdask.least-task-edges": 10,
    "mxdask.task-counts": 30,
}


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Makes small networks take the paths of large ones."""
    monkeypatch.setattr("mxdask.io.ingest.factorizing.FEW", 4)
    with dask.config.set(TINY_CHUNKS):
        yield


@pytest.fixture(params=["whole", "chunked"])
def chunking(request):
    if request.param == "chunked":
        request.getfixturevalue("tiny_chunks")


@pytest.fixture(scope="session")
def cluster():
    """Two worker processes on loopback."""
    with (
        dask.config.set(WAIT_FOR_RESTARTS),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as running,
    ):
        yield running


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected
