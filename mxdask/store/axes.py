"""A store's layers and snapshots: those that reading all its batches at once would give."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array, Bools, Ints
from mxdask.checks import listing
from mxdask.errors import InputError
from mxdask.network.labels import TEXT, arrow_labels, as_index
from mxdask.network.timeline import Timeline


class Layers(NamedTuple):
    labels: pd.Index
    directed: Bools


@dataclass(frozen=True, eq=False)
class Axes:
    """An id stands for a layer or a snapshot in the files, for as long as the store has it."""

    layers: Layers
    timeline: Timeline
    layer_ids: Ints
    time_ids: Ints

    @classmethod
    def first(cls, layers: Layers, timeline: Timeline) -> "Axes":
        return cls(layers, timeline, np.arange(len(layers.labels)), np.arange(len(timeline)))

    def changed_to(self, layers: Layers, timeline: Timeline) -> "Axes":
        layer_ids = _ids(self.layer_ids, places_of(layers.labels, self.layers.labels))
        time_ids = _ids(self.time_ids, self.timeline.labels.get_indexer(timeline.labels))
        return Axes(layers, timeline, layer_ids, time_ids)

    def ids_of(self, layers: pd.Index, timeline: Timeline) -> tuple[Ints, Ints]:
        """The ids of some of the snapshots, and of some of the layers."""
        times = self.timeline.snapshot_of(timeline.labels.to_numpy())
        return self.time_ids[times], self.layer_ids[places_of(layers, self.layers.labels)]


def places_of(layers: pd.Index, among: pd.Index) -> Ints:
    """Each layer's position, or -1. An integer is the same layer as its text."""
    return np.asarray(among.astype(str).get_indexer(layers.astype(str)))


def positions_by_id(ids: Ints) -> Ints:
    """An id that is no longer in use gets position 0."""
    positions = np.zeros(ids.max() + 1, np.int32)
    positions[ids] = np.arange(len(ids))
    return positions


def _ids(old: Ints, places: Ints) -> Ints:
    ids = old[places]
    ids[places < 0] = old.max() + 1 + np.arange((places < 0).sum())
    return ids


def in_stored_spelling(layers: pd.Index, stored: pd.Index) -> pd.Index:
    """A column of booleans gives true and false, which programs write as True or TRUE."""
    truths = {str(each).lower(): each for each in stored if str(each).lower() in ("true", "false")}
    given = [str(each).lower() for each in layers]
    if not truths or not set(given) <= {"true", "false"} or len(set(given)) < len(given):
        return layers
    known = next(iter(truths.values()))
    spell = str.upper if known.isupper() else str.title if known.istitle() else str.lower
    return pd.Index([truths.get(each, spell(each)) for each in given], name=layers.name)


def merged_layers(old: Layers, new: Layers) -> Layers:
    """Sorted, if both are; otherwise the new follow the old. Mixed types become text."""
    both = [arrow_labels(old.labels), arrow_labels(new.labels)]
    if both[0].type != both[1].type:
        both = [labels.cast(TEXT) for labels in both]
    union = pa.concat_arrays(both).unique()
    are_sorted = old.labels.is_monotonic_increasing and new.labels.is_monotonic_increasing
    labels = as_index(union.sort() if are_sorted else union, "layer")
    old_places, new_places = places_of(old.labels, labels), places_of(new.labels, labels)
    directed = np.zeros(len(labels), bool)
    directed[new_places] = new.directed
    _check_directions(old, directed[old_places], np.isin(old_places, new_places))
    directed[old_places] = old.directed
    return Layers(labels, directed)


def merged_timeline(old: Timeline, new: Timeline) -> Timeline:
    if _time_kind(old) != _time_kind(new):
        cure = "Read both with the same time column (--time)."
        raise mismatch("the time", _time_kind(old), _time_kind(new), cure)
    if old.period != new.period:
        cure = f"with period={old.period!r} (--period)" if old.period else "without a period"
        periods = old.period or "absent", new.period or "absent"
        raise mismatch("the period", *periods, f"Read the new data {cure}.")
    if old.timezone != new.timezone:
        zone = old.timezone or "UTC"
        cure = f"Read the new data with timezone={zone!r} (--timezone)."
        raise mismatch("the time zone", zone, new.timezone or "UTC", cure)
    if old.kind == "static":
        return old
    times = np.concatenate([defining_times(old), defining_times(new)])
    return Timeline.covering(times, old.period, old.timezone)


def defining_times(timeline: Timeline) -> Array:
    """Times from which ``Timeline.covering`` gives these snapshots again."""
    return timeline.outer_times if timeline.period else timeline.labels.to_numpy()


def mismatch(what: str, stored: object, given: object, cure: str) -> InputError:
    return InputError(
        f"Cannot append: {what} is {stored} in the store and {given} in the new data. {cure}"
    )


def _time_kind(timeline: Timeline) -> str:
    if timeline.kind == "static":
        return "absent"
    return "a date" if timeline.outer_times.dtype.kind == "M" else "a number"


def _check_directions(old: Layers, given: Bools, shared: Bools) -> None:
    for position in np.flatnonzero(shared & (given != old.directed)):
        stored, new = ("undirected", "directed") if given[position] else ("directed", "undirected")
        cure = f"The store's directed layers are {listing(old.labels[old.directed].tolist())}"
        if old.directed.all() or not old.directed.any():
            cure = f"Read the new data with directed={old.directed.all()}"
        layer = old.labels.tolist()[position]
        raise mismatch(f"layer {layer!r}", stored, new, f"{cure} (--directed).")
