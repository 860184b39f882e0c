"""A dendrogram of layers, and the network of layers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Floats
from mxdask.checks import listing, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.measures.selection import layer_matrix

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, repr=False)
class LayerClustering:
    """Average-linkage clustering of layers.

    Attributes:
        layers: The layers clustered, in the order that ``linkage`` numbers them.
        distances: The symmetric matrix of their distances.
        linkage: The joins, in the form of ``scipy.cluster.hierarchy``.
        threshold: The least distance that keeps the network of layers connected.
        left_out: The layers whose distances are undefined.

    >>> import mxdask as mx, numpy as np
    >>> distances = np.array([[0, 0.2, 0.7], [0.2, 0, 0.9], [0.7, 0.9, 0]])
    >>> clustering = mx.LayerClustering.from_distances(distances, ["a", "b", "c"])
    >>> clustering.cut(2).to_dict(), clustering.threshold
    ({'a': 0, 'b': 0, 'c': 1}, 0.7)
    """

    layers: list[Any]
    distances: Floats
    linkage: Floats
    threshold: float
    left_out: list[Any]

    @classmethod
    def from_distances(cls, distances: Floats, layers: list[Any]) -> "LayerClustering":
        """Cluster by a symmetric matrix, leaving out layers until no distance is NaN."""
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

        undefined = ~np.isfinite(distances)
        kept = ~undefined.diagonal()
        while (gaps := (undefined & kept).sum(axis=1) * kept).any():
            kept[gaps.argmax()] = False
        distances = distances[kept][:, kept]
        joins, threshold = np.empty((0, 4)), 0.0
        if len(distances) > 1:
            condensed = squareform(distances, checks=False)
            joins, threshold = linkage(condensed, "average"), linkage(condensed, "single")[-1, 2]
        clustered, left_out = ([layers[i] for i in np.flatnonzero(mask)] for mask in (kept, ~kept))
        return cls(clustered, distances, joins, float(threshold), left_out)

    @property
    def network(self) -> "networkx.Graph":
        """The layers, linked where their ``distance`` is at most ``threshold``."""
        import networkx

        graph = networkx.Graph(threshold=self.threshold)
        graph.add_nodes_from(self.layers)
        pairs = np.nonzero(np.triu(self.distances <= self.threshold, 1))
        ends = ([self.layers[position] for position in side.tolist()] for side in pairs)
        links = zip(*ends, self.distances[pairs].tolist(), strict=True)
        graph.add_weighted_edges_from(links, "distance")
        return graph

    @property
    def joins(self) -> list[tuple[list[Any], list[Any], float]]:
        """Each join, in order: the layers of its two clusters, and their distance."""
        clusters, joins = [[layer] for layer in self.layers], []
        for first, second, distance, _ in self.linkage:
            joins.append((clusters[int(first)], clusters[int(second)], float(distance)))
            clusters.append(clusters[int(first)] + clusters[int(second)])
        return joins

    def cut(self, k: int) -> pd.Series:
        """Each layer's cluster when there are ``k``, numbered from 0 in the order of the layers."""
        count = len(self.layers)
        if whole_number("k", k, least=1) > count:
            raise OptionError(f"{count} layers cannot make {k} clusters.")
        clusters, joins = np.arange(2 * count), self.linkage[: count - k, :2].astype(int).tolist()
        for step, (first, second) in reversed(list(enumerate(joins))):
            clusters[first] = clusters[second] = clusters[count + step]
        return pd.Series(
            pd.factorize(clusters[:count])[0], pd.Index(self.layers, name="layer"), name="cluster"
        )

    def __repr__(self) -> str:
        """The dendrogram as a tree, with the distance at each join."""
        trees = [[f"─ {layer}"] for layer in self.layers]
        for first, second, distance, _ in self.linkage:
            lines = [f"┬ {distance:.3g}"]
            for child, branch, stem in ((first, "├─", "│ "), (second, "└─", "  ")):
                top, *rest = trees[int(child)]
                lines += [branch + top, *(stem + line for line in rest)]
            trees.append(lines)
        note = (
            [f"Left out, as theta is undefined: {listing(self.left_out)}."] if self.left_out else []
        )
        return "\n".join([*(trees[-1] if trees else []), *note])


def cluster_layers(result: xr.Dataset) -> LayerClustering:
    """Cluster the layers of one snapshot of a ``layer_similarity`` result, by average linkage.

    A layer whose distances are undefined (its ensemble does not vary) is left out and named.

    >>> import mxdask as mx, networkx as nx
    >>> cliques = nx.ring_of_cliques(4, 6)
    >>> mixed = nx.relabel_nodes(cliques, lambda node: node * 5 % 24)
    >>> net = mx.read({"talk": cliques, "trade": mixed, "work": cliques})
    >>> mx.cluster_layers(mx.layer_similarity(net)).cut(2).to_dict()
    {'talk': 0, 'trade': 1, 'work': 0}
    """
    if not isinstance(result, xr.Dataset) or "distance" not in result:
        raise InputError("cluster_layers needs the result of layer_similarity.")
    layers, distances = layer_matrix(result.distance, ("layer_a", "layer_b"))
    return LayerClustering.from_distances(distances, layers)
