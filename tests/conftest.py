import uuid
from pathlib import Path

import dask
import fsspec
import pytest
from distributed import Client, LocalCluster
from hypothesis import settings

import mxdask as mx
from mxdask.execution.clusters import WAIT_FOR_RESTARTS
from tests.support.settings import TINY_CHUNKS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED


@pytest.fixture(scope="session")
def uunet_data():
    """The folder of data sets that come with uunet."""
    return Path(pytest.importorskip("uunet").__file__).parent / "data"


@pytest.fixture(scope="session")
def aarhus_file(request):
    file = SHARED / "aarhus" / "aucs.mpx"
    return file if file.is_file() else request.getfixturevalue("uunet_data") / "aucs.mpx"


@pytest.fixture(scope="session")
def aarhus(aarhus_file):
    """Five relations among 61 members of a university department (Magnani and others, 2013)."""
    return mx.read(aarhus_file)


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Makes small networks take the paths of large ones."""
    monkeypatch.setattr("mxdask.io.ingest.factorizing.FEW", 4)
    monkeypatch.setattr("mxdask.io.sources.delimited.BLOCK", 1000)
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


@pytest.fixture(scope="session")
def s3_endpoint():
    pytest.importorskip("s3fs")
    moto_server = pytest.importorskip("moto.server")
    server = moto_server.ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    """The URL of an empty bucket, on an S3 server that runs on loopback."""
    # With an endpoint, keys and a region given, the client looks nothing up.
    options = {
        "endpoint_url": s3_endpoint,
        "key": "testing",
        "secret": "testing",
        "client_kwargs": {"region_name": "eu-west-1"},
        "config_kwargs": {"proxies": {}},
    }
    monkeypatch.setitem(fsspec.config.conf, "s3", options)
    name = uuid.uuid4().hex
    fsspec.filesystem("s3").mkdir(name)
    return f"s3://{name}"
