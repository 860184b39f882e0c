"""The network among some of its nodes, made lazily.

The kept nodes are numbered again in the same order, which keeps every run of keys sorted. So a task
only filters the blocks that it reads anyway, and a range of keys stays one range.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Bools, Ints
from mxdask.checks import as_list, unknown
from mxdask.errors import OptionError
from mxdask.execution.tasks import constant
from mxdask.kernels.edges.keys import END_OF_KEYS, FIRST_PAIR, arc_keys, endpoints
from mxdask.network.block import Block
from mxdask.network.layout import Chunk, Layout

_INTEGER = re.compile("0|-?[1-9][0-9]{0,18}")  # As Python writes one of 64 bits.


class KeptNodes:
    """Converts bounds on keys between the old ids and the new, with the same edges on each side."""

    def __init__(self, is_kept: Bools) -> None:
        self._old_ids = np.append(np.flatnonzero(is_kept), len(is_kept))
        new_ids = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
        self.shared_ids = constant("node-ids", new_ids.astype(np.int32))

    def new_keys(self, bounds: Ints) -> Ints:
        old = self._old_ids
        higher, lower = np.searchsorted(old[:-1], [bounds >> 32, (bounds & 0xFFFFFFFF) >> 1])
        pairs = higher << 32 | np.where(old[higher] == bounds >> 32, lower, 0) << 1
        pairs = np.where(higher > 0, pairs, FIRST_PAIR)
        pairs = np.where(bounds < END_OF_KEYS, pairs, END_OF_KEYS)
        return np.asarray(np.where(bounds < FIRST_PAIR, lower << 1, pairs))

    def old_key(self, bound: int) -> int:
        if bound in (0, END_OF_KEYS):
            return bound
        higher, lower = self._old_ids.take([bound >> 32, (bound & 0xFFFFFFFF) >> 1], mode="clip")
        return int((higher << 32 if bound >= FIRST_PAIR else 0) | lower << 1)


@dataclass(frozen=True, eq=False)
class ChunkAmong(Chunk):
    """The edges of another chunk that join kept nodes. Its range of keys is in their new ids."""

    whole: Chunk
    nodes: KeptNodes


def among(block: Block, new_ids: Ints) -> Block:
    block = block.packed()
    sources, targets = (new_ids[ends] for ends in endpoints(block.keys))
    kept = (sources >= 0) & (targets >= 0)
    return replace(block.where(kept), keys=arc_keys(sources[kept], targets[kept]))


def with_nodes(layout: Layout, is_kept: Bools) -> Layout:
    if is_kept.all():
        return layout
    by_id, positions = layout.by_stored_id(is_kept), layout.node_positions
    nodes = KeptNodes(by_id)
    chunks = [_chunk_among(chunk, nodes) for chunk in layout.chunks]
    may_hold_edges = np.array([chunk.low < chunk.high for chunk in chunks], bool)
    if positions is not None:
        positions = (np.cumsum(is_kept) - 1).astype(np.int32)[positions[by_id]]
    origin = layout.origin and replace(layout.origin, has_all_nodes=False)
    if origin and origin.lasting:
        origin = replace(origin, lasting=with_nodes(origin.lasting.with_nodes_of(layout), is_kept))
    return replace(
        layout,
        nodes=layout.nodes[is_kept],
        chunks=chunks,
        runs=layout.runs[may_hold_edges[layout.runs["chunk"]]],
        node_positions=positions,
        counted=False,
        attributes=None if layout.attributes is None else layout.attributes[is_kept],
        origin=origin,
    )


def _chunk_among(chunk: Chunk, nodes: KeptNodes) -> ChunkAmong:
    keys = nodes.new_keys(np.append([chunk.low, chunk.high], chunk.quantiles))
    low, high = keys[:2].tolist()
    return ChunkAmong(chunk.source, low, high, keys[2:], chunk.edges, chunk.weighted, chunk, nodes)


def node_mask(nodes: pd.Index, wanted: Any) -> Bools:
    """Which nodes are meant by labels, or by a mask. A label may also be written as text."""
    if isinstance(wanted, xr.DataArray) and wanted.dims == ("node",):
        wanted = wanted.to_series()
    values = pd.Index(wanted if np.ndim(wanted) == 1 else as_list(wanted), tupleize_cols=False)
    if values.inferred_type == "boolean":
        is_kept = values.to_numpy(bool, na_value=False)
        if isinstance(wanted, pd.Series):
            return node_mask(nodes, wanted.index[is_kept])
        if len(is_kept) != len(nodes):
            raise OptionError(
                f"node: the mask has {len(is_kept):,} values for {len(nodes):,} nodes. Give one "
                "for each of net.nodes, or give labels.",
                "node",
            )
    else:
        is_kept = np.bincount(known_positions(nodes, values, "node"), minlength=len(nodes)) > 0
    if not is_kept.any():
        raise OptionError("Select at least one node.", "node")
    return np.asarray(is_kept)


def positions_of(nodes: pd.Index, labels: pd.Index) -> Ints:
    """Each label's position, or -1. A number and its text are the same label."""
    if nodes.dtype.kind != "i":
        labels = labels.astype(str)
    elif labels.dtype.kind not in "iuf":
        labels = pd.Index([int(x) if _INTEGER.fullmatch(x) else x for x in map(str, labels)])
    return np.asarray(nodes.get_indexer(labels))


def known_positions(nodes: pd.Index, labels: Sequence[Any] | pd.Index, option: str) -> Ints:
    """The same for an option's labels, which must all be nodes."""
    positions = positions_of(nodes, pd.Index(labels, tupleize_cols=False))
    if (positions < 0).any():
        raise OptionError(unknown("node", list(labels)[positions.argmin()], nodes), option)
    return positions
