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

from mxdask.errors import InputError, OutputError
from mxdask.io.files import plain_name
from mxdask.io.formats.attributed import graph_contents, node_list
from mxdask.io.formats.edge_batches import attributes_of, batches, parts
from mxdask.io.formats.graphml_parser import Document, Elements
from mxdask.io.formats.id_tables import IdTable
from mxdask.io.formats.links import Links
from mxdask.io.formats.timeline_json import described_timeline, timeline_description
from mxdask.io.ingest.directions import directions_of
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.labels import TEXT
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.text_output import lines
from mxdask.network.edge_rows import EdgeRows
from mxdask.network.layout import Layout

OWN_KEY = "mxdask"  # A graph attribute with what edges cannot tell, such as the layers' order.
# igraph, graph-tool, yEd and uunet make up ids, and keep the nodes' own names in an attribute.
_MADE_UP = re.compile(r"n\d+(::n\d+)*|0x[0-9a-f]{6,}")
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_ESCAPES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_graphml(path: str, options: ReadOptions) -> EdgeTable:
    document = Document(path)
    edges, graphs, own = document.edges, document.top_graphs, _own_facts(document.graphs)
    layers = [(len(graphs) > 1 and name) or plain_name(path).stem for name, _ in graphs]
    sizes, places = np.diff([*(first for _, first in graphs), len(edges.lines)]), edges.places
    links = Links.of(
        places,
        directions_of(pa.chunked_array([document.directions], TEXT), places),
        source=pa.array(document.sources, TEXT),
        target=pa.array(document.targets, TEXT),
        layer=pa.array(layers, TEXT).take(np.repeat(np.arange(len(layers)), sizes)),
    )
    nodes, layers = _nodes(document.nodes, bool(own)), list(dict.fromkeys(layers))
    contents = graph_contents(nodes, links, edges.attributes, options, layers, exact=bool(own))
    if own and options.layer in (None, "layer"):
        contents.layers, contents.directed = own.get("layers", []), own.get("directed", [])
    table = contents.edge_table(options)
    return replace(table, times=own.get("times", []), timeline=own.get("timeline"))


def _own_facts(graphs: Elements) -> dict[str, Any]:
    if OWN_KEY not in graphs.attributes:
        return {}
    try:
        facts = json.loads(graphs.attributes[OWN_KEY]()[0] or "{}")
        timeline = described_timeline(facts.pop("timeline", None))
        lists = {name: [str(label) for label in labels] for name, labels in facts.items()}
    except (ValueError, TypeError, AttributeError, LookupError):
        raise InputError(
            f"{graphs.path}: the graph's {OWN_KEY!r} data is damaged. Remove it."
        ) from None
    return lists and lists | {"timeline": timeline}


def _nodes(nodes: Elements, is_ours: bool) -> IdTable:
    rows = np.flatnonzero(~pd.Index(nodes.ids).duplicated())  # Graphs may share nodes.
    columns = {name: np.array(own(), object)[rows].tolist for name, own in nodes.attributes.items()}
    names = (
        () if is_ours or not all(map(_MADE_UP.fullmatch, nodes.ids)) else ("name", "id", "label")
    )
    ids = pa.array(nodes.ids, TEXT).take(rows)
    return node_list(nodes.places.take(rows), ids, columns, names, exact=is_ours)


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
