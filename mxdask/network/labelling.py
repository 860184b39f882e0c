"""Arrays about a network as a labelled ``xarray.Dataset``."""

import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.indexes import PandasIndex

from mxdask.arrays import Ints
from mxdask.network.layout import Layout
from mxdask.version import __version__

_node_axes: dict[int, pd.Index] = {}  # By the id of a network's nodes, while those live.


def labelled(
    layout: Layout,
    variables: Mapping[str, tuple[Any, ...]],
    coordinates: Mapping[str, Any],
    parameters: Mapping[str, Any] | None = None,
    *,
    spans: Ints | None = None,
) -> xr.Dataset:
    """Label variables, given as (dimensions, values[, attributes]), that have a time dimension.

    That dimension is dropped if the network has none. ``spans[row]`` lists the snapshots that a
    row draws on: it takes the label of the last, and is partial if any is. By default a row is
    one snapshot.
    """
    timeline = layout.timeline
    spans = np.arange(len(timeline))[:, None] if spans is None else spans
    has_all_nodes = coordinates.get("node") is layout.nodes
    known = {
        name: (name, labels.to_numpy()) if hasattr(labels, "to_numpy") else labels
        for name, labels in coordinates.items()
        if not (name == "node" and has_all_nodes)
    }
    if timeline.kind != "static":
        known["time"] = ("time", timeline.labels.to_numpy()[spans.max(axis=1)])
    if timeline.is_series:
        known["partial"] = ("time", timeline.partial[spans].any(axis=1))
    attributes = {**(parameters or {}), "nodes": len(layout.nodes), "mxdask_version": __version__}
    attributes["period"] = timeline.period
    stated = {name: value for name, value in attributes.items() if value is not None}
    result = xr.Dataset(variables, known, stated)
    if has_all_nodes:
        result = result.assign_coords(_node_axis(layout.nodes))
    return result if timeline.is_series else result.isel(time=0, missing_dims="ignore")


def _node_axis(nodes: pd.Index) -> xr.Coordinates:
    """A network's results share the labels, as text takes more time and memory than scores."""
    key = id(nodes)
    if key not in _node_axes:
        labels = nodes.to_numpy()
        _node_axes[key] = pd.Index(labels, labels.dtype, copy=False, name="node")
        weakref.finalize(nodes, _node_axes.pop, key, None)
    own = _node_axes[key].view()  # So that renaming it renames no other.
    return xr.Coordinates.from_xindex(PandasIndex(own, "node"))
