"""Which layers are organised alike, and which node features explain a layer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Floats, Ints
from mxdask.errors import OptionError
from mxdask.measures.node_values import class_numbers, label_positions, node_values
from mxdask.measures.results import Variable, check_result_size
from mxdask.measures.structure.communities import communities
from mxdask.measures.structure.ensembles import (
    DegreeClasses,
    Ensemble,
    Scores,
    check_ensemble,
    score_features,
)
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout

RELIABLE_THETA = 2.0

_VARIABLES = {
    "entropy": Variable("block entropy", "nats"),
    "null_mean": Variable("mean block entropy over the permutations", "nats"),
    "null_std": Variable("its standard deviation", "nats"),
    "theta": Variable("z-score of the block entropy"),
    "theta_error": Variable("standard error of theta"),
    "similarity": Variable("symmetric similarity"),
    "similarity_error": Variable("standard error of the similarity"),
    "distance": Variable("dissimilarity"),
    "reliable": Variable("whether each layer's own theta is at least 2"),
}


def layer_similarity(
    net: Multiplex,
    *,
    features: xr.DataArray | None = None,
    permutations: int = 350,
    seed: int = 0,
    degree_classes: DegreeClasses = "exact",
) -> xr.Dataset:
    """How well each layer's communities explain every other layer (Iacovacci and Bianconi).

    ``theta[a, b]`` is the z-score of layer a's block entropy, with nodes classed by their degree
    in a and their feature from b, against permutations of that feature. ``similarity`` is the mean
    of theta[a, b] / theta[a, a] and its transpose, and ``distance`` is abs(1 − abs(similarity)).
    Those ratios swing where a layer's own theta is small: see ``reliable`` and
    ``similarity_error``. Layers are read as unweighted and undirected.

    Args:
        net: The network.
        features: A label for each (layer, node). By default, ``communities(net, seed=seed)``.
        permutations: The size of each ensemble.
        seed: The same seed gives the same draws, on any scheduler.
        degree_classes: exact; log2, which bins degrees as 0, 1, 2–3, 4–7, …; or none.

    >>> import mxdask as mx, networkx as nx
    >>> cliques = nx.ring_of_cliques(4, 6)
    >>> result = mx.layer_similarity(mx.read({"talk": cliques, "work": cliques}))
    >>> bool(result.distance.sel(layer_a="talk", layer_b="work") < 0.1)
    True
    """
    layout = layout_of(net)
    ensemble = check_ensemble(layout, permutations, seed, degree_classes)
    size = 8.0 * len(_VARIABLES) * layout.shape[0] * layout.shape[1] ** 2
    check_result_size(size, "Select or aggregate layers or snapshots.")
    given = communities(net, method="infomap", seed=seed) if features is None else features
    scores = score_features(
        layout, _layer_features(layout, given), layout.layers.tolist(), ensemble
    )
    dimensions = ("time", "layer_a", "layer_b")
    values = {**scores._asdict(), **_similarities(scores)}
    source = "infomap" if features is None else "given"
    return labelled(
        layout,
        {name: (dimensions, values[name], about.attrs) for name, about in _VARIABLES.items()},
        dict.fromkeys(dimensions[1:], layout.layers),
        {"measure": "layer_similarity", "features": source, **ensemble._asdict()},
    )


def feature_relevance(
    net: Multiplex,
    feature: pd.Series | Mapping[Any, Any] | str,
    *,
    permutations: int = 350,
    seed: int = 0,
    degree_classes: DegreeClasses = "exact",
) -> xr.Dataset:
    """How much a node feature explains each layer, as the z-score ``theta`` of its block entropy.

    Every distinct value is a class, and the nodes whose value is missing are one more.

    Args:
        net: The network.
        feature: A value for each node, by label; or the name of a node attribute.
        permutations: As in ``layer_similarity``.
        seed: As in ``layer_similarity``.
        degree_classes: As in ``layer_similarity``.

    >>> import mxdask as mx, networkx as nx
    >>> net = mx.read({"karate": nx.karate_club_graph()})
    >>> bool(mx.feature_relevance(net, "club", degree_classes="none").theta.item() > 5)
    True
    """
    layout = layout_of(net)
    ensemble, series = check_feature_relevance(layout, feature, permutations, seed, degree_classes)
    size = 8.0 * layout.shape[0] * (len(Scores._fields) * layout.shape[1] + len(layout.nodes))
    check_result_size(size, "Select or aggregate layers or snapshots.")
    features = np.tile(class_numbers(series), (layout.shape[0], 1, 1))
    scores = score_features(layout, features, [""], ensemble)._asdict()
    name = None if series.name is None else str(series.name)
    return labelled(
        layout,
        {key: (("time", "layer"), scores[key][..., 0], _VARIABLES[key].attrs) for key in scores},
        {"layer": layout.layers},
        {"measure": "feature_relevance", "feature": name, **ensemble._asdict()},
    )


def check_feature_relevance(
    layout: Layout, feature: Any, permutations: int, seed: int, degree_classes: str
) -> tuple[Ensemble, pd.Series]:
    ensemble = check_ensemble(layout, permutations, seed, degree_classes)
    return ensemble, node_values(layout, "feature", feature)


def _similarities(scores: Scores) -> dict[str, Any]:
    own, own_error = (np.diagonal(x, axis1=1, axis2=2)[..., None] for x in scores[3:])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = scores.theta / np.where(own == 0, np.nan, own)
        variance = (scores.theta_error**2 + (ratio * own_error) ** 2) / own**2
    variance *= 1 - np.eye(ratio.shape[1])
    similarity: Floats = (ratio + ratio.swapaxes(1, 2)) / 2
    return {
        "similarity": similarity,
        "similarity_error": np.sqrt(variance + variance.swapaxes(1, 2)) / 2,
        "distance": np.abs(1 - np.abs(similarity)),
        "reliable": (own >= RELIABLE_THETA) & (own.swapaxes(1, 2) >= RELIABLE_THETA),
    }


def _layer_features(layout: Layout, features: Any) -> Ints:
    if isinstance(features, xr.Dataset) and "community" in features:
        features = features.community
    wanted = {"time": layout.timeline.labels, "layer": layout.layers, "node": layout.nodes}
    allowed = [{"layer", "node"}, *([set(wanted)] if layout.timeline.is_series else [])]
    if not isinstance(features, xr.DataArray) or set(features.dims) not in allowed:
        raise OptionError(
            "features must be an xarray.DataArray with dimensions layer and node, and may have "
            "time if the network does. From a table with a row for each node and a column for each "
            "layer, make one with xarray.DataArray(table, dims=['node', 'layer'])."
        )
    places = {
        name: label_positions("features", name, features.get_index(name), labels)
        for name, labels in wanted.items()
        if name in features.dims
    }
    values = features.transpose(*places).to_numpy()
    for axis, positions in enumerate(places.values()):
        values = values.take(positions, axis)
    codes = np.array([class_numbers(row) for row in values.reshape(-1, len(layout.nodes))])
    by_time = codes.reshape(-1, layout.shape[1], len(layout.nodes))
    return by_time if len(by_time) == layout.shape[0] else by_time.repeat(layout.shape[0], axis=0)
