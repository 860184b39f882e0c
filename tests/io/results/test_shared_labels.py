"""Results with the same long axis have it encoded once, and each still holds its own copy."""

import numpy as np
import pytest
import xarray as xr

import mxdask as mx


@pytest.mark.parametrize("name", ["run[1].zarr", "memory://labels/run.zarr"])
def test_each_result_opens_with_its_own_labels(tmp_path, name):
    labels = np.array([f"é{number}" for number in range(20_000)], object)
    axes = {"a": labels, "turned": labels[::-1], "b": labels, "c": labels}
    results = {
        key: xr.Dataset({"score": ("node", np.arange(20_000.0) + i)}, {"node": own})
        for i, (key, own) in enumerate(axes.items())
    }
    path = name if "://" in name else tmp_path / name
    mx.save_results(results, path)
    for key, opened in mx.open_results(path).items():
        xr.testing.assert_identical(opened.compute(), results[key])
    plain = xr.open_zarr(path, group="c", consolidated=False)
    assert plain.node.values.tolist() == labels.tolist()
