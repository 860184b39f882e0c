"""A store's nodes: each label has an id, which stands for it in the files of edges.

The labels lie in a few segments, each sorted, and each far smaller than the one before. An append
reads only the row groups that could hold its own labels, and writes only the small segments.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mxdask.arrays import Bools, Ints
from mxdask.errors import LimitError
from mxdask.filesystems import as_os_errors
from mxdask.kernels.edges.keys import MAX_NODES
from mxdask.network.labels import TEXT, settled
from mxdask.store.folder import Folder
from mxdask.store.tables import Draft, File, read_table

GROUP_ROWS = 1 << 13
_GROUPS_AT_ONCE = 128
_GROWTH = 8  # A segment is merged with the one before when that is not this many times larger.


class Segment(NamedTuple):
    rows: int
    table: File  # Of id and label.
    firsts: File | None  # The first label of each row group, if there are several.


class Nodes(NamedTuple):
    segments: list[Segment]
    next_id: int
    are_text: bool

    @classmethod
    def from_json(cls, segments: list[Any], next_id: int, are_text: bool) -> "Nodes":
        own = [
            Segment(rows, File(*table), first and File(*first)) for rows, table, first in segments
        ]
        return cls(own, next_id, are_text)

    @property
    def total(self) -> int:
        return sum(segment.rows for segment in self.segments)

    @property
    def files(self) -> list[File]:
        return [file for each in self.segments for file in (each.table, each.firsts) if file]


def write_nodes(draft: Draft, labels: pa.Array, ids: Ints) -> Nodes:
    """The labels must be sorted."""
    return Nodes([_write_segment(draft, labels, ids)], int(ids.max()) + 1, labels.type == TEXT)


def read_nodes(folder: Folder, segments: list[Segment]) -> tuple[pa.Array, Ints]:
    """The labels, sorted, and their ids."""
    merged = _read_segment(folder, segments[-1])
    for segment in reversed(segments[:-1]):
        merged = _merged(_read_segment(folder, segment), merged)
    return merged


def with_labels(draft: Draft, nodes: Nodes, labels: pa.Array) -> tuple[Nodes, Ints]:
    """The nodes once these sorted labels are among them, and the id of each of the labels."""
    if labels.type == TEXT and not nodes.are_text:
        known, ids = read_nodes(draft.folder, nodes.segments)
        nodes = write_nodes(draft, *_sorted(known.cast(TEXT), ids))
    order: Ints = np.arange(len(labels))
    if nodes.are_text and labels.type != TEXT:
        labels, order = _sorted(labels.cast(TEXT), order)
    ids = np.max([_find(draft.folder, segment, labels) for segment in nodes.segments], axis=0)
    new = np.flatnonzero(ids < 0)
    next_id = nodes.next_id + len(new)
    if next_id > MAX_NODES:
        raise LimitError(f"The store would have {next_id:,} nodes; the limit is {MAX_NODES:,}.")
    ids[new] = np.arange(nodes.next_id, next_id)
    if len(new):
        segments, last = list(nodes.segments), (labels.take(new), ids[new])
        while segments and segments[-1].rows < _GROWTH * len(last[0]):
            last = _merged(_read_segment(draft.folder, segments.pop()), last)
        nodes = Nodes([*segments, _write_segment(draft, *last)], next_id, nodes.are_text)
    as_given = np.empty_like(ids)
    as_given[order] = ids
    return nodes, as_given


def only(draft: Draft, nodes: Nodes, kept: Bools) -> Nodes:
    """The nodes whose ids are marked. If only integers are left, they stop being text."""
    if kept.sum() == nodes.total:
        return nodes
    labels, ids = read_nodes(draft.folder, nodes.segments)
    labels, ids = labels.filter(kept[ids]), ids[kept[ids]]
    if (numbers := settled(labels)).type != labels.type:
        labels, ids = _sorted(numbers, ids)
    return write_nodes(draft, labels, ids)


def _sorted(labels: pa.Array, ids: Ints) -> tuple[pa.Array, Ints]:
    order = pc.sort_indices(labels).to_numpy()
    return labels.take(order), ids[order]


def _write_segment(draft: Draft, labels: pa.Array, ids: Ints) -> Segment:
    columns = {"id": ids.astype(np.int32), "label": labels}
    table = draft.table("nodes", columns, row_group_size=GROUP_ROWS, write_page_checksum=True)
    firsts = labels.take(np.arange(0, len(labels), GROUP_ROWS))
    index = draft.table("node-index", {"label": firsts}) if len(firsts) > 1 else None
    return Segment(len(labels), table, index)


def _read_segment(folder: Folder, segment: Segment) -> tuple[pa.Array, Ints]:
    table = read_table(folder, segment.table)
    return table["label"].combine_chunks(), table["id"].to_numpy()


def _count_up_to(known: pa.Array, labels: pa.Array) -> Ints:
    """How many of the sorted ``known`` are at most each label: a binary search for all at once."""
    counts, step = np.zeros(len(labels), np.int64), 1 << len(known).bit_length()
    while step := step >> 1:
        trial = np.minimum(counts + step, len(known))
        counts = np.where(pc.less_equal(known.take(trial - 1), labels), trial, counts)
    return counts


def _merged(*sides: tuple[pa.Array, Ints]) -> tuple[pa.Array, Ints]:
    """Two sorted sets of labels, which share none, as one."""
    (few, few_ids), (many, many_ids) = sorted(sides, key=lambda side: len(side[0]))
    order = np.arange(len(many) + len(few), dtype=np.int32)
    order = np.insert(order[: len(many)], _count_up_to(many, few), order[len(many) :])
    return pa.concat_arrays([many, few]).take(order), np.concatenate([many_ids, few_ids])[order]


def _find(folder: Folder, segment: Segment, labels: pa.Array) -> Ints:
    """The id of each of the sorted labels, or -1 if it is not in this segment."""
    ids = np.full(len(labels), -1)

    def look_in(table: pa.Table, start: int, stop: int) -> None:
        places = pc.index_in(table["label"], labels[start:stop])
        ids[start + places.drop_null().to_numpy()] = table["id"].filter(places.is_valid())

    if segment.firsts is None:
        look_in(read_table(folder, segment.table), 0, len(labels))
        return ids
    firsts = read_table(folder, segment.firsts)["label"].combine_chunks()
    group_of = _count_up_to(firsts, labels) - 1
    groups = np.unique(group_of[group_of >= 0])
    try:
        with as_os_errors(), folder.open(segment.table.name) as source:
            file = pq.ParquetFile(
                source, pre_buffer=not folder.is_local, page_checksum_verification=True
            )
            for at in range(0, len(groups), _GROUPS_AT_ONCE):
                some = groups[at : at + _GROUPS_AT_ONCE].tolist()
                table = file.read_row_groups(some, use_threads=False)
                look_in(table, *np.searchsorted(group_of, [some[0], some[-1] + 1]).tolist())
    except (OSError, LookupError, pa.ArrowException) as error:
        raise folder.damaged(segment.table.name, error) from None
    return ids
