"""The block entropies of some draws, scattered over parts of layers, features and draws."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.execution.scheduler import compute, thread_count
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, combine, constant, exchange, inline, task
from mxdask.kernels.structure.ensembles import split_groups
from mxdask.kernels.structure.ensembles.block_entropy import Pairs, block_entropies
from mxdask.kernels.structure.ensembles.scratch import MOST_LANES
from mxdask.measures.structure.ensembles.parts import Part
from mxdask.network.sharding import consecutive_groups

# Edges scored in one task: enough to hide the task's cost, few enough to show progress.
_LEAST_WORK, _MOST_WORK = 2e6, 2e9
_PAIR_COST = 50  # A draw costs about as much as this many more edges.
_MOST_COUNTS = 1 << 22  # Of blocks with edges, over all draws of a task.


class Features:
    """Values by [row, node], from 1, with 0 where missing. They travel a few rows at a time."""

    def __init__(self, values: Ints) -> None:
        self.values = values
        self.rows_per_chunk = max(setting("task-counts") // values.shape[1], 1)
        starts = range(0, len(values), self.rows_per_chunk)
        self.chunks = [constant("feature", values[i : i + self.rows_per_chunk]) for i in starts]

    @cached_property
    def most_values(self) -> int:
        return int(self.values.max()) + 1


def draw_entropies(parts: Sequence[Part], features: Features, pairs: Pairs, draws: Ints) -> Floats:
    """By [pair, draw]. The pairs come in order of their layers, which count the parts' cells."""
    bounds = [np.searchsorted(pairs.layers, [p.first, p.first + len(p.edges)]) for p in parts]
    nodes, costs = features.values.shape[1], []
    for part, (low, high) in zip(parts, bounds, strict=True):
        edges = part.edges[pairs.layers[low:high] - part.first]
        shuffled = nodes / len(part.edges) if pairs.uniform else np.minimum(2 * edges, nodes)
        costs.append((edges + shuffled + _PAIR_COST) * float(max(len(draws), MOST_LANES)))
    work = min(max(sum(map(np.sum, costs)) / (4 * thread_count()), _LEAST_WORK), _MOST_WORK)
    places, tasks = [], []
    for part, (low, high), cost in zip(parts, bounds, costs, strict=True):
        # In order of features, so that layers can share a uniform permutation.
        order = np.argsort(pairs.features[low:high], kind="stable")
        chunks = pairs.features[low + order] // features.rows_per_chunk
        plan = _whole_groups if len(part.grouped) == 1 else _split_group
        for some in np.split(order, np.flatnonzero(np.diff(chunks)) + 1) if high > low else []:
            loads = cost[some] / work
            for chosen, batch, made in plan(part, features, pairs, low + some, draws, loads):
                places.append((chosen, batch))
                tasks.append(made)
    entropies = np.zeros((len(pairs.layers), len(draws)))
    for place, values in zip(places, compute(tasks, "Permuting"), strict=True):
        entropies[place] += values
    return np.maximum(entropies, 0)


def _arguments(part: Part, features: Features, pairs: Pairs, chosen: Ints) -> tuple[Task, Pairs]:
    chunks, rows = np.divmod(pairs.features[chosen], features.rows_per_chunk)
    own = Pairs(pairs.layers[chosen] - part.first, rows, pairs.streams[chosen], pairs.uniform)
    return features.chunks[chunks[0]], own


def _fitting_draws(draws: Ints, load: float) -> int:
    """How many fill a task, in whole vectors, if all of them fill ``load`` tasks."""
    return MOST_LANES * math.ceil(len(draws) / load / MOST_LANES)


def _batches(draws: Ints, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, len(draws), size)]


def _whole_groups(
    part: Part, features: Features, pairs: Pairs, chosen: Ints, draws: Ints, loads: Floats
) -> Iterator[tuple[Ints, slice, Task]]:
    """Work is cut by draws first, and then by pairs. ``loads`` is each pair's share of a task."""
    batches = _batches(draws, _fitting_draws(draws, loads.sum()))
    for own, batch in product(consecutive_groups(loads, len(batches)), batches):
        given = _arguments(part, features, pairs, chosen[own])
        yield (
            chosen[own],
            batch,
            task("permute", block_entropies, *part.grouped, *given, draws[batch]),
        )


def _split_group(
    part: Part, features: Features, pairs: Pairs, chosen: Ints, draws: Ints, loads: Floats
) -> Iterator[tuple[Ints, slice, Task]]:
    """Counts of blocks are added in a tree; or if they are many, in one for each share of them."""
    blocks = min(features.most_values**2, int(part.edges[0]))
    fitting = _fitting_draws(draws, loads[0] / len(part.grouped))
    size = min(fitting, max(_MOST_COUNTS // blocks, 1))
    shares = math.ceil(blocks / _MOST_COUNTS)
    for own, batch in product(chosen[:, None], _batches(draws, size)):
        given = *_arguments(part, features, pairs, own), draws[batch]
        counted = (inline(split_groups.count_part, each, *given) for each in part.grouped)
        senders = [task("count-blocks", split_groups.divided, each, shares) for each in counted]
        for share in exchange("blocks", senders, shares, split_groups.added):
            total = combine("add-blocks", split_groups.added, share)
            yield own, batch, task("score-blocks", split_groups.entropies_of, total)
