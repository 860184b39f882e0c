"""The likeliest ties, for whole layers or for given nodes, a bounded batch at a time."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.errors import LimitError
from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import Task, task
from mxdask.kernels.forecast.candidates import STRANGERS
from mxdask.measures.forecast import candidates
from mxdask.measures.forecast.candidates import AT_ONCE, MOST_PARTNERS, Answers
from mxdask.measures.forecast.features import Features, features_of
from mxdask.measures.forecast.past import Past
from mxdask.measures.forecast.trees import probabilities
from mxdask.network.sharding import consecutive_groups

_SCORED_PER_RESULT = 10  # At least, of a layer's ties with the best first guesses.
_MOST_IN_A_GROUP = 1 << 21


class Ranked(NamedTuple):
    """Ties by group, which is the place of a layer or of a query, and then likeliest first."""

    groups: Ints
    ties: Ints
    probabilities: Floats


def top_of_layers(past: Past, trees: bytes, top: int) -> Ranked:
    pairs = compute([task("survey", attrgetter("pairs"), past.survey)])[0]
    possible = pairs * (1 + past.layout.directed)
    _check_top(top, possible)
    scored = max(_SCORED_PER_RESULT * top, AT_ONCE // max(int(np.count_nonzero(possible)), 1))
    sizes = np.minimum(possible, min(scored, _MOST_IN_A_GROUP))
    parts = (
        (own.start, candidates.likely_in(past, np.array(own), sizes[own]))
        for own in consecutive_groups(sizes, AT_ONCE)
    )
    return _ranked(past, trees, top, parts)


def top_of_queries(past: Past, trees: bytes, top: int, queries: Ints) -> Ranked:
    """``queries`` are sorted and distinct."""
    most = min(max(top, MOST_PARTNERS), len(past.layout.nodes))
    sizes = compute([task("partners", candidates.partner_counts, queries, past.overall, most)])[0]
    _check_top(top, sizes)
    parts = (
        (own.start, candidates.answers_to(past, queries[own], sizes[own]))
        for own in consecutive_groups(sizes + STRANGERS, AT_ONCE)
    )
    return _ranked(past, trees, top, parts)


def _check_top(top: int, possible: Ints) -> None:
    if min(top, possible.max()) > _MOST_IN_A_GROUP:
        raise LimitError(
            f"In a network this large, top may be {_MOST_IN_A_GROUP:,} at most, not {top:,}.", "top"
        )


def _ranked(past: Past, trees: bytes, top: int, parts: Iterator[tuple[int, Task]]) -> Ranked:
    found = []
    for first, answers in parts:
        features = features_of(past, task("ties", attrgetter("ties"), answers))
        best = task("rank-ties", _best, answers, features, trees, top, first)
        found += compute([best], "Scoring ties")
    return Ranked(*map(np.concatenate, zip(*found, strict=True)))


def _best(answers: Answers, features: Features, trees: bytes, top: int, first: int) -> Ranked:
    chances = probabilities(trees, features)[answers.places]
    order = np.lexsort((-chances, answers.queries))
    groups = answers.queries[order]
    kept = order[np.arange(len(order)) - np.searchsorted(groups, groups) < top]
    return Ranked(answers.queries[kept] + first, answers.ties[answers.places[kept]], chances[kept])
