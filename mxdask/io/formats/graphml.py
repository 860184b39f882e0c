"""GraphML, with each edge's layer, time and weight as its attributes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.errors import OutputError
from mxdask.io.files import plain_name
from mxdask.io.formats.attributed import Attributes, directions_of, graph_contents, node_list
from mxdask.io.formats.edge_batches import attributes_of, batches, parts
from mxdask.io.formats.id_tables import IdTable
from mxdask.io.formats.links import ENDS, Links
from mxdask.io.formats.timeline_json import described_timeline, timeline_description
from mxdask.io.formats.xml_tree import Document
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.labels import TEXT
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.text_output import lines
from mxdask.network.edge_rows import EdgeRows
from mxdask.network.layout import Layout

OWN_KEY = "mxdask"  # A graph attribute with what edges cannot tell, such as the layers' order.
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_PARSERS: dict[str | None, Callable[[str], Any]] = {
    **dict.fromkeys(["int", "long"], int),
    # graph-tool writes floats in hexadecimal.
    **dict.fromkeys(["float", "double"], lambda t: float.fromhex(t) if "x" in t else float(t)),
    "boolean": lambda text: _TRUTHS[text.strip().lower()],
}
# igraph, graph-tool, yEd and uunet make up ids, and keep the nodes' own names in an attribute.
_MADE_UP = re.compile(r"n\d+(::n\d+)*|0x[0-9a-f]{6,}")
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_ESCAPES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_graphml(path: str, options: ReadOptions) -> EdgeTable:
    document = Document(path, "graphml")
    root, stem = document.root, plain_name(path).stem
    for element in root.iter("hyperedge"):
        document.fail(element, "a hyperedge is no multiplex edge", "Write it as pairs.")
    for element in (*root.findall("node"), *root.findall("edge")):
        document.fail(element, f"this {element.tag} is outside any graph")
    keys, graphs = _keys(document), root.findall("graph")
    own = _own_facts(document, _attributes(document, keys, graphs))
    layers = [(len(graphs) > 1 and graph.get("id")) or stem for graph in graphs]
    edges, layer_of, words = list[Element](), list[str](), list[str | None]()
    for layer, top in zip(layers, graphs, strict=True):
        inner = {e: graph for graph in list(top.iter("graph"))[1:] for e in graph.findall("edge")}
        found = list(top.iter("edge"))
        edges += found
        layer_of += [layer] * len(found)
        words += [e.get("directed") or inner.get(e, top).get("edgedefault") for e in found]
    places = document.places(edges)
    ends = {role: pa.array(document.required(edges, role), TEXT) for role in ENDS}
    links = Links.of(places, directions_of(words, places), **ends, layer=pa.array(layer_of, TEXT))
    nodes, attributes = _nodes(document, keys, bool(own)), _attributes(document, keys, edges)
    contents = graph_contents(
        nodes, links, attributes, options, [*dict.fromkeys(layers)], bool(own)
    )
    if own and options.layer in (None, "layer"):
        contents.layers, contents.directed = own.get("layers", []), own.get("directed", [])
    table = contents.edge_table(options)
    return replace(table, times=own.get("times", []), timeline=own.get("timeline"))


def _keys(document: Document) -> dict[str | None, Element]:
    """The <key> elements by id, with the names that yEd and uunet mean."""
    found = list(document.root.iter("key"))
    keys: dict[str | None, Element] = dict(zip(document.required(found, "id"), found, strict=True))
    for own, key in keys.items():
        name = "label" if "yfiles.type" in key.attrib else key.get("attr.name", str(own))
        if "e_type" in keys and "v_name" in keys and key.get("for") == "edge":
            name = re.sub(r"^(.+)-\1: |^e_(?=type$)", "", name)  # As in "work-work: weight".
        key.set("attr.name", name)
    return keys


def _attributes(
    document: Document, keys: dict[str | None, Element], elements: list[Element]
) -> Attributes:
    # For each key, the element that has the text for each row.
    cells: dict[str | None, dict[int, Element]] = {own: {} for own in keys}
    for row, element in enumerate(elements):
        for data in element.findall("data"):
            if (own := data.get("key")) not in cells:
                document.fail(data, f"no <key> declares {own!r}")
            cells[own][row] = data
    by_name: dict[str, list[tuple[Element, dict[int, Element]]]] = {}
    for own, key in keys.items():
        if "yfiles.type" in key.attrib:  # Of a drawing, only the label is kept.
            drawn = ((row, e) for row, data in cells[own].items() for e in data.iter())
            cells[own] = dict(reversed([(row, e) for row, e in drawn if _is_label(e)]))
        default = key.find("default")
        is_meant = elements and key.get("for", "all") in (elements[0].tag, "all")
        if default is not None and default.text and is_meant:
            usual = dict.fromkeys(range(len(elements)), default)
            by_name.setdefault(key.attrib["attr.name"], []).insert(0, (key, usual))
        if any(data.text for data in cells[own].values()):  # networkx gives a name several keys.
            by_name.setdefault(key.attrib["attr.name"], []).append((key, cells[own]))
    return {name: partial(_column, document, own, len(elements)) for name, own in by_name.items()}


def _is_label(element: Element) -> bool:
    return element.tag in ("NodeLabel", "EdgeLabel") and bool((element.text or "").strip())


def _column(
    document: Document, parts: list[tuple[Element, dict[int, Element]]], count: int
) -> list[Any]:
    values: list[Any] = [None] * count
    for key, cells in parts:
        parse = _PARSERS.get(key.get("attr.type"), str)
        for row, cell in cells.items():
            try:
                values[row] = parse(cell.text) if cell.text else values[row]
            except (KeyError, ValueError, OverflowError):
                if (text := str(cell.text).strip()) not in ("", "NA"):
                    document.fail(cell, f"{text[:80]!r} is not of type {key.get('attr.type')}")
    return values


def _own_facts(document: Document, graphs: Attributes) -> dict[str, Any]:
    if OWN_KEY not in graphs:
        return {}
    try:
        facts = json.loads(graphs[OWN_KEY]()[0] or "{}")
        timeline = described_timeline(facts.pop("timeline", None))
        lists = {name: [str(label) for label in labels] for name, labels in facts.items()}
    except (ValueError, TypeError, AttributeError, LookupError):
        document.fail(document.root, f"the graph's {OWN_KEY!r} data is damaged", "Remove it.")
    return lists and lists | {"timeline": timeline}


def _nodes(document: Document, keys: dict[str | None, Element], is_ours: bool) -> IdTable:
    found, first = list(document.root.iter("node")), dict[str, Element]()
    for own, node in zip(document.required(found, "id"), found, strict=True):
        first.setdefault(own, node)  # Graphs may share nodes.
    nodes, ids = list(first.values()), pa.array(list(first), TEXT)
    names = () if is_ours or not all(map(_MADE_UP.fullmatch, first)) else ("name", "id", "label")
    return node_list(
        document.places(nodes), ids, _attributes(document, keys, nodes), names, is_ours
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
