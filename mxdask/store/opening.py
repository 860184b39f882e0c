"""Opening a store's current version as a network."""

import os
from dataclasses import replace
from functools import partial

import numpy as np

from mxdask.errors import StoreError
from mxdask.network import row_samples
from mxdask.network.labels import label_hashes
from mxdask.network.layout import Layout
from mxdask.network.origin import Origin, Rows
from mxdask.store import format_1
from mxdask.store.batches import Identity
from mxdask.store.contents import Contents, read_contents
from mxdask.store.folder import Folder
from mxdask.store.layouts import lasting_layout, stored_layout
from mxdask.store.manifest import Manifest, read_manifest
from mxdask.store.reading_rules import last_reading


def open_store(path: str | os.PathLike[str]) -> Layout:
    """The store as it is now. Later changes do not change what this returns."""
    folder = Folder.at(path)
    while version := folder.latest():
        try:
            return _opened(folder, read_manifest(folder, version))
        except StoreError:
            if folder.latest() == version:  # Otherwise a writer has just removed this version.
                raise
    raise StoreError(f"No write to the store {folder} has finished. Ingest the data again.")


def _opened(folder: Folder, manifest: Manifest) -> Layout:
    if manifest["format"] == 1:
        contents, layout = format_1.opened(folder, manifest)
        identities = list(format_1.identities(folder, manifest, contents).values())
    else:
        contents = read_contents(folder, manifest)
        layout = stored_layout(folder, contents)
        identities = [identity for batch in contents.batches for identity in batch.identities]
    lasting = lasting_layout(layout, contents, contents.runs)
    knows_declared = manifest["format"] > 1  # Its batches list them.
    attributes = layout.attributes if knows_declared else None
    origin = Origin(
        partial(_rows, folder, contents, layout, identities),
        layer=np.arange(layout.shape[1]),
        time=np.arange(layout.shape[0]),
        reading=last_reading(contents),
        undeclaring=frozenset(() if attributes is None else attributes.columns),
        lasting=lasting if len(lasting.runs) else None,
        stores={str(folder): manifest["state"]},
    )
    return replace(layout, origin=origin)


def _rows(folder: Folder, contents: Contents, layout: Layout, identities: list[Identity]) -> Rows:
    """Those of all the batches, so that a store saved from this one knows them too."""
    batches, timeline = contents.batches, layout.timeline
    samples = [
        sample for batch in batches if batch.has_all_nodes and (sample := batch.sample(folder))
    ]
    nodes = [ids[declared] for ids, declared in (batch.nodes(folder) for batch in batches)]
    declared = np.concatenate([np.empty(0, np.int32), *nodes])
    times = [timeline.outer_times, *(batch.times(folder) for batch in batches)]
    return Rows(
        sum(batch.rows for batch in batches) or int(layout.snapshot_edges.sum()),
        row_samples.merged(samples) if 0 < len(samples) == len(batches) else None,
        np.unique(np.concatenate(times)),
        label_hashes(layout.nodes[layout.by_stored_id(np.arange(len(layout.nodes)))[declared]]),
        label_hashes(layout.layers),
        row_samples.as_floats(timeline.labels.to_numpy()),
        identities,
    )
