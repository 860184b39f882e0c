"""The ties that changed between two snapshots, each set against its nodes' other changes.

A change's *amount* is 1 for a tie that formed and −1 for one that ended; with weights, it is the
difference in log(1 + weight). Its *contrast* is what is left of the amount once the mean of each
end's other changes is taken out. That is 0 on average, however a node's activity rises or falls.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import borrowing_helper, borrowing_kernel, signed, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of, weights_of
from mxdask.kernels.edges.keys import END_OF_KEYS, arc_ends
from mxdask.kernels.information.histories import tie_value

_AHEAD = 24


class Transitions(NamedTuple):
    """A transition is one layer's, from a snapshot to the next."""

    runs: Ints  # By transition: the run before and the run after.
    nodes: int
    ordered: bool
    weighted: bool

    @property
    def tally_size(self) -> int:
        """A tally has a count of changes and then their sum: in all, for each node's arcs out,
        and for each node's arcs in. An undirected tie is an arc out of both its ends."""
        return 2 * (1 + self.nodes * (1 + self.ordered))


class Changes(NamedTuple):
    """Room for those of one transition at a time."""

    keys: Ints
    amounts: Floats
    edges: Ints  # Twice the place in the run before; or twice that in the run after, plus 1.
    tally: Floats
    counted: Ints  # The columns of the tally's counts that are not 0.


class Tallies(NamedTuple):
    """A CSR matrix with a tally for each transition."""

    values: Floats
    columns: Ints
    offsets: Ints


def room_for_changes(views: RunViews, transitions: Transitions) -> Changes:
    most, size = views.sizes[transitions.runs].sum(axis=1).max(), transitions.tally_size
    keys, edges = np.empty((2, most), np.int64)
    return Changes(keys, np.empty(most), edges, np.zeros(size), np.empty(size // 2 + 1, np.int64))


@borrowing_helper
def find_changes(views: RunViews, before: int, after: int, weighted: bool, changes: Changes) -> int:
    """Returns how many there are."""
    old_keys, old_weights = keys_of(views, before), weights_of(views, before)
    new_keys, new_weights = keys_of(views, after), weights_of(views, after)
    old = new = found = signed(0)
    while old < len(old_keys) or new < len(new_keys):
        old_key = old_keys[unsigned(old)] if old < len(old_keys) else END_OF_KEYS
        new_key = new_keys[unsigned(new)] if new < len(new_keys) else END_OF_KEYS
        was_tied, is_tied = old_key <= new_key, new_key <= old_key
        amount = float(signed(is_tied) - was_tied)
        if weighted:
            amount = is_tied * tie_value(new_weights, new) - was_tied * tie_value(old_weights, old)
        # Writing every key and keeping some is faster than a branch that cannot be predicted.
        place = unsigned(found)
        changes.keys[place], changes.amounts[place] = min(old_key, new_key), amount
        changes.edges[place] = 2 * old * was_tied + (2 * new + 1) * (1 - was_tied)
        old, new, found = old + was_tied, new + is_tied, found + (amount != 0)
    return found


@borrowing_helper
def _columns_of(key: int, transitions: Transitions) -> tuple[int, int]:
    """Where the counts of a tie's two ends are."""
    source, target = arc_ends(key)
    return 2 * (1 + source), 2 * (1 + target + transitions.nodes * transitions.ordered)


@borrowing_helper
def _fetch_ahead(changes: Changes, change: int, transitions: Transitions) -> None:
    """The tallies of a later change's ends, which among many nodes are seldom in the cache."""
    key = changes.keys[unsigned(min(change + _AHEAD, len(changes.keys) - 1))]
    for column in _columns_of(key, transitions):
        prefetch(changes.tally, column)


@borrowing_helper
def tally_own(changes: Changes, count: int, transitions: Transitions) -> int:
    """Fill the tally from the changes. Returns how much of ``counted`` is filled."""
    tally, counted = changes.tally, changes.counted
    counted[0], filled, total = 0, 1, 0.0
    for change in range(count):
        amount = changes.amounts[change]
        total += amount
        _fetch_ahead(changes, change, transitions)
        for column in _columns_of(changes.keys[change], transitions):
            counted[unsigned(filled)] = column
            filled += tally[unsigned(column)] == 0
            tally[unsigned(column)] += 1
            tally[unsigned(column + 1)] += amount
    tally[0], tally[1] = count, total
    return filled


@borrowing_helper
def tally_given(changes: Changes, columns: Ints, values: Floats) -> None:
    for entry in range(len(columns)):
        changes.tally[unsigned(columns[entry])] = values[entry]


@borrowing_helper
def clear_tally(changes: Changes, columns: Ints) -> None:
    for column in columns:
        changes.tally[unsigned(column)] = changes.tally[unsigned(column | 1)] = 0


def tally_changes(views: RunViews, transitions: Transitions) -> Tallies:
    """The tallies of shards add up."""
    most = np.minimum(4 * views.sizes[transitions.runs].sum(axis=1) + 2, transitions.tally_size)
    values, columns = np.empty(most.sum()), np.empty(most.sum(), np.int64)
    offsets = np.zeros(len(most) + 1, np.int64)
    changes = room_for_changes(views, transitions)
    _tally_each(views, transitions, changes, Tallies(values, columns, offsets))
    return Tallies(values[: offsets[-1]], columns[: offsets[-1]], offsets)


@borrowing_kernel
def _tally_each(
    views: RunViews, transitions: Transitions, changes: Changes, tallies: Tallies
) -> None:
    filled = 0
    for transition in range(len(transitions.runs)):
        before, after = transitions.runs[transition, 0], transitions.runs[transition, 1]
        count = find_changes(views, before, after, transitions.weighted, changes)
        counted = changes.counted[: tally_own(changes, count, transitions)]
        for first in counted:
            for column in (first, first + 1):
                tallies.columns[filled], tallies.values[filled] = column, changes.tally[column]
                filled += 1
        tallies.offsets[transition + 1] = filled
        clear_tally(changes, counted)


@borrowing_helper
def contrast_of(
    changes: Changes, change: int, mean: float, transitions: Transitions
) -> tuple[float, float, int]:
    """A change's contrast, precision and lone ends. ``mean`` is that of all the amounts.

    The precision is less where an end has few other changes, as their mean is then noisy. A lone
    end has none, so that its activity is not known.
    """
    _fetch_ahead(changes, change, transitions)
    amount = changes.amounts[change]
    contrast, variance, lone_ends = amount - mean, 1.0, 0
    for column in _columns_of(changes.keys[change], transitions):
        others = changes.tally[unsigned(column)] - 1
        lone = others == 0
        share = 1 / (others + lone)
        contrast -= (changes.tally[unsigned(column + 1)] - amount - others * mean) * share
        variance, lone_ends = variance + share, lone_ends + lone
    return contrast, 1 / variance, lone_ends
