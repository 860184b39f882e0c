"""Figures, from a computed result through to pixels. They give a cluster nothing to do."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import xarray as xr

import mxdask as mx
from benchmarks.breadth.cases.structure import features_of
from benchmarks.breadth.contest import Contest, case, nothing_to_compare
from benchmarks.breadth.inputs import Input


def _influence(data: Input, layers_named: int = 0) -> list[Any]:
    largest = data.net.summary.layers.edges.nlargest(layers_named).index
    return [mx.iinf(data.net), *largest]


def _lags(data: Input) -> list[Any]:
    net = data.part(layers=2).net
    return [mx.lead_lag(net), *net.layers]


def _similarity(data: Input) -> list[Any]:
    net = data.part(layers=30, snapshots=0).net
    return [mx.layer_similarity(net, features=features_of(net), permutations=10)]


def _communities(data: Input) -> list[Any]:
    return [mx.communities(data.part(layers=12, snapshots=0).net, across="layer")]


def _rankings(data: Input) -> list[Any]:
    return [mx.pagerank(data.part(layers=2, snapshots=1).net)]


def _null(data: Input) -> list[Any]:
    net = data.part(layers=2, snapshots=1).net
    result = mx.mutual_information(net, null="relabel", stop_early=False, keep_draws=True)
    return [result.isel(layer_a=0, layer_b=1)]


def _grid(data: Input) -> list[Any]:
    net, dampings = data.part(layers=1, snapshots=1).net, pd.Index([0.5, 0.85], name="damping")
    scores = [mx.pagerank(net, damping=damping).score[0] for damping in dampings]
    return [xr.concat(scores, dampings), "damping"]


def _figure(name: str, arguments: Callable[[Input], list[Any]], data: Input) -> Contest:
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    draw = partial(getattr(mx.plot, name), *arguments(data))
    return Contest(
        lambda: draw().figure.canvas.draw(),
        outputs=nothing_to_compare,
        reset=partial(plt.close, "all"),
    )


for _name, _arguments, _inputs in (
    ("network", lambda data: [data.net], "aarhus icews genetic large layers star"),
    ("heatmap", _influence, "icews layers snapshots"),
    ("heatmaps_over_time", _influence, "icews snapshots"),
    ("influence_spread", partial(_influence, layers_named=1), "icews snapshots"),
    ("pair_history", partial(_influence, layers_named=2), "icews snapshots"),
    ("lead_lag", _lags, "icews snapshots"),
    ("dissimilarity", _similarity, "aarhus icews"),
    ("layer_network", _similarity, "aarhus icews"),
    ("communities", _communities, "aarhus icews"),
    ("score_comparison", _rankings, "aarhus genetic large"),
    ("score_distribution", _rankings, "aarhus genetic large"),
    ("top_nodes", _rankings, "aarhus genetic large"),
    ("null_distribution", _null, "aarhus icews"),
    ("sweep", _grid, "aarhus genetic large"),
):
    case(f"plot.{_name}", _inputs, on_cluster=False)(partial(_figure, _name, _arguments))
