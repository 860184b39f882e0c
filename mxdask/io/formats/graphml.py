"""GraphML, with each edge's layer, time and weight as its attributes."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.arrays import Array
from mxdask.errors import InputError, OutputError
from mxdask.filesystems import shown
from mxdask.io.files import plain_name
from mxdask.io.formats.edge_batches import attributes_of, batches, parts
from mxdask.io.formats.graphml_parser import Document, Elements
from mxdask.io.formats.id_tables import IdTable
from mxdask.io.formats.links import ENDS, Direction, FileContents, Links, refuse_columns
from mxdask.io.formats.timeline_json import described_timeline, timeline_description
from mxdask.io.ingest.columns import choose_columns, describe_columns
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.labels import TEXT, tidied
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.text_output import lines
from mxdask.network.edge_rows import EdgeRows
from mxdask.network.layout import Layout

OWN_KEY = "mxdask"  # A graph attribute with what edges cannot tell, such as the layers' order.
_DIRECTIONS: dict[str | None, Direction] = {
    None: Direction.UNSTATED,
    **dict.fromkeys(["directed", "true", "1"], Direction.ARC),
    **dict.fromkeys(["undirected", "false", "0"], Direction.EDGE),
}
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_ESCAPES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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
    contents = FileContents(
        Links.of(places, _directions(document), **{"layer": "edges", **columns}),
        layers=list(dict.fromkeys(layers)),
        notes=[] if own else [describe_columns(names, chosen)],
        directed=own.get("directed", []),
    )
    contents.declare_nodes(nodes)
    table = contents.edge_table(options)
    return replace(table, times=own.get("times", []), timeline=own.get("timeline"))


def _directions(document: Document) -> Array:
    directions = {
        word: _DIRECTIONS.get(word and word.lower()) for word in dict.fromkeys(document.directions)
    }
    for word in (word for word, kind in directions.items() if kind is None):
        place = document.edges.places(document.directions.index(word))
        raise InputError(f"{place}: {word!r} is not a direction. Mend it, or export it again.")
    return np.fromiter(map(directions.__getitem__, document.directions), np.int8)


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


def _nodes(nodes: Elements, is_ours: bool) -> IdTable:
    first_rows = {own: row for row, own in reversed(list(enumerate(nodes.ids)))}
    rows = sorted(first_rows.values())  # Graphs may share nodes.
    columns = {name: nodes.column(name) for name in nodes.names}
    columns = {name: [values[row] for row in rows] for name, values in columns.items()}
    ids = names = [nodes.ids[row] for row in rows]
    # igraph and graph-tool make up the ids n0, n1, ..., and keep the nodes' own in an attribute.
    if not is_ours and all(re.fullmatch(r"n\d+", own) for own in ids):
        names = next((columns.pop(key) for key in ("name", "id", "label") if key in columns), ids)
    return IdTable.of(
        nodes.places.take(np.array(rows, np.int64)),
        pa.array(ids, TEXT),
        _texts(names, exact=is_ours),
        {name: pd.Series(values) for name, values in columns.items()},
    )


def xml_text(value: Any) -> str:
    if _NOT_XML.search(str(value)):
        raise OutputError(
            f"XML cannot hold the control character in {value!r}. Change it, or use another format."
        )
    return escape(str(value), _ESCAPES)


def _xml_texts(values: Iterable[Any]) -> pa.Array:
    return pa.array(map(xml_text, values), TEXT)


def _key(key: str, owner: str, name: Any, kind: str) -> str:
    about = f'attr.name="{xml_text(name)}" attr.type="{_TYPES.get(kind, "string")}"'
    return f'<key id="{key}" for="{owner}" {about}/>\n'


def write_graphml(layout: Layout, file: Path) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(_document(layout))


def _document(layout: Layout) -> Iterator[str]:
    attributes = attributes_of(layout)
    time_labels = layout.timeline.labels if layout.timeline.is_series else pd.Index([])
    facts = {
        "layers": layout.layers,
        "directed": layout.layers[layout.directed],
        "times": time_labels,
    }
    lists = {name: labels.astype(str).tolist() for name, labels in facts.items()}
    own = json.dumps(lists | {"timeline": timeline_description(layout.timeline)})
    nodes, layers, times = map(_xml_texts, (layout.nodes, layout.layers, time_labels.astype(str)))
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield _key(OWN_KEY, "graph", OWN_KEY, "O")
    for number, (name, column) in enumerate(attributes.items()):
        yield _key(f"a{number}", "node", name, column.dropna().infer_objects().dtype.kind)
    yield _key("layer", "edge", "layer", layout.layers.dtype.kind)
    yield _key("time", "edge", "time", time_labels.dtype.kind) if len(times) else ""
    yield _key("weight", "edge", "weight", "f")
    yield f'<graph edgedefault="{"directed" if layout.directed.any() else "undirected"}">\n'
    yield f'<data key="{OWN_KEY}">{escape(own)}</data>\n'
    for node, *values in zip(nodes.to_pylist(), *(c for _, c in attributes.items()), strict=True):
        data = (
            _data(f"a{number}", value) for number, value in enumerate(values) if pd.notna(value)
        )
        yield f'<node id="{node}">{"".join(data)}</node>\n'
    for batch in batches(parts(layout)):
        if layout.directed.any():
            batch = _as_arcs(batch, layout)
        when = ['<data key="time">', times.take(batch.times), "</data>"] if len(times) else []
        yield lines(
            *('<edge source="', nodes.take(batch.sources), '" target="', nodes.take(batch.targets)),
            *('"><data key="layer">', layers.take(batch.layers), "</data>", *when),
            *('<data key="weight">', batch.weights, "</data></edge>"),
        )
    yield "</graph>\n</graphml>\n"


def _data(key: str, value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool | np.bool_) else xml_text(value)
    return f'<data key="{key}">{text}</data>'


def _as_arcs(batch: EdgeRows, layout: Layout) -> EdgeRows:
    """networkx and igraph refuse a graph that mixes arcs and edges, so an edge becomes two arcs."""
    edges = batch.take(~layout.directed[batch.layers] & (batch.sources != batch.targets))
    turned = edges._replace(sources=edges.targets, targets=edges.sources)
    return EdgeRows.joined([batch, turned])
