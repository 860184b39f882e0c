"""Sums over a source's changes, by what each target layer does in the same pair of nodes.

The *outcome* of a change is the target's tie a lag later. The change falls in one *stratum* for
each target and each way of time. Its bits say whether the target had the tie one, two and three
snapshots before the outcome, and the reverse arc one before. A *state* is a stratum with one more
bit, the lowest, for the outcome. Only targets with a history in the pair are visited, so the work
follows the layers' overlap, and not the square of their number.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.intrinsics import prefetch
from mxdask.kernels.compiler.jit import borrowing_helper, borrowing_kernel, signed, unsigned
from mxdask.kernels.compiler.simd import Vector, as_vectors
from mxdask.kernels.compiler.views import RunViews
from mxdask.kernels.information.changes import (
    Changes,
    Tallies,
    Transitions,
    clear_tally,
    contrast_of,
    find_changes,
    room_for_changes,
    tally_given,
    tally_own,
)
from mxdask.kernels.information.histories import (
    DIRECTION,
    TIES,
    Histories,
    find_histories,
    is_last,
    layer_of,
    value_place,
)
from mxdask.kernels.information.tables import Table

WAYS, STRATA, STATES = 2, 16, 32
# What is summed, for a change's amount d, contrast r, precision w and lone ends l. Where both arcs
# of a pair change at once they may be one event, so there the squares s = w² count twice.
ONE, D, DD, W, WR, WD, WRD, WL, S, SR, SRR = range(11)
TERMS = 12  # With one to spare, as eleven make a slow vector.
# With weights, each term is multiplied by these products of two of the target's values. Value 0 is
# the constant 1, values 1 to 4 go with the stratum's bits, and value 5 is the outcome.
PRODUCTS = np.column_stack(np.triu_indices(6))

# Four snapshots of a history are a byte. By [way, direction]: where a state's bits are in it,
_BITS = np.array([[6, 4, 2, 0, 5], [0, 2, 4, 6, 3]])[:, None] ^ np.arange(2)[:, None]
# and the state for each byte.
_STATE_OF = (np.arange(256)[:, None] >> _BITS[:, :, None] & 1) @ (1 << np.arange(5))
_BATCH = 128
_WIDTH = (0,) * TERMS


class Reading(NamedTuple):
    """Where the targets are. Runs come by layer, and within a layer by snapshot."""

    layers: int
    snapshots: int
    sources: Ints  # By transition: the layer that changes.
    # By [transition, way]: the earliest of the four snapshots that give a state, counted from 1.
    # It is -1 where the series has no outcome.
    earliest: Ints
    weighted: bool


class _Rows(NamedTuple):
    """A ``Table`` being filled from row 1 on, with codes for [transition, target, way, state]."""

    codes: Ints
    sums: Floats
    latest: Ints  # By [target, way, state]: its row in this transition, or in an earlier one.


class _Scratch(NamedTuple):
    # By change of a batch:
    terms: Floats
    firsts: Ints  # Its pair's first history.
    values: Floats  # Those of one target.


def sum_responses(
    views: RunViews, transitions: Transitions, reading: Reading, of_all_shards: Tallies | None
) -> Table:
    """Sums by [product, term], with codes for [transition, target, way, stratum], which may repeat.

    With no weights the two products are 1 and the outcome. As its own target, the source counts as
    having no ties, so its first stratum holds every change. Other targets' first strata hold only
    the changes with an outcome.
    """
    histories = find_histories(views, reading.snapshots, reading.weighted)
    products, groups = len(PRODUCTS) if reading.weighted else 1, reading.layers * WAYS
    most = np.minimum(views.sizes[transitions.runs].sum(axis=1), STATES).sum() * groups + 1
    codes, sums = np.empty(most, np.int64), np.zeros((most, products, TERMS))
    rows = _Rows(codes, sums, np.zeros(groups * STATES, np.int64))
    changes = room_for_changes(views, transitions)
    tallies = of_all_shards or Tallies(np.empty(0), *np.empty((2, 0), np.int64))
    scratch = _Scratch(np.ones((_BATCH, TERMS)), np.empty(_BATCH, np.int64), np.ones(6))
    used = _sum_each(views, transitions, reading, histories, tallies, changes, scratch, rows)
    codes, sums = codes[1:used], sums[1:used]
    own, targets = np.divmod(codes // (WAYS * STATES), reading.layers)
    kept = (codes % STATES > 0) | (targets == reading.sources[own])
    (codes, outcomes), sums = np.divmod(codes[kept], 2), sums[kept]
    if not reading.weighted:
        sums = np.concatenate([sums, sums * outcomes[:, None, None]], axis=1)
    return Table(codes, sums)


@borrowing_kernel
def _sum_each(
    views: RunViews,
    transitions: Transitions,
    reading: Reading,
    histories: Histories,
    tallies: Tallies,
    changes: Changes,
    scratch: _Scratch,
    rows: _Rows,
) -> int:
    """Returns the first row that is left unused."""
    used = signed(1)
    for transition in range(len(transitions.runs)):
        before, after = transitions.runs[transition, 0], transitions.runs[transition, 1]
        count, floor = find_changes(views, before, after, reading.weighted, changes), used
        if len(tallies.offsets):
            counted = tallies.columns[tallies.offsets[transition] : tallies.offsets[transition + 1]]
            tally_given(changes, counted, tallies.values[tallies.offsets[transition] :])
        else:
            counted = changes.counted[: tally_own(changes, count, transitions)]
        # In batches, so that the histories are fetched from memory while the terms are worked out.
        for start in range(0, count, _BATCH):
            keys = changes.keys[start : min(start + _BATCH, count)]
            for place in range(len(keys)):
                edge = changes.edges[unsigned(start + place)]
                run_start = histories.run_starts[unsigned(transitions.runs[transition, edge & 1])]
                scratch.firsts[place] = histories.firsts[unsigned(run_start + (edge >> 1))]
                for ahead in (0, 7):  # A pair's histories often span two cache lines.
                    prefetch(histories.words, scratch.firsts[place] + ahead)
                _set_terms(scratch.terms[place], changes, start + place, count, transitions)
            used = _add_batch(reading, transition, histories, keys, scratch, rows, floor, used)
        clear_tally(changes, counted)
    return used


@borrowing_helper
def _set_terms(
    terms: Floats, changes: Changes, change: int, count: int, transitions: Transitions
) -> None:
    keys, place, mean = changes.keys, unsigned(change), changes.tally[1] / changes.tally[0]
    other = min(max(change + 1 - 2 * (keys[place] & DIRECTION), 0), count - 1)
    mutual = keys[unsigned(other)] == keys[place] ^ DIRECTION
    r, w, lone_ends = contrast_of(changes, place, mean, transitions)
    d, s = changes.amounts[place], w * w * (1 + mutual)
    terms[D], terms[DD] = d, d * d
    terms[W], terms[WR], terms[WD], terms[WRD] = w, w * r, w * d, w * r * d
    terms[WL] = w * lone_ends
    terms[S], terms[SR], terms[SRR] = s, s * r, s * r * r


@borrowing_helper
def _add_batch(
    reading: Reading,
    transition: int,
    histories: Histories,
    keys: Ints,
    scratch: _Scratch,
    rows: _Rows,
    floor: int,
    used: int,
) -> int:
    """The transition's rows are those from ``floor`` up to ``used``. Returns the new ``used``."""
    source = reading.sources[transition]
    shifts = 2 * reading.earliest[transition, 0], 2 * reading.earliest[transition, 1]
    for place in range(len(keys)):
        terms = as_vectors(scratch.terms[place], _WIDTH)[0]
        history, direction = unsigned(scratch.firsts[place]), unsigned(keys[place] & DIRECTION)
        while True:
            word = histories.words[history]
            target = layer_of(word)
            ties = word & TIES & -signed(target != source)
            for way in range(WAYS):
                if shifts[way] < 0:
                    continue
                state = _STATE_OF[way, direction, unsigned(ties >> shifts[way] & 255)]
                code = (target * WAYS + way) * STATES + state
                row = rows.latest[unsigned(code)]
                if row < floor:
                    row, used = used, used + 1
                    rows.latest[code], rows.codes[row] = row, transition * len(rows.latest) + code
                _add(rows.sums[unsigned(row), 0], terms)
                if reading.weighted and state:
                    bits, values = _BITS[way, direction], scratch.values
                    _set_values(values, histories, history, state, shifts[way], bits)
                    for product in range(1, len(PRODUCTS)):
                        factor = values[PRODUCTS[product, 0]] * values[PRODUCTS[product, 1]]
                        _add(rows.sums[unsigned(row), product], terms * factor)
            if is_last(word):
                break
            history += unsigned(1)
    return used


@borrowing_helper
def _add(sums: Floats, terms: Vector) -> None:
    own = as_vectors(sums, _WIDTH)
    own[0] = own[0] + terms


@borrowing_helper
def _set_values(
    values: Floats, histories: Histories, history: int, state: int, shift: int, bits: Ints
) -> None:
    for bit in range(len(bits)):
        value = 0.0
        if state >> bit & 1:
            value = histories.values[value_place(histories, history, shift + bits[bit])]
        values[bit or len(bits)] = value
