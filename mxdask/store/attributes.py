"""Node attributes, as tables whose first column is the node's id."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mxdask.arrays import Ints
from mxdask.store.folder import Folder
from mxdask.store.tables import Draft, File, read_table

_ID = "mx-id"


def write_attributes(draft: Draft, attributes: pd.DataFrame | None, ids: Ints) -> File | None:
    if attributes is None or not len(attributes.columns):
        return None
    by_id = attributes.set_axis(ids)
    columns = {str(name): _storable(values) for name, values in by_id.items()}
    frame = pd.DataFrame(columns).rename_axis(_ID).reset_index()
    return draft.table("attributes", pa.Table.from_pandas(frame, preserve_index=False))


def read_attributes(folder: Folder, file: File) -> pd.DataFrame:
    return pd.DataFrame(read_table(folder, file).to_pandas().set_index(_ID))


def merged_attributes(draft: Draft, files: Sequence[File | None]) -> File | None:
    """Of two values for one node, the later stands."""
    given = [file for file in files if file]
    if len(given) < 2:
        return given[0] if given else None
    frames = [read_attributes(draft.folder, file) for file in given]
    latest = pd.concat(frames).groupby(level=0).last()
    return write_attributes(draft, latest, latest.index.to_numpy())


def _storable(values: pd.Series) -> pd.Series:
    try:
        pq.write_table(pa.table({"values": values}), pa.MockOutputStream())
    except (pa.ArrowException, OverflowError):  # Of mixed types, or of one that Parquet lacks.
        return values.map(str, na_action="ignore")
    return values
