"""Stores of format 1. They open as they are, and the first change to one makes it format 2.

Each of its writes becomes a batch. Format 1 did not say which nodes a write brought, so its edges
are read once to find out.
"""

from dataclasses import replace

import numpy as np

from mxdask.arrays import Array, Bools
from mxdask.network.layout import Layout
from mxdask.network.row_samples import as_floats
from mxdask.store.attributes import write_attributes
from mxdask.store.axes import Layers, defining_times, positions_by_id
from mxdask.store.batches import Batch, Identity, write_labels
from mxdask.store.contents import CHUNKS, Contents, read_axes
from mxdask.store.digests import totals
from mxdask.store.folder import Folder, version_of, write_of
from mxdask.store.layouts import linked_nodes, stored_layout
from mxdask.store.manifest import Manifest
from mxdask.store.nodes import Nodes, Segment, read_nodes, write_nodes
from mxdask.store.tables import Draft, File, read_table


def _file(manifest: Manifest, name: str) -> File:
    return File(*manifest["tables"][name])


def edge_files(folder: Folder, manifest: Manifest) -> list[str]:
    return list(read_table(folder, _file(manifest, "chunks"))["file"].to_pylist())


def without_batches(folder: Folder, manifest: Manifest) -> Contents:
    """Contents that serve only for reading."""
    files = {name: _file(manifest, name) for name in manifest["tables"]}
    chunks = read_table(folder, files["chunks"]).cast(CHUNKS)
    runs = read_table(folder, files["runs"]).to_pandas()
    writes = [version_of(write_of(name)) for name in chunks["file"].to_pylist()]
    return Contents(
        read_axes(folder, files, manifest["time"]),
        Nodes([Segment(0, files["nodes"], None)], 0, False),
        None,
        chunks,
        runs.assign(batch=np.array(writes, np.int64)[runs["chunk"]], hidden=False),
        [],
        tuple(manifest["notes"]),
    )


def opened(folder: Folder, manifest: Manifest) -> tuple[Contents, Layout]:
    contents = without_batches(folder, manifest)
    layout = stored_layout(folder, contents)
    if "attributes" in manifest["tables"]:
        attributes = read_table(folder, _file(manifest, "attributes")).to_pandas()
        layout = replace(layout, attributes=attributes.set_axis(layout.nodes))
    return contents, layout


def identities(folder: Folder, manifest: Manifest, contents: Contents) -> dict[int, Identity]:
    """Of each write that brought edges, by version."""
    table = read_table(folder, _file(manifest, "batches")).to_pandas()
    labels = contents.axes.timeline.labels[positions_by_id(contents.axes.time_ids)]
    found = {}
    for version, own in table.groupby("version"):
        first, last = (float(as_floats(own[end].to_numpy())[0]) for end in ("first", "last"))
        sums = totals(labels[own["time"]], own["shape"].to_numpy(), own["projection"].to_numpy())
        found[int(version)] = Identity(first, last, *sums, None)
    return found


def upgraded(draft: Draft, manifest: Manifest) -> Contents:
    folder = draft.folder
    contents, layout = opened(folder, manifest)
    labels, ids = read_nodes(folder, contents.nodes.segments)
    axes, runs, attributes = contents.axes, contents.runs, layout.attributes
    first, last = as_floats(axes.timeline.outer_times[[0, -1]]).tolist()
    known = identities(folder, manifest, contents)
    known = known or {version_of(manifest["write"]): Identity(first, last, 0, 0, None)}
    described = np.zeros(len(ids), bool) if attributes is None else attributes.notna().any(axis=1)
    unused_nodes, unused_layers = np.ones(len(ids), bool), np.ones(layout.shape[1], bool)
    batches: list[Batch] = []
    for version, identity in reversed(known.items()):
        own = (runs["batch"] == version).to_numpy()
        nodes = linked_nodes(replace(layout, runs=layout.runs[own]))
        layers = np.isin(axes.layer_ids, runs["layer"][own])
        unused_nodes &= ~nodes
        unused_layers &= ~layers
        if version == min(known):  # It gets whatever has no edge.
            nodes, layers = nodes | unused_nodes, layers | unused_layers
        times = _times_of(layout, own, identity)
        own_layers = Layers(layout.layers[layers], layout.directed[layers])
        tables = write_labels(draft, ids[nodes], np.asarray(described)[nodes], own_layers, times)
        if attributes is not None and (
            file := write_attributes(draft, attributes[nodes], ids[nodes])
        ):
            tables["attributes"] = file
        edges, span = int(runs["edges"][own].sum()), (identity.first, identity.last)
        name = f"batch-{version}"
        batches.insert(0, Batch(version, name, [], edges, *span, [identity], None, None, tables))
    return replace(
        contents,
        nodes=write_nodes(draft, labels, ids),
        attributes=write_attributes(draft, attributes, ids),
        batches=batches,
    )


def _times_of(layout: Layout, own: Bools, identity: Identity) -> Array:
    """What is still known of the times of the write that has these runs."""
    timeline = layout.timeline
    times = defining_times(timeline)
    if timeline.period is None:
        is_others = layout.snapshot_edges > 0
        is_others[layout.runs["time"][own]] = False
        times = times[~is_others]  # Its own snapshots, and the empty ones.
    exact, ends = as_floats(times), np.array([identity.first, identity.last])
    ends = ends.astype(np.int64) if times.dtype.kind == "M" else ends
    inside = (exact >= identity.first) & (exact <= identity.last)
    return np.union1d(times[inside], ends.astype(times.dtype))
