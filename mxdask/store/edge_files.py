"""A block as a Parquet file, from which a task reads just the row groups that it needs.

The rows are the block's runs end to end. The footer holds an index: where each run starts, and
each row group's first key and checksum. The checksums are of the decoded values, so they catch
damage anywhere, even in the page headers that Parquet's own checksums leave out.
"""

import base64
import zlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mxdask.arrays import Floats, Ints
from mxdask.filesystems import as_os_errors
from mxdask.kernels.edges.digests import checksums
from mxdask.kernels.edges.keys import arc_keys, endpoints
from mxdask.kernels.edges.runs import seek
from mxdask.network.block import Block
from mxdask.store.folder import Folder

_INDEX = b"mxdask.index"
_DELTAS = "DELTA_BINARY_PACKED"


def _checksums(keys: Ints, weights: Floats | None, group_rows: int) -> Ints:
    sums = checksums(keys, group_rows)
    return sums if weights is None else sums + 3 * checksums(weights.view(np.int64), group_rows)


@dataclass(frozen=True)
class EdgeFile:
    """The ``Loader`` of a stored chunk."""

    folder: Folder
    name: str
    checksum: int  # Of the index.

    @classmethod
    def write(
        cls, folder: Folder, name: str, block: Block, times: Ints, layers: Ints, group_rows: int
    ) -> "EdgeFile":
        """Write a packed block, whose runs have these ids of times and layers."""
        header = [group_rows, block.weights is not None, len(block.starts)]
        sums = _checksums(block.keys, block.weights, group_rows)
        fields = np.concatenate([header, block.sizes, block.keys[::group_rows], sums])
        index = base64.b64encode(zlib.compress(fields.astype("<i8").tobytes(), 1))
        sources, targets = endpoints(block.keys)
        columns = {
            "time": np.repeat(times.astype(np.int32), block.sizes),
            "layer": np.repeat(layers.astype(np.int32), block.sizes),
            "source": sources,
            "target": targets,
            "weight": np.ones(len(sources)) if block.weights is None else block.weights,
        }
        schema = pa.schema(
            pa.field(role, pa.from_numpy_dtype(values.dtype), nullable=False)
            for role, values in columns.items()
        )
        # Deltas take under half the room and twice the time, which pays only over a network.
        ends = "PLAIN" if folder.is_local else _DELTAS
        sink = pa.BufferOutputStream()
        with pq.ParquetWriter(
            sink,
            schema,
            compression="none",
            use_dictionary=["weight"],
            column_encoding={"time": _DELTAS, "layer": _DELTAS, "source": ends, "target": ends},
            write_statistics=["time", "layer"],
            write_page_checksum=True,
            store_schema=False,
        ) as writer:
            writer.write_table(pa.table(columns, schema), row_group_size=group_rows)
            writer.add_key_value_metadata({_INDEX: index})
        folder.write(name, sink.getvalue())
        return cls(folder, name, zlib.crc32(index))

    def __call__(self, runs: Ints, low: int, high: int) -> Block:
        try:
            with as_os_errors(), self.folder.open(self.name) as source:
                file = pq.ParquetFile(source, pre_buffer=not self.folder.is_local)
                block = self._row_groups(file, runs, low, high)
        except (OSError, ValueError, LookupError, pa.ArrowException) as error:
            raise self.folder.damaged(self.name, error) from None
        block = block.select(np.arange(len(runs)), low, high)
        # A view would keep alive all that was decoded, and a task may hold many.
        return block.packed() if 2 * block.sizes.sum() < len(block.keys) else block

    def _row_groups(self, file: pq.ParquetFile, runs: Ints, low: int, high: int) -> Block:
        """The part of each run that lies in row groups that may hold keys in [low, high)."""
        index = (file.metadata.metadata or {}).get(_INDEX, b"")
        if zlib.crc32(index) != self.checksum:
            raise ValueError("its index is not the one that was written")
        fields = np.frombuffer(zlib.decompress(base64.b64decode(index)), "<i8").astype(np.int64)
        rows, weighted, run_count = fields[:3].tolist()
        offsets = np.concatenate([[0], np.cumsum(fields[3 : 3 + run_count])])
        first_keys, sums = np.split(fields[3 + run_count :], 2)

        starts, stops = offsets[runs], offsets[runs + 1]
        inner = starts // rows + 1, -(-stops // rows)  # The groups that begin inside each run.
        first, after = seek(first_keys, *inner, low + 1) - 1, seek(first_keys, *inner, high)
        covers = np.bincount(first, minlength=len(sums) + 1)
        covers -= np.bincount(after, minlength=len(sums) + 1)
        groups = np.flatnonzero(np.cumsum(covers))

        names = ["source", "target", *(["weight"] if weighted else [])]
        table = file.read_row_groups(groups.tolist(), names, use_threads=False)
        sources, targets = (table[name].to_numpy() for name in names[:2])
        if not sources.dtype == targets.dtype == np.int32:
            raise ValueError("its columns have the wrong types")
        keys = arc_keys(sources, targets)
        weights = np.array(table["weight"], np.float64) if weighted else None
        if not np.array_equal(_checksums(keys, weights, rows), sums[groups]):
            raise ValueError("its edges do not match their checksums")
        skipped = (first - np.searchsorted(groups, first)) * rows
        starts, stops = np.maximum(starts, first * rows), np.minimum(stops, after * rows)
        return Block(keys, weights, starts - skipped, stops - skipped)
