"""``mxdask analyze`` and the folder that it writes."""

import signal

import numpy as np
import pandas as pd
import xarray as xr
from click.testing import CliRunner

import mxdask as mx
from mxdask.cli import analyze, main
from tests.support.commands import TABLE, run
from tests.support.s3 import outside

QUICK, FULL = ("--permutations", "2"), "--full-tables"


def test_analyze_writes_results_tables_and_findings(edges, tmp_path):
    output = run("analyze", edges, "--order", "L1", "--order", "L0", "-o", "out", FULL).stdout
    results, net = mx.open_results("out"), mx.read(TABLE)
    np.testing.assert_array_equal(results["iinf"].iinf, mx.iinf(net).iinf)
    ranks = mx.multiplex_pagerank(net.aggregate("time"), ["L1", "L0"]).score
    np.testing.assert_allclose(
        pd.read_csv("out/multiplex_pagerank.csv").score, ranks.values.ravel()
    )
    influence = mx.multirank(net.aggregate("time")).influence
    np.testing.assert_allclose(pd.read_csv("out/multirank_influence.csv").influence, influence)
    assert f"“{ranks[-1].idxmax().item()}” matters most along “L1” → “L0”" in output
    assert {path.stem for path in (tmp_path / "out").glob("*.csv")} == {
        *results,
        "multirank_influence",
    }
    assert (tmp_path / "out" / "report.html").stat().st_size > 0


def test_short_tables_replace_full_ones_and_say_what_they_leave_out(edges, tmp_path):
    run("analyze", edges, "-o", "out", FULL, *QUICK)
    full = pd.read_csv("out/iinf.csv")
    run("analyze", edges, "-o", "out", "--overwrite", "--title", "Ours", *QUICK)
    short, guide = pd.read_csv("out/iinf.csv"), (tmp_path / "out/about-the-tables.txt").read_text()
    expected = full[full.iinf > 0].sort_values("iinf", ascending=False, kind="stable")
    pd.testing.assert_frame_equal(short, expected[short.columns].reset_index(drop=True))
    assert len(short) < len(full)
    assert f"iinf.csv: {len(short)} of {len(full)} rows. Values above 0" in guide
    assert "Columns left out: gamma_p_value" in guide
    assert all(f"\n{path.name}: " in guide for path in (tmp_path / "out").glob("*.csv"))
    assert not list((tmp_path / "out").glob("*.json"))
    assert mx.open_results("out")["network"].heading == "Ours"
    run("analyze", edges, "-o", "out", "--overwrite", "--sections", "overlap", "--no-ties")
    assert {path.stem for path in (tmp_path / "out").glob("*.csv")} == {
        "network",
        "mutual_information",
    }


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


def test_analyze_through_a_link(edges, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "link").symlink_to("far")
    run("analyze", edges, "-o", "link", *QUICK)
    assert (tmp_path / "link").is_symlink()
    assert "iinf" in mx.open_results("far")


def test_analyze_at_a_bucket_s_root(edges, bucket, monkeypatch):
    few = {"network": xr.Dataset({"edges": ("layer", [3])})}  # Each file takes three requests.
    monkeypatch.setattr(analyze, "analyze", lambda *_, **__: few)
    monkeypatch.setattr(analyze, "write_report", lambda _, path: path.touch())
    monkeypatch.setattr(analyze, "print_findings", lambda _: None)
    run("analyze", edges, "-o", bucket, FULL)
    assert mx.open_results(bucket)["network"].edges.values.tolist() == [3]
    names = {name.rpartition("/")[2] for name in outside().ls(bucket)}
    assert names == {"results.zarr", "network.csv", "network.csv.json", "report.html"}


def test_labels_that_standard_output_cannot_encode(tmp_path):
    TABLE.replace({"L1": "Łódź"}).to_csv(tmp_path / "e.csv", index=False)
    narrow, data = CliRunner(charset="cp1252"), str(tmp_path / "e.csv")
    ran = narrow.invoke(main, ["analyze", data, "-o", str(tmp_path / "out"), *QUICK])
    assert r"\u0141ód\u017a" in ran.stdout
    assert "Łódź" in mx.open_results(tmp_path / "out")["iinf"].source_layer
    assert "Łódź" in narrow.invoke(main, ["mi", data]).stdout_bytes.decode()
    store, named = str(tmp_path / "s.mx"), (tmp_path / "e.csv").rename(tmp_path / "Łódź.csv")
    narrow.invoke(main, ["ingest", str(named), "-o", store])
    assert "Łódź.csv" in narrow.invoke(main, ["store", "log", store]).stdout_bytes.decode()


def test_sigterm_while_analyze_writes_leaves_nothing(edges, tmp_path, monkeypatch):
    monkeypatch.setattr(analyze, "write_report", lambda *_: signal.raise_signal(signal.SIGTERM))
    run("analyze", edges, "-o", "out", *QUICK, status=143)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]
