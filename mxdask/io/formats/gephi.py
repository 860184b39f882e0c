"""Gephi's tables, whose column Type says whether a row is directed."""

import re
from collections.abc import Callable
from dataclasses import replace

from mxdask.errors import InputError
from mxdask.execution.scheduler import compute, in_process
from mxdask.execution.tasks import task
from mxdask.io.formats.sidecars import head_of
from mxdask.io.ingest.columns import plain
from mxdask.io.ingest.edge_table import EdgeTable, RawPartition
from mxdask.io.ingest.options import ReadOptions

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
            return read(chosen)
    return table


def _starts_with_direction(read: Callable[[ReadOptions], EdgeTable], options: ReadOptions) -> bool:
    def first_words(rows: RawPartition) -> list[str]:
        return [str(word).strip().lower() for word in rows.table["direction"][:1].to_pylist()]

    try:
        with in_process():
            (words,) = compute([task("list-layers", first_words, read(options).partitions[0])])
    except InputError:  # Type has another role, or the table a fault that reading it reports.
        return False
    return not set(words).isdisjoint(_WORDS)
