"""The values behind the colours and sizes of a network's nodes. Nothing here draws."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Bools, Ints
from mxdask.checks import listing, unknown
from mxdask.errors import OptionError
from mxdask.measures.selection import node_scores, only_along
from mxdask.measures.structure.communities import NO_COMMUNITY
from mxdask.multiplex import Multiplex
from mxdask.network.subnetwork import positions_of
from mxdask.plot.selection import label_text

MOST_GROUPS = 10
OTHER, MISSING = -2, -1
_RANGES = 5


class NodeValues(NamedTuple):
    """A row for each node that has a value, indexed by its position in the network.

    There is one column for all layers, or one for each layer, under its label as text.
    """

    option: str
    name: str
    table: pd.DataFrame

    def of(self, positions: Ints, layers: list[Any]) -> pd.DataFrame:
        """A column for each of these layers."""
        if len(self.table.columns) == 1:
            return self.table.reindex(positions).iloc[:, [0] * len(layers)]
        if absent := [layer for layer in layers if str(layer) not in self.table]:
            raise OptionError(
                f"{self.option} has no values for the layers {listing(absent)}. Choose its own "
                "with layers=, or one of them for all panels with result.sel(layer=...).",
                self.option,
            )
        return self.table.reindex(positions)[list(map(str, layers))]


class Groups(NamedTuple):
    """The legend's entries, and each node's entry by [node, panel], or OTHER or MISSING."""

    names: list[str]
    codes: Ints
    ordered: bool


def colour_values(net: Multiplex, color: Any) -> NodeValues:
    if isinstance(color, xr.Dataset):
        if "community" not in color:
            raise OptionError("color takes the result of mx.communities, and no other.", "color")
        color = color.community
    found = _node_values(net, "color", color)
    if found.name != "community" or not isinstance(color, xr.DataArray):
        return found
    return found._replace(table=found.table.astype("Int64").replace(NO_COMMUNITY, pd.NA))


def size_values(net: Multiplex, size: Any) -> NodeValues:
    if isinstance(size, xr.Dataset):
        scores, measure = node_scores(size), size.attrs.get("measure", "score")
        if scores is None:
            raise OptionError("size: name a variable of this result, as in result.degree.", "size")
        if measure == "multiplex_pagerank":  # Its answer is the end of the chain.
            scores = scores.isel(layer=-1, missing_dims="ignore")
        size = scores.rename(measure.replace("_", " "))
    found = _node_values(net, "size", size)
    try:
        table = found.table.astype(float)
    except (TypeError, ValueError):
        raise OptionError("size must hold numbers. For kinds of node, use color.", "size") from None
    if ((table < 0) | np.isinf(table)).any(axis=None):
        raise OptionError("size gives areas, so it must be finite and not negative.", "size")
    return found._replace(name=found.name or "score", table=table)


def groups_of(values: pd.DataFrame, active: Bools, *, as_ranges: bool) -> Groups:
    """The commonest values among the active nodes; or for many numbers, five ranges of them."""
    flat = pd.Series(values.to_numpy(object).ravel()).where(active.ravel()).infer_objects()
    if as_ranges and flat.dtype.kind in "iuf" and flat.nunique() > MOST_GROUPS:
        codes, _ = pd.factorize(np.ceil(flat.rank(method="max", pct=True) * _RANGES), sort=True)
        ends = flat[codes >= 0].groupby(codes[codes >= 0]).agg(["min", "max"]).to_numpy()
        names = [" to ".join(dict.fromkeys(map(number_text, pair))) for pair in ends]
        return Groups(names, codes.reshape(values.shape), True)
    codes, distinct = pd.factorize(flat)
    kept = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MOST_GROUPS]
    is_numeric = distinct.dtype.kind in "iuf"
    kept = kept[(distinct if is_numeric else distinct.map(str))[kept].argsort()]
    entry = np.append(np.full(len(distinct), OTHER), MISSING)
    entry[kept] = np.arange(len(kept))
    names = [f"{x:.15g}" if is_numeric else label_text(x) for x in distinct[kept]]
    return Groups(names, entry[codes].reshape(values.shape), False)


def number_text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _node_values(net: Multiplex, option: str, given: Any) -> NodeValues:
    if isinstance(given, str):
        attributes = net.node_attributes
        if attributes.columns.empty:
            raise OptionError(
                f"{option}={given!r} names an attribute, and the nodes have none. Read them with "
                "node_table=, or give a result, a Series or a mapping.",
                option,
            )
        if given not in attributes:
            raise OptionError(unknown("node attribute", given, attributes.columns), option)
        given = attributes[given]
    if isinstance(given, xr.DataArray):
        name, table = given.name, _table_of(net, option, given)
    elif isinstance(given, Mapping | pd.Series):
        series = given if isinstance(given, pd.Series) else pd.Series(dict(given))
        name, table = series.name, series.to_frame()
    else:
        raise OptionError(
            f"{option} must be an attribute's name, a result, a Series or a mapping by node, not a "
            f"{type(given).__name__}.",
            option,
        )
    same = table.index.equals(net.nodes)
    positions = np.arange(len(table)) if same else positions_of(net.nodes, table.index)
    table = table.set_axis(positions).loc[positions >= 0]
    if table.empty or table.index.has_duplicates:
        raise OptionError(
            f"{option} must give one value each to some of the nodes {listing(net.nodes, 3)}.",
            option,
        )
    return NodeValues(option, "" if name is None else str(name), table)


def _table_of(net: Multiplex, option: str, values: xr.DataArray) -> pd.DataFrame:
    """At the network's snapshot, if the values have several."""
    timeline = net.layout.timeline
    if values.sizes.get("time", 1) > 1:
        places = pd.Index(values.time.values).get_indexer(timeline.labels)
        if timeline.kind == "static" or places[0] < 0:
            raise OptionError(
                f"{option} has several times, and the snapshot drawn is not among them. Choose one "
                "first, with result.sel(time=...).",
                option,
            )
        values = values.isel(time=places[0])
    if "layer" not in values.dims:
        return only_along(values, ["node"]).to_series().to_frame()
    values = only_along(values, ["node", "layer"])
    return pd.DataFrame(
        values.to_numpy(), values.get_index("node"), values.layer.astype(str).values
    )
