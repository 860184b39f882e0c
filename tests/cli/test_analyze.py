"""``mxdask analyze`` and the folder that it writes."""

import numpy as np
import pandas as pd

import mxdask as mx
from tests.support.commands import TABLE, run


def test_analyze_writes_results_tables_and_findings(edges, tmp_path):
    output = run("analyze", edges, "--order", "L1", "--order", "L0", "-o", "out").stdout
    results, net = mx.open_results("out"), mx.read(TABLE)
    np.testing.assert_array_equal(results["iinf"].iinf, mx.iinf(net).iinf)
    ranks = mx.multiplex_pagerank(net.aggregate("time"), ["L1", "L0"]).score
    np.testing.assert_allclose(
        pd.read_csv("out/multiplex_pagerank.csv").score, ranks.values.ravel()
    )
    assert f"top scores go to {ranks[-1].idxmax().item()} " in output
    assert {path.stem for path in (tmp_path / "out").glob("*.csv")} == set(results)
    assert (tmp_path / "out" / "report.html").stat().st_size > 0


def test_analyze_loses_no_file(edges, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "iinf.csv").write_text("my own")
    assert "iinf.csv" in run("analyze", edges, "-o", "mine", "--overwrite", status=2).stderr
    assert (tmp_path / "mine" / "iinf.csv").read_text() == "my own"

    run("analyze", edges, "-o", "out")
    before = (tmp_path / "out" / "multiplex_pagerank.csv").read_text()
    assert "--overwrite" in run("analyze", edges, "-o", "out", status=2).stderr
    run("analyze", edges, "-o", "out", "--overwrite", "--order", "nope", status=2)
    (tmp_path / "out" / "notes.txt").write_text("my own")
    assert "notes.txt" in run("analyze", edges, "-o", "out", "--overwrite", status=2).stderr
    assert (tmp_path / "out" / "multiplex_pagerank.csv").read_text() == before

    (tmp_path / "out" / "notes.txt").unlink()
    run("analyze", edges, "-o", "out", "--overwrite", "--kind", "additive")
    assert mx.open_results("out")["multiplex_pagerank"].kind == "additive"
