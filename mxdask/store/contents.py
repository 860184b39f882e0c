"""What one version of a store holds, apart from the edges and the nodes' labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.network.labels import arrow_labels, as_index
from mxdask.network.timeline import Timeline
from mxdask.store.axes import Axes, Layers
from mxdask.store.batches import Batch
from mxdask.store.folder import Folder
from mxdask.store.nodes import Nodes
from mxdask.store.tables import Draft, File, read_json, read_table

CHUNKS = pa.schema(
    {
        "file": pa.string(),
        "checksum": pa.int64(),
        "low": pa.int64(),
        "high": pa.int64(),
        "edges": pa.int64(),
        "runs": pa.int64(),
        "weighted": pa.bool_(),
        "marks": pa.list_(pa.int64()),  # Quantiles of the keys.
    }
)
# A run's ``time`` and ``layer`` are ids. A run that is ``hidden`` is read through a merged one.
RUNS = ["chunk", "run", "time", "layer", "edges", "loops", "digest", "batch", "hidden"]
CELL = ["time", "layer"]
# The time of a run of intervals with no end. It is in every snapshot after its batch's last.
LASTING = -1
MERGED = 0  # The batch of a run that compaction made from several batches' runs.


@dataclass(frozen=True, eq=False)
class Contents:
    axes: Axes
    nodes: Nodes
    attributes: File | None
    chunks: pa.Table  # Of CHUNKS.
    runs: pd.DataFrame  # Of RUNS.
    batches: list[Batch]  # In the order in which they count as read.
    notes: tuple[str, ...]

    @property
    def files(self) -> set[str]:
        """The files that later versions may go on using."""
        tables = [file for batch in self.batches for file in batch.tables.values()]
        tables += [*self.nodes.files, *filter(None, [self.attributes])]
        return {*self.chunks["file"].to_pylist(), *(file.name for file in tables)}

    def with_runs(self, runs: pd.DataFrame) -> "Contents":
        """With these runs in place of its own, and only the chunks that they are in."""
        used, chunk_of = np.unique(runs["chunk"], return_inverse=True)
        runs = runs.assign(chunk=chunk_of).reset_index(drop=True)
        return replace(self, chunks=self.chunks.take(used), runs=runs)

    def with_more(self, chunks: pa.Table, runs: pd.DataFrame) -> "Contents":
        runs = runs.assign(chunk=runs["chunk"] + len(self.chunks))[RUNS]
        return replace(
            self,
            chunks=pa.concat_tables([self.chunks, chunks]),
            runs=pd.concat([self.runs, runs], ignore_index=True),
        )


def no_runs() -> pd.DataFrame:
    return pd.DataFrame({name: np.empty(0, bool if name == "hidden" else "i8") for name in RUNS})


def in_cells_of(runs: pd.DataFrame, others: pd.DataFrame) -> Any:
    """Which of the runs share their layer and snapshot with one of the others."""
    cells, wanted = (each["time"].to_numpy() * 2**32 + each["layer"] for each in (runs, others))
    return np.isin(cells, wanted)


def write_contents(draft: Draft, contents: Contents) -> dict[str, Any]:
    """Write the version's own tables, and return what its manifest must say."""
    axes, timeline = contents.axes, contents.axes.timeline
    labels, directed = axes.layers
    tables = {
        "layers": {"id": axes.layer_ids, "label": arrow_labels(labels), "directed": directed},
        "times": {
            "id": axes.time_ids,
            "label": timeline.labels.to_numpy(),
            "partial": timeline.partial,
        },
        "fringe": {"time": timeline.outer_times},  # The format's name for the outer times.
        "chunks": contents.chunks,
        "runs": dict(contents.runs.items()),
    }
    files = {name: draft.table(name, columns) for name, columns in tables.items()}
    files["batches"] = draft.json("batches", list(map(vars, contents.batches)))
    return {
        "time": {"kind": timeline.kind, "period": timeline.period, "timezone": timeline.timezone},
        "notes": contents.notes,
        "tables": files,
        "nodes": contents.nodes._asdict(),
        "attributes": contents.attributes,
    }


def read_contents(folder: Folder, manifest: dict[str, Any]) -> Contents:
    files = {name: File(*file) for name, file in manifest["tables"].items()}
    return Contents(
        read_axes(folder, files, manifest["time"]),
        Nodes.from_json(**manifest["nodes"]),
        manifest["attributes"] and File(*manifest["attributes"]),
        read_table(folder, files["chunks"]).cast(CHUNKS),
        read_table(folder, files["runs"]).to_pandas(),
        list(map(Batch.from_json, read_json(folder, files["batches"]))),
        tuple(manifest["notes"]),
    )


def read_axes(folder: Folder, files: dict[str, File], time: dict[str, Any]) -> Axes:
    layers, times, outer = (read_table(folder, files[n]) for n in ("layers", "times", "fringe"))
    labels, partial = as_index(times["label"], "time"), np.array(times["partial"])
    return Axes(
        Layers(as_index(layers["label"], "layer"), np.array(layers["directed"])),
        Timeline(labels, partial, np.array(outer["time"]), **time),
        np.array(layers["id"]),
        np.array(times["id"]),
    )
