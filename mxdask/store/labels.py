"""A store's labels and their ids. An append gives the labels of reading all the data at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Bools, Ints
from mxdask.checks import listing
from mxdask.errors import InputError, LimitError
from mxdask.kernels.edges.keys import MAX_NODES
from mxdask.network.layout import Layout
from mxdask.network.timeline import Timeline
from mxdask.store.digests import arrow_labels

_APPENDED = "In the last append: "


class Ids(NamedTuple):
    """What stands for each node, layer and snapshot in the files. An id never changes."""

    nodes: Ints
    layers: Ints
    times: Ints


@dataclass(frozen=True, eq=False)
class Labels:
    """All of a store but its edges, in the order that a ``Layout`` has it."""

    nodes: pd.Index
    layers: pd.Index
    directed: Bools
    timeline: Timeline
    attributes: pd.DataFrame | None
    notes: tuple[str, ...]
    ids: Ids


def first_labels(layout: Layout) -> tuple[Labels, Ids]:
    """The labels of a new store, and the ids of the layout's own."""
    ids = Ids(*(np.arange(len(axis)) for axis in (layout.nodes, layout.layers, layout.timeline)))
    axes = layout.nodes, layout.layers, layout.directed, layout.timeline
    return Labels(*axes, layout.attributes, layout.notes, ids), ids


def merged_labels(old: Labels, new: Layout) -> tuple[Labels, Ids]:
    """The labels of a store after an append, and the ids of the new layout's own."""
    timeline = _merged_timeline(old.timeline, new.timeline)
    old_times, new_times = (timeline.snapshot_of(x.timeline.labels.to_numpy()) for x in (old, new))
    unordered = old.layers.is_monotonic_increasing and new.layers.is_monotonic_increasing
    layers, old_layers, new_layers = _union(old.layers, new.layers, sort=unordered)
    directed = np.zeros(len(layers), bool)
    directed[new_layers] = new.directed
    _check_directions(old, directed[old_layers], np.isin(old_layers, new_layers))
    directed[old_layers] = old.directed
    nodes, old_nodes, new_nodes = _union(old.nodes, new.nodes, sort=True)
    if len(nodes) > MAX_NODES:
        raise LimitError(f"The store would have {len(nodes):,} nodes; the limit is {MAX_NODES:,}.")
    ids = Ids(
        _grown(old.ids.nodes, old_nodes, len(nodes)),
        _grown(old.ids.layers, old_layers, len(layers)),
        _grown(old.ids.times, old_times, len(timeline)),
    )
    attributes = _merged_attributes(nodes, (old.attributes, old_nodes), (new.attributes, new_nodes))
    notes = tuple(_APPENDED + note.removeprefix(_APPENDED) for note in new.notes)
    own = Ids(ids.nodes[new_nodes], ids.layers[new_layers], ids.times[new_times])
    return Labels(nodes, layers, directed, timeline, attributes, notes, ids), own


def same_labels(old: Labels, merged: Labels) -> bool:
    """Whether merging brought no node, layer, snapshot or attribute."""
    if list(map(len, old.ids)) != list(map(len, merged.ids)):
        return False
    if old.attributes is None or merged.attributes is None:
        return old.attributes is merged.attributes
    return bool(old.attributes.astype(str).equals(merged.attributes.astype(str)))


def _union(old: pd.Index, new: pd.Index, sort: bool) -> tuple[pd.Index, Ints, Ints]:
    """All labels, and where the old and the new are among them. Mixed types become text."""
    if old.equals(new):
        return old, np.arange(len(old)), np.arange(len(old))
    both = [arrow_labels(old), arrow_labels(new)]
    if both[0].type != both[1].type:
        both = [labels.cast(pa.large_string()) for labels in both]
    coded = pa.concat_arrays(both).dictionary_encode()
    labels, places = coded.dictionary, coded.indices.to_numpy()
    if sort:
        labels, places = labels.sort(), pc.rank(labels).to_numpy().astype(np.int64)[places] - 1
    return pd.Index(labels.to_pandas(), name=old.name), places[: len(old)], places[len(old) :]


def _grown(ids: Ints, places: Ints, count: int) -> Ints:
    """The old ids in their new places, and the next free ones between them."""
    grown = np.full(count, -1)
    grown[places] = ids
    grown[grown < 0] = np.arange(len(ids), count)
    return grown


def _mismatch(what: str, stored: object, given: object, cure: str) -> InputError:
    return InputError(
        f"Cannot append: {what} is {stored} in the store and {given} in the new data. {cure}"
    )


def _time_kind(timeline: Timeline) -> str:
    if timeline.kind == "static":
        return "absent"
    return "a date" if timeline.outer_times.dtype.kind == "M" else "a number"


def _merged_timeline(old: Timeline, new: Timeline) -> Timeline:
    if _time_kind(old) != _time_kind(new):
        cure = "Read both with the same time column (--time)."
        raise _mismatch("the time", _time_kind(old), _time_kind(new), cure)
    if old.period != new.period:
        cure = f"with period={old.period!r} (--period)" if old.period else "without a period"
        periods = old.period or "absent", new.period or "absent"
        raise _mismatch("the period", *periods, f"Read the new data {cure}.")
    if old.timezone != new.timezone:
        zone = old.timezone or "UTC"
        cure = f"Read the new data with timezone={zone!r} (--timezone)."
        raise _mismatch("the time zone", zone, new.timezone or "UTC", cure)
    if old.kind == "static":
        return old
    times = [each.outer_times if old.period else each.labels.to_numpy() for each in (old, new)]
    return Timeline.covering(np.concatenate(times), old.period, old.timezone)


def _check_directions(old: Labels, given: Bools, shared: Bools) -> None:
    for position in np.flatnonzero(shared & (given != old.directed)):
        stored, new = ("undirected", "directed") if given[position] else ("directed", "undirected")
        cure = f"The store's directed layers are {listing(old.layers[old.directed].tolist())}"
        if old.directed.all() or not old.directed.any():
            cure = f"Read the new data with directed={old.directed.all()}"
        layer = old.layers.tolist()[position]
        raise _mismatch(f"layer {layer!r}", stored, new, f"{cure} (--directed).")


def _merged_attributes(
    nodes: pd.Index, *sides: tuple[pd.DataFrame | None, Ints]
) -> pd.DataFrame | None:
    """Of two values for one node, the later stands."""
    frames = [
        frame.rename(columns=str).set_axis(places) for frame, places in sides if frame is not None
    ]
    if not frames:
        return None
    latest = pd.concat(frames).groupby(level=0).last()
    return latest.reindex(range(len(nodes))).set_axis(nodes)
