"""Writing a network's edges on the workers, a block to a file, under the store's node ids."""

import uuid
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array, Bools, Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, constant, inline, task
from mxdask.kernels.edges.keys import END_OF_KEYS
from mxdask.network.block import Block, BlockStatistics
from mxdask.network.layout import Layout
from mxdask.network.reblocking import Extent, catalogue, even_shards
from mxdask.network.shard import Shard
from mxdask.store.digests import Digests, digests_of, label_hashes
from mxdask.store.edge_files import EdgeFile
from mxdask.store.folder import EDGES, Folder
from mxdask.store.labels import Ids
from mxdask.store.manifest import CHUNKS

_ROW_GROUPS = 128  # In a full block.
_STAGED_QUANTILES = 1024


class _Destination(NamedTuple):
    """One file to write. The arrays are by run."""

    folder: Folder
    stem: str
    times: Ints
    layers: Ints
    directed: Bools
    group_rows: int


class _Written(NamedTuple):
    file: EdgeFile
    extent: Extent
    statistics: BlockStatistics
    digests: Digests


def write_edges(
    folder: Folder, write: str, layout: Layout, ids: Ids
) -> tuple[pa.Table, pd.DataFrame]:
    """The tables of the new chunks and runs; a run has its cell in the layout, and its digests."""
    place = f"{EDGES}/{write}"
    hashes = np.zeros(ids.nodes.max() + 1, np.int64)
    hashes[ids.nodes] = label_hashes(layout.nodes)
    shared = constant("labels", hashes)
    planned, renumbering = (
        list(even_shards(layout, _block_size(layout))),
        layout.by_stored_id(ids.nodes),
    )
    if (np.diff(renumbering) < 0).any() and any(extent.low for extent, _ in planned):
        # New ids scatter each block over all keys. A second pass, through files so that memory
        # stays bounded, gathers ranges of keys again, and spares every later reader the merge.
        staged = _write_all(folder, place, layout, planned, ids, renumbering, shared, True)
        files, extents, by_block, _ = zip(*staged, strict=True)
        chunks, runs = catalogue(files, extents, by_block, layout.directed)
        planned = list(even_shards(replace(layout, chunks=chunks, runs=runs)))
        renumbering = np.arange(0)
    written = _write_all(folder, place, layout, planned, ids, renumbering, shared, False)
    return _tables(written)


def _block_size(layout: Layout) -> int:
    """A network that would fill about one block gets two, so that two tasks write and read it."""
    size = setting("block-edges")
    return min(size, max(int(0.55 * layout.snapshot_edges.sum()), size // 8, 1))


def _write_all(
    folder: Folder,
    place: str,
    layout: Layout,
    planned: list[tuple[Extent, Task]],
    ids: Ids,
    renumbering: Ints,
    hashes: Task,
    staged: bool,
) -> list[_Written]:
    unchanged = np.array_equal(renumbering, np.arange(len(renumbering)))
    new_ids = None if unchanged else constant("labels", renumbering.astype(np.int32))
    group_rows = max(setting("block-edges") // _ROW_GROUPS, 8)
    tasks = []
    folder.make(place)
    for number, (extent, shard) in enumerate(planned):
        times, layers = layout.times_of(extent.cells), layout.layers_of(extent.cells)
        directed, stem = layout.directed[layers], f"{place}/{number:06}"
        destination = _Destination(
            folder, stem, ids.times[times], ids.layers[layers], directed, group_rows
        )
        block = inline(Shard.as_block, shard)
        if new_ids is not None:
            block = inline(Block.rekeyed, block, directed, new_ids)
        tasks.append(
            task("write-edges", _write, destination, extent, block, hashes, unchanged, staged)
        )
    written = [each for each in compute(tasks, "Writing") if each is not None]
    wanted = {each.file.name for each in written}
    found = {f"{place}/{name}" for name in folder.names(place)}
    if not wanted <= found:
        raise FileNotFoundError("the files that the workers wrote are not there")
    for name in found - wanted:  # From the first pass, or from a worker that died.
        folder.remove(name)
    return written


def _write(
    destination: _Destination,
    extent: Extent,
    block: Block,
    hashes: Ints,
    same_keys: bool,
    staged: bool,
) -> _Written | None:
    keys = block.keys
    if not len(keys):
        return None
    if not same_keys and (extent.low, extent.high) != (0, END_OF_KEYS):
        extent = Extent(extent.cells, int(keys.min()) & -2, (int(keys.max()) | 1) + 1)
    statistics = block.statistics()
    if staged:  # Blocks that all overlap need more quantiles to be cut into as many parts.
        statistics = statistics._replace(
            quantiles=np.sort(keys[:: len(keys) // _STAGED_QUANTILES | 1]) & -2
        )
    # A task may run twice, even both at once, so each attempt has a file of its own.
    name = f"{destination.stem}-{uuid.uuid4().hex[:8]}.parquet"
    file = EdgeFile.write(
        destination.folder,
        name,
        block,
        destination.times,
        destination.layers,
        destination.group_rows,
    )
    return _Written(file, extent, statistics, digests_of(block, destination.directed, hashes))


def _tables(written: list[_Written]) -> tuple[pa.Table, pd.DataFrame]:
    chunks = [
        {
            "file": file.name,
            "checksum": file.checksum,
            "low": extent.low,
            "high": extent.high,
            "edges": statistics.edges.sum(),
            "runs": len(extent.cells),
            "weighted": statistics.weighted,
            "marks": statistics.quantiles,
        }
        for file, extent, statistics, _ in written
    ]

    def joined(parts: list[Array]) -> Array:
        return np.concatenate([np.empty(0, np.int64), *parts])

    counts = [len(each.extent.cells) for each in written]
    runs = pd.DataFrame(
        {
            "chunk": np.repeat(np.arange(len(written)), counts),
            "run": joined([np.arange(count) for count in counts]),
            "cell": joined([each.extent.cells for each in written]),
            "edges": joined([each.statistics.edges for each in written]),
            "loops": joined([each.statistics.loops for each in written]),
            "digest": joined([each.digests.exact for each in written]),
            "shape": joined([each.digests.shapes for each in written]),
            "projection": joined([each.digests.projections for each in written]).astype(float),
        }
    )
    return pa.Table.from_pylist(chunks, CHUNKS), runs[runs.edges > 0]
