"""Which layers can be merged with the least loss (De Domenico and others 2015)."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_limits

from mxdask.arrays import Array, Floats, Ints
from mxdask.checks import whole_number
from mxdask.errors import LimitError
from mxdask.kernels.random import stream_for
from mxdask.measures.results import Variable, check_result_size
from mxdask.measures.structure.von_neumann import Entropy, Quadrature, entropy_of
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.labelling import labelled
from mxdask.network.layout import Layout
from mxdask.network.operator import ReadAs, map_operators

NO_GROUP = -1
_MOST_LAYERS = 1_000
_MOST_PAIRS = 100_000  # That are measured at a time, unless one snapshot has more.
_ROUNDING = 1e-12
_SIMPLE = ReadAs(weighted=False, undirected=True, self_loops=False)

_CUTS, _PAIRS = ("groups", "layer"), ("layer_a", "layer_b")
_VARIABLES = {
    "partition": (_CUTS, Variable("the layer's group among this many", dtype=np.int32)),
    "merged": (_CUTS, Variable("1 or 2 for the two sides of the merge", dtype=np.int8)),
    "quality": (("groups",), Variable("1 − the groups' mean entropy / that of all layers added")),
    "quality_error": (("groups",), Variable("its error")),
    "merge_distance": (("groups",), Variable("Ward distance of the merge")),
    "observed": (("groups",), Variable("edges that both sides of the merge have", "edges")),
    "expected": (("groups",), Variable("the same if they were independent", "edges")),
    "group": (("layer",), Variable("the layer's group at the best cut", dtype=np.int32)),
    "entropy": (("layer",), Variable("von Neumann entropy", "nats")),
    "entropy_error": (("layer",), Variable("its error", "nats")),
    "distance": (_PAIRS, Variable("Jensen–Shannon distance")),
    "distance_error": (_PAIRS, Variable("its error")),
}


class _Sum(NamedTuple):
    cells: Ints
    coefficients: Floats


_Measure: TypeAlias = Callable[[Sequence[Sequence[_Sum]]], list[list[Entropy]]]


def reducibility(
    net: Multiplex, *, exact_nodes: int = 1000, probes: int = 32, steps: int = 40, seed: int = 0
) -> xr.Dataset:
    """Which layers can be merged, by the Jensen–Shannon ``distance`` between their Laplacians.

    Layers are read as unweighted and undirected, and clustered by Ward's method. For each number
    of ``groups``, ``partition`` is the cut, and ``quality`` says how well its groups are told from
    all layers added into one. ``group`` is the cut of the highest quality, for ``group_layers``.
    Empty layers take no part, and share the group -1.

    Unrelated layers can reduce too. So ``merged`` marks the two sides of the merge that left each
    number of groups, and ``observed`` and ``expected`` count the edges that they share.

    Args:
        net: The network.
        exact_nodes: An entropy is exact if at most this many nodes have an edge. Past that it is
            estimated by Lanczos quadrature, and the variables named ``_error`` are above 0.
        probes: The random vectors of an estimate.
        steps: The Lanczos steps for each.
        seed: The same seed gives the same estimates, for any row order, scheduler and workers.

    >>> import mxdask as mx, networkx as nx
    >>> ring, star = nx.cycle_graph(9), nx.star_graph(8)
    >>> net = mx.read({"bus": ring, "rail": star, "tram": ring, "tube": ring})
    >>> result = mx.reducibility(net)
    >>> result.group.to_series().to_dict()
    {'bus': 0, 'rail': 1, 'tram': 0, 'tube': 0}
    >>> net.group_layers(result.group).layers.tolist()
    [0, 1]
    """
    layout = layout_of(net)
    quadrature = check_reducibility(layout, exact_nodes, probes, steps, seed)
    times, count = layout.shape
    if count > _MOST_LAYERS:
        raise LimitError(
            f"Reducibility compares every pair of layers, so it takes {_MOST_LAYERS:,} layers at "
            f"most, and the network has {count:,}. Select or group some."
        )
    check_result_size(21.0 * times * count**2)
    values = {
        name: np.full((times, *[count] * len(dims)), _blank(name), kind.dtype)
        for name, (dims, kind) in _VARIABLES.items()
    }
    window = max(_MOST_PAIRS // count**2, 1)
    for start in range(0, times, window):
        own = [{k: v[time] for k, v in values.items()} for time in range(times)[start:][:window]]
        cells = layout.cells(range(start, start + len(own)))
        with threadpool_limits(1):  # LAPACK's threads would only get in the way of Dask's.
            _reduce(partial(_entropies, layout, quadrature), cells, len(layout.nodes), own)
    options = {"exact_nodes": exact_nodes, "probes": probes, "steps": steps, "seed": seed}
    return labelled(
        layout,
        {n: (("time", *dims), values[n], kind.attrs) for n, (dims, kind) in _VARIABLES.items()},
        {"groups": np.arange(1, count + 1), **dict.fromkeys(("layer", *_PAIRS), layout.layers)},
        {"measure": "reducibility", **{name: int(value) for name, value in options.items()}},
    )


def check_reducibility(
    layout: Layout, exact_nodes: int, probes: int, steps: int, seed: int
) -> Quadrature:
    seed = whole_number("seed", seed, least=0)
    numbers = range(whole_number("probes", probes, least=2, limit=1024))
    return Quadrature(
        whole_number("exact_nodes", exact_nodes, least=0, limit=10_000),
        whole_number("steps", steps, least=2, limit=256),
        np.array([stream_for(seed, "probe", number) for number in numbers]),
    )


def _blank(name: str) -> float:
    return {"partition": NO_GROUP, "group": NO_GROUP, "merged": 0}.get(name, np.nan)


def _entropies(
    layout: Layout, quadrature: Quadrature, wanted: Sequence[Sequence[_Sum]]
) -> list[list[Entropy]]:
    """Of each snapshot's sums, all in one graph."""
    flat = [each for sums in wanted for each in sums]
    if not flat:
        return [[] for _ in wanted]
    found = map_operators(
        layout,
        "entropy",
        partial(entropy_of, quadrature=quadrature),
        sums=[each.cells for each in flat],
        coefficients=[each.coefficients for each in flat],
        read_as=_SIMPLE,
    )
    rest = iter(found)
    return [list(islice(rest, len(sums))) for sums in wanted]


def _added(cells: Ints) -> _Sum:
    """Their mean, which has the entropy of their sum, and for equal layers is that very layer."""
    return _Sum(cells, np.full(len(cells), 1 / len(cells)))


def _reduce(measure: _Measure, cells: Ints, nodes: int, results: list[dict[str, Array]]) -> None:
    """Fill in some snapshots' results: from each layer, each pair, and then each merge."""
    alone = measure([[_added(cell) for cell in row[:, None]] for row in cells])
    trees = [_Tree(*each) for each in zip(cells, alone, results, strict=True)]
    for tree, mixed in zip(trees, measure([tree.mixtures() for tree in trees]), strict=True):
        tree.cluster(mixed)
    for tree, merged in zip(trees, measure([tree.merges() for tree in trees]), strict=True):
        tree.cut(merged, math.comb(nodes, 2))


def _with_error(by_probe: Floats, bound: Any) -> tuple[Any, Any]:
    """The mean along the last axis, and its standard error joined with the quadrature's."""
    spread = (by_probe - by_probe[..., :1]).var(axis=-1, ddof=1)  # Exactly 0 if they are equal.
    return by_probe.mean(axis=-1), np.sqrt(spread / by_probe.shape[-1] + np.square(bound))


class _Tree:
    """The dendrogram of one snapshot's layers that have edges. SciPy numbers its clusters."""

    def __init__(self, cells: Ints, alone: list[Entropy], result: dict[str, Array]) -> None:
        self._layers = np.flatnonzero([each.edges for each in alone])
        self._cells, self._result = cells[self._layers], result
        self._entropies = [alone[layer] for layer in self._layers]  # By cluster.
        self._members = [[leaf] for leaf in range(len(self._layers))]
        self._pairs = np.column_stack(np.triu_indices(len(self._layers), 1))
        self._joins: Floats = np.empty((0, 4))
        for layer, (by_probe, bound, _) in zip(self._layers, self._entropies, strict=True):
            result["entropy"][layer], result["entropy_error"][layer] = _with_error(by_probe, bound)
            result["distance"][layer, layer] = result["distance_error"][layer, layer] = 0

    def mixtures(self) -> list[_Sum]:
        """(ρ + σ)/2 for each pair, up to a factor: each layer weighs the other's edges."""
        edges = np.array([each.edges for each in self._entropies])[self._pairs[:, ::-1]]
        return list(map(_Sum, self._cells[self._pairs], edges / edges.sum(axis=1, keepdims=True)))

    def cluster(self, mixed: list[Entropy]) -> None:
        from scipy.cluster.hierarchy import linkage

        if not mixed:
            return
        (by_probe, bounds, _), (own, own_bounds, _) = map(_stacked, (mixed, self._entropies))
        divergence, error = _with_error(
            by_probe - own[self._pairs].mean(axis=1), bounds + own_bounds[self._pairs].mean(axis=1)
        )
        divergence *= divergence > _ROUNDING
        low, distance, high = (np.sqrt(np.maximum(divergence + i * error, 0)) for i in (-1, 0, 1))
        a, b = self._layers[self._pairs].T
        for name, values in (("distance", np.abs(distance)), ("distance_error", (high - low) / 2)):
            self._result[name][a, b] = self._result[name][b, a] = values
        self._joins = linkage(distance, "ward")
        for first, second in self._joins[:, :2].astype(int):
            self._members.append(self._members[first] + self._members[second])

    def merges(self) -> list[_Sum]:
        return [_added(self._cells[own]) for own in self._members[len(self._layers) :]]

    def cut(self, merged: list[Entropy], node_pairs: int) -> None:
        result, layers, count = self._result, self._layers, len(self._layers)
        if not count:
            return
        by_probe, bounds, edges = _stacked(self._entropies + merged)
        cluster_of, total = np.arange(count), by_probe[-1].mean()
        for row in reversed(range(count)):  # It has one more group than its number.
            if step := count - 1 - row:
                new, (*sides, height, _) = count + step - 1, self._joins[step - 1]
                first, second = map(int, sides)
                cluster_of[self._members[new]] = new
                result["merged"][row, layers[self._members[first]]] = 1
                result["merged"][row, layers[self._members[second]]] = 2
                result["merge_distance"][row] = height
                result["observed"][row] = edges[first] + edges[second] - edges[new]
                result["expected"][row] = float(edges[first]) * edges[second] / node_pairs
            result["partition"][row, layers], groups = pd.factorize(cluster_of)
            result["quality"][row] = result["quality_error"][row] = 0
            if row and total > _ROUNDING:
                shares = by_probe[groups].mean(axis=0) / by_probe[-1]
                bound = (bounds[groups].mean() + bounds[-1]) / total
                result["quality"][row], result["quality_error"][row] = _with_error(
                    1 - shares, bound
                )
        quality = result["quality"][:count]
        quality[np.abs(quality) < _ROUNDING] = 0
        result["group"][:] = result["partition"][np.argmax(quality >= quality.max() - _ROUNDING)]


def _stacked(entropies: list[Entropy]) -> list[Array]:
    return [np.array(field) for field in zip(*entropies, strict=True)]
