"""``node_table=``: attributes, and perhaps names, for the nodes of any network."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Ints
from mxdask.checks import listing, unknown
from mxdask.errors import InputError, OptionError
from mxdask.io.formats.id_tables import IdTable, in_plain_digits, typed
from mxdask.io.formats.lines import Places
from mxdask.io.ingest.columns import plain
from mxdask.io.ingest.labels import as_index, as_texts, settled, tidied
from mxdask.io.sources.auxiliary_tables import read_auxiliary_table
from mxdask.network.labels import label_hashes
from mxdask.network.layout import Chunk, Layout
from mxdask.network.origin import Rows
from mxdask.network.subnetwork import positions_of
from mxdask.store.digests import StoredChunk

_NODE_COLUMNS = ("node", "nodeid", "id", "code", "name", "label")


def with_node_table(layout: Layout, data: Any, name_column: str | int | None) -> Layout:
    """Rows for other nodes are left out, as adding them would change N and so every result."""
    found = read_auxiliary_table(data, _all_columns, "node_table", with_index=True)
    table, name = found.columns, found.name
    notes = [f"{name}: {note}" for note in found.notes]
    if found.from_text:
        table = table.apply(lambda cells: tidied(as_texts(cells)).to_pandas())
        table = table.iloc[:, int(table.iloc[:, 0].eq("").all()) :]  # A margin.
    column = None if name_column is None else _name_column(table.columns.tolist(), name_column)
    table, keys, positions = _with_nodes_first(table, layout.nodes, name)
    if found.from_text:  # Nodes and names stay as written.
        for own in table.columns[1:].difference([column]):
            table[own] = typed(as_texts(table[own]))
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
    for own, values in rows.iloc[:, 1:].items():
        columns[own] = values.combine_first(columns[own]) if own in columns else values
    layout = replace(layout, notes=(*layout.notes, *notes))
    if column is not None:
        columns.pop(column, None)
        columns[table.columns[0]] = layout.nodes.to_series()
    layout = replace(layout, attributes=pd.DataFrame(columns, layout.nodes) if columns else None)
    if column is None:
        return layout
    absent = pd.DataFrame({"id": keys.to_pandas(), "name": as_texts(table[column]).to_pandas()})
    return _renamed(layout, as_texts(rows[column]), absent[positions < 0], table.columns[0])


def _with_nodes_first(
    table: pd.DataFrame, nodes: pd.Index, name: str
) -> tuple[pd.DataFrame, pa.Array, Ints]:
    """Also each row's label, and its position among the nodes or -1."""
    for column in [table.columns[0], *(own for own in table if plain(own) in _NODE_COLUMNS)]:
        keys = as_texts(table[column])
        keys = in_plain_digits(keys) if nodes.dtype.kind == "i" else keys
        if ((positions := positions_of(nodes, pd.Index(keys.to_pandas()))) >= 0).any():
            return table[[column, *table.columns.drop(column)]], keys, positions
    raise InputError(
        f"The first column of {name} ({listing(table.iloc[:, 0].tolist(), 3)}) has none of the "
        f"nodes ({listing(nodes, 3)}). Put the column of nodes first."
    )


def _name_column(names: list[str], wanted: str | int) -> str:
    by_text = {str(at): name for at, name in enumerate(names)}
    by_text |= {name.casefold(): name for name in names}
    if str(wanted).casefold() not in by_text:
        raise OptionError(f"node_name: {unknown('column', wanted, names)}", "node_name")
    return by_text[str(wanted).casefold()]


def _all_columns(names: list[str], table: str) -> dict[str, int]:
    """R and pandas leave the first column's name empty."""
    named = [at for at, name in enumerate(names) if name]
    named = [0, 1] if named == [1] else named
    if len({names[at] for at in named}) < max(len(named), 2):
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
    ids = pa.concat_arrays([as_texts(layout.nodes), as_texts(namesakes["id"])])
    names = pa.concat_arrays([names, as_texts(namesakes["name"])])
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
