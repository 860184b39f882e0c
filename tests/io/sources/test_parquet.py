"""Parquet files and folders."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mxdask as mx
from tests.support.reading import added_up, edges, refusal, saved


@pytest.mark.parametrize("group", [25, 1000])
def test_parquet_is_read_in_any_row_groups(tmp_path, chunking, group):
    rng = np.random.default_rng(2)
    table = pd.DataFrame(rng.integers(9, size=(300, 4)), columns=["w", "dst", "layer", "src"])
    expected = added_up(table[["src", "dst", "layer", "w"]].itertuples(index=False))
    table.to_parquet(path := tmp_path / "a.parquet", row_group_size=group)
    assert edges(mx.read(path)) == expected
    table.to_parquet(tmp_path / "folders", partition_cols=["layer"])
    assert edges(mx.read(tmp_path / "folders")) == expected
    table.assign(w=np.where(table.index == 222, -1, 1)).to_parquet(path, row_group_size=group)
    assert "a.parquet, row 222" in refusal(path)
    table[:0].to_parquet(path)
    assert "no rows" in refusal(path)
    assert "not a whole Parquet" in refusal(saved(tmp_path, path.read_bytes()[:-9], "b.parquet"))


def written(path, options=None, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"u": ["a"], "v": ["b"]} | columns), path, **options or {})
    return path


def test_a_folder_holds_what_arrows_dataset_reads(tmp_path):
    for name in (
        "a.parquet",
        "b.parq",
        "000000_0",
        "_temporary/0/a.parquet",
        ".ipynb_checkpoints/a",
    ):
        written(tmp_path / name)
    saved(tmp_path, "", "_SUCCESS")
    assert edges(mx.read(tmp_path)) == {("a", "b", "edges"): 3}
    saved(tmp_path, "About these files", "notes.txt")
    assert "a glob such as" in refusal(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    assert "deleted rows" in refusal(tmp_path)


def test_a_folder_of_one_file_is_that_file(tmp_path):
    path = written(tmp_path / "000000_0")
    assert edges(mx.read(tmp_path)) == {("a", "b", "edges"): 1}
    path.unlink()
    saved(tmp_path, "u,v\nc,d\n")
    assert edges(mx.read(tmp_path)) == {("c", "d", "edges"): 1}


def test_only_the_folders_below_what_was_named_are_columns(tmp_path):
    path = written(tmp_path / "w=0.5" / "t=3" / "e.parquet")
    assert edges(mx.read(path)) == edges(mx.read(path.parent)) == {("a", "b", "edges"): 1}
    for below in (tmp_path / "w=0.5", tmp_path / "w=0.5" / "t=*" / "*.parquet"):
        assert edges(mx.read(below)) == {("a", "b", "edges", "3"): 1}


def test_periods_are_their_starts(tmp_path):
    months = pd.period_range("2020-01", periods=2, freq="M")
    pd.DataFrame({"u": 1, "v": 2, "time": months}).to_parquet(path := tmp_path / "a.parquet")
    assert [key[3] for key in edges(mx.read(path))] == ["2020-01-01", "2020-02-01"]


@pytest.mark.parametrize("year", [2020, 1500])
def test_int96_times_are_instants(tmp_path, year):
    late = pa.array(np.array([f"{year}-01-31T23:30"], "M8[us]"))
    path = written(tmp_path / "a.parquet", {"flavor": "spark", "store_schema": False}, time=late)
    assert pq.ParquetFile(path).schema.column(2).physical_type == "INT96"
    if pq.read_table(path, coerce_int96_timestamp_unit="us")["time"][0] != late[0]:
        pytest.skip("This Arrow cannot write such an early time as INT96.")
    net = mx.read(path, period="day", timezone="Asia/Tokyo")
    assert list(edges(net)) == [("a", "b", "edges", f"{year}-02-01")]


def test_ids_as_decimals_and_as_raw_bytes(tmp_path):
    ids = pa.array([Decimal(0), Decimal(10)], pa.decimal128(38, 10))
    assert mx.read(written(tmp_path / "a.parquet", u=ids, v=ids)).nodes.tolist() == [0, 10]
    ids = pa.array([b"\xff" * 16, b"\xfe" * 16], pa.binary(16))
    net = mx.read(written(tmp_path / "a.parquet", u=ids, v=ids[::-1]))
    assert edges(net) == {("\\xfe" * 16, "\\xff" * 16, "edges"): 2}


def test_a_page_that_fails_its_checksum_is_refused(tmp_path):
    options = {"write_page_checksum": True, "compression": None, "write_statistics": False}
    path = written(tmp_path / "a.parquet", options, u=["Ada Lovelace"])
    assert "checksum" in refusal(saved(tmp_path, path.read_bytes().replace(b"Ada", b"Ida"), "b.pq"))


def test_an_ordered_categorical_orders_the_layers(tmp_path):
    layers = pa.array(pd.Categorical(["a"], ["b", "c", "a"], ordered=True))
    assert mx.read(written(tmp_path / "a.pq", layer=layers)).layers.tolist() == ["b", "c", "a"]
