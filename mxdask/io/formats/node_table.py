"""``node_table=``: attributes, and perhaps names, for the nodes of any network."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.checks import listing, unknown
from mxdask.errors import InputError, OptionError
from mxdask.filesystems import shown
from mxdask.io import files
from mxdask.io.formats.id_tables import IdTable, in_plain_digits, typed
from mxdask.io.formats.lines import Places
from mxdask.io.ingest.labels import TEXT, as_index, label_array, normalised, settled, tidied
from mxdask.io.sources.auxiliary_tables import read_auxiliary_table
from mxdask.io.sources.parquet import opened_parquet
from mxdask.network.labels import label_hashes
from mxdask.network.layout import Chunk, Layout
from mxdask.network.origin import Rows
from mxdask.network.subnetwork import positions_of
from mxdask.store.digests import StoredChunk


def with_node_table(layout: Layout, data: Any, name_column: str | int | None) -> Layout:
    """Rows for other nodes are left out, as adding them would change N and so every result."""
    table, name, notes = _table(data, name_column)
    keys = _texts(table.iloc[:, 0])
    keys = in_plain_digits(keys) if layout.nodes.dtype.kind == "i" else keys
    positions = positions_of(layout.nodes, pd.Index(keys.to_pandas()))
    if (positions < 0).all():
        raise InputError(
            f"The first column of {name} ({listing(table.iloc[:, 0].tolist(), 3)}) has none of the "
            f"nodes ({listing(layout.nodes, 3)}). Put the column of nodes first."
        )
    known = table.set_axis(positions)[positions >= 0]
    for position in known.index[known.index.duplicated()]:
        raise InputError(f"{name} lists node {layout.nodes[position]} twice. Keep one row.")
    counts = {
        f"Nodes that {name} does not list": len(layout.nodes) - len(known),
        f"Rows of {name} that name no node, and are left out": len(table) - len(known),
    }
    notes += [f"{sentence}: {count:,}." for sentence, count in counts.items() if count]
    rows = known.reindex(range(len(layout.nodes))).set_axis(layout.nodes)
    columns = {} if layout.attributes is None else dict(layout.attributes.items())
    if origin := layout.origin:
        undeclaring = origin.undeclaring.union(table.columns.difference(list(columns)))
        layout = replace(layout, origin=replace(origin, undeclaring=undeclaring))
    for column, values in rows.iloc[:, 1:].items():
        columns[column] = values.combine_first(columns[column]) if column in columns else values
    layout = replace(layout, notes=(*layout.notes, *notes))
    if name_column is not None:
        column = _name_column(table.columns.tolist(), name_column)
        columns.pop(column, None)
        columns[table.columns[0]] = layout.nodes.to_series()
    layout = replace(layout, attributes=pd.DataFrame(columns, layout.nodes) if columns else None)
    if name_column is None:
        return layout
    absent = pd.DataFrame({"id": keys.to_pandas(), "name": _texts(table[column]).to_pandas()})
    return _renamed(layout, _texts(rows[column]), absent[positions < 0], table.columns[0])


def _texts(values: Any) -> pa.Array:
    return normalised(label_array(values)).cast(TEXT)


def _name_column(names: list[str], wanted: str | int) -> str:
    by_text = {str(at): name for at, name in enumerate(names)}
    by_text |= {name.casefold(): name for name in names}
    if str(wanted).casefold() not in by_text:
        raise OptionError(f"node_name: {unknown('column', wanted, names)}", "node_name")
    return by_text[str(wanted).casefold()]


def _table(data: Any, name_column: str | int | None) -> tuple[pd.DataFrame, str, list[str]]:
    """The table, its name for messages, and notes. In text, nodes and names stay as written."""
    name = "node_table"
    if isinstance(data, str | os.PathLike):
        path, name = os.fspath(data), shown(os.fspath(data))
        if files.plain_name(path).suffix.lower() not in (".parquet", ".parq", ".pq"):
            found = read_auxiliary_table(path, _all_columns)
            texts = {own: tidied(pa.array(cells, TEXT)) for own, cells in found.columns.items()}
            names = list(texts)
            labels = (names[0], _name_column(names, name_column or 0))
            columns = {k: v.to_pandas() if k in labels else typed(v) for k, v in texts.items()}
            return pd.DataFrame(columns), name, [f"{name}: {note}" for note in found.notes]
        with opened_parquet(path) as file:
            data = file.read()
    data = data.to_pandas() if isinstance(data, pa.Table) else data
    if not isinstance(data, pd.DataFrame) or data.empty:
        raise InputError(f"{name} must be a table with a row for each node, or its file.")
    if data.index.name is not None or data.index.dtype.kind != "i":
        data = data.rename_axis(data.index.name or "node").reset_index(allow_duplicates=True)
    data = data.rename(columns=str)
    if not data.columns.is_unique:
        raise InputError(f"{name} has two columns of one name. Rename one.")
    return data, name, []


def _all_columns(names: list[str], table: str) -> dict[str, int]:
    """R and pandas leave the first column's name empty."""
    named = [at for at, name in enumerate(names) if name]
    if len(named) == 1 and named[0] == 1:
        named = [0, 1]
    if len(named) < 2 or len({names[at] for at in named}) < len(named):
        raise InputError(
            f"{table} has the columns {listing(names)}. It needs a header with a different name "
            "for each: the nodes first, and then their attributes."
        )
    return {names[at] or "node": at for at in sorted({*named, max(named[0] - 1, 0)})}


def _renamed(layout: Layout, names: pa.Array, absent: pd.DataFrame, id_column: str) -> Layout:
    """No edge moves: the ids in the keys only get new positions, as after an append.

    Names are also told from those of ``absent`` nodes, which a store's next batch may bring.
    """
    namesakes = absent[absent["name"].isin(names.to_pandas())].dropna().drop_duplicates("id")
    ids = pa.concat_arrays([_texts(layout.nodes), _texts(namesakes["id"])])
    names = pa.concat_arrays([names, _texts(namesakes["name"])])
    told = IdTable.of(Places("node_table", np.arange(len(ids))), ids, names)
    labels = settled(told.labels[: len(layout.nodes)])
    order = pc.sort_indices(labels).to_numpy()
    nodes = as_index(labels.take(order), "node")
    if origin := layout.origin:
        rows = partial(_with_new_labels, origin.rows, layout.nodes[order], nodes)
        origin = replace(origin, rows=rows, id_attribute=id_column)
    assert layout.attributes is not None
    return replace(
        layout,
        nodes=nodes,
        node_positions=layout.by_stored_id(np.argsort(order).astype(np.int32)),
        attributes=layout.attributes.iloc[order].set_axis(nodes),
        chunks=list(map(_without_digests, layout.chunks)),
        notes=(*layout.notes, *told.notes),
        origin=origin,
    )


def _with_new_labels(read: Callable[[], Rows], old: pd.Index, new: pd.Index) -> Rows:
    rows = read()
    return rows._replace(declared=label_hashes(new[np.isin(label_hashes(old), rows.declared)]))


def _without_digests(chunk: Chunk) -> Chunk:
    """A store's digests are of the old labels."""
    if not isinstance(chunk, StoredChunk):
        return chunk
    return Chunk(chunk.source, chunk.low, chunk.high, chunk.quantiles, chunk.edges, chunk.weighted)
