"""Small networks and plans for the tests of sweeps."""

import itertools

import numpy as np
import pandas as pd
import xarray as xr

import mxdask as mx

LAYERS = ["talk", "trust", "work"]


def edges(times, nodes=range(30), seed=0, rows=120):
    rng = np.random.default_rng(seed)
    count = rows * len(times)
    return pd.DataFrame(
        {
            "source": rng.choice(nodes, count),
            "target": rng.choice(nodes, count),
            "layer": rng.choice(LAYERS, count, p=[0.5, 0.3, 0.2]),
            "time": np.repeat(times, rows),
            "weight": rng.integers(1, 5, count),
        }
    )


def write_plan(folder, *runs, top='data = "people.mx"\noutput = "out"'):
    path = folder / "plan.toml"
    path.write_text("\n[[run]]\n".join([top, *runs]), encoding="utf-8")
    return path


def assert_as_called(swept, direct):
    """One job's part of a swept result has the values and labels of a direct call."""
    swept = swept.sel({name: direct[name].values for name in direct.indexes}).compute()
    for name in direct.variables:
        if name not in ("iterations", "error_bound"):
            ours, theirs = swept[name].reset_coords(drop=True), direct[name].reset_coords(drop=True)
            xr.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=2e-9 * (name == "score"))
    nodes = swept["nodes"].item() if "nodes" in swept.coords else swept.attrs["nodes"]
    assert nodes == direct.attrs["nodes"]


def assert_grid_as_called(swept, net, measure, grid, **fixed):
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        assert_as_called(swept.sel(point), getattr(mx, measure)(net, **fixed, **point))
