"""Block entropy against permutations of a feature, scattered over layers, features and draws."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.checks import MAX_PERMUTATIONS, one_of, whole_number
from mxdask.execution.jobs import Job, constant, job
from mxdask.execution.scheduler import compute, thread_count
from mxdask.execution.settings import setting
from mxdask.kernels.degree_groups import GroupedLayers, group_layers
from mxdask.kernels.entropy import MOST_LANES, block_entropies
from mxdask.kernels.random import stream_for
from mxdask.measures.simple_graphs import check_layer_sizes
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, whole

DegreeClasses: TypeAlias = Literal["exact", "log2", "none"]

# Edges scored in one task: enough to hide the task's cost, few enough to show progress.
_LEAST_WORK, _MOST_WORK = 2e6, 1e9
# Entropies that differ by less than this share differ only by rounding.
_ROUNDING = 1e-12


class Ensemble(NamedTuple):
    permutations: int
    seed: int
    degree_classes: str

    def checked(self) -> "Ensemble":
        return Ensemble(
            whole_number("permutations", self.permutations, least=2, limit=MAX_PERMUTATIONS),
            whole_number("seed", self.seed, least=0),
            one_of("degree_classes", self.degree_classes, get_args(DegreeClasses)),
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
    total = float(edges.sum() + layout.shape[0] * node_count) * len(names) * len(draws)
    work = min(max(total / (8 * thread_count()), _LEAST_WORK), _MOST_WORK)
    listed = node_count // 4 if ensemble.degree_classes == "none" else 0  # In every layer.
    most_layers = max(setting("task-counts") // max(len(draws), listed), 1)
    places, jobs = [], []
    for time in range(layout.shape[0]):
        streams = [
            stream_for(ensemble.seed, name, layout.timeline.seed_label(time)) for name in names
        ]
        shared = [constant("feature", feature) for feature in features[time]]
        for layers in consecutive_groups(edges[time], setting("least-task-edges"), most_layers):
            shard = whole(layout, layout.cells(time, layers), self_loops=False)
            grouped = job(
                "group-edges",
                _group,
                shard,
                node_count,
                layout.node_positions,
                ensemble.degree_classes,
            )
            per_feature = (edges[time, layers].sum() + node_count) * len(draws)
            for chosen in consecutive_groups(
                np.full(len(names), per_feature), work, max(most_layers // len(layers), 1)
            ):
                own = slice(chosen.start, chosen.stop)
                size = MOST_LANES * math.ceil(len(draws) * work / per_feature / MOST_LANES)
                batches = np.split(draws, range(size, len(draws), size))
                jobs.append(_scatter(grouped, shared[own], streams[own], batches))
                places.append((slice(None), time, slice(layers.start, layers.stop), own))
    scores = np.empty((len(Scores._fields), *layout.shape, len(names)))
    for place, part in zip(places, compute(jobs, "Permuting"), strict=True):
        scores[place] = part
    return Scores(*scores)


def _scatter(grouped: Job, features: list[Job], streams: list[int], batches: Sequence[Ints]) -> Job:
    drawn = [job("permute", _draw, grouped, features, streams, draws) for draws in batches]
    return job("z-scores", _z_scores, drawn)


def _group(shard: Shard, nodes: int, positions: Ints | None, degree_classes: str) -> GroupedLayers:
    positions = np.arange(nodes) if positions is None else positions
    return group_layers(shard.addresses, shard.sizes, positions, degree_classes)


def _draw(layers: GroupedLayers, features: list[Ints], streams: list[int], draws: Ints) -> Floats:
    pairs = zip(features, streams, strict=True)
    return np.stack([block_entropies(layers, *pair, draws) for pair in pairs], axis=1)


def _z_scores(batches: list[Floats]) -> Floats:
    entropies = np.concatenate(batches, axis=2)
    entropy, draws = entropies[..., 0], entropies[..., 1:]
    mean, std = draws.mean(axis=2), draws.std(axis=2, ddof=1)
    std[std <= _ROUNDING * (mean + 1000)] = 0
    scale = np.where(std > 0, std, np.nan)
    theta = (mean - entropy) / scale
    # Each draw's pull on theta, through the mean and through the standard deviation.
    z = (draws - mean[..., None]) / scale[..., None]
    pulls = z - theta[..., None] * (z * z - 1) / 2
    return np.stack([entropy, mean, std, theta, pulls.std(axis=2) / np.sqrt(draws.shape[2])])
