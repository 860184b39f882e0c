"""Taking a batch, or the snapshots before a time, out of a store, as if they had never come."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from mxdask.checks import unknown
from mxdask.errors import OptionError
from mxdask.network.labels import arrow_labels, as_index, settled
from mxdask.network.layout import Layout
from mxdask.network.row_samples import as_floats
from mxdask.network.timeline import Timeline, period_numbers, period_starts, time_text
from mxdask.store import nodes as node_table
from mxdask.store.attributes import merged_attributes
from mxdask.store.axes import Layers, merged_layers, places_of
from mxdask.store.batches import Batch, write_labels
from mxdask.store.contents import LASTING, MERGED, Contents, in_cells_of
from mxdask.store.layouts import lasting_layout, linked_nodes, placed, stored_layout
from mxdask.store.tables import Draft

_EMPTY = "That would leave the store empty. Overwrite it, or delete its folder."


def batch_named(contents: Contents, name: str) -> Batch:
    by_name = {batch.name: batch for batch in reversed(contents.batches)}
    if not isinstance(name, str) or name not in by_name:
        raise OptionError(unknown("batch", name, by_name), "batch")
    return by_name[name]


def without_batch(draft: Draft, contents: Contents, batch: Batch) -> Contents:
    runs = contents.runs
    own = runs["batch"] == batch.id
    # Where compaction merged its runs with others, those are read on their own again.
    unmerged = in_cells_of(runs, runs[own & runs["hidden"]])
    kept = ~own & ~(unmerged & (runs["batch"] == MERGED))
    runs = runs.assign(hidden=runs["hidden"] & ~unmerged)[kept]
    batches = [each for each in contents.batches if each is not batch]
    return rebuilt(draft, replace(contents.with_runs(runs), batches=batches, notes=()))


def rebuilt(draft: Draft, contents: Contents) -> Contents:
    """With just the nodes, attributes, layers and snapshots that its batches bring."""
    folder, batches, timeline = draft.folder, contents.batches, contents.axes.timeline
    if not batches:
        raise OptionError(_EMPTY)
    layers = reduce(merged_layers, (batch.layers(folder) for batch in batches))
    if timeline.kind != "static":
        times = np.concatenate([batch.times(folder) for batch in batches])
        timeline = Timeline.covering(times, timeline.period, timeline.timezone)
    kept = np.zeros(contents.nodes.next_id, bool)
    for batch in batches:
        kept[batch.nodes(folder)[0]] = True
    return replace(
        contents,
        axes=contents.axes.changed_to(layers, timeline),
        nodes=node_table.only(draft, contents.nodes, kept),
        attributes=merged_attributes(draft, [batch.tables.get("attributes") for batch in batches]),
    )


def without_snapshots_before(draft: Draft, contents: Contents, time: Any) -> Contents | None:
    """None if there are none."""
    axes, runs = contents.axes, contents.runs
    count = _snapshots_before(axes.timeline, time)
    if not count:
        return None
    start = axes.timeline.labels.to_numpy()[count : count + 1]
    kept = ~runs["time"].isin(axes.time_ids[:count])
    lasting = set(runs["batch"][runs["time"] == LASTING])
    cut = as_floats(start)[0]
    batches = [batch for batch in contents.batches if batch.last >= cut or batch.id in lasting]
    if any(batch.first < cut for batch in batches):
        layout = stored_layout(draft.folder, contents)
        batches = [
            _trimmed(draft, contents, layout, batch, kept, start) if batch.first < cut else batch
            for batch in batches
        ]
    return rebuilt(draft, replace(contents.with_runs(runs[kept]), batches=batches, notes=()))


def _snapshots_before(timeline: Timeline, time: Any) -> int:
    if not timeline.is_series:
        raise OptionError("This store has no times. Drop a batch by its name.", "before")
    labels = timeline.labels.to_numpy()
    is_dated = labels.dtype.kind == "M"
    try:
        moment = pd.Timestamp(str(time)) if is_dated else float(time)
        if pd.isna(moment) or getattr(moment, "tzinfo", None):
            raise ValueError
    except (TypeError, ValueError):
        raise OptionError(
            f"before must be a time such as {time_text(labels[-1])}, not {time!r}.", "before"
        ) from None
    at = np.array([moment], "M8[us]" if is_dated else float)
    count = int(np.searchsorted(labels, at)[0])
    if timeline.period is not None and count:
        start, end = period_starts(
            period_numbers(at, timeline.period) + np.arange(2), timeline.period
        )
        if start != at[0] and start <= labels[-1]:
            raise OptionError(
                f"{time} is inside a snapshot, which can only be dropped whole. Give "
                f"{time_text(start)} or {time_text(end)}.",
                "before",
            )
    if count == len(labels):
        raise OptionError(_EMPTY, "before")
    return count


def _trimmed(
    draft: Draft, contents: Contents, layout: Layout, batch: Batch, kept: Any, start: Any
) -> Batch:
    """A batch that begins before ``start``, without what only its earlier edges brought."""
    folder, axes = draft.folder, contents.axes
    own = contents.runs["batch"] == batch.id
    early, late = contents.runs[own & ~kept], contents.runs[own & kept]
    is_early, is_late = (
        linked_nodes(replace(layout, runs=placed(contents, runs))) for runs in (early, late)
    )
    is_late |= linked_nodes(lasting_layout(layout, contents, late))
    ids, declared = batch.nodes(folder)
    nodes = declared | ~layout.by_stored_id(is_early & ~is_late)[ids]

    layers = batch.layers(folder)
    if "layer_columns" not in batch.options:  # Those are layers even with no edge.
        layer_ids = axes.layer_ids[places_of(layers.labels, axes.layers.labels)]
        stay = np.isin(layer_ids, late["layer"]) | ~np.isin(layer_ids, early["layer"])
        layers = _some_layers(layers, stay) if stay.any() else layers

    times = batch.times(folder)
    times = times[times >= start]
    first, *later = axes.time_ids[axes.timeline.snapshot_of(np.append(start, times[:1]))]
    if not later or (later[0] != first and (late["time"] == first).any()):
        times = np.append(start, times)  # An interval that began earlier lasts into this snapshot.
    tables = write_labels(draft, ids[nodes], declared[nodes], layers, times)
    return replace(batch, first=float(as_floats(start)[0]), tables=batch.tables | tables)


def _some_layers(layers: Layers, kept: Any) -> Layers:
    """If only integers are left, they stop being text."""
    labels = as_index(settled(arrow_labels(layers.labels[kept])), "layer")
    order = labels.argsort() if layers.labels.is_monotonic_increasing else np.arange(len(labels))
    return Layers(labels[order], layers.directed[kept][order])
