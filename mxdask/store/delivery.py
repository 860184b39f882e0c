"""A network on its way into a store, with what is known of its rows after any selection."""

import posixpath
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mxdask.arrays import Array, Bools, Ints
from mxdask.errors import StoreError
from mxdask.network.labels import label_hashes
from mxdask.network.layout import Layout
from mxdask.network.origin import Origin, Reading, Rows
from mxdask.network.row_samples import RowSample, as_floats, mixed
from mxdask.network.timeline import period_numbers, period_starts, time_text
from mxdask.store.axes import defining_times
from mxdask.store.batches import Identity
from mxdask.store.digests import by_snapshot, run_digests_of, totals


@dataclass(frozen=True, eq=False)
class Delivery:
    layout: Layout
    rows: int
    sample: RowSample | None  # With the layers that the layout has now, and all the nodes read.
    times: Array  # The outer times by period.
    first: float
    last: float
    declared: Bools  # By node.
    absorbed: list[Identity]  # If it is a whole store, those of its batches.

    @property
    def reading(self) -> Reading | None:
        return self.layout.origin.reading if self.layout.origin else None

    @property
    def has_all_nodes(self) -> bool:
        return self.layout.origin is None or self.layout.origin.has_all_nodes

    @property
    def source(self) -> list[str]:
        """Its first file and its last."""
        files = self.layout.origin.files if self.layout.origin else ()
        return list(dict.fromkeys([*files[:1], *files[-1:]]))

    @property
    def lasting(self) -> Layout | None:
        """The intervals with no end, unless the selection stops before the data does."""
        origin = self.layout.origin
        if origin is None or origin.lasting is None or self.layout.timeline.kind == "static":
            return None
        lasting = origin.lasting.with_nodes_of(self.layout)
        lasting = lasting.with_layers(self.layout.layers, origin.layer)
        return lasting if origin.time[-1] >= 0 and len(lasting.runs) else None

    def name_from_files(self, with_folder: bool) -> str:
        """Such as ``may.csv``, ``a.csv..z.csv``, or ``may.csv[talk]`` for a selection."""
        name = "..".join(self.source if with_folder else map(posixpath.basename, self.source))
        origin, labels, parts = self.layout.origin, self.layout.timeline.labels, list[str]()
        if origin and origin.layer.min() < 0:
            parts += map(str, self.layout.layers)
        if origin and origin.time.min() < 0:
            parts.append("..".join(dict.fromkeys(map(time_text, labels[[0, -1]]))))
        if not self.has_all_nodes:
            parts.append(f"nodes {label_hashes(self.layout.nodes).sum() % 2**32:08x}")
        return f"{name}[{','.join(parts)}]" if parts else name

    @cached_property
    def labels_hash(self) -> int:
        nodes, attributes = label_hashes(self.layout.nodes), self.layout.attributes
        if attributes is not None:
            texts = attributes.astype(str).reset_index(drop=True)
            nodes = nodes + pd.util.hash_pandas_object(texts, index=False).to_numpy().view("i8")
        return int(np.append(mixed(nodes), label_hashes(self.layout.layers)).sum())

    def identity(self, cells: Ints, shapes: Ints, projections: Array) -> Identity:
        """From the digests of its runs."""
        by_time = (by_snapshot(self.layout, cells, sums) for sums in (shapes, projections))
        sums = totals(self.layout.timeline.labels, *by_time)
        return Identity(self.first, self.last, *sums, self.labels_hash)

    def identity_from_edges(self) -> Identity:
        cells, digests = run_digests_of(self.layout)
        return self.identity(cells, digests.shapes, digests.projections)

    def without_edges(self) -> "Delivery":
        layout = replace(self.layout, runs=self.layout.runs[:0], origin=None)
        sample = self.sample and self.sample.take(np.arange(0))
        return replace(self, layout=layout, rows=0, sample=sample, absorbed=[])


def delivery_of(layout: Layout) -> Delivery:
    origin, timeline = layout.origin, layout.timeline
    declared = np.zeros(len(layout.nodes), bool)
    if layout.attributes is not None:
        declaring = ~layout.attributes.columns.isin(origin.undeclaring if origin else ())
        declared |= layout.attributes.loc[:, declaring].notna().any(axis=1).to_numpy()
    times = defining_times(timeline)
    count, sample, absorbed = int(layout.snapshot_edges.sum()), None, []
    span = as_floats(times)
    if origin is not None and (rows := _rows_behind(origin)):
        if len(rows.declared):
            declared |= np.isin(label_hashes(layout.nodes), rows.declared)
        exact = rows.times[_is_kept(as_floats(rows.times), rows, origin)]
        if timeline.kind != "static":
            times = np.union1d(times, exact) if timeline.period else times
            span = as_floats(times)
        elif len(exact) and rows.sample:  # Added up over time, its rows still have their times.
            span = as_floats(exact)
        if rows.sample:
            sample = _selected(rows.sample, rows, origin, layout)
            if origin.has_all_nodes:
                count = round(rows.total * sample.counts.sum() / max(rows.sample.counts.sum(), 1))
            span = np.append(span, sample.times)
        if origin.is_whole:
            count, absorbed = rows.total, list(rows.identities)
    first, last = float(span.min()), float(span.max())
    if sample is None and not absorbed and timeline.period:
        # Its rows may be from any moment of their snapshots.
        after = period_starts(period_numbers(times[-1:], timeline.period) + 1, timeline.period)
        last = float(np.nextafter(as_floats(after)[0], -np.inf))
    return Delivery(layout, count, sample, times, first, last, declared, absorbed)


def _rows_behind(origin: Origin) -> Rows | None:
    try:
        return origin.rows()
    except StoreError:  # A persisted network may outlive the store that it was read from.
        return None


def _is_kept(times: Array, rows: Rows, origin: Origin) -> Bools:
    snapshots = np.maximum(np.searchsorted(rows.starts, times, side="right") - 1, 0)
    return np.asarray(origin.time[snapshots] >= 0)


def _selected(sample: RowSample, rows: Rows, origin: Origin, layout: Layout) -> RowSample:
    """The entries in the layers and snapshots that were kept, under their layers' new names."""
    layers = np.append(origin.layer, -1)[pd.Index(rows.layers).get_indexer(sample.layers)]
    kept = (layers >= 0) & _is_kept(sample.times, rows, origin)
    sample, layers = sample.take(kept), layers[kept]
    events = np.where(layout.directed[layers], sample.events, sample.events & -2)
    return replace(sample, events=events, layers=label_hashes(layout.layers)[layers]).tidied()
