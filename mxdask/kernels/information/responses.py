"""Sums over a source's changes, by what each target layer does in the same pair of nodes.

The *outcome* of a change is the target's tie a lag later. The change falls in one *stratum* for
each target and each way of time. Its bits say whether the target had the tie one, two and three
snapshots before the outcome, and the reverse arc one before. Only targets with one of those five
ties are visited, so the work follows the layers' overlap, and not the square of their number.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_kernel, signed, unsigned
from mxdask.kernels.compiler.views import RunViews, keys_of, weights_of
from mxdask.kernels.information.changes import Changes, Contrasts, tie_value
from mxdask.kernels.information.tiles import TILE_PAIRS, advance_tile, identify_pairs, tile_cuts
from mxdask.kernels.random import GOLDEN

MOST_SNAPSHOTS = 63  # A tie's history is the bits of one integer.
WAYS, STRATA = 2, 16
# What is summed, for a change's amount d, contrast r, precision w and lone ends l. Where both arcs
# of a pair change at once they may be one event, so there the squares s = w² count twice.
ONE, D, DD, W, WR, WD, WRD, WL, S, SR, SRR = range(11)
TERMS = 11
_FIRST_ROWS = 1 << 16
_DIRECTION = 1  # The bit of a key.


class Reading(NamedTuple):
    """Where the targets are. Runs come by layer, and within a layer by snapshot."""

    layers: int
    snapshots: int
    sources: Ints  # By transition: the layer that changes.
    # By [transition, way]: the three snapshots before the outcome's, and then its own; or all -1.
    times: Ints
    weighted: bool
    # Each term is multiplied by these products of two of the target's values. Value 0 is the
    # constant 1, values 1 to 4 go with the stratum's bits, and value 5 is the outcome.
    products: Ints


class Table(NamedTuple):
    """The rows of a mostly empty array, with their positions in it."""

    codes: Ints
    sums: Floats


class _Rows(NamedTuple):
    """A ``Table`` being filled, whose rows are chained by their code's hash. Row 0 ends a chain."""

    codes: Ints
    sums: Floats
    heads: Ints
    links: Ints
    used: Ints  # One number.


class _Ties(NamedTuple):
    """For each pair of nodes in a tile, a chain of the layers that ever tie it. Tie 0 ends it."""

    heads: Ints
    links: Ints
    layers: Ints
    histories: Ints  # By [tie, direction]: a bit for each snapshot.
    values: Floats  # By [tie, direction, snapshot], where that bit is set. Only with weights.


def sum_responses(
    views: RunViews, reading: Reading, changes: Changes, contrasts: Contrasts
) -> Table:
    """Sums by [product, term], with codes for [transition, target, way, stratum].

    The last runs of ``views`` are the keys of ``changes``. One more target, the last, has no ties,
    so its first stratum holds every change. Other targets' first strata hold only the changes with
    an outcome.
    """
    cuts, size = tile_cuts(views, 2 * TILE_PAIRS), _FIRST_ROWS
    size = min(size, len(reading.sources) * (reading.layers + 1) * WAYS * STRATA + 2)
    while True:
        codes, heads, links = np.zeros((3, size), np.int64)
        sums = np.zeros((size, len(reading.products), TERMS))
        rows = _Rows(codes, sums, heads, links, np.ones(1, np.int64))
        _sum_tiles(views, cuts, reading, changes, contrasts, rows)
        if rows.used[0] < size:
            return Table(codes[1 : rows.used[0]].copy(), sums[1 : rows.used[0]].copy())
        size *= 4


def _sum_tiles(
    views: RunViews,
    cuts: Ints,
    reading: Reading,
    changes: Changes,
    contrasts: Contrasts,
    rows: _Rows,
) -> None:
    """Stops early if the rows run out."""
    runs, cells = len(views.sizes), reading.layers * reading.snapshots
    starts, stops = np.zeros((2, runs), np.int64)
    offsets, table = np.zeros(runs + 1, np.int64), np.zeros((0, 2), np.uint64)
    for cut in cuts:
        advance_tile(views, 0, cut, starts, stops, offsets)
        ids, pairs, table = identify_pairs(views, 0, starts, stops, offsets[-1], table, _DIRECTION)
        most = min(offsets[cells], pairs * reading.layers) + 1
        ties = _Ties(
            np.zeros(pairs, np.int64),
            np.empty(most, np.int64),
            np.empty(most, np.int64),
            np.empty((most, 2), np.int64),
            np.empty((most * reading.weighted, 2, reading.snapshots)),
        )
        _chain_ties(views, reading, starts, offsets, ids, ties)
        firsts, spans = changes.offsets[:-1] + starts[cells:], offsets[cells:]
        scratch = np.ones(6), np.ones(TERMS), np.zeros(TERMS)
        _add_changes(reading, changes, contrasts, firsts, spans, ids, ties, rows, *scratch)
        if rows.used[0] == len(rows.codes):
            return


@borrowing_kernel
def _chain_ties(
    views: RunViews, reading: Reading, starts: Ints, offsets: Ints, pair_ids: Ints, ties: _Ties
) -> None:
    count = 0
    for run in range(reading.layers * reading.snapshots):
        layer, snapshot = run // reading.snapshots, run % reading.snapshots
        keys, weights = keys_of(views, run), weights_of(views, run)
        for place in range(offsets[run], offsets[run + 1]):
            edge = starts[run] + place - offsets[run]
            pair, direction = unsigned(pair_ids[place]), keys[unsigned(edge)] & _DIRECTION
            tie = ties.heads[pair]
            if tie == 0 or ties.layers[unsigned(tie)] != layer:
                count += 1
                ties.links[count], ties.layers[count] = tie, layer
                ties.histories[count, 0] = ties.histories[count, 1] = 0
                ties.heads[pair] = tie = count
            ties.histories[unsigned(tie), direction] |= 1 << snapshot
            if reading.weighted:
                ties.values[tie, direction, snapshot] = tie_value(weights, edge, True)


@borrowing_kernel
def _add_changes(
    reading: Reading,
    changes: Changes,
    contrasts: Contrasts,
    firsts: Ints,
    spans: Ints,
    pair_ids: Ints,
    ties: _Ties,
    rows: _Rows,
    values: Floats,
    terms: Floats,
    totals: Floats,
) -> None:
    """A transition's changes in the tile start at ``firsts``, and their ids lie in ``spans``."""
    for transition in range(len(firsts)):
        start, stop = spans[transition], spans[transition + 1]
        for place in range(start, stop):
            change, pair = unsigned(firsts[transition] + place - start), pair_ids[place]
            mutual = (place > start and pair_ids[place - 1] == pair) or (
                place + 1 < stop and pair_ids[place + 1] == pair
            )
            _set_terms(terms, changes.amounts[change], contrasts, change, mutual)
            for term in range(TERMS):
                totals[term] += terms[term]
            tie, direction = ties.heads[unsigned(pair)], changes.keys[change] & _DIRECTION
            while tie:
                if ties.layers[unsigned(tie)] != reading.sources[transition]:
                    _add_response(reading, transition, ties, tie, direction, terms, values, rows)
                tie = ties.links[unsigned(tie)]
        for way in range(WAYS):
            if start < stop and reading.times[transition, way, 3] >= 0:
                row = _row_of(rows, _code(reading, transition, reading.layers, way, signed(0)))
                for term in range(TERMS):
                    rows.sums[row, 0, term] += totals[term]
        for term in range(TERMS):
            totals[term] = 0


@borrowing_kernel
def _set_terms(terms: Floats, d: float, contrasts: Contrasts, change: int, mutual: bool) -> None:
    r, w = contrasts.values[change], contrasts.precisions[change]
    s = w * w * (1 + mutual)
    terms[D], terms[DD] = d, d * d
    terms[W], terms[WR], terms[WD], terms[WRD] = w, w * r, w * d, w * r * d
    terms[WL] = w * contrasts.lone_ends[change]
    terms[S], terms[SR], terms[SRR] = s, s * r, s * r * r


@borrowing_kernel
def _add_response(
    reading: Reading,
    transition: int,
    ties: _Ties,
    tie: int,
    direction: int,
    terms: Floats,
    values: Floats,
    rows: _Rows,
) -> None:
    own, reverse = (
        ties.histories[unsigned(tie), direction],
        ties.histories[unsigned(tie), 1 - direction],
    )
    times, products = reading.times, reading.products
    for way in range(WAYS):
        now, ago = times[transition, way, 0], times[transition, way, 1]
        earlier, later = times[transition, way, 2], times[transition, way, 3]
        if later < 0:
            continue
        stratum = own >> now & 1 | (own >> ago & 1) << 1 | (own >> earlier & 1) << 2
        stratum |= (reverse >> now & 1) << 3
        outcome = own >> later & 1
        if stratum | outcome == 0:
            continue
        code = _code(reading, transition, ties.layers[unsigned(tie)], way, stratum)
        row = unsigned(_row_of(rows, code))
        values[5] = outcome
        if reading.weighted:
            values[1] = ties.values[tie, direction, now] if stratum & 1 else 0
            values[2] = ties.values[tie, direction, ago] if stratum & 2 else 0
            values[3] = ties.values[tie, direction, earlier] if stratum & 4 else 0
            values[4] = ties.values[tie, 1 - direction, now] if stratum & 8 else 0
            values[5] = ties.values[tie, direction, later] if outcome else 0
        for product in range(len(products)):
            factor = values[unsigned(products[product, 0])] * values[unsigned(products[product, 1])]
            for term in range(TERMS):
                rows.sums[row, product, term] += factor * terms[term]


@borrowing_kernel
def _code(reading: Reading, transition: int, target: int, way: int, stratum: int) -> int:
    return ((transition * (reading.layers + 1) + target) * WAYS + way) * STRATA + stratum


@borrowing_kernel
def _row_of(rows: _Rows, code: int) -> int:
    """The row with this code, which is added if it is new. Row 0 if there is no room."""
    slot = unsigned((code * GOLDEN >> 33 & 0x7FFFFFFF) * len(rows.heads) >> 31)
    row = rows.heads[slot]
    while row and rows.codes[unsigned(row)] != code:
        row = rows.links[unsigned(row)]
    if row == 0 and rows.used[0] < len(rows.codes):
        row = rows.used[0]
        rows.codes[row], rows.links[row], rows.heads[slot] = code, rows.heads[slot], row
        rows.used[0] += 1
    return signed(row)
