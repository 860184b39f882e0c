"""The nodes that a walk jumps to, as users give them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Floats, Ints
from mxdask.checks import as_list, blaming, finite_number
from mxdask.errors import OptionError
from mxdask.network.layout import Layout
from mxdask.network.subnetwork import known_positions

GivenSeeds: TypeAlias = Sequence[Any] | Mapping[Any, Any]


class Seeds(NamedTuple):
    nodes: Ints  # Distinct positions.
    weights: Floats  # They sum to 1.

    def by_node(self, node_count: int) -> Floats:
        return np.asarray(np.bincount(self.nodes, self.weights, node_count), float)


def checked_seeds(layout: Layout, name: str, given: Any) -> Seeds:
    """The option called ``name``: a list of nodes, or a mapping from node to weight."""
    with blaming(name):
        given = _nodes_or_weights(name, given)
        if isinstance(given, Mapping | pd.Series):
            labels = list(given.keys())
            weights = np.array(
                [finite_number(f"{name}[{node!r}]", w, least=0) for node, w in given.items()]
            )
        else:
            labels = list({str(label): label for label in as_list(given)}.values())
            weights = np.ones(len(labels))
        if not weights.any():
            raise OptionError(f"{name} needs at least one node with a weight above 0.")
        nodes, place_of = np.unique(
            known_positions(layout.nodes, labels, name), return_inverse=True
        )
    weights = np.bincount(place_of, weights / weights.max())
    return Seeds(nodes, weights / weights.sum())


def seed_sets(layout: Layout, given: Any) -> tuple[list[Any] | None, list[Seeds]]:
    """The names of the sets, or None if there is just the one; and the sets."""
    if isinstance(given, pd.Series | xr.DataArray):
        return None, [checked_seeds(layout, "seeds", given)]
    given = given if isinstance(given, Mapping) else as_list(given)
    named = dict(given) if isinstance(given, Mapping) else dict(enumerate(given))
    is_set = [pd.api.types.is_list_like(each) for each in named.values()]
    if not any(is_set):
        return None, [checked_seeds(layout, "seeds", given)]
    if not all(is_set):
        raise OptionError("seeds mixes nodes with sets of nodes. Put each in a list.", "seeds")
    return list(named), [checked_seeds(layout, "seeds", each) for each in named.values()]


def _nodes_or_weights(name: str, given: Any) -> Any:
    """A labelled array holds nodes, as a table's column does, or else weights by node."""
    if isinstance(given, xr.DataArray):
        is_by_node = given.dims == ("node",) and given.name != "node"
        given = given.to_series() if is_by_node else given.to_numpy().tolist()
    if not isinstance(given, pd.Series):
        return given
    if not pd.api.types.is_numeric_dtype(given):
        return given.tolist()
    rows = given.index
    counts_from_0 = rows.equals(pd.RangeIndex(len(rows)))
    is_column = rows.name is None and (given.name is not None or counts_from_0)
    if is_column and given.dtype.kind in "iu" and rows.dtype.kind in "iu":
        raise OptionError(
            f"{name} is a Series of whole numbers, which may be nodes or weights. Give "
            ".tolist() for nodes, or .to_dict() for weights by node."
        )
    return given
