"""One layer, redrawn many times: rewired, or with its nodes relabelled.

Keys are in sorted node order, hold no self-loops, and are sorted. So are the rows drawn.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from mxdask.arrays import Bools, Ints
from mxdask.kernels.edges.keys import arc_keys, endpoints
from mxdask.kernels.information.rewiring import Rules, key_set, relabel, rewire

PROPOSALS_PER_EDGE = 10
# A class whose edges fill a smaller share of the pairs among its nodes is not searched for holes.
_SPARSE = 1 / 8


class Rewiring:
    """Layers with the same degrees, whose edges are in the same states of the conditions.

    Edges fall in classes by state and stratum, and swap only inside their class. Where most of a
    class's pairs are edges, few swaps would stand, so its holes are swapped in their place: the
    layers that can be reached are the same.
    """

    def __init__(
        self,
        keys: Ints,
        directed: bool,
        conditions: Sequence[Ints] = (),
        ordered: bool = False,
        groups: Ints | None = None,
    ) -> None:
        """``conditions`` hold arcs if ``ordered``, even where the layer is undirected."""
        self._directed, self._groups = directed, groups
        self._strata = 1 if groups is None else int(groups.max()) + 2
        conditioned, states = _pair_states(conditions, merge_arcs=ordered and not directed)
        by_node = keys[:0] if groups is None else groups
        self._rules = Rules(int(directed), by_node, key_set(conditioned), np.append(0, states))
        classes = self._classes(keys)
        order = np.argsort(classes, kind="stable")
        starts = np.flatnonzero(np.diff(classes[order], prepend=-1))
        moving, pools, rows, filled = [keys[:0]], [keys[:0]], [], 0
        for start, stop in pairwise([*starts, len(keys)]):
            edges, name = keys[order[start:stop]], classes[order[start]]
            pool = self._crowded_pairs(edges, name)
            own = np.setdiff1d(pool, edges, assume_unique=True) if len(pool) else edges
            state, stratum = divmod(name, self._strata)
            offers = PROPOSALS_PER_EDGE * len(edges) // len(own) if len(own) > 1 else 0
            joins = groups is not None and stratum == 0
            rows.append((filled, filled + len(own), state, joins, offers))
            moving.append(own)
            pools.append(pool)
            filled += len(own)
        self._moving, self._pool = np.concatenate(moving), np.sort(np.concatenate(pools))
        self._is_hole = np.repeat([len(pool) > 0 for pool in pools], [len(m) for m in moving])
        self._plan = np.array(rows, np.int64).reshape(-1, 5)

    def draw(self, streams: Ints) -> Ints:
        rows = np.empty((len(streams), len(self._moving)), np.int64)
        rewire(self._moving, self._plan, self._rules, key_set(self._moving.copy()), streams, rows)
        if len(self._pool):
            filled = np.ones((len(rows), len(self._pool)), bool)
            holes = np.searchsorted(self._pool, rows[:, self._is_hole])
            np.put_along_axis(filled, holes, False, axis=1)
            edges = np.broadcast_to(self._pool, filled.shape)[filled].reshape(len(rows), -1)
            rows = np.hstack([rows[:, ~self._is_hole], edges])
        rows.sort(axis=1)
        return rows

    def _classes(self, keys: Ints) -> Ints:
        conditioned, classes = self._rules.conditioned.keys, np.zeros(len(keys), np.int64)
        if len(conditioned):
            places = np.searchsorted(conditioned[:-1], keys)
            classes += (conditioned[places] == keys) * self._rules.states[places + 1] * self._strata
        if self._groups is not None:
            first, second = (self._groups[ends] for ends in endpoints(keys))
            classes += (first == second) * (first + 1)
        return classes

    def _crowded_pairs(self, edges: Ints, name: int) -> Ints:
        """The class's pairs among the edges' nodes if most are edges; else none."""
        sources, targets = endpoints(edges)
        if not self._directed:
            sources = targets = np.append(sources, targets)
        sources, targets = pd.unique(sources), pd.unique(targets)
        if len(edges) * (2 - self._directed) < _SPARSE * len(sources) * len(targets):
            return edges[:0]
        sources, targets = np.repeat(sources, len(targets)), np.tile(targets, len(sources))
        distinct = sources != targets if self._directed else sources < targets
        pairs = arc_keys(sources[distinct], targets[distinct])
        pairs = pairs[self._classes(pairs) == name]
        return np.sort(pairs) if len(pairs) < 2 * len(edges) else edges[:0]


class Relabelling:
    """The same layer with its nodes permuted: inside each group, and among the active ones."""

    def __init__(self, keys: Ints, directed: bool, active: Bools, groups: Ints | None) -> None:
        self._keys, self._directed, self._node_count = keys, directed, len(active)
        self._nodes = np.flatnonzero(active)
        self._bounds = np.array([0, len(self._nodes)])
        if groups is not None:
            self._bounds = np.append(0, np.bincount(groups[self._nodes]).cumsum())
            self._nodes = self._nodes[np.argsort(groups[self._nodes], kind="stable")]

    def draw(self, streams: Ints) -> Ints:
        rows, names = np.tile(self._keys, (len(streams), 1)), np.zeros(self._node_count, np.int32)
        relabel(rows, streams, self._nodes, self._bounds, int(self._directed), names)
        rows.sort(axis=1)
        return rows


def _pair_states(conditions: Sequence[Ints], merge_arcs: bool) -> tuple[Ints, Ints]:
    """The pairs that are in some condition, and their states.

    An undirected edge stands for two arcs, so its state is both of theirs, in no order.
    """
    keys = np.concatenate([np.empty(0, np.int64), *conditions])
    members = np.repeat(np.arange(len(conditions)), [len(each) for each in conditions])
    if merge_arcs:
        keys, members = keys & -2, members + (keys & 1) * len(conditions)
    pairs, pair_of = np.unique(keys, return_inverse=True)
    states = np.bincount(pair_of, 2.0**members, len(pairs)).astype(np.int64)
    if merge_arcs:
        down, up = np.divmod(states, 1 << len(conditions))
        states = np.maximum(down, up) << len(conditions) | np.minimum(down, up)
    return pairs, states
