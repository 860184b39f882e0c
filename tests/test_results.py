"""Results and sweep folders of format version 1 keep opening.

The archive was written by the first release, and must never be written again. Its
``contents.json`` has each result as that release gave it, by ``Dataset.to_dict``. The analysis
lacks its report, for size.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mxdask as mx

ARCHIVE = Path(__file__).parent / "data" / "results-version-1.tar.xz"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.unpack_archive(ARCHIVE, tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def assert_whole(path):
    expected = json.loads(Path("contents.json").read_text())[Path(path).stem]
    opened = {name: result.to_dict() for name, result in mx.open_results(path).items()}
    plain = json.dumps(opened, default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x))
    np.testing.assert_equal(json.loads(plain), expected)


@pytest.mark.parametrize("suffix", ["zarr", "nc", "csv", "parquet", "json"])
def test_a_result_opens_whole_in_each_format(folder, suffix):
    assert_whole(f"iinf.{suffix}")


@pytest.mark.parametrize("path", ["similarity.nc", "analysis", "sweep"])
def test_other_results_open_whole(folder, path):
    assert_whole(path)


def test_a_sweep_resumes_with_nothing_computed_again(folder):
    before = mx.open_results("sweep")["pagerank"].score.load()
    run = {"measure": "pagerank", "grid": {"damping": [0.5, 0.85]}}
    summary = mx.sweep({"data": "edges.csv", "output": "sweep", "run": [run]})
    assert (summary.reused, summary.computed) == (2, 0)
    assert mx.open_results("sweep")["pagerank"].score.identical(before)
