"""Writing a network's edges on the workers, a block to a file, under the store's node ids."""

import uuid
from dataclasses import replace
from functools import partial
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
from mxdask.network.labels import label_hashes
from mxdask.network.layout import Layout
from mxdask.network.reblocking import Extent, catalogue, even_shards
from mxdask.network.shard import Shard
from mxdask.store.contents import CHUNKS
from mxdask.store.digests import Digests, digests_of
from mxdask.store.edge_files import EdgeFile
from mxdask.store.folder import EDGES, Folder
from mxdask.store.tables import Draft

_ROW_GROUPS = 128  # In a full block.
_STAGED_QUANTILES = 1024


class Ids(NamedTuple):
    """What is to stand for each of a layout's snapshots, layers and nodes in the files."""

    times: Ints
    layers: Ints
    nodes: Ints | None  # None if its keys hold the store's ids already.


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
    heaviest: float


def write_edges(draft: Draft, layout: Layout, ids: Ids) -> tuple[pa.Table, pd.DataFrame]:
    """The tables of the new chunks and runs. A run also has its ``cell`` in the layout, its
    ``shape`` and ``projection`` (see ``Digests``), and the ``heaviest`` weight of its block."""
    hashes = label_hashes(layout.nodes)
    planned = list(even_shards(layout, _block_size(layout)))
    new_ids = None if ids.nodes is None else layout.by_stored_id(ids.nodes).astype(np.int32)
    if new_ids is not None and np.array_equal(new_ids, np.arange(len(new_ids))):
        new_ids = None
    write_all = partial(_write_all, draft, layout, ids)
    if new_ids is None or (np.diff(new_ids) > 0).all() or not any(e.low for e, _ in planned):
        written = write_all(planned, new_ids, layout.by_stored_id(hashes), staged=False)
    else:
        # New ids scatter each block over all keys. A second pass, through files so that memory
        # stays bounded, gathers ranges of keys again, and spares every later reader the merge.
        staged = write_all(planned, new_ids, layout.by_stored_id(hashes), staged=True)
        files, extents, by_block, *_ = zip(*staged, strict=True)
        chunks, runs = catalogue(files, extents, by_block, layout.directed)
        planned = list(even_shards(replace(layout, chunks=chunks, runs=runs)))
        by_new_id = np.zeros(new_ids.max() + 1, np.int64)
        by_new_id[ids.nodes] = hashes
        written = write_all(planned, None, by_new_id, staged=False)
    chunks_table, runs_table = _tables(written)
    cells = runs_table["cell"].to_numpy()
    times, layers = ids.times[layout.times_of(cells)], ids.layers[layout.layers_of(cells)]
    return chunks_table, runs_table.assign(time=times, layer=layers, hidden=False)


def _block_size(layout: Layout) -> int:
    """A network that would fill about one block gets two, so that two tasks write and read it."""
    size = setting("block-edges")
    return min(size, max(int(0.55 * layout.snapshot_edges.sum()), size // 8, 1))


def _write_all(
    draft: Draft,
    layout: Layout,
    ids: Ids,
    planned: list[tuple[Extent, Task]],
    new_ids: Ints | None,
    node_hashes: Ints,
    staged: bool,
) -> list[_Written]:
    """``new_ids`` and ``node_hashes`` go by the ids that the planned shards hold."""
    folder, place = draft.folder, f"{EDGES}/{draft.write}"
    shared = constant("labels", (new_ids, node_hashes))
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
        tasks.append(task("write-edges", _write, destination, extent, block, shared, staged))
    written = [each for each in compute(tasks, "Writing") if each is not None]
    found = {f"{place}/{name}" for name in folder.names(place)}
    if not {each.file.name for each in written} <= found:
        raise FileNotFoundError("the files that the workers wrote are not there")
    draft.written |= found  # With those of a worker that died, so that they are removed.
    return written


def _write(
    destination: _Destination,
    extent: Extent,
    block: Block,
    nodes: tuple[Ints | None, Ints],
    staged: bool,
) -> _Written | None:
    new_ids, hashes = nodes
    digests = digests_of(block, destination.directed, hashes)
    if new_ids is not None:
        block = block.rekeyed(destination.directed, new_ids)
    keys = block.keys
    if not len(keys):
        return None
    if new_ids is not None and (extent.low, extent.high) != (0, END_OF_KEYS):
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
    heaviest = 1.0 if block.weights is None else float(block.weights.max())
    return _Written(file, extent, statistics, digests, heaviest)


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
        for file, extent, statistics, *_ in written
    ]

    def joined(parts: list[Array]) -> Array:
        return np.concatenate([np.empty(0, np.int64), *parts])

    counts = np.array([len(each.extent.cells) for each in written], np.int64)
    runs = pd.DataFrame(
        {
            "chunk": np.repeat(np.arange(len(written)), counts),
            "heaviest": np.repeat([each.heaviest for each in written], counts),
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
