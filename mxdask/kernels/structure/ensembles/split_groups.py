"""A group with too many edges for one task. Its parts count their blocks, and the counts add."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_kernel, kernel, signed
from mxdask.kernels.compiler.simd import Width
from mxdask.kernels.structure.ensembles.binomials import block_correction
from mxdask.kernels.structure.ensembles.block_counts import group_at, list_blocks
from mxdask.kernels.structure.ensembles.block_entropy import Pairs, add_entropies
from mxdask.kernels.structure.ensembles.degree_groups import GroupedLayers
from mxdask.kernels.structure.ensembles.scratch import (
    LOW,
    Scratch,
    own_slots,
    scratch_for,
    shift_for,
    stretch_for,
)


class BlockCounts(NamedTuple):
    """Each by draw. The first two add over the parts, and the rest is the same in all."""

    first_terms: Floats
    edges: Any  # A sparse array, by [draw, block].
    row_sizes: Ints  # [draw, slot]
    column_sizes: Ints
    within: bool


def count_part(part: GroupedLayers, features: Ints, pair: Pairs, draws: Ints) -> BlockCounts:
    """For one pair, on a part that has edges of one group alone."""
    from scipy.sparse import csr_array

    scratch = scratch_for(part, features, pair.uniform)
    width, (lower, higher) = len(scratch.above), part.group_classes[0].tolist()
    no_groups = part._replace(layer_groups=np.zeros_like(part.layer_groups))
    first_terms, lanes = np.zeros(len(draws)), (0,) * width
    by_draw: list[tuple[Ints, ...]] = []
    for start in range(0, len(draws), width):
        batch = draws[start : start + width]
        add_entropies(no_groups, features, pair, batch, lanes, scratch, first_terms[None, start:])
        rows, columns = (
            scratch.tally[own_slots(scratch, 0, own, width)].reshape(-1, width).T & LOW
            for own in (lower, higher)
        )
        blocks = rows.shape[1] << shift_for(columns.shape[1])
        for lane, counted in enumerate(_counted(part, blocks, len(batch), lanes, scratch)):
            by_draw.append((*counted, rows[lane], columns[lane]))
    found, counts, *sizes = zip(*by_draw, strict=True)
    entries = np.concatenate(counts), np.concatenate(found), np.cumsum([0, *map(len, found)])
    edges = csr_array(entries, (len(draws), blocks))
    return BlockCounts(first_terms, edges, np.array(sizes[0]), np.array(sizes[1]), lower == higher)


def _counted(
    part: GroupedLayers, blocks: int, draws: int, lanes: Width, scratch: Scratch
) -> Iterator[tuple[Ints, Ints]]:
    """For each draw in the lanes: the blocks that have edges, and how many."""
    edges, stretch = len(part.ends), stretch_for(blocks)
    is_dense = blocks <= min(edges, len(scratch.tables))
    found: Ints = np.zeros(
        (draws, blocks if is_dense else edges), np.uint32 if is_dense else np.int64
    )
    for start in range(0, edges, stretch):
        count = min(stretch, edges - start)
        step = _list_blocks(part, start, count, lanes, scratch)
        for lane, own in enumerate(found):
            listed = scratch.by_lane[lane * step : lane * step + count]
            if is_dense:
                _count_blocks(listed, own)
            else:
                own[start : start + count] = listed
    for own in found:
        filled, counts = (
            (np.flatnonzero(own), own[own > 0]) if is_dense else np.unique(own, return_counts=True)
        )
        yield filled, counts.astype(np.int64)


@borrowing_kernel
def _count_blocks(blocks: Ints, table: Ints) -> None:
    for edge in range(len(blocks)):
        table[blocks[edge]] += 1


@borrowing_kernel
def _list_blocks(
    part: GroupedLayers, start: int, count: int, lanes: Width, scratch: Scratch
) -> int:
    group = group_at(part, signed(0), signed(0), len(lanes), scratch)
    return list_blocks(group, part.ends[start : start + count], lanes, scratch)


def divided(counts: BlockCounts, shares: int) -> list[BlockCounts]:
    """Counts of different blocks, whose entropies add. A block's share is the same in any part."""
    if shares == 1:
        return [counts]
    owner, pieces = counts.edges.indices % shares, []
    for share in range(shares):
        edges = counts.edges.copy()
        edges.data[owner != share] = 0
        edges.eliminate_zeros()
        first_terms = counts.first_terms * (share == 0)
        pieces.append(counts._replace(first_terms=first_terms, edges=edges.copy()))
    return pieces


def added(parts: Sequence[BlockCounts]) -> BlockCounts:
    first_terms, edges = (sum(each[1:], each[0]) for each in list(zip(*parts, strict=True))[:2])
    return parts[0]._replace(first_terms=first_terms, edges=edges)


def entropies_of(counts: BlockCounts) -> Floats:
    """By [pair, draw], for the one pair."""
    totals, (_, edges, rows, columns, within) = counts.first_terms.copy(), counts
    for draw in range(len(totals)):
        own = slice(*edges.indptr[draw : draw + 2])
        blocks = edges.indices[own].astype(np.int64)
        totals[draw] += _corrections(blocks, edges.data[own], rows[draw], columns[draw], within)
    return totals[None]


@kernel
def _corrections(blocks: Ints, counts: Ints, rows: Ints, columns: Ints, within: bool) -> float:
    total, shift = 0.0, shift_for(len(columns))
    for i in range(len(blocks)):
        row, column = blocks[i] >> shift, blocks[i] & (1 << shift) - 1
        is_one_class = within and row == column
        if counts[i] > 1 or is_one_class:
            n, m = float(rows[row]), float(columns[column])
            total += block_correction(n, m, is_one_class, float(counts[i]))
    return total
