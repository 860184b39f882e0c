"""Whether a store has a delivery's rows already: all of them, some, or none."""

from dataclasses import replace

import numpy as np

from mxdask.errors import InputError
from mxdask.network.row_samples import as_floats
from mxdask.store.batches import Batch
from mxdask.store.contents import Contents
from mxdask.store.delivery import Delivery
from mxdask.store.folder import Folder
from mxdask.store.layouts import placed, stored_layout
from mxdask.store.overlap import Overlap, edge_sample, overlap


def share_times(batch: Batch, delivery: Delivery) -> bool:
    return batch.first <= delivery.last and delivery.first <= batch.last


def twin_of(batches: list[Batch], delivery: Delivery) -> tuple[Batch | None, bool]:
    """The batch that brought just these edges, and whether it brought the same labels too."""
    span = delivery.first, delivery.last
    known = [(b, each) for b in batches for each in b.identities if each[:2] == span]
    if not known:
        return None, False
    own, edges = delivery.identity_from_edges(), int(delivery.layout.snapshot_edges.sum())
    twins = [
        (batch, each.labels in (None, own.labels))
        for batch, each in known
        if each.has_edges_of(own, edges) and (edges or each.labels == own.labels)
    ]
    return max(twins, key=lambda twin: twin[1], default=(None, False))


def check_repeats(
    folder: Folder, old: Contents, batches: list[Batch], delivery: Delivery
) -> str | None:
    """Refuse a delivery that repeats rows of these batches. Returns a warning, if it may."""
    doubt = None
    for batch in batches:
        verdict, share = _overlap(folder, old, batch, delivery)
        is_same_file = bool(batch.source) and batch.source == delivery.source
        if verdict == "repeat" or (verdict == "unclear" and is_same_file):
            raise repeating(batch, share)
        if verdict == "unclear":
            doubt = (
                f"The new data and batch {batch.name!r} have rows with the same nodes, layer and "
                f"time ({share:.0%} of the smaller one's), which may be chance."
            )
        if verdict == "unseen" and doubt is None:
            doubt = (
                f"The new data and batch {batch.name!r} cover the same times, and differ too much "
                "in size to be checked for repeated rows."
            )
    return doubt and f"{doubt} If it repeats rows, take it back with undo."


def _overlap(folder: Folder, old: Contents, batch: Batch, delivery: Delivery) -> Overlap:
    if not share_times(batch, delivery) or not len(delivery.layout.runs):
        return Overlap("new")
    first, last = max(batch.first, delivery.first), min(batch.last, delivery.last)
    if not (delivery.sample and (sample := batch.sample(folder))):
        return _edge_overlap(folder, old, batch, delivery)
    by_rows = overlap(delivery.sample, sample, first, last)
    if by_rows.verdict == "new" or (batch.has_all_nodes and delivery.has_all_nodes):
        return by_rows
    # Two selections of nodes from the same rows may have none of them in common.
    by_edges = _edge_overlap(folder, old, batch, delivery)
    return by_rows if by_edges.share else by_edges


def _edge_overlap(folder: Folder, old: Contents, batch: Batch, delivery: Delivery) -> Overlap:
    runs = placed(old, old.runs[old.runs["batch"] == batch.id])
    starts = as_floats(old.axes.timeline.labels.to_numpy())
    own = as_floats(delivery.layout.timeline.labels.to_numpy())
    runs = runs[np.isin(starts[runs["time"]], own)]
    if not len(runs):
        return Overlap("new")
    theirs = edge_sample(replace(stored_layout(folder, old), runs=runs))
    span = starts[[runs["time"].min(), runs["time"].max()]]
    return overlap(edge_sample(delivery.layout), theirs, *span)


def repeating(batch: Batch, share: float) -> InputError:
    return InputError(
        f"Cannot append: the new data repeats rows of batch {batch.name!r} (about "
        f"{share:.0%} of the smaller one's), and they would count twice. If it corrects or "
        f"extends that batch, pass batch={batch.name!r}, replace=True (--batch, --replace). "
        "Otherwise leave out the old rows, or, if they are new after all, pass "
        "allow_repeats=True (--allow-repeats)."
    )
