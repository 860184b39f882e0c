"""Adding a delivery to a store's contents as a batch, or in place of one."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mxdask.arrays import Ints
from mxdask.errors import InputError, OptionError
from mxdask.network.labels import arrow_labels
from mxdask.network.reblocking import edge_counts
from mxdask.network.timeline import time_text
from mxdask.store.attributes import merged_attributes, write_attributes
from mxdask.store.axes import Axes, Layers, in_stored_spelling, merged_layers, merged_timeline
from mxdask.store.batches import Batch, write_labels, write_sample
from mxdask.store.contents import CHUNKS, LASTING, Contents, no_runs
from mxdask.store.delivery import Delivery, delivery_of
from mxdask.store.edge_writing import Ids, write_edges
from mxdask.store.folder import Folder
from mxdask.store.layouts import stored_layout
from mxdask.store.nodes import with_labels, write_nodes
from mxdask.store.reading_rules import check_adding_up, check_gap, check_names, check_reading
from mxdask.store.removing import rebuilt, without_batch
from mxdask.store.repeats import check_repeats, repeating, share_times, twin_of
from mxdask.store.tables import Draft

_APPENDED = "In the last append: "
_MAY_OVERFLOW = 1e290  # Adding less to a finite number leaves it finite.


@dataclass(frozen=True)
class Request:
    """The arguments of ``Multiplex.save`` that concern the batch."""

    batch: str | None = None
    replace: bool = False
    allow_repeats: bool = False
    allow_gap: bool = False


class Outcome(NamedTuple):
    contents: Contents | None  # None if nothing changes.
    # The log's entry. If nothing changes, only ``is_first``: whether the first batch had the rows.
    change: dict[str, Any]
    warning: str | None


def created(draft: Draft, delivery: Delivery, request: Request) -> Outcome:
    name = request.batch or _default_name(draft, [], delivery)
    return Outcome(*_with_batch(draft, None, delivery, name), None)


def appended(draft: Draft, old: Contents, delivery: Delivery, request: Request) -> Outcome:
    if request.replace and not (request.batch or delivery.source):
        raise OptionError("Data from memory has no name. Say which batch to replace, with batch=.")
    delivery = _in_stored_spelling(delivery, old)
    name = request.batch or _default_name(draft, old.batches, delivery)
    namesake = next((batch for batch in old.batches if batch.name == name), None)
    if namesake and request.replace:
        return _replaced(draft, old, namesake, delivery, request)
    check_reading(old, delivery)
    _merged_axes(old.axes, delivery)  # Refuses other periods and directions.
    known = [*filter(None, [namesake])] if request.allow_repeats else old.batches
    twin, has_labels = twin_of(known, delivery)
    if twin and has_labels:
        return _unchanged(old, twin)
    if namesake:
        check_repeats(draft.folder, old, known, delivery)  # Its error would be more exact.
        raise InputError(
            f"Cannot append: the store has a batch {name!r}, with other data. If this corrects "
            "it, pass replace=True (--replace). If this is new data, give it another name with "
            "batch= (--batch)."
        )
    if twin:  # It brings only nodes, attributes or layers.
        added = _with_batch(draft, old, delivery.without_edges(), name)
        return Outcome(*added, _unchanged(old, twin).warning)
    if not request.allow_gap:
        check_gap(old, delivery)
    doubt = _admit(draft.folder, old, delivery, request)
    return Outcome(*_with_batch(draft, old, delivery, name), doubt)


def _replaced(
    draft: Draft, old: Contents, batch: Batch, delivery: Delivery, request: Request
) -> Outcome:
    is_uncut = batch.first <= delivery.first  # Else this brings back what a drop removed.
    if is_uncut and delivery.reading == batch.reading and all(twin_of([batch], delivery)):
        return _unchanged(old, batch)
    rest, doubt = None, None
    if len(old.batches) > 1:
        rest = without_batch(draft, old, batch)
        check_reading(rest, delivery)
        doubt = _admit(draft.folder, rest, delivery, request)
        if not request.allow_repeats and (twin := twin_of(rest.batches, delivery)[0]):
            raise repeating(twin, 1)
        if not request.allow_gap:
            check_gap(old, delivery)
    contents, change = _with_batch(draft, rest, delivery, batch.name)
    if batch is not old.batches[-1]:  # The order decides whose attributes stand.
        order = [contents.batches[-1] if each is batch else each for each in old.batches]
        contents = rebuilt(draft, replace(contents, batches=order))
    return Outcome(contents, change | {"action": "replace"}, doubt)


def _unchanged(old: Contents, twin: Batch) -> Outcome:
    warning = f"The store already has these edges, in batch {twin.name!r}; none were added."
    return Outcome(None, {"is_first": twin is old.batches[0]}, warning)


def _in_stored_spelling(delivery: Delivery, old: Contents) -> Delivery:
    layout = delivery.layout
    layers = in_stored_spelling(layout.layers, old.axes.layers.labels)
    if layers.equals(layout.layers):
        return delivery
    return delivery_of(layout.with_layers(layers, np.arange(len(layers))))


def _default_name(draft: Draft, batches: list[Batch], delivery: Delivery) -> str:
    names = {batch.name: batch for batch in batches}
    if not delivery.source:
        name = f"batch-{draft.version}"
        return name if name not in names else f"batch-{draft.write}"
    short, full = (delivery.name_from_files(with_folder) for with_folder in (False, True))
    other = names.get(short)
    # As with 2024-01/edges.csv and 2024-02/edges.csv, which are not two versions of one file.
    is_another = other and other.source != delivery.source and not share_times(other, delivery)
    return full if full in names or is_another else short


def _admit(folder: Folder, old: Contents, delivery: Delivery, request: Request) -> str | None:
    """Refuse a delivery that would not add up with the store's. Returns what is left in doubt."""
    check_names(folder, old, delivery)
    check_adding_up(replace(old, axes=_merged_axes(old.axes, delivery)), delivery)
    return check_repeats(folder, old, [] if request.allow_repeats else old.batches, delivery)


def _merged_axes(axes: Axes, delivery: Delivery) -> Axes:
    layout = delivery.layout
    timeline = merged_timeline(axes.timeline, layout.timeline)
    layers = merged_layers(axes.layers, Layers(layout.layers, layout.directed))
    return axes.changed_to(layers, timeline)


def _with_batch(
    draft: Draft, old: Contents | None, delivery: Delivery, name: str
) -> tuple[Contents, dict[str, Any]]:
    layout = delivery.layout
    layers, labels = Layers(layout.layers, layout.directed), arrow_labels(layout.nodes)
    if old is None:
        node_ids: Ints = np.arange(len(labels))
        axes, nodes = Axes.first(layers, layout.timeline), write_nodes(draft, labels, node_ids)
        contents = Contents(axes, nodes, None, CHUNKS.empty_table(), no_runs(), [], layout.notes)
    else:
        axes, (nodes, node_ids) = (
            _merged_axes(old.axes, delivery),
            with_labels(draft, old.nodes, labels),
        )
        notes = tuple(_APPENDED + note.removeprefix(_APPENDED) for note in layout.notes)
        contents = replace(old, axes=axes, nodes=nodes, notes=notes)

    ids = Ids(*axes.ids_of(layout.layers, layout.timeline), node_ids)
    chunks, runs = write_edges(draft, layout, ids)
    contents = contents.with_more(chunks, runs.assign(batch=draft.version))
    if delivery.lasting:
        chunks, lasting = write_edges(
            draft, delivery.lasting, ids._replace(times=np.array([LASTING]))
        )
        contents = contents.with_more(chunks, lasting.assign(batch=draft.version))

    tables = write_labels(draft, node_ids, delivery.declared, layers, delivery.times)
    if delivery.sample:
        tables["sample"] = write_sample(draft, delivery.sample)
    if file := write_attributes(draft, layout.attributes, node_ids):
        tables["attributes"] = file
    identity = delivery.identity(*(runs[n].to_numpy() for n in ("cell", "shape", "projection")))
    batch = Batch(
        draft.version,
        name,
        delivery.source,
        delivery.rows,
        delivery.first,
        delivery.last,
        [identity, *delivery.absorbed],
        delivery.reading,
        delivery.sample.limit if delivery.sample else None,
        tables,
        delivery.has_all_nodes,
    )
    attributes = merged_attributes(draft, [contents.attributes, file])
    contents = replace(contents, attributes=attributes, batches=[*contents.batches, batch])
    if old is not None and runs["heaviest"].max() > _MAY_OVERFLOW:
        edge_counts(stored_layout(draft.folder, contents))  # Refuses sums that are infinite.

    is_timed = layout.timeline.kind != "static"
    return contents, {
        "action": "append",
        "batch": name,
        "source": " .. ".join(delivery.source) or None,
        "rows": delivery.rows,
        "edges": int(runs["edges"].sum()),
        "first": time_text(delivery.times[0]) if is_timed else None,
        "last": time_text(delivery.times[-1]) if is_timed else None,
        "new_nodes": nodes.next_id - (old.nodes.next_id if old else 0),
        "new_layers": len(axes.layer_ids) - (len(old.axes.layer_ids) if old else 0),
    }
