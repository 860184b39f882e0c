"""Saved results come back unchanged, or not at all."""

import io
import json
import shutil
import sys
import threading
import weakref

import dask
import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mxdask as mx
from mxdask.io.results import stream_csv, tidy, write_csv

SUFFIXES = [".zarr", ".nc", ".csv", ".parquet", ".json"]


@pytest.fixture(scope="module")
def net():
    random, layers = np.random.default_rng(0), ["=SUM(A1)", "007", 'a,"b"\nc']
    nodes = np.array(["NA", "'=x", "-1", " é ", "北京", "a;b", "1e3", "nan"], object)
    days = pd.date_range("2020-01-01", periods=7, freq="12h")
    pairs = {
        (day, layer): random.choice(nodes, (9, 2)).tolist() for day in days for layer in layers
    }
    return mx.read(pairs)


@pytest.fixture(scope="module")
def results(net):
    odd = xr.Dataset(
        {
            "x": ("row", [np.nan, -np.inf, 0.1 + 0.2]),
            "count": 2**62 + 1,
            "ok": ("row", [True, False, True]),
        },
        {"name": ("row", np.array(["a", "", "c"], object))},
        {"measure": "odd", "seed": 2**64 - 1, "flag": False, "order": ["a", 1], "none": []},
    )
    return {
        "iinf": mx.iinf(net, condition_on=["007"]),
        "ranks": mx.pagerank(net.sel(time=net.times[1])),
        "odd": odd,
    }


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_round_trip(results, tmp_path, suffix, tiny_chunks):
    for folder, (name, result) in zip(
        [tmp_path, f"memory://{tmp_path}", tmp_path], results.items(), strict=True
    ):
        mx.save_results(result, f"{folder}/{name}{suffix}")
        read = mx.open_results(f"{folder}/{name}{suffix}")[result.measure]
        xr.testing.assert_identical(read.compute(), result)
        assert dict(read.dtypes) == dict(result.dtypes)


@pytest.mark.parametrize("suffix", [".zarr", ".nc", ".json"])
def test_several_results_in_one_file(results, tmp_path, suffix):
    path = f"memory://{tmp_path}/results{suffix}"
    mx.save_results({"old": results["odd"]}, path)
    mx.save_results(results, path, overwrite=True)
    read = mx.open_results(path)
    assert list(read) == list(results)
    xr.testing.assert_identical(read["iinf"].compute(), results["iinf"])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_result_with_no_rows(tmp_path, suffix):
    empty = xr.Dataset({"score": ("pair", np.empty(0))}, {"a": ("pair", np.empty(0, object))})
    mx.save_results(empty, tmp_path / f"x{suffix}")
    xr.testing.assert_identical(mx.open_results(tmp_path / f"x{suffix}")["result"], empty)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_tables_with_pandas_own_types(tmp_path, suffix):
    columns = {
        "sign": ([1, None], "Int8"),
        "count": ([3, 4], "Int64"),
        "layer": (["a", None], "string"),
        "kind": (["x", "y"], "category"),
        "time": (["2020-01-01", None], "M8[us]"),
    }
    frame = pd.DataFrame(
        {name: pd.Series(values, dtype=kind) for name, (values, kind) in columns.items()}
    )
    for table in (frame, xr.Dataset.from_dataframe(frame)):
        mx.save_results(table, tmp_path / f"x{suffix}", overwrite=True)
        read = mx.open_results(tmp_path / f"x{suffix}")["result"]
        expected = [[1, np.nan], [3, 4], ["a", ""], ["x", "y"], frame.time.to_numpy()]
        for name, values in zip(columns, expected, strict=True):
            np.testing.assert_array_equal(read[name], values)


def test_other_tools_open_them(results, tmp_path):
    iinf = results["iinf"]
    for suffix in SUFFIXES:
        mx.save_results(iinf, tmp_path / f"x{suffix}")
    strict = json.loads((tmp_path / "x.json").read_text(), parse_constant=pytest.fail)
    assert strict["parameters"]["condition_on"] == ["007"]
    for values in (
        xr.open_zarr(tmp_path / "x.zarr", consolidated=False).iinf,
        xr.load_dataset(tmp_path / "x.nc").iinf,
        pd.read_csv(tmp_path / "x.csv", dtype=str).iinf.map(float),
        pd.read_parquet(tmp_path / "x.parquet").iinf,
        [row["iinf"] for row in strict["rows"]],
    ):
        np.testing.assert_array_equal(np.ravel(values), iinf.iinf.values.ravel())


def test_tidy_agrees_with_xarray(results, tiny_chunks):
    table, stream, whole = tidy(results["iinf"]), io.StringIO(), io.StringIO()
    expected = results["iinf"].to_dataframe(["time", "source_layer", "target_layer"]).reset_index()
    pd.testing.assert_frame_equal(table, expected[table.columns], check_dtype=False)
    stream_csv(results["iinf"], stream)
    write_csv(table, whole)
    assert stream.getvalue() == whole.getvalue()
    with dask.config.set({"mxdask.result-size": 100}), pytest.raises(mx.LimitError):
        tidy(results["iinf"])


def test_no_text_cell_starts_a_formula():
    stream = io.StringIO()
    texts = ["=1", "+1", "-a", "@a", "\t=1", " =1", "\r=1", "a;=1"]
    write_csv(pd.DataFrame({"=name": texts, "number": -1}), stream)
    read = pd.read_csv(io.StringIO(stream.getvalue(), newline=""), skipinitialspace=False)
    assert read["'=name"].tolist() == ["'" + text for text in texts[:-1]] + ["a;=1"]
    assert stream.getvalue().endswith('"a;=1",-1\n')


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_lazy_result_is_never_held_whole(tmp_path, suffix):
    alive, most, made, lock = weakref.WeakValueDictionary(), [0], [], threading.Lock()

    def chunk(number):
        with lock:
            alive[number] = values = np.full((1, 50), float(number))
            most[0] = max(most[0], len(alive))
            made.append(number)
        return values

    parts = [dask.array.from_delayed(dask.delayed(chunk)(i), (1, 50), float) for i in range(24)]
    lazy = xr.Dataset({"x": (("time", "node"), dask.array.concatenate(parts))})
    with dask.config.set({"mxdask.task-counts": 100, "num_workers": 2}):
        mx.save_results(lazy, tmp_path / f"x{suffix}")
    assert sorted(made) == list(range(24))
    assert most[0] <= 8
    assert mx.open_results(tmp_path / f"x{suffix}")["result"].x[:, 7].values.tolist() == sorted(
        made
    )


@pytest.mark.parametrize("suffix", [".zarr", ".nc", ".parquet"])
def test_lazy_results_on_a_cluster(net, client, tmp_path, suffix, tiny_chunks):
    mx.save_results(mx.iinf(net, compute=False), tmp_path / f"x{suffix}")
    read = mx.open_results(tmp_path / f"x{suffix}")["iinf"]
    xr.testing.assert_identical(read.compute(), mx.iinf(net))


@pytest.mark.parametrize("damage", ["remove", "flip", "empty", "remove array"])
@pytest.mark.parametrize("name", ["zeros", "node"])
def test_a_damaged_zarr_is_an_error(tmp_path, name, damage):
    result = xr.Dataset({"zeros": ("node", np.zeros(3))}, {"node": [0, 1, 2]})
    mx.save_results({"x": result}, tmp_path / "results.zarr")
    assert mx.open_results(tmp_path)["x"].zeros.values.tolist() == [0, 0, 0]
    chunk = tmp_path / "results.zarr" / "x" / name / "c" / "0"
    data = chunk.read_bytes()
    if damage == "remove":
        chunk.unlink()
    elif damage == "remove array":
        shutil.rmtree(chunk.parents[1])
    else:
        chunk.write_bytes(
            data[:-6] + bytes([data[-6] ^ 1]) + data[-5:] if damage == "flip" else b""
        )
    with pytest.raises(mx.StoreError, match="damaged"):
        mx.open_results(tmp_path)["x"].compute()


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_a_file_cut_short_is_an_error(results, tmp_path, suffix):
    file = tmp_path / f"x{suffix}"
    mx.save_results(results["ranks"], file)
    file.write_bytes(file.read_bytes()[:-3])
    with pytest.raises(mx.StoreError, match="damaged"):
        mx.open_results(file)


def test_a_sorted_csv_is_not_read_under_the_wrong_labels(results, tmp_path):
    file = tmp_path / "x.csv"
    mx.save_results(mx.pagerank(mx.read({"x": [("a", "b")], "y": [("b", "c")]})), file)
    pd.read_csv(file).sort_values("score").to_csv(file, index=False)
    with pytest.raises(mx.StoreError, match="changed"):
        mx.open_results(file)


def test_a_newer_format_is_refused(results, tmp_path):
    file = tmp_path / "x.json"
    mx.save_results(results["odd"], file)
    file.write_text(file.read_text().replace('"mxdask_format": 2', '"mxdask_format": 3'))
    with pytest.raises(mx.StoreError, match="Upgrade"):
        mx.open_results(file)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_or_unasked_write_changes_nothing(results, tmp_path, suffix):
    def contents():
        return {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}

    failing = dask.array.from_delayed(dask.delayed(lambda: 1 / 0)(), (2,), float)
    mx.save_results(results["odd"], tmp_path / f"x{suffix}")
    before = contents()
    with pytest.raises(mx.OutputError, match="overwrite=True"):
        mx.save_results(results["ranks"], tmp_path / f"x{suffix}")
    with pytest.raises(ZeroDivisionError):
        mx.save_results(xr.Dataset({"x": ("i", failing)}), tmp_path / f"x{suffix}", overwrite=True)
    assert contents() == before


def test_a_folder_of_other_things_is_never_replaced(results, tmp_path):
    (tmp_path / "x.zarr").mkdir()
    (tmp_path / "x.zarr" / "thesis.tex").touch()
    with pytest.raises(mx.OutputError, match="something else"):
        mx.save_results(results, tmp_path / "x.zarr", overwrite=True)
    with pytest.raises(mx.OptionError, match="cannot name a result"):
        mx.save_results({"../y": results["odd"]}, tmp_path / "y.zarr")


@pytest.mark.parametrize("absent", ["h5netcdf", "h5py"])
def test_netcdf_without_its_extra_names_it(tmp_path, monkeypatch, absent):
    result = xr.Dataset({"score": ("node", [1.0])})
    mx.save_results(result, tmp_path / "old.nc")
    monkeypatch.setitem(sys.modules, absent, None)
    with pytest.raises(mx.OptionError, match="the extra 'netcdf'"):
        mx.save_results(result, tmp_path / "out" / "new.nc")
    with pytest.raises(mx.OptionError, match="the extra 'netcdf'"):
        mx.open_results(tmp_path / "old.nc")
    assert [file.name for file in tmp_path.iterdir()] == ["old.nc"]


def test_unrelated_dimensions_make_no_table(tmp_path):
    result = xr.Dataset({"tau": ("pair", [0.5]), "score": ("node", [1.0, 2.0])})
    with pytest.raises(mx.OutputError, match=r"result\[\['tau'\]\] or result\[\['score'\]\]"):
        mx.save_results(result, tmp_path / "x.csv")
    assert not list(tmp_path.iterdir())


def test_values_that_pandas_takes_for_equal_keep_their_spellings():
    stream = io.StringIO()
    write_csv(pd.DataFrame({"value": [1, True, 1.0, None, "1", "-1", -1]}), stream)
    assert stream.getvalue().split("\n")[1:-1] == ["1", "True", "1.0", "", "1", "'-1", "-1"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_times_long_ago(tmp_path, suffix):
    years = np.arange("1427", "1431", dtype="M8[Y]").astype("M8[us]")
    table = pd.DataFrame({"source": "Medici", "target": list("abcd"), "time": years})
    result = mx.degrees(mx.read(table, period="year"))
    mx.save_results(result, tmp_path / f"x{suffix}")
    read = mx.open_results(tmp_path / f"x{suffix}")["degrees"]
    xr.testing.assert_identical(read.compute(), result)
    assert read.time.dtype == result.time.dtype
