"""Groups of layers that predict each other more than they predict the rest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Floats
from mxdask.errors import InputError
from mxdask.measures.information.iinf import iinf
from mxdask.measures.selection import layer_matrix
from mxdask.measures.structure.clustering import LayerClustering
from mxdask.multiplex import Multiplex

_DIMENSIONS = "source_layer", "target_layer"


@dataclass(frozen=True, repr=False)
class InfluenceGroups(LayerClustering):
    """A ``LayerClustering`` by influence, which also says how well each cut parts the layers.

    Attributes:
        iinf: The IINF between the layers, as [source, target].
    """

    iinf: Floats

    @property
    def crossing_share(self) -> pd.Series:
        """For each k, the share of the IINF between layers that runs between ``cut(k)``'s groups.

        It is NaN if there is no influence at all.
        """
        place = {layer: position for position, layer in enumerate(self.layers)}
        both_ways, parted = self.iinf + self.iinf.T, [0.0]
        for first, second, _ in reversed(self.joins):
            between = np.ix_([place[layer] for layer in first], [place[layer] for layer in second])
            parted.append(parted[-1] + both_ways[between].sum())
        shares = np.array(parted) / (parted[-1] or np.nan)
        return pd.Series(shares, pd.RangeIndex(1, len(parted) + 1, name="k"), name="crossing_share")


def influence_groups(net: Multiplex | xr.Dataset) -> InfluenceGroups:
    """Cluster layers so that little influence runs between the groups.

    Two layers' distance is 1 minus the mean of their two pooled ``normalized`` values, with NaN
    as 0. The linkage is average linkage.

    Args:
        net: A network with times. For other options or some of the times, pass the result of
            ``iinf(..., pooled=True)`` instead, or one time of a plain result.

    >>> import mxdask as mx
    >>> path, star = [(0, 1), (1, 2), (2, 3)], [(4, 0), (4, 2)]
    >>> net = mx.read({(1, "a"): path, (2, "b"): path, (1, "c"): star, (2, "d"): star})
    >>> groups = mx.influence_groups(net)
    >>> groups.cut(2).to_dict()
    {'a': 0, 'b': 0, 'c': 1, 'd': 1}
    >>> groups.crossing_share.round(2).to_dict()
    {1: 0.0, 2: 0.13, 3: 0.52, 4: 1.0}
    """
    result = iinf(net, pooled=True) if isinstance(net, Multiplex) else net
    if not isinstance(result, xr.Dataset) or not {"iinf", "normalized"} <= result.keys():
        raise InputError("influence_groups needs a network, or the result of iinf.")
    if result.iinf.sizes.get("time", 1) > 1:
        raise InputError("influence_groups needs iinf(net, pooled=True), or result.sel(time=...).")
    values = result[["iinf", "normalized"]].compute()
    layers, normalized = layer_matrix(values.normalized.fillna(0), _DIMENSIONS)
    distances = 1 - (normalized + normalized.T) / 2
    np.fill_diagonal(distances, 0)
    clustering = LayerClustering.from_distances(distances, layers)
    return InfluenceGroups(**vars(clustering), iinf=layer_matrix(values.iinf, _DIMENSIONS)[1])
