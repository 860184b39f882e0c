"""Parquet files and folders."""

import numpy as np
import pandas as pd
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
