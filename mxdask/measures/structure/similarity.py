"""Which layers are organised alike, and which node features explain a layer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Array, Floats, Ints
from mxdask.errors import OptionError
from mxdask.measures.node_values import label_positions, node_values
from mxdask.measures.results import Variable, check_result_size
from mxdask.measures.structure.communities import NO_COMMUNITY, communities
from mxdask.measures.structure.ensembles.options import (
    DegreeClasses,
    Ensemble,
    Method,
    check_ensemble,
)
from mxdask.measures.structure.ensembles.scores import Scores, score_features
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout

RELIABLE_THETA = 2.0

_SCORES = {
    "entropy": Variable("block entropy", "nats"),
    "null_mean": Variable("mean block entropy over the permutations", "nats"),
    "null_std": Variable("its standard deviation", "nats"),
    "theta": Variable("z-score of the block entropy"),
    "theta_error": Variable("standard error of theta"),
    "draws": Variable("permutations drawn", dtype=np.int64),
}
_VARIABLES = {
    **_SCORES,
    "similarity": Variable("symmetric similarity"),
    "similarity_error": Variable("standard error of the similarity"),
    "distance": Variable("dissimilarity"),
    "reliable": Variable("whether each layer's own theta is at least 2", dtype=np.bool_),
}


def layer_similarity(
    net: Multiplex,
    *,
    method: Method = "default",
    features: xr.DataArray | None = None,
    permutations: int = 350,
    stop_early: bool = True,
    seed: int = 0,
    degree_classes: DegreeClasses | None = None,
) -> xr.Dataset:
    """How well each layer's communities explain every other layer (after Iacovacci and Bianconi).

    ``theta[a, b]`` is the z-score of layer a's block entropy, with nodes classed by their degree
    in a and their feature from b, against permutations of that feature. ``similarity`` is the mean
    of theta[a, b] / theta[a, a] and its transpose: 1 for the same communities, and 0 for unrelated
    ones, whatever nodes or hubs the layers share. ``distance`` is 1 − similarity, and at least 0.
    A pair is ``reliable`` if each layer's own theta is at least 2. Layers are read as unweighted
    and undirected.

    Args:
        net: The network.
        method: The default permutes a feature only among the nodes that have it and are of one
            degree class. paper is as published, with Infomap communities, exact degrees,
            permutations among all nodes, and the distance abs(1 − abs(similarity)). It takes
            shared nodes for likeness.
        features: A label for each (layer, node), missing where the layer lacks the node. By
            default, each layer's ``communities``.
        permutations: The most draws of each ensemble. ``draws`` tells how many were made.
        stop_early: End an ensemble once its error is small enough. The paper's method never does.
        seed: The same seed gives the same draws, on any scheduler.
        degree_classes: log2, which bins degrees as 0, 1, 2–3, 4–7, …; exact; or none. By default
            log2, and exact for the paper's method.

    >>> import mxdask as mx, networkx as nx
    >>> cliques = nx.ring_of_cliques(4, 6)
    >>> result = mx.layer_similarity(mx.read({"talk": cliques, "work": cliques}))
    >>> result.similarity.sel(layer_a="talk", layer_b="work").item()
    1.0
    """
    layout = layout_of(net)
    ensemble = check_ensemble(layout, method, permutations, stop_early, seed, degree_classes)
    size = 8.0 * len(_VARIABLES) * layout.shape[0] * layout.shape[1] ** 2
    check_result_size(size)
    source = "given"
    if features is None:
        found = communities(net, method="infomap" if method == "paper" else "leiden", seed=seed)
        features, source = found.community, found.attrs["method"]
    values = _layer_features(layout, features)
    scores = score_features(layout, values, layout.layers.tolist(), ensemble)
    dimensions = ("time", "layer_a", "layer_b")
    return labelled(
        layout,
        _variables(_VARIABLES, dimensions, _similarities(scores, is_paper=method == "paper")),
        dict.fromkeys(dimensions[1:], layout.layers),
        {"measure": "layer_similarity", "features": source, **ensemble._asdict()},
    )


def feature_relevance(
    net: Multiplex,
    feature: pd.Series | Mapping[Any, Any] | str,
    *,
    method: Method = "default",
    permutations: int = 350,
    stop_early: bool = True,
    seed: int = 0,
    degree_classes: DegreeClasses | None = None,
) -> xr.Dataset:
    """How much a node feature explains each layer, as the z-score ``theta`` of its block entropy.

    Every distinct value is a class, and the nodes whose value is missing are one more, which the
    default method does not permute. For a feature that is unrelated to the layer, theta is about
    standard normal. It is NaN where permuting changes nothing, as when every value is unique.

    Args:
        net: The network.
        feature: A value for each node, by label; or the name of a node attribute.
        method: As in ``layer_similarity``.
        permutations: As in ``layer_similarity``.
        stop_early: As in ``layer_similarity``.
        seed: As in ``layer_similarity``.
        degree_classes: As in ``layer_similarity``.

    >>> import mxdask as mx, networkx as nx
    >>> net = mx.read({"karate": nx.karate_club_graph()})
    >>> bool(mx.feature_relevance(net, "club").theta.item() > 5)
    True
    """
    layout = layout_of(net)
    ensemble, series = check_feature_relevance(
        layout, feature, method, permutations, stop_early, seed, degree_classes
    )
    size = 8.0 * layout.shape[0] * layout.shape[1] * len(Scores._fields)
    check_result_size(size)
    values = _numbered(series.to_numpy(), series.name)[None, None]
    scores = score_features(layout, values, None, ensemble)
    by_layer = {key: each[..., 0] for key, each in scores._asdict().items()}
    name = None if series.name is None else str(series.name)
    return labelled(
        layout,
        _variables(_SCORES, ("time", "layer"), by_layer),
        {"layer": layout.layers},
        {"measure": "feature_relevance", "feature": name, **ensemble._asdict()},
    )


def check_feature_relevance(
    layout: Layout, feature: Any, *options: Any, **named: Any
) -> tuple[Ensemble, pd.Series]:
    return check_ensemble(layout, *options, **named), node_values(layout, "feature", feature)


def _variables(
    kinds: Mapping[str, Variable], dimensions: tuple[str, ...], values: Mapping[str, Array]
) -> dict[str, tuple[Any, ...]]:
    return {
        name: (dimensions, values[name].astype(kind.dtype), kind.attrs)
        for name, kind in kinds.items()
    }


def _similarities(scores: Scores, *, is_paper: bool) -> dict[str, Array]:
    own, own_error = (
        np.diagonal(each, axis1=1, axis2=2)[..., None]
        for each in (scores.theta, scores.theta_error)
    )
    theta, error, covariance = scores.theta, scores.theta_error, scores.covariance
    if not is_paper:
        # Where layers share too few nodes to permute, one's communities say nothing of the other.
        is_silent = (scores.is_fixed > 0) & np.isfinite(own + own.swapaxes(1, 2))
        theta, error, covariance = (np.where(is_silent, 0, x) for x in (theta, error, covariance))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = theta / np.where(own == 0, np.nan, own)
        apart = error**2 + (ratio * own_error) ** 2
        variance = apart - 2 * ratio * covariance
        variance = variance * (variance > 1e-9 * apart) / own**2  # Less is rounding.
    variance *= 1 - np.eye(ratio.shape[1])
    similarity: Floats = (ratio + ratio.swapaxes(1, 2)) / 2
    return {
        **scores._replace(theta=theta, theta_error=error)._asdict(),
        "similarity": similarity,
        "similarity_error": np.sqrt(np.abs(variance + variance.swapaxes(1, 2))) / 2,
        "distance": np.abs(1 - np.abs(similarity)) if is_paper else np.maximum(1 - similarity, 0),
        "reliable": (own >= RELIABLE_THETA) & (own.swapaxes(1, 2) >= RELIABLE_THETA),
    }


def _numbered(values: Array, name: Any) -> Ints:
    """From 1, and 0 where missing. So is -1 in what ``communities`` gave, also through a file."""
    numbers, labels = pd.factorize(values)
    if name == "community" and (absent := pd.Index(labels).isin([NO_COMMUNITY, "-1"])).any():
        numbers[numbers == absent.argmax()] = -1
    return np.asarray(numbers + 1, np.int32)


def _layer_features(layout: Layout, features: Any) -> Ints:
    """By [time, layer, node], with one time if they have none."""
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
    rows = [_numbered(row, features.name) for row in values.reshape(-1, len(layout.nodes))]
    return np.array(rows).reshape(-1, layout.shape[1], len(layout.nodes))
