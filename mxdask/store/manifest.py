"""One version of a store: a small manifest, and the Parquet tables whose checksums it holds."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mxdask.errors import StoreError
from mxdask.network.timeline import Timeline
from mxdask.store.digests import arrow_labels
from mxdask.store.folder import TABLES, Folder, manifest_file
from mxdask.store.labels import Ids, Labels
from mxdask.version import __version__

FORMAT = 1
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


@dataclass(frozen=True, eq=False)
class Contents:
    labels: Labels
    chunks: pa.Table  # Of CHUNKS.
    runs: pd.DataFrame  # As a Layout's, with ids for time and layer, and a digest.
    batches: pd.DataFrame  # What each write brought to each snapshot; see ``repeats``.
    fingerprints: list[str]  # Of the files that the edges were read from.

    @property
    def edge_writes(self) -> set[str]:
        """The writes whose files hold the edges."""
        return {name.split("/")[1] for name in self.chunks["file"].to_pylist()}


def _sha256(content: Any) -> str:
    return hashlib.sha256(content).hexdigest()


def _manifest_checksum(manifest: dict[str, Any]) -> str:
    return _sha256(json.dumps({**manifest, "checksum": None}, sort_keys=True).encode())


def write_tables(folder: Folder, write: str, contents: Contents) -> bytes:
    """Write the tables, and return the manifest that would publish them."""
    labels = contents.labels
    ids, timeline = labels.ids, labels.timeline
    tables = {
        "nodes": {"id": ids.nodes, "label": arrow_labels(labels.nodes)},
        "layers": {
            "id": ids.layers,
            "label": arrow_labels(labels.layers),
            "directed": labels.directed,
        },
        "times": {
            "id": ids.times,
            "label": timeline.labels.to_numpy(),
            "partial": timeline.partial,
        },
        "fringe": {"time": timeline.outer_times},
        "chunks": contents.chunks,
        "runs": dict(contents.runs.items()),
        "batches": dict(contents.batches.items()),
        "sources": {"signature": pa.array(contents.fingerprints, pa.string())},
    }
    if labels.attributes is not None and len(labels.attributes.columns):
        tables["attributes"] = _attribute_table(labels.attributes)
    sums = {}
    folder.make(f"{TABLES}/{write}")
    for name, columns in tables.items():
        sink = pa.BufferOutputStream()
        pq.write_table(pa.table(columns), sink, compression="zstd", use_dictionary=False)
        content = sink.getvalue()
        folder.write(f"{TABLES}/{write}/{name}.parquet", content)
        sums[name] = _sha256(content)
    manifest = {
        "format": FORMAT,
        "mxdask_version": __version__,
        "write": write,
        "time": {"kind": timeline.kind, "period": timeline.period, "timezone": timeline.timezone},
        "notes": labels.notes,
        "tables": sums,
    }
    return json.dumps({**manifest, "checksum": _manifest_checksum(manifest)}, indent=1).encode()


def _attribute_table(attributes: pd.DataFrame) -> pa.Table:
    def storable(values: pd.Series) -> pd.Series:
        try:
            pq.write_table(pa.table({"values": values}), pa.MockOutputStream())
        except (pa.ArrowException, OverflowError):  # Of mixed types, or of one that Parquet lacks.
            return values.map(str, na_action="ignore")
        return values

    columns = {str(name): storable(values) for name, values in attributes.items()}
    return pa.Table.from_pandas(pd.DataFrame(columns), preserve_index=False)


def read_manifest(folder: Folder, version: int) -> dict[str, Any]:
    name = manifest_file(version)
    try:
        manifest: dict[str, Any] = json.loads(folder.read(name))
        newer = manifest["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise folder.damaged(name, error) from None
    if newer:
        raise StoreError(
            f"The store {folder} has format {manifest['format']}, and mxdask {__version__} reads "
            f"formats up to {FORMAT}. Upgrade mxdask to open this newer format."
        )
    if manifest.get("checksum") != _manifest_checksum(manifest):
        raise folder.damaged(name, "it does not match its checksum")
    return manifest


def read_contents(folder: Folder, version: int) -> Contents:
    manifest = read_manifest(folder, version)
    tables = {
        name: _read_table(folder, f"{TABLES}/{manifest['write']}/{name}.parquet", checksum)
        for name, checksum in manifest["tables"].items()
    }
    nodes, layers, times = (
        pd.Index(tables[f"{kind}s"]["label"].to_pandas(), name=kind)
        for kind in ("node", "layer", "time")
    )
    partial, outer_times = np.array(tables["times"]["partial"]), np.array(tables["fringe"]["time"])
    labels = Labels(
        nodes,
        layers,
        np.array(tables["layers"]["directed"]),
        Timeline(times, partial, outer_times, **manifest["time"]),
        tables["attributes"].to_pandas().set_axis(nodes) if "attributes" in tables else None,
        tuple(manifest["notes"]),
        Ids(*(np.array(tables[name]["id"]) for name in Ids._fields)),
    )
    runs, batches = tables["runs"].to_pandas(), tables["batches"].to_pandas()
    fingerprints = tables["sources"]["signature"].to_pylist()
    return Contents(labels, tables["chunks"].cast(CHUNKS), runs, batches, fingerprints)


def _read_table(folder: Folder, name: str, checksum: str) -> pa.Table:
    try:
        content = folder.read(name)
    except OSError as error:
        raise folder.damaged(name, error) from None
    if _sha256(content) != checksum:
        raise folder.damaged(name, "it does not match its checksum")
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
