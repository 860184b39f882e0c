"""Tokens: hashes that name a call or a network's content, so that a result is computed once."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mxdask.network.labels import label_hashes
from mxdask.network.layout import Layout
from mxdask.store.digests import snapshot_digests
from mxdask.sweeps.files import as_json


def token(*parts: Any) -> str:
    hashed = hashlib.blake2b(digest_size=16)
    for part in parts:
        data = (
            part.tobytes()
            if isinstance(part, np.ndarray)
            else as_json(part, sort_keys=True).encode()
        )
        hashed.update(len(data).to_bytes(8, "little") + data)
    return hashed.hexdigest()


class Content(NamedTuple):
    edges: list[str]  # By snapshot: its edges and the list of layers. Not the list of nodes.
    snapshots: list[str]  # By snapshot: also its label, and every node.
    whole: str


def content_of(layout: Layout) -> Content:
    timeline, attributes = layout.timeline, layout.attributes
    layers = token(layout.layers.tolist(), layout.directed)
    nodes = token(layout.nodes.dtype.kind in "iu", label_hashes(layout.nodes))
    if attributes is not None:
        rows = pd.util.hash_pandas_object(attributes.astype(str).reset_index(drop=True))
        nodes = token(nodes, attributes.dtypes.astype(str).to_dict(), rows.to_numpy())
    edges = [token(layers, each) for each in snapshot_digests(layout)]
    frame = token(nodes, timeline.kind, timeline.period)
    # A period can close with no new edge of its own.
    states = [
        partial or ("open" if still_open else False)
        for partial, still_open in zip(timeline.partial.tolist(), timeline.open, strict=True)
    ]
    described = zip(edges, timeline.labels.tolist(), states, strict=True)
    snapshots = [token(frame, snapshot) for snapshot in described]
    return Content(edges, snapshots, token(snapshots))
