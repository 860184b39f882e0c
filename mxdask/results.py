"""``mx.open_results``: saved results, or those of a sweep."""

import os

import xarray as xr

from mxdask.checks import path_text
from mxdask.io.results import open_saved
from mxdask.sweeps.results import is_sweep, open_sweep


def open_results(path: str | os.PathLike[str]) -> dict[str, xr.Dataset]:
    """Saved results, by name. Those in Zarr are lazy, and a damaged chunk is an error when read.

    Args:
        path: What ``save_results`` wrote, a folder that holds ``results.zarr`` (as
            ``mxdask analyze`` leaves), or a sweep's output folder.

    >>> import mxdask as mx, tempfile
    >>> ranks = mx.pagerank(mx.read({"talk": [("=SUM(A1)", "007")]}))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mx.save_results(ranks, f"{folder}/ranks.csv")
    ...     mx.open_results(f"{folder}/ranks.csv")["pagerank"].identical(ranks)
    True
    """
    path = path_text("path", path).rstrip("/")
    return open_sweep(path) if is_sweep(path) else open_saved(path)
