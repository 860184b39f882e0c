"""Results that come back in as arguments, perhaps after a selection or a sweep."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from mxdask.arrays import Bools, Floats
from mxdask.errors import InputError

Result = TypeVar("Result", xr.Dataset, xr.DataArray)


def only_along(result: Result, dimensions: Sequence[str]) -> Result:
    """The result with just these dimensions, in this order. Any other must have one label."""
    others = [name for name in result.dims if name not in dimensions]
    for name in others:
        if result.sizes[name] != 1:
            raise InputError(f"Choose one {name} first, with result.sel({name}=...).")
    for name in dimensions:
        if name not in result.coords or not result[name].size:
            raise InputError(f"The result has no labels along {name}. Select with .sel().")
    selected = [name for name in dimensions if name not in result.dims]
    return result.squeeze(others).expand_dims(selected).transpose(*dimensions)


def node_scores(result: xr.Dataset) -> xr.DataArray | None:
    """What a result ranks nodes by, if anything. A node with no edge participates in nothing."""
    return result.participation.fillna(0) if "participation" in result else result.get("score")


def without_replicas(result: xr.Dataset) -> xr.Dataset:
    """Scores by node alone. Those by layer and node can be far larger than the network."""
    return result.drop_dims("layer") if "layer_score" in result else result


def latest_whole(partial: Sequence[bool] | Bools) -> int:
    """The position of the last time that is not partial, or of the last if all are."""
    whole = np.flatnonzero(np.logical_not(partial))
    return int(whole[-1]) if len(whole) else len(partial) - 1


def layer_matrix(values: xr.DataArray, dimensions: tuple[str, str]) -> tuple[list[Any], Floats]:
    """The layers, and the values as a square matrix with the same order on both sides."""
    values = only_along(values, dimensions)
    rows, columns = (values[name].to_numpy().tolist() for name in dimensions)
    if sorted(map(str, rows)) != sorted(map(str, columns)):
        raise InputError("The result needs the same layers along {} and {}.".format(*dimensions))
    return rows, (values if rows == columns else values.sel({dimensions[1]: rows})).to_numpy()
