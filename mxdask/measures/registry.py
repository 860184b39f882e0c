"""Every measure that takes a network and returns a Dataset, for the command line and for sweeps."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import xarray as xr

from mxdask.measures.centrality.pagerank import multiplex_pagerank, pagerank
from mxdask.measures.descriptive.correlations import layer_correlations
from mxdask.measures.descriptive.degrees import degrees
from mxdask.measures.information.decomposition import decompose_influence
from mxdask.measures.information.iinf import iinf, mutual_information
from mxdask.measures.information.pair_states import pair_states
from mxdask.measures.structure.communities import communities
from mxdask.measures.structure.similarity import feature_relevance, layer_similarity


class Measure(NamedTuple):
    function: Callable[..., xr.Dataset]
    version: int = 1  # Raise it when the same call gives other values, so that sweeps redo them.
    # What a sweep can keep after an append: the values of each "snapshot", if they depend on it
    # alone; or the "counts", if the measure gets them from ``count_tables``.
    keeps: Literal["snapshot", "counts"] | None = None


MEASURES = {
    measure.function.__name__: measure
    for measure in (
        Measure(communities, version=2, keeps="snapshot"),
        Measure(decompose_influence, keeps="counts"),
        Measure(degrees, keeps="snapshot"),
        Measure(feature_relevance, keeps="snapshot"),
        Measure(iinf, keeps="counts"),
        Measure(layer_correlations, keeps="snapshot"),
        Measure(layer_similarity, version=2, keeps="snapshot"),
        Measure(multiplex_pagerank, keeps="snapshot"),
        Measure(mutual_information, keeps="counts"),
        Measure(pagerank, keeps="snapshot"),
        Measure(pair_states),
    )
}
