"""Where a network came from and how it was read: what a store needs to take it as a batch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mxdask.arrays import Array, Floats, Ints
from mxdask.network.row_samples import RowSample

if TYPE_CHECKING:
    from mxdask.network.layout import Layout


class IfPresent(str):
    """A layer in ``directed`` that the data need not have, as a store's next batch may lack it."""


class Reading(NamedTuple):
    """How a table was read, in values that JSON can hold."""

    options: dict[str, Any]  # Those of ``mx.read`` that were given.
    columns: dict[str, str | None]  # The name of each role's; None where a dict's key gave it.


class Rows(NamedTuple):
    """What is known of the rows behind a network, with layers and snapshots as they were read."""

    total: int
    sample: RowSample | None  # None if the rows were edges, which have lost their exact times.
    times: Array  # See ``timeline.outer_times_by_period``.
    declared: Ints  # Hashes of the nodes that are there whether or not they have an edge.
    layers: Ints  # Hashes of their labels.
    starts: Floats  # Of the snapshots.
    identities: Sequence[Any] = ()  # Of the batches, if the network is a store's.


@dataclass(frozen=True, eq=False)
class Origin:
    # A store reads them only if it must. Call ``rows()``.
    rows: Callable[[], Rows]
    # The position that each layer and snapshot that was read has now, or -1 if it is left out.
    layer: Ints
    time: Ints
    has_all_nodes: bool = True
    files: Sequence[str] = ()
    reading: Reading | None = None
    header: Sequence[str] = ()  # The names of all the table's columns.
    # Having a value in any other attribute declares a node, as a format's list of nodes does.
    undeclaring: frozenset[str] = frozenset()
    id_attribute: str | None = None  # It has the labels that ``node_name`` replaced.
    # The edges of the intervals with no end, as a static network with the layers that were read.
    lasting: "Layout | None" = None
    # Each store that it was read from, and the write that last changed that store's data.
    stores: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return self.has_all_nodes and bool(self.layer.min() >= 0 and self.time.min() >= 0)

    def moved(self, axis: str, new_of_old: Ints) -> "Origin":
        places = np.append(new_of_old, -1)[getattr(self, axis)]
        return replace(self, layer=places) if axis == "layer" else replace(self, time=places)
