"""The sweep that the checks run on a cluster, and its comparison with a local run."""

import os
import sys
from pathlib import Path

import xarray as xr

import mxdask as mx

DEPLOY = Path(__file__).resolve().parents[1]
# So that `dask` and `mxdask` are those of the Python that runs the check.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

_PLAN = """
data = "people.mx"
output = "{}"

[[run]]
name = "ranks"
measure = "multiplex_pagerank"
aggregate = "time"
grid = {{ damping = [0.5, 0.6, 0.7, 0.85], kind = ["additive", "multiplicative", "combined"] }}

[[run]]
measure = "iinf"
grid = {{ lag = [1, 2, 3], history = [1, 2] }}
"""


def prepare(folder: Path) -> None:
    """Write people.mx and plan.toml, and sweep here for comparison."""
    mx.generate(nodes=20_000, edges=1_200_000, layers=3, snapshots=10).save(folder / "people.mx")
    (folder / "plan.toml").write_text(_PLAN.format("out"))
    (folder / "local.toml").write_text(_PLAN.format("local"))
    assert not mx.sweep(folder / "local.toml").failed


def compare(folder: Path) -> None:
    there, here = mx.open_results(folder / "out"), mx.open_results(folder / "local")
    xr.testing.assert_equal(there["iinf"], here["iinf"])
    distance = float(
        abs(there["ranks"].score - here["ranks"].score).sum("node", skipna=False).max(skipna=False)
    )
    assert distance < 1e-8, distance
    print(f"ok: IINF is identical to the local run's, and ranks are within {distance:.0e} (L1)")
