"""Multiplex networks on Dask: which layer predicts which, who matters, which layers are alike."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mxdask.errors import (
    ClusterError,
    ConvergenceError,
    InputError,
    LimitError,
    MxdaskError,
    OptionError,
    OutputError,
)
from mxdask.version import __version__

if TYPE_CHECKING:
    from mxdask.execution.progress import progress
    from mxdask.io.reading import read
    from mxdask.measures.clustering import LayerClustering, cluster_layers
    from mxdask.measures.information import iinf, mutual_information
    from mxdask.measures.partitions import communities
    from mxdask.measures.ranking import multiplex_pagerank, pagerank
    from mxdask.measures.similarity import feature_relevance, layer_similarity
    from mxdask.measures.states import pair_states
    from mxdask.network.multiplex import Multiplex

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "LayerClustering": "measures.clustering",
    "Multiplex": "network.multiplex",
    "cluster_layers": "measures.clustering",
    "communities": "measures.partitions",
    "feature_relevance": "measures.similarity",
    "iinf": "measures.information",
    "layer_similarity": "measures.similarity",
    "multiplex_pagerank": "measures.ranking",
    "mutual_information": "measures.information",
    "pagerank": "measures.ranking",
    "pair_states": "measures.states",
    "progress": "execution.progress",
    "read": "io.reading",
}

__all__ = [
    "ClusterError",
    "ConvergenceError",
    "InputError",
    "LayerClustering",
    "LimitError",
    "Multiplex",
    "MxdaskError",
    "OptionError",
    "OutputError",
    "__version__",
    "cluster_layers",
    "communities",
    "feature_relevance",
    "iinf",
    "layer_similarity",
    "multiplex_pagerank",
    "mutual_information",
    "pagerank",
    "pair_states",
    "progress",
    "read",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'mxdask' has no attribute {name!r}")
        return getattr(import_module(f"mxdask.{_HOMES[name]}"), name)
