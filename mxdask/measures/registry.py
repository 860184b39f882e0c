"""Every measure that takes a network and returns a Dataset, for the command line and for sweeps."""

from collections.abc import Callable
from typing import NamedTuple

import xarray as xr

from mxdask.measures.correlations import layer_correlations
from mxdask.measures.decomposition import decompose_influence
from mxdask.measures.degrees import degrees
from mxdask.measures.information import iinf, mutual_information
from mxdask.measures.partitions import communities
from mxdask.measures.ranking import multiplex_pagerank, pagerank
from mxdask.measures.similarity import feature_relevance, layer_similarity
from mxdask.measures.states import pair_states


class Measure(NamedTuple):
    function: Callable[..., xr.Dataset]
    version: int = 1  # Raise it when the same call gives other values, so that sweeps redo them.


MEASURES = {
    measure.function.__name__: measure
    for measure in (
        Measure(communities),
        Measure(decompose_influence),
        Measure(degrees),
        Measure(feature_relevance),
        Measure(iinf),
        Measure(layer_correlations),
        Measure(layer_similarity),
        Measure(multiplex_pagerank),
        Measure(mutual_information),
        Measure(pagerank),
        Measure(pair_states),
    )
}
