"""Tables that say in each row whether it is directed, as Gephi's do in the column Type."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Bools
from mxdask.errors import InputError
from mxdask.execution.scheduler import compute, in_process
from mxdask.execution.tasks import inline, task
from mxdask.io.formats.lines import mask
from mxdask.io.formats.sidecars import head_of
from mxdask.io.ingest.columns import meeting_condition, plain
from mxdask.io.ingest.dictionary_encoding import coded_labels
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.labels import TEXT
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.partitions import DEFAULT_LAYER

_WORDS = ("undirected", "directed")


def with_directions(
    read: Callable[[ReadOptions], EdgeTable],
    options: ReadOptions,
    read_start: Callable[[ReadOptions], EdgeTable] | None = None,
    text: str | None = None,
) -> EdgeTable:
    """The table, with its directions if a column gives them.

    Type is more often the layer, so its first value decides. ``read_start``, or the path of a
    ``text`` file, is a quick way to that.
    """
    table = read(options)
    has_type = options.direction is None and "type" in map(plain, table.columns)
    if has_type and plain(options.layer) != "type" and not options.layer_columns:
        is_likely = text is None or re.search(r"(?i)\b(un)?directed\b", head_of(text))
        chosen = replace(options, direction=[*map(plain, table.columns)].index("type"))
        if is_likely and _starts_with_direction(read_start or read, chosen):
            table = read(chosen)
    if "direction" not in (table.roles or ()):
        return table
    with in_process():
        kept = [inline(meeting_condition, rows, options) for rows in table.partitions]
        found = compute([task("list-layers", _directed_layers, rows) for rows in kept])
    skipped = {"", *map(str, options.missing or ())}
    stated = [layer for layer in dict.fromkeys(chain(*found)) if layer not in skipped]
    directed = stated if options.directed is None else options.directed
    partitions = [inline(_both_ways, rows, directed) for rows in table.partitions]
    return replace(table, partitions=partitions, directed_layers=stated)


def _starts_with_direction(read: Callable[[ReadOptions], EdgeTable], options: ReadOptions) -> bool:
    def first_words(rows: RawPartition) -> list[str]:
        return [str(word).strip().lower() for word in rows.table["direction"][:1].to_pylist()]

    try:
        with in_process():
            (words,) = compute([task("list-layers", first_words, read(options).partitions[0])])
    except InputError:  # Type has another role, or the table a fault that reading it reports.
        return False
    return not set(words).isdisjoint(_WORDS)


def _is_arc(rows: RawPartition) -> Bools:
    words = pc.utf8_lower(pc.utf8_trim_whitespace(rows.table["direction"].cast(TEXT)))
    is_odd = ~mask(pc.is_in(words, pa.array(_WORDS, TEXT)))
    for row in np.flatnonzero(
        is_odd & (rows.condition is None)
    ).tolist():  # Else it may be dropped.
        raise InputError(
            f"{rows.locate(row)}: expected Directed or Undirected, not "
            f"{rows.table['direction'][row].as_py()!r}. If the column is no direction, pass "
            "direction=''."
        )
    return mask(pc.equal(words, "directed"))


def _layers(rows: RawPartition) -> pd.Series:
    if "layer" not in rows.table.column_names:
        return pd.Series(DEFAULT_LAYER, range(len(rows.table)))
    labels, codes = coded_labels([rows.table["layer"]], rows.padded, "layer" in rows.floats)
    return pd.Series(labels.cast(TEXT).fill_null("").take(codes).to_pandas())


def _directed_layers(rows: RawPartition) -> list[str]:
    return list(_layers(rows)[_is_arc(rows)].unique())


def _both_ways(rows: RawPartition, directed: bool | Collection[object]) -> RawPartition:
    """In a directed layer, an undirected row is two arcs."""
    table = rows.table
    inside = directed if isinstance(directed, bool) else _layers(rows).isin(map(str, directed))
    ends = [table[role].cast(TEXT) for role in ("source", "target")]
    twice = ~_is_arc(rows) & np.asarray(inside) & mask(pc.not_equal(*ends))
    if not twice.any():
        return rows
    table = table.drop_columns(["source", "target"])
    table, turned = (
        table.append_column("source", source).append_column("target", target)
        for source, target in (ends, ends[::-1])
    )
    return replace(rows, table=pa.concat_tables([table, turned.filter(twice)]))
