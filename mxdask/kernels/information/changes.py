"""The ties that changed between two snapshots, each set against its nodes' other changes.

A change's *amount* is 1 for a tie that formed and −1 for one that ended; with weights, it is the
difference in log(1 + weight). Its *contrast* is what is left of the amount once the mean of each
end's other changes is taken out. That is 0 on average, however a node's activity rises or falls.
"""

import math
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_kernel, signed, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of, weights_of
from mxdask.kernels.edges.keys import END_OF_KEYS, arc_ends

# A tally has a count of changes and then their sum, for a node's arcs out and then for its arcs in.
COLUMNS_PER_NODE = 4


class Changes(NamedTuple):
    """Those of transition t, one layer's from a snapshot to the next, start at ``offsets[t]``."""

    keys: Ints
    amounts: Floats
    offsets: Ints


class Contrasts(NamedTuple):
    """By change."""

    values: Floats
    precisions: Floats  # Less where an end has few other changes, as their mean is then noisy.
    lone_ends: Ints  # How many of the two ends have none, so that their activity is not known.


class Tallies(NamedTuple):
    """A CSR matrix with a row for each transition."""

    values: Floats
    columns: Ints
    offsets: Ints


def find_changes(views: RunViews, transitions: Ints, weighted: bool) -> Changes:
    """``transitions[t]`` names the run before and the run after."""
    most = views.sizes[transitions].sum()
    offsets = np.zeros(len(transitions) + 1, np.int64)
    keys, amounts = np.empty(most, np.int64), np.empty(most)
    _merge_transitions(views, transitions, weighted, keys, amounts, offsets)
    return Changes(keys[: offsets[-1]], amounts[: offsets[-1]], offsets)


@borrowing_kernel
def tie_value(weights: Floats, edge: int, weighted: bool) -> float:
    if not weighted:
        return 1.0
    return math.log1p(weights[edge]) if edge < len(weights) else math.log(2)


@borrowing_kernel
def _merge_transitions(
    views: RunViews, transitions: Ints, weighted: bool, keys: Ints, amounts: Floats, offsets: Ints
) -> None:
    found = 0
    for transition in range(len(transitions)):
        before, after = transitions[transition, 0], transitions[transition, 1]
        old_keys, old_weights = keys_of(views, before), weights_of(views, before)
        new_keys, new_weights = keys_of(views, after), weights_of(views, after)
        old = new = signed(0)
        while old < len(old_keys) or new < len(new_keys):
            old_key = old_keys[unsigned(old)] if old < len(old_keys) else END_OF_KEYS
            new_key = new_keys[unsigned(new)] if new < len(new_keys) else END_OF_KEYS
            was_tied, is_tied = old_key <= new_key, new_key <= old_key
            amount = is_tied * tie_value(new_weights, new, weighted)
            amount -= was_tied * tie_value(old_weights, old, weighted)
            # Writing every key and keeping some is faster than a branch that cannot be predicted.
            keys[unsigned(found)], amounts[unsigned(found)] = min(old_key, new_key), amount
            found += amount != 0
            old, new = old + was_tied, new + is_tied
        offsets[transition + 1] = found


@borrowing_kernel
def _columns_of(key: int, ordered: bool) -> tuple[int, int]:
    """Where the counts of a tie's two ends are. An undirected tie is an arc out of both."""
    source, target = arc_ends(key)
    return COLUMNS_PER_NODE * source, COLUMNS_PER_NODE * target + 2 * ordered


def tally_changes(changes: Changes, nodes: int, ordered: bool) -> Tallies:
    """How many changes each node has, and their sum. The tallies of shards add up."""
    most = np.minimum(np.diff(changes.offsets), nodes).sum() * COLUMNS_PER_NODE + 1
    tallies = Tallies(np.empty(most), np.empty(most, np.int64), np.zeros_like(changes.offsets))
    _tally(changes, ordered, np.zeros(COLUMNS_PER_NODE * nodes), tallies)
    filled = tallies.offsets[-1]
    return Tallies(tallies.values[:filled], tallies.columns[:filled], tallies.offsets)


@borrowing_kernel
def _tally(changes: Changes, ordered: bool, row: Floats, tallies: Tallies) -> None:
    keys, amounts, offsets = changes
    values, columns, starts = tallies
    filled = 0
    for transition in range(len(offsets) - 1):
        for change in range(offsets[transition], offsets[transition + 1]):
            for column in _columns_of(keys[change], ordered):
                columns[unsigned(filled)] = column
                filled += 2 * (row[unsigned(column)] == 0)
                row[unsigned(column)] += 1
                row[unsigned(column + 1)] += amounts[change]
        for entry in range(starts[transition], filled, 2):
            column = columns[entry]
            columns[entry + 1] = column + 1
            values[entry], values[entry + 1] = row[column], row[column + 1]
            row[column] = row[column + 1] = 0
        starts[transition + 1] = filled


def contrast_changes(changes: Changes, tallies: Tallies, nodes: int, ordered: bool) -> Contrasts:
    """``tallies`` are those of all shards."""
    count = len(changes.keys)
    contrasts = Contrasts(np.empty(count), np.empty(count), np.empty(count, np.int8))
    _contrast(changes, tallies, ordered, np.zeros(COLUMNS_PER_NODE * nodes), contrasts)
    return contrasts


@borrowing_kernel
def _contrast(
    changes: Changes, tallies: Tallies, ordered: bool, row: Floats, contrasts: Contrasts
) -> None:
    keys, amounts, offsets = changes
    values, columns, starts = tallies
    for transition in range(len(offsets) - 1):
        count = total = 0.0
        for entry in range(starts[transition], starts[transition + 1]):
            row[unsigned(columns[entry])] = values[entry]
            is_sum = columns[entry] & 1
            count, total = count + values[entry] * (1 - is_sum), total + values[entry] * is_sum
        mean = total / count
        for change in range(offsets[transition], offsets[transition + 1]):
            amount = amounts[change]
            contrast, variance, lone_ends = amount - mean, 1.0, 0
            for column in _columns_of(keys[change], ordered):
                others = row[unsigned(column)] - 1
                share = 1 / max(others, 1.0)
                contrast -= (row[unsigned(column + 1)] - amount - others * mean) * share
                variance, lone_ends = variance + share, lone_ends + (others == 0)
            contrasts.values[change], contrasts.precisions[change] = contrast, 1 / variance
            contrasts.lone_ends[change] = lone_ends
        for entry in range(starts[transition], starts[transition + 1]):
            row[unsigned(columns[entry])] = 0
