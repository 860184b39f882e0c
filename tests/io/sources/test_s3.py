"""Tables on an S3 server that the tests start on loopback."""

import gzip

import fsspec
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from tests.support.reading import added_up, edges, refusal
from tests.support.s3 import intercept, outside


@pytest.fixture
def client(client, bucket):
    """Workers open a table by its path, so they too need the loopback endpoint and its keys."""
    options = fsspec.config.conf["s3"]
    client.run(lambda: fsspec.config.conf.update(s3=options))
    assert all(seen == options for seen in client.run(lambda: fsspec.config.conf["s3"]).values())
    yield client
    client.run(lambda: fsspec.config.conf.pop("s3"))


def test_workers_read_tables_in_pieces(bucket, client, tiny_chunks):
    numbers = np.random.default_rng(0).integers(9, size=(600, 4))
    table = pd.DataFrame(numbers, columns=["source", "target", "layer", "weight"])
    text, s3 = table.to_csv(index=False).encode(), fsspec.filesystem("s3")
    contents = {"a.csv": text, "a.csv.gz": gzip.compress(text), "b/0.parquet": table.to_parquet()}
    for name, data in contents.items():
        s3.pipe_file(f"{bucket}/{name}", data)
    for name in ("a.csv", "*.gz", "b"):
        net = mx.read(f"{bucket}/{name}")
        assert len(client.futures) >= len(net.layout.chunks) > 1
        assert edges(net) == added_up(numbers.tolist())
    assert "There is no file" in refusal(f"{bucket}/absent.csv")


def test_forty_files_take_one_listing(bucket, monkeypatch):
    pytest.importorskip("s3fs", "2026.9")  # The oldest lists in a way that is not intercepted.
    outside().pipe({f"{bucket}/in/{n}.csv": b"source,target\na,%d\n" % n for n in range(40)})
    methods = []
    intercept(monkeypatch, lambda method, _: methods.append(method))
    assert len(mx.read(f"{bucket}/in/*.csv").nodes) == 41
    assert methods.count("list_objects_v2") == 1
