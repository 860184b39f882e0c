"""Block entropy against permutations of a feature, scattered over layers, features and draws."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from mxdask.arrays import Array, Floats, Ints
from mxdask.checks import MAX_PERMUTATIONS, one_of, whole_number
from mxdask.execution.scheduler import compute, thread_count
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, constant, task
from mxdask.kernels.random import stream_for
from mxdask.kernels.structure.block_entropy import MOST_LANES, block_entropies
from mxdask.kernels.structure.degree_groups import GroupedLayers, group_layers
from mxdask.measures.layer_sizes import check_layer_sizes
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, whole

DegreeClasses: TypeAlias = Literal["exact", "log2", "none"]

# Edges scored in one task: enough to hide the task's cost, few enough to show progress.
_LEAST_WORK, _MOST_WORK = 2e6, 1e9
# Entropies that differ by less than this many nats an edge differ only by rounding.
_ROUNDING = 1e-11


class Ensemble(NamedTuple):
    permutations: int
    seed: int
    degree_classes: str


def check_ensemble(
    layout: Layout, permutations: int, seed: int, degree_classes: str, **_: Any
) -> Ensemble:
    return Ensemble(
        whole_number("permutations", permutations, least=2, limit=MAX_PERMUTATIONS),
        whole_number("seed", seed, least=0),
        one_of("degree_classes", degree_classes, get_args(DegreeClasses)),
    )


class Scores(NamedTuple):
    """Each by [time, layer, feature]."""

    entropy: Floats
    null_mean: Floats
    null_std: Floats
    theta: Floats
    theta_error: Floats


def score_features(
    layout: Layout, features: Ints, names: Sequence[object], ensemble: Ensemble
) -> Scores:
    """Score ``features[time, feature, node]``, whose values count from 0, on every layer.

    A draw permutes a feature once for all layers. It depends on the seed, the feature's name, the
    time and the draw's number.
    """
    check_layer_sizes(layout, "ensemble-edges", "A permutation ensemble", "Select smaller layers.")
    node_count, draws = len(layout.nodes), np.arange(ensemble.permutations + 1)
    edges = layout.planned_edges(layout.cells().ravel()).reshape(layout.shape)
    costs = (edges.sum(axis=1) + node_count) * float(max(len(draws), MOST_LANES))  # Of one feature.
    work = min(max(costs.sum() * len(names) / (8 * thread_count()), _LEAST_WORK), _MOST_WORK)
    listed = node_count // 4 if ensemble.degree_classes == "none" else 0  # In every layer.
    most_cells = max(setting("task-counts") // max(len(draws) + MOST_LANES, listed), 1)
    moments = map(layout.timeline.seed_label, range(layout.shape[0]))
    streams = np.array([[stream_for(ensemble.seed, name, t) for name in names] for t in moments])
    most_times = max(most_cells // (layout.shape[1] * len(names)), 1)
    places, tasks = [], []
    for times in _slices(costs * len(names), work, most_times):
        loads = edges[times].sum(axis=0)
        # The more layers share a permutation, the less it costs.
        groups = _slices(loads, min(work / MOST_LANES, setting("block-edges")), most_cells)
        shares = [_grouped(layout, times, own, ensemble.degree_classes) for own in groups]
        cost = costs[times].sum() / len(groups)
        size = MOST_LANES * math.ceil(len(draws) * work / cost / MOST_LANES)
        batches = np.split(draws, range(size, len(draws), size))
        widest = max(own.stop - own.start for own in groups)
        for chosen in _slices(np.full(len(names), cost), work, max(most_cells // widest, 1)):
            given = constant("feature", features[times, chosen]), streams[times, chosen]
            for layers, grouped in zip(groups, shares, strict=True):
                drawn = [task("permute", block_entropies, grouped, *given, own) for own in batches]
                tasks.append(task("z-scores", _z_scores, drawn, edges[times, layers]))
                places.append((slice(None), times, layers, chosen))
    scores = np.empty((len(Scores._fields), *layout.shape, len(names)))
    for place, part in zip(places, compute(tasks, "Permuting"), strict=True):
        scores[place] = part
    return Scores(*scores)


def _slices(sizes: Array, budget: float, most: int) -> list[slice]:
    return [slice(group.start, group.stop) for group in consecutive_groups(sizes, budget, most)]


def _grouped(layout: Layout, times: slice, layers: slice, degree_classes: str) -> Task:
    cells = layout.cells(range(times.start, times.stop), range(layers.start, layers.stop))
    shard = whole(layout, cells.ravel(), undirected=True, self_loops=False)
    return task("group-edges", _group, shard, len(layout.nodes), degree_classes)


def _group(shard: Shard, nodes: int, degree_classes: str) -> GroupedLayers:
    return group_layers(shard.views(), nodes, degree_classes)


def _z_scores(batches: list[Floats], edges: Ints) -> Floats:
    entropies = np.concatenate(batches, axis=-1)
    entropy, draws = entropies[..., 0], entropies[..., 1:]
    mean, std = draws.mean(axis=-1), draws.std(axis=-1, ddof=1)
    rounding = _ROUNDING * (edges[..., None] + 100)
    entropy, mean, std = (np.where(values > rounding, values, 0) for values in (entropy, mean, std))
    scale = np.where(std > 0, std, np.nan)
    theta = (mean - entropy) / scale
    # Each draw's pull on theta, through the mean and through the standard deviation.
    z = (draws - mean[..., None]) / scale[..., None]
    pulls = z - theta[..., None] * (z * z - 1) / 2
    return np.stack([entropy, mean, std, theta, pulls.std(axis=-1) / np.sqrt(draws.shape[-1])])
