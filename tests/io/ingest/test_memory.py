"""A table that the workers are too small for is refused with the memory that it needs."""

import os
import subprocess
import sys

import dask
import numpy as np
import openpyxl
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


CAPPED = """import resource; resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
from mxdask.cli import main; main()"""


def refusal_within_a_gigabyte(*words):
    command = [sys.executable, "-c", CAPPED, "info", *map(str, words)]
    threads = dict.fromkeys(["DASK_NUM_WORKERS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "2")
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | threads)
    assert done.returncode == 2, done.stderr
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux holds a process to the limit.")
def test_a_mistyped_year_and_a_stray_cell_are_refused_within_a_gigabyte(tmp_path):
    rows = "".join(f"n{n},n{n // 3},2020-01-{n % 28 + 1:02}\n" for n in range(1000))
    (path := tmp_path / "x.csv").write_text(f"u,v,date\n{rows * 2000}a,b,9020-01-01\n")
    assert "mistyped time" in refusal_within_a_gigabyte(path, "--period", "day")
    sheet = (book := openpyxl.Workbook()).active
    sheet["A1"], sheet["B1"], sheet["A2"], sheet["B2"], sheet["Z1048576"] = "uvabx"
    book.save(path := tmp_path / "x.xlsx")
    assert "row 1048576" in refusal_within_a_gigabyte(path)
