"""Values by node that users give, such as strata and features, as class numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Ints
from mxdask.checks import listing, unknown
from mxdask.errors import InputError, OptionError
from mxdask.network.layout import Layout


def node_values(layout: Layout, name: str, given: Any) -> pd.Series:
    """The option called ``name``, or the node attribute that it names, in the order of nodes."""
    if isinstance(given, str):
        attributes = pd.DataFrame() if layout.attributes is None else layout.attributes
        if attributes.columns.empty:
            raise OptionError(
                f"{name}={given!r} names a node attribute, and this network has no node "
                "attributes. Give a pandas Series or a dict by node.",
                name,
            )
        if given not in attributes:
            raise OptionError(unknown("node attribute", given, attributes.columns.tolist()), name)
        given = attributes[given]
    elif isinstance(given, xr.DataArray) and given.ndim == 1:
        given = given.to_series()
    if not isinstance(given, pd.Series | Mapping):
        raise OptionError(
            f"{name} must be a Series or dict by node, or a node attribute's name.", name
        )
    series = pd.Series(given)
    return series.iloc[label_positions(name, "node", series.index, layout.nodes)]


def label_positions(name: str, kind: str, given: pd.Index, wanted: pd.Index) -> Ints:
    """Where the network's labels are among those of the option called ``name``."""
    if given.has_duplicates:
        raise InputError(f"{name} lists {kind} {listing(given[given.duplicated()], 1)} twice.")
    positions: Ints = given.get_indexer(wanted)
    if (positions < 0).any() and given.astype(str).is_unique:  # A file's labels are all text.
        positions = given.astype(str).get_indexer(wanted.astype(str))
    if (positions < 0).any():
        raise InputError(
            f"{name} has no value for {kind} {listing(wanted[positions < 0].tolist(), 3)}. "
            "Label it as the network does, and give NaN where the value is unknown."
        )
    return positions


def class_numbers(values: Any) -> Ints:
    """From 0, in order of appearance. The missing values are one more class."""
    return np.asarray(pd.factorize(np.asarray(values), use_na_sentinel=False)[0], np.int32)
