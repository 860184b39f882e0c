"""Similarity, degrees, correlations, communities, and the whole analysis."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial.distance import squareform

import mxdask as mx
from benchmarks.baselines import information, modularity, similarity
from benchmarks.baselines import structure as scripts
from benchmarks.baselines.edges import Edges
from benchmarks.baselines.reducibility import with_scipy
from benchmarks.breadth.cases.information import clustering_outputs
from benchmarks.breadth.contest import EVERY, Contest, Outputs, case, same_means
from benchmarks.breadth.inputs import Input
from mxdask.arrays import Ints

_EDGES_SCORED = 15_000_000


def features_of(net: mx.Multiplex) -> xr.DataArray:
    """Up to 20 classes of nodes for each layer. Given features leave Leiden out of the time."""
    classes = min(20, int(len(net.nodes) ** 0.5))
    labels = np.random.default_rng(0).integers(classes, size=(len(net.layers), len(net.nodes)))
    return xr.DataArray(labels, {"layer": net.layers, "node": net.nodes})


def _ensemble(data: Input, features: Ints, measure: Any) -> Contest:
    draws = int(np.clip(_EDGES_SCORED // (len(data.table) * len(features)), 10, 350))

    def script() -> Any:
        edges = data.edges
        is_large = edges.snapshots == 1 and len(edges.cell) > 20_000 * edges.cells
        chosen = similarity.z_scores_by_layer if is_large else similarity.z_scores_at_once
        return chosen(edges, features, draws)

    def check(ours: Outputs, theirs: Outputs) -> None:
        np.testing.assert_allclose(
            np.ravel(ours["entropy"]), np.ravel(theirs["entropy"]), rtol=1e-7, atol=1e-9
        )
        spread = np.sqrt((np.ravel(ours["null_std"]) ** 2 + np.ravel(theirs["null_std"]) ** 2) / 2)
        same_means(ours["null_mean"], theirs["null_mean"], spread, draws)

    return Contest(
        partial(measure, permutations=draws, stop_early=False),
        {"NumPy": script},
        lambda result: {name: result[name] for name in ("entropy", "null_mean", "null_std")},
        check,
        note=f"{data.note}, {draws} draws".lstrip(", "),
    )


@case("layer_similarity", EVERY)
def layer_similarity(data: Input) -> Contest:
    layers, times = len(data.net.layers), data.net.times
    if times is None or len(times) < 50:
        # The work grows with the square of the layers.
        most = 2 if len(data.table) > 2_000_000 else 12 if len(data.table) > 200 * layers else 150
        data = data.part(most, snapshots=0 if layers > 10 else 1)
    features = features_of(data.net)
    measure = partial(mx.layer_similarity, data.net, features=features)
    return _ensemble(data, features.to_numpy(), measure)


@case("feature_relevance", "aarhus genetic layers")
def feature_relevance(data: Input) -> Contest:
    feature = features_of(data.net)[:1].to_numpy()
    measure = partial(mx.feature_relevance, data.net, pd.Series(feature[0], data.net.nodes))
    return _ensemble(data, feature, measure)


@case("reducibility", "aarhus icews genetic layers")
def reducibility(data: Input) -> Contest:
    data = data.part(layers=30 if len(data.table) < 200 * len(data.net.layers) else 7, snapshots=0)

    def check(ours: Outputs, theirs: Outputs) -> None:
        gap = np.abs(np.asarray(ours["distance"]) - theirs["distance"])
        assert (gap <= 6 * np.asarray(ours["distance_error"]) + 1e-6).all()

    script = {"SciPy": lambda: with_scipy(data.edges)}
    return Contest(partial(mx.reducibility, data.net), script, check=check, note=data.note)


@case("degrees", EVERY)
def degrees(data: Input) -> Contest:
    return Contest(partial(mx.degrees, data.net), {"NumPy": lambda: scripts.degrees(data.edges)})


@case("layer_correlations", "aarhus icews large layers snapshots")
def layer_correlations(data: Input) -> Contest:
    data = data.part(snapshots=1) if len(data.net.layers) > 1_000 else data
    script = {"SciPy": lambda: scripts.correlations(data.edges)}
    return Contest(partial(mx.layer_correlations, data.net), script, note=data.note)


def _as_modular(score: Any, edges: Edges, ours: Outputs, theirs: Outputs) -> None:
    found, expected = (score(edges, np.asarray(side["community"])) for side in (ours, theirs))
    assert found > expected - 0.002, f"Modularity {found:.4f} against {expected:.4f}"


@case("communities", "aarhus icews genetic layers snapshots path")
def communities(data: Input) -> Contest:
    data = data.part(snapshots=200)
    return Contest(
        partial(mx.communities, data.net),
        {"NetworKit": lambda: modularity.with_networkit(data.edges)},
        lambda result: {"community": result["community"]},
        lambda *sides: _as_modular(modularity.mean_modularity, data.edges, *sides),
        note=data.note,
    )


@case("communities (across time)", "icews snapshots")
def communities_across_time(data: Input) -> Contest:
    """On few snapshots, as leidenalg's time grows with their square."""
    data = data.part(layers=1, snapshots=10)
    return Contest(
        partial(mx.communities, data.net, across="time"),
        {"leidenalg": lambda: modularity.with_leidenalg_over_time(data.edges)},
        lambda result: {"community": result["community"]},
        lambda *sides: _as_modular(modularity.modularity_over_time, data.edges, *sides),
        note=data.note,
    )


@case("communities (across layers)", "aarhus icews")
def communities_across_layers(data: Input) -> Contest:
    data = data.part(layers=5, snapshots=0)
    return Contest(
        partial(mx.communities, data.net, across="layer"),
        {"leidenalg": lambda: modularity.with_leidenalg_across_layers(data.edges)},
        lambda result: {"community": result["community"]},
        lambda *sides: _as_modular(modularity.modularity_across_layers, data.edges, *sides),
        note=data.note,
    )


@case("communities (Infomap)", "aarhus icews layers")
def infomap_communities(data: Input) -> Contest:
    data = data.part(layers=20 if len(data.table) < 200 * len(data.net.layers) else 5, snapshots=0)

    def outputs(result: Any) -> Outputs:
        labels, edges = np.asarray(result["community"]), data.edges.simple
        inside = labels[edges.cell, edges.source] == labels[edges.cell, edges.target]
        found = sum(len(np.unique(row)) for row in labels)
        return {"share of edges inside": inside.mean(), "communities": found}

    def check(ours: Outputs, theirs: Outputs) -> None:
        for name in theirs:  # The seeds differ.
            np.testing.assert_allclose(ours[name], theirs[name], rtol=0.1, err_msg=name)

    script = {"Infomap": lambda: scripts.communities(data.edges)}
    ours = partial(mx.communities, data.net, method="infomap")
    return Contest(ours, script, outputs, check, note=data.note)


@case("cluster_layers", "aarhus icews layers", also="LayerClustering", on_cluster=False)
def cluster_layers(data: Input) -> Contest:
    """On Jaccard distances, as the similarity of thousands of layers would take hours."""
    distance = 1 - mx.layer_correlations(data.net.aggregate("time")).jaccard.fillna(0)
    square = distance.to_numpy()
    np.fill_diagonal(square, 0)
    return Contest(
        partial(mx.cluster_layers, xr.Dataset({"distance": distance.copy(data=square)})),
        {"SciPy": lambda: lambda: information.clustering(squareform(square, checks=False))},
        clustering_outputs,
    )


@case("analyze", "aarhus icews snapshots")
def analyze(data: Input) -> Contest:
    return Contest(
        partial(mx.analyze, data.net, similarity_layers=3, permutations=50),
        outputs=lambda results: {"score": results["multiplex_pagerank"].score},
        note="3 layers compared, 50 draws",
    )
