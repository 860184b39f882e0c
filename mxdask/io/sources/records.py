"""JSON lines and Stata files, which are read whole and are then tables like any other."""

import io

import pandas as pd
import pyarrow as pa

from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.frames import read_frame


def read_json_lines(path: str, options: ReadOptions) -> EdgeTable:
    from pyarrow import json

    data = files.read_text(path, options.encoding).encode()
    try:
        table = json.read_json(pa.BufferReader(data))
        # Arrow would drop a time's zone, and take a label such as 2020-01-31 for a time.
        dates = [(own.name, pa.string()) for own in table.schema if pa.types.is_temporal(own.type)]
        if dates:
            as_text = json.ParseOptions(explicit_schema=pa.schema(dates))
            again = json.read_json(pa.BufferReader(data), parse_options=as_text)
            table = again.select(table.column_names)
    except pa.ArrowException as error:
        raise InputError(
            f"Cannot read {shown(path)} as JSON lines: {error}. Each line must be one "
            "object, and each field must keep its type."
        ) from None
    return read_frame(table.flatten(), options, shown(path), "JSON lines")


def read_stata(path: str, options: ReadOptions) -> EdgeTable:
    with files.open_bytes(path) as stream:
        data = stream.read()
    try:
        frame = pd.read_stata(io.BytesIO(data), order_categoricals=False)
    except Exception as error:  # On a damaged file, pandas raises errors of many kinds.
        raise InputError(f"Cannot read {shown(path)} as Stata's data: {error}") from None
    return read_frame(frame, options, shown(path), "Stata")
