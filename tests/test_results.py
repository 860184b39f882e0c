"""Results and sweep folders of format version 1 keep opening.

The archive was written by the first release, and must never be written again. Its
``contents.json`` has each result as that release gave it, by ``Dataset.to_dict``. The analysis
lacks its report, for size. That release also wrote ``similarity-version-1.json``.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import mxdask as mx
from mxdask.report import write_report
from tests.support import commands

ARCHIVE = Path(__file__).parent / "data" / "results-version-1.tar.xz"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.unpack_archive(ARCHIVE, tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def assert_whole(path):
    renamed = re.sub(
        '"(p_value|log10_p|q_value)"', r'"gamma_\1"', Path("contents.json").read_text()
    )
    expected = json.loads(renamed)[Path(path).stem]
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


@pytest.mark.parametrize("path", ["iinf.csv", "iinf.zarr", "analysis", "sweep"])
def test_old_influence_plots_with_the_papers_mask(folder, path):
    result = mx.open_results(path)["iinf"]
    ax = mx.plot.heatmap(result, test="gamma_p_value", level=1, ax=Figure().subplots())
    np.testing.assert_array_equal(ax.images[0].get_array().filled(0), result.iinf[-1].T)


def test_an_old_analysis_has_a_report(folder):
    write_report(mx.open_results("analysis"), "report.html")
    assert 'id="overlap-table"' in Path("report.html").read_text("utf-8")


def test_a_sweep_that_grows_has_one_name_for_each_variable(folder):
    run = {"measure": "iinf", "grid": {"lag": [1, 2]}}
    assert mx.sweep({"data": "edges.csv", "output": "sweep", "run": [run]}).computed == 2
    result = mx.open_results("sweep")["iinf"]
    assert "p_value" not in result
    assert result.gamma_p_value.count() == result.iinf.count() == 12


def test_a_users_own_p_value_keeps_its_name(tmp_path):
    file = tmp_path / "own.json"
    mx.save_results(pd.DataFrame({"p_value": [0.5]}), file)
    file.write_text(re.sub(r'("mxdask_format": )\d+', r"\g<1>1", file.read_text()))
    assert list(mx.open_results(file)["result"]) == ["p_value"]


def test_old_similarity_clusters_plots_and_is_reported_with_its_caveat(folder):
    found = mx.open_results(ARCHIVE.with_name("similarity-version-1.json"))
    assert mx.cluster_layers(found["layer_similarity"]).joins[0][:2] == (["talk"], ["work"])
    assert mx.plot.dissimilarity(found["layer_similarity"], ax=Figure().subplots()).images
    write_report(mx.open_results("analysis") | found, "report.html")
    page = Path("report.html").read_text("utf-8")
    assert 'id="similarity-answer-figure"' in page
    assert "can take shared nodes for likeness" in page


def test_an_old_analysis_can_be_replaced(folder):
    commands.run("analyze", "edges.csv", "-o", "analysis", "--overwrite")
    assert mx.open_results("analysis")["layer_similarity"].method == "default"
