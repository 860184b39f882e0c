"""JSON lines and Stata files, which are read whole and are then tables like any other."""

import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.json

from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.frames import read_frame


def read_json_lines(path: str, options: ReadOptions) -> EdgeTable:
    data = files.read_text(path, options.encoding).encode()
    try:
        if data.lstrip().startswith(b"["):
            data = "\n".join(map(json.dumps, json.loads(data))).encode()
        table = pyarrow.json.read_json(pa.BufferReader(data))
        # Arrow would drop a time's zone, and take a label such as 2020-01-31 for a time.
        dates = [(own.name, pa.string()) for own in table.schema if pa.types.is_temporal(own.type)]
        if dates:
            as_text = pyarrow.json.ParseOptions(explicit_schema=pa.schema(dates))
            again = pyarrow.json.read_json(pa.BufferReader(data), parse_options=as_text)
            table = again.select(table.column_names)
    except (pa.ArrowException, ValueError, RecursionError) as error:
        raise InputError(
            f"Cannot read {shown(path)} as JSON lines: {error}. It must have an object on "
            "each line, or one list of objects, and each field must keep its type."
        ) from None
    return read_frame(table.flatten(), options, shown(path), "JSON lines")


def read_stata(path: str, options: ReadOptions) -> EdgeTable:
    data = files.read_bytes(path)
    try:
        frame = pd.read_stata(io.BytesIO(data), order_categoricals=False)
    except Exception as error:  # On a damaged file, pandas raises errors of many kinds.
        raise InputError(f"Cannot read {shown(path)} as Stata's data: {error}") from None
    return read_frame(frame, options, shown(path), "Stata")
