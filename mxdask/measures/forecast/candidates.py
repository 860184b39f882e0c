"""Which ties are scored, for given nodes or for whole layers. Never all pairs of nodes."""

import math
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints, distinct
from mxdask.execution.tasks import Task, task
from mxdask.kernels.forecast import candidates
from mxdask.kernels.forecast.heaps import VACANT, merged_heaps
from mxdask.kernels.forecast.histories import Histories
from mxdask.kernels.forecast.nodes import NodeTable
from mxdask.kernels.forecast.ties import (
    CHANNEL_BITS,
    IN,
    OUT,
    layer_of,
    nodes_of_pair,
    ties_between,
)
from mxdask.measures.forecast.features import in_layers
from mxdask.measures.forecast.past import Past, Survey, in_pairs

AT_ONCE = 1 << 19  # Ties whose features are held together.
MOST_PARTNERS = 2000  # For one query. A hub keeps those with the best first guesses.
# How many ties each way of finding ``new_ties`` gives a layer: at least, for each of its usual
# ties, and for all layers together.
_LEAST_NEW, _NEW_PER_TIE, _NEW_IN_ALL = 256, 4, 1 << 16


class Answers(NamedTuple):
    """Distinct, sorted ties; and for each candidate, the places of its query and of its tie."""

    ties: Ints
    queries: Ints
    places: Ints


def partner_counts(queries: Ints, overall: NodeTable, most: int) -> Ints:
    """How many of each query's past partners are candidates, at most."""
    nodes, degrees = queries >> CHANNEL_BITS, np.append(overall.degrees, 0).astype(np.int64)
    slots = np.searchsorted(overall.nodes, nodes)
    has_past = np.append(overall.nodes, VACANT)[slots] == nodes
    return np.asarray(np.minimum(degrees[slots] * has_past, most))


def answers_to(past: Past, queries: Task | Ints, sizes: Task | Ints) -> Task:
    """``Answers`` for sorted queries: so many past partners of each, and some strangers."""
    known = _shortlist(past, candidates.best_for_queries, queries, sizes)
    new = [
        task("strangers", _strangers, queries, layers, table, past.overall, past.layout.directed)
        for layers, table in past.tables
    ]
    return task("answers", _for_queries, queries, sizes, known, new)


def likely_in(past: Past, layers: Ints, sizes: Ints) -> Task:
    """``Answers`` for whole layers: so many ties of pairs with a past, and ``new_ties``."""
    known = _shortlist(past, candidates.best_for_layers, layers, sizes)
    return task("answers", _for_layers, layers, known, new_ties(past, layers))


def new_ties(past: Past, wanted: Ints) -> Task:
    """Sorted ties in some layers: among the busiest nodes, and by shared neighbours."""
    parts = [
        task("strangers", _new_in, own, table, past.overall, past.survey)
        for layers, table in past.tables
        if len(own := np.intersect1d(wanted, layers))
    ]
    return task("join-ties", distinct, parts)


def _shortlist(past: Past, kernel: Any, groups: Task | Ints, sizes: Task | Ints) -> Task:
    offsets = task("offsets", _offsets, sizes)
    parts = [
        task("shortlist", _best, kernel, histories, past.decay.shares, past.survey, groups, offsets)
        for histories in past.histories
    ]
    return in_pairs(_merged, parts)


def _offsets(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


class _Heaps(NamedTuple):
    offsets: Ints
    guesses: Floats
    ties: Ints


def _best(
    kernel: Any, histories: Histories, shares: Floats, survey: Survey, groups: Ints, offsets: Ints
) -> _Heaps:
    if not len(groups):
        return _Heaps(offsets, np.zeros(0), groups)
    return _Heaps(offsets, *kernel(histories, shares, survey.succession, groups, offsets))


def _merged(one: _Heaps, other: _Heaps) -> _Heaps:
    return _Heaps(one.offsets, *merged_heaps(one.offsets, one[1:], other[1:]))


def _strangers(
    queries: Ints, layers: range, table: NodeTable, overall: NodeTable, directed: Bools
) -> tuple[Ints, Ints]:
    return candidates.strangers(queries[in_layers(queries, layers)], table, overall, directed)


def _new_in(layers: Ints, table: NodeTable, overall: NodeTable, survey: Survey) -> Ints:
    most = max(survey.layers_share(_NEW_IN_ALL), _LEAST_NEW)
    counts = np.clip(np.ceil(_NEW_PER_TIE * survey.volumes), _LEAST_NEW, most).astype(np.int64)
    anywhere, found = candidates.closest_strangers(overall, 0, most), [layers[:0]]
    for layer in layers[survey.volumes[layers] > 0].tolist():
        count, directed = counts[layer], survey.succession.directed[layer]
        busy = [candidates.busiest(table, layer, side, math.isqrt(count)) for side in (OUT, IN)]
        pairs = np.append(candidates.closest_strangers(table, layer, count), anywhere[:count])
        ends = np.array(nodes_of_pair(pairs))
        sources, targets = np.hstack([np.reshape(np.meshgrid(*busy), (2, -1)), ends, ends[::-1]])
        found.append(ties_between(sources, targets, layer, directed)[sources != targets])
    return distinct(found)


def _for_queries(
    queries: Ints, sizes: Ints, known: _Heaps, new: list[tuple[Ints, Ints]]
) -> Answers:
    filled = known.ties != VACANT
    asked = np.concatenate([np.repeat(queries, sizes)[filled], *(part[0] for part in new)])
    found = np.concatenate([known.ties[filled], *(part[1] for part in new)])
    ties, places = np.unique(found, return_inverse=True)
    both = distinct([np.searchsorted(queries, asked) << 32 | places])
    return Answers(ties, both >> 32, both & 0xFFFFFFFF)


def _for_layers(layers: Ints, known: _Heaps, new: Ints) -> Answers:
    ties = distinct([known.ties[known.ties != VACANT], new])
    return Answers(ties, np.searchsorted(layers, layer_of(ties)), np.arange(len(ties)))
