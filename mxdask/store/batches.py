"""A batch: one delivery of rows, with all that is needed to take it out of the store again."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mxdask.arrays import Array, Bools, Ints
from mxdask.network.labels import arrow_labels, as_index
from mxdask.network.origin import Reading
from mxdask.network.row_samples import COLUMNS, RowSample
from mxdask.store.axes import Layers
from mxdask.store.folder import Folder
from mxdask.store.tables import Draft, File, read_table

# Adding repeated rows in another order moves a weight in its last digits, and no more.
_ROUNDING = 1e-10


class Identity(NamedTuple):
    """Hashes that recognise the same rows again, under any name and in any order."""

    first: float  # The exact times, as ``row_samples.as_floats`` gives them.
    last: float
    shape: int  # See ``digests.totals``.
    projection: float
    labels: int | None  # A hash of the nodes, attributes and layers. Format 1 kept none.

    def has_edges_of(self, other: "Identity", edges: int) -> bool:
        is_close = abs(self.projection - other.projection) <= _ROUNDING * edges**0.5
        return self[:3] == other[:3] and is_close


@dataclass(frozen=True, eq=False)
class Batch:
    id: int  # The version that added it.
    name: str
    source: list[str]  # Its first file and its last, if it was read from any.
    rows: int
    first: float  # Dropping its earlier snapshots moves this.
    last: float
    identities: list[Identity]  # Its own; and if it was copied from a store, those of its batches.
    reading: Reading | None
    sample_limit: int | None  # None if it has no sample of its rows.
    tables: dict[str, File]  # nodes, layers and times; perhaps sample and attributes.
    has_all_nodes: bool = True  # If not, its sample also has rows of the nodes left out.

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Batch":
        return replace(
            cls(**fields),
            identities=[Identity(*each) for each in fields["identities"]],
            reading=fields["reading"] and Reading(*fields["reading"]),
            tables={name: File(*file) for name, file in fields["tables"].items()},
        )

    @property
    def options(self) -> dict[str, Any]:
        return self.reading.options if self.reading else {}

    def nodes(self, folder: Folder) -> tuple[Ints, Bools]:
        """Their ids, and which were declared, and so do not depend on having an edge."""
        table = read_table(folder, self.tables["nodes"])
        return table["id"].to_numpy(), np.array(table["declared"])

    def layers(self, folder: Folder) -> Layers:
        table = read_table(folder, self.tables["layers"])
        return Layers(as_index(table["label"], "layer"), np.array(table["directed"]))

    def times(self, folder: Folder) -> Array:
        """Enough of its times to rebuild the snapshots; see ``outer_times_by_period``."""
        return np.array(read_table(folder, self.tables["times"])["time"])

    def sample(self, folder: Folder) -> RowSample | None:
        if self.sample_limit is None:
            return None
        table = read_table(folder, self.tables["sample"])
        columns = {name: table[name].to_numpy() for name in COLUMNS}
        sample = RowSample(**columns, limit=self.sample_limit)
        return sample.take(sample.times >= self.first)


def write_labels(
    draft: Draft, nodes: Ints, declared: Bools, layers: Layers, times: Array
) -> dict[str, File]:
    labels = arrow_labels(pd.Index(layers.labels))
    return {
        "nodes": draft.table("batch-nodes", {"id": nodes.astype(np.int32), "declared": declared}),
        "layers": draft.table("batch-layers", {"label": labels, "directed": layers.directed}),
        "times": draft.table("batch-times", {"time": times}),
    }


def write_sample(draft: Draft, sample: RowSample) -> File:
    return draft.table("batch-sample", {name: getattr(sample, name) for name in COLUMNS})
