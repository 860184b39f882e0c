"""From a store's tables to a ``Layout``. No edge is read until a task needs it."""

import os

import numpy as np

from mxdask.arrays import Ints
from mxdask.errors import StoreError
from mxdask.network.layout import RUN, Layout
from mxdask.store.digests import StoredChunk
from mxdask.store.edge_files import EdgeFile
from mxdask.store.fingerprints import store_fingerprints
from mxdask.store.folder import Folder
from mxdask.store.manifest import Contents, read_contents


def open_store(path: str | os.PathLike[str]) -> Layout:
    """The store as it is now. Later appends do not change what this returns."""
    folder = Folder.at(path)
    while version := folder.latest():
        try:
            return _layout(folder, read_contents(folder, version))
        except StoreError:
            if folder.latest() == version:  # Otherwise a writer has just replaced the tables.
                raise
    raise StoreError(f"No write to the store {folder} has finished. Ingest the data again.")


def _positions(ids: Ints) -> Ints:
    positions = np.empty(len(ids), np.int32)
    positions[ids] = np.arange(len(ids))
    return positions


def _layout(folder: Folder, contents: Contents) -> Layout:
    labels, table = contents.labels, contents.runs
    runs = np.empty(len(table), RUN)
    for name in ("chunk", "run", "edges", "loops"):
        runs[name] = table[name]
    runs["time"] = _positions(labels.ids.times)[table["time"]]
    runs["layer"] = _positions(labels.ids.layers)[table["layer"]]
    runs["directed"] = labels.directed[runs["layer"]]
    in_order = (np.diff(labels.ids.nodes) > 0).all()
    return Layout(
        labels.nodes,
        labels.layers,
        labels.directed,
        labels.timeline,
        _chunks(folder, contents),
        runs,
        node_positions=None if in_order else _positions(labels.ids.nodes),
        attributes=labels.attributes,
        notes=labels.notes,
        files=dict.fromkeys(store_fingerprints(contents), str(folder)),
    )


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
