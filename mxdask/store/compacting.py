"""Merging what many appends wrote, so that a task reads one run where it read dozens.

Where several batches share a layer and snapshot, their own runs stay beside the merged one, hidden.
So any batch can still be replaced or dropped.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from mxdask.execution.settings import setting
from mxdask.store.contents import CELL, LASTING, MERGED, Contents, in_cells_of
from mxdask.store.edge_writing import Ids, write_edges
from mxdask.store.folder import write_of
from mxdask.store.layouts import placed, stored_layout
from mxdask.store.tables import Draft


def compacted(draft: Draft, contents: Contents) -> Contents | None:
    """None if nothing would be gained."""
    runs, axes = contents.runs, contents.axes
    chosen = in_cells_of(runs, _worth_rewriting(contents))
    if not chosen.any():
        return None
    old = runs[chosen & ~runs["hidden"]]
    layout = replace(stored_layout(draft.folder, contents), runs=placed(contents, old))
    chunks, new = write_edges(draft, layout, Ids(axes.time_ids, axes.layer_ids, None))

    owners = runs[chosen & (runs["batch"] != MERGED)].groupby(CELL)["batch"].agg(["min", "max"])
    cells = pd.MultiIndex.from_frame(new[CELL])
    owner = owners["min"].where(owners["min"] == owners["max"], MERGED)
    # A cell keeps the sum of its digests, so that sweeps have nothing to compute again.
    digests = old.groupby(CELL)["digest"].sum().loc[cells].to_numpy() * ~cells.duplicated()
    new = new.assign(batch=owner.loc[cells].to_numpy(), digest=digests)
    is_shared = in_cells_of(runs, new[new["batch"] == MERGED]) & (runs["batch"] != MERGED)
    runs = runs.assign(hidden=runs["hidden"] | is_shared)[~chosen | is_shared]
    return contents.with_runs(runs).with_more(chunks, new)


def _worth_rewriting(contents: Contents) -> pd.DataFrame:
    """The runs of cells that are in parts, of files with dropped edges, and of small files."""
    runs, chunks = contents.runs, contents.chunks
    sizes = chunks["edges"].to_numpy()
    has_waste = np.bincount(runs["chunk"], runs["edges"], len(sizes)) < sizes
    writes = pd.factorize(np.array(list(map(write_of, chunks["file"].to_pylist()))))[0]
    shown = runs[~runs["hidden"] & (runs["time"] != LASTING)]
    shown = shown.assign(write=writes[shown["chunk"]])
    is_small = sizes[shown["chunk"]] < setting("block-edges") / 8
    in_parts = shown.groupby(CELL)["write"].transform("nunique") > 1
    are_scattered = shown["write"][is_small].nunique() > 1
    return shown[in_parts | has_waste[shown["chunk"]] | (is_small & are_scattered)]
