"""A table that the workers are too small for is refused with the memory that it needs."""

import dask
import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from mxdask.io.ingest import memory


def test_rows_are_refused_on_small_workers(monkeypatch):
    monkeypatch.setattr(memory, "_workers", lambda: [(700e6, 1)])
    with pytest.raises(mx.LimitError, match=r"about 0\.8 GB of memory.*has 0\.7 GB.* to 800,000"):
        memory.check_partitions(20_000_000, "The table")
    with dask.config.set({"mxdask.partition-rows": 800_000}):
        memory.check_partitions(20_000_000, "The table")


def test_nodes_are_counted_across_partitions_and_refused(client, tmp_path, monkeypatch):
    names = np.char.add("user", np.arange(20_000).astype(str))
    rows = pd.DataFrame({"source": np.tile(names[::2], 2), "target": np.tile(names[1::2], 2)})
    rows.to_csv(tmp_path / "edges.csv", index=False)
    limit, _ = memory._workers()[0]
    monkeypatch.setattr(memory, "_PER_NODE", limit / 18_000)
    with (
        dask.config.set({"mxdask.partition-rows": 3000}),
        pytest.raises(mx.LimitError, match=r"about (19|20|21),000 nodes.*GB of memory"),
    ):
        mx.read(tmp_path / "edges.csv")
