"""GraphML, with the layer in an edge attribute."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array
from mxdask.errors import InputError
from mxdask.io.columns import choose_columns, describe_columns
from mxdask.io.edge_table import EdgeTable, ReadOptions
from mxdask.io.files import plain_name, shown
from mxdask.io.formats.graphml_document import Document, Elements
from mxdask.io.formats.links import ENDS, Contents, Kind, Links, refuse_columns
from mxdask.io.formats.periods import described_timeline
from mxdask.io.formats.rosters import Roster
from mxdask.io.labels import TEXT, tidied

OWN_KEY = "mxdask"  # A graph attribute with what edges cannot tell, such as the layers' order.
_KINDS: dict[str | None, Kind] = {
    None: Kind.UNSTATED,
    **dict.fromkeys(["directed", "true", "1"], Kind.ARC),
    **dict.fromkeys(["undirected", "false", "0"], Kind.EDGE),
}


def read_graphml(path: str, options: ReadOptions) -> EdgeTable:
    refuse_columns(path, options, allowed=["layer", "time", "weight"])
    document = Document(path)
    edges, own = document.edges, _own_facts(document.graphs)
    names = [*ENDS, *edges.names]
    chosen = choose_columns(names, replace(options, source=0, target=1), f"{shown(path)}'s edges")
    columns = {
        role: _texts(edges.column(names[at]), exact=bool(own))
        for role, at in chosen.items()
        if role not in ENDS
    }
    layers = own.get("layers", [])
    if "layer" not in columns and not layers:
        stem, several = plain_name(path).stem, len(document.top_graphs) > 1
        layers = [(several and name) or stem for name, _ in document.top_graphs]
        sizes = np.diff([*(first for _, first in document.top_graphs), len(edges.lines)])
        columns["layer"] = pa.array(layers, TEXT).take(np.repeat(np.arange(len(layers)), sizes))
    nodes, places = _nodes(document.nodes, is_ours=bool(own)), edges.places
    for role, ids in zip(ENDS, (document.sources, document.targets), strict=True):
        columns[role] = nodes.labels_of(pa.array(ids, TEXT), places)
    contents = Contents(
        Links.of(places, _kinds(document), **{"layer": "edges", **columns}),
        layers=list(dict.fromkeys(layers)),
        notes=[] if own else [describe_columns(names, chosen)],
        directed=own.get("directed", []),
    )
    contents.declare_nodes(nodes)
    table = contents.edge_table(options)
    return replace(table, times=own.get("times", []), timeline=own.get("timeline"))


def _kinds(document: Document) -> Array:
    kinds = {word: _KINDS.get(word and word.lower()) for word in dict.fromkeys(document.directions)}
    for word in (word for word, kind in kinds.items() if kind is None):
        place = document.edges.places(document.directions.index(word))
        raise InputError(f"{place}: {word!r} is not a direction. Mend it, or export it again.")
    return np.fromiter(map(kinds.__getitem__, document.directions), np.int8)


def _texts(values: list[Any], exact: bool) -> pa.Array:
    """igraph stores every number as a double, so layer 5.0 is layer 5."""
    written = {
        value: value if value is None or isinstance(value, str) else str(value).removesuffix(".0")
        for value in set(values)
    }
    texts = pa.array(list(map(written.__getitem__, values)), TEXT)
    return texts if exact else tidied(texts)


def _own_facts(graphs: Elements) -> dict[str, Any]:
    if OWN_KEY not in graphs.names:
        return {}
    try:
        facts = json.loads(graphs.column(OWN_KEY)[0] or "{}")
        timeline = described_timeline(facts.pop("timeline", None))
        lists = {name: [str(label) for label in labels] for name, labels in facts.items()}
    except (ValueError, TypeError, AttributeError, LookupError):
        raise InputError(
            f"{graphs.places.path}: the graph's {OWN_KEY!r} data is damaged. Remove it."
        ) from None
    return lists and lists | {"timeline": timeline}


def _nodes(nodes: Elements, is_ours: bool) -> Roster:
    first_rows = {own: row for row, own in reversed(list(enumerate(nodes.ids)))}
    rows = sorted(first_rows.values())  # Graphs may share nodes.
    columns = {name: nodes.column(name) for name in nodes.names}
    columns = {name: [values[row] for row in rows] for name, values in columns.items()}
    ids = names = [nodes.ids[row] for row in rows]
    # igraph and graph-tool make up the ids n0, n1, ..., and keep the nodes' own in an attribute.
    if not is_ours and all(re.fullmatch(r"n\d+", own) for own in ids):
        names = next((columns.pop(key) for key in ("name", "id", "label") if key in columns), ids)
    return Roster.of(
        nodes.places.take(np.array(rows, np.int64)),
        pa.array(ids, TEXT),
        _texts(names, exact=is_ours),
        {name: pd.Series(values) for name, values in columns.items()},
    )
