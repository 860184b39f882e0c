"""From a store's contents to a ``Layout``. No edge is read until a task needs it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mxdask.arrays import Array, Bools, Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import combine, task
from mxdask.network.labels import as_index
from mxdask.network.layout import RUN, Layout
from mxdask.network.reblocking import even_shards
from mxdask.network.row_samples import as_floats
from mxdask.network.shard import Shard
from mxdask.network.timeline import Timeline
from mxdask.store.attributes import read_attributes
from mxdask.store.axes import positions_by_id
from mxdask.store.contents import LASTING, Contents
from mxdask.store.digests import StoredChunk
from mxdask.store.edge_files import EdgeFile
from mxdask.store.folder import Folder
from mxdask.store.nodes import read_nodes


def stored_layout(folder: Folder, contents: Contents) -> Layout:
    labels, ids = read_nodes(folder, contents.nodes.segments)
    nodes, attributes = as_index(labels, "node"), None
    if contents.attributes:
        attributes = read_attributes(folder, contents.attributes).reindex(ids).set_axis(nodes)
    shown = contents.runs[~contents.runs["hidden"]]
    runs = np.concatenate([placed(contents, shown), _lasting_runs(contents)])
    in_order = np.array_equal(ids, np.arange(len(ids), dtype=ids.dtype))
    return Layout(
        nodes,
        *contents.axes.layers,
        contents.axes.timeline,
        _chunks(folder, contents),
        runs,
        node_positions=None if in_order else positions_by_id(ids),
        attributes=attributes,
        notes=contents.notes,
    )


def placed(contents: Contents, table: pd.DataFrame) -> Array:
    """Some of a store's runs as a ``Layout`` has them. Lasting ones are left out."""
    table = table[table["time"] != LASTING]
    return _as_runs(contents, table, positions_by_id(contents.axes.time_ids)[table["time"]])


def lasting_layout(layout: Layout, contents: Contents, table: pd.DataFrame) -> Layout:
    """The lasting ones among these runs, as a static network."""
    runs = _as_runs(contents, table[table["time"] == LASTING], 0)
    return replace(layout, timeline=Timeline.static(), runs=runs)


def _as_runs(contents: Contents, table: pd.DataFrame, times: Ints | int) -> Array:
    runs = np.empty(len(table), RUN)
    for name in ("chunk", "run", "edges", "loops"):
        runs[name] = table[name]
    runs["time"], runs["layer"] = times, positions_by_id(contents.axes.layer_ids)[table["layer"]]
    runs["directed"] = contents.axes.layers.directed[runs["layer"]]
    return runs


def _lasting_runs(contents: Contents) -> Array:
    """Each lasting run, once in every snapshot after its batch's last."""
    table = contents.runs[contents.runs["time"] == LASTING]
    starts = as_floats(contents.axes.timeline.labels.to_numpy())
    lasts = {batch.id: batch.last for batch in contents.batches}
    firsts = np.searchsorted(starts, [lasts[batch] for batch in table["batch"]], side="right")
    counts = len(starts) - firsts
    rows = np.repeat(np.arange(len(table)), counts)
    times = np.arange(len(rows)) + (len(starts) - np.cumsum(counts))[rows]
    return _as_runs(contents, table.iloc[rows], times)


def _chunks(folder: Folder, contents: Contents) -> list[StoredChunk]:
    table, runs = contents.chunks, contents.runs
    quantiles = table["marks"].combine_chunks()
    keys, key_starts = np.array(quantiles.values), quantiles.offsets.to_pylist()
    run_starts = np.concatenate([[0], np.cumsum(table["runs"].to_numpy())])
    digests = np.zeros(run_starts[-1], np.int64)
    digests[run_starts[runs["chunk"]] + runs["run"].to_numpy()] = runs["digest"]
    return [
        StoredChunk(
            source=EdgeFile(folder, row["file"], row["checksum"]),
            low=row["low"],
            high=row["high"],
            quantiles=keys[key_starts[i] : key_starts[i + 1]],
            edges=row["edges"],
            weighted=row["weighted"],
            digests=digests[run_starts[i] : run_starts[i + 1]],
        )
        for i, row in enumerate(table.drop_columns("marks").to_pylist())
    ]


def linked_nodes(layout: Layout) -> Bools:
    """Whether each node has an edge. All edges are read for this."""
    positions = layout.by_stored_id(np.arange(len(layout.nodes)))
    tasks = [
        task("mark-nodes", Shard.linked, shard, len(positions)) for _, shard in even_shards(layout)
    ]
    linked = np.zeros(len(layout.nodes), bool)
    if tasks:
        (by_id,) = compute([combine("mark-nodes", np.logical_or.reduce, tasks)], "Finding nodes")
        linked[positions[by_id]] = True
    return linked
