"""GraphML, with the layer in an edge attribute."""

import json
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn
from xml.parsers import expat

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.errors import InputError
from mxdask.io.columns import choose_columns, describe_columns
from mxdask.io.edge_table import EdgeTable, ReadOptions
from mxdask.io.files import open_bytes, plain_name, shown
from mxdask.io.formats.lines import Places
from mxdask.io.formats.links import Contents, Kind, Links, refuse_columns
from mxdask.io.formats.rosters import Roster
from mxdask.io.labels import TEXT

OWN_KEY = "mxdask"  # A graph attribute with what edges cannot tell: empty layers, and their order.
_DIRECTIONS = {"directed": Kind.ARC, "true": Kind.ARC, "undirected": Kind.EDGE, "false": Kind.EDGE}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass
class _Elements:
    """The nodes, edges or graphs of a file. ``data`` is by attribute, and then by element."""

    lines: list[int] = field(default_factory=list)
    data: dict[str, dict[int, Any]] = field(default_factory=lambda: defaultdict(dict))
    defaults: dict[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list({**self.data, **self.defaults})

    def column(self, name: str) -> list[Any]:
        values, default = self.data.get(name, {}), self.defaults.get(name)
        return [values.get(row, default) for row in range(len(self.lines))]


class _Document:
    """Collects a file's elements as expat reports them, so that no tree is built."""

    def __init__(self, path: str) -> None:
        self.path = shown(path)
        self.elements = {tag: _Elements() for tag in ("graph", "node", "edge")}
        self.node_ids: list[str] = []
        self.ends: dict[str, list[str]] = {"source": [], "target": []}
        self.kinds: list[Kind] = []
        self.edge_graphs: list[str | None] = []
        self.graph_ids: list[str | None] = []  # Of those at the top.
        self._keys: dict[str, dict[str, str]] = {}
        self._open: list[tuple[str, dict[str, str], int]] = []  # Tag, attributes and row.
        self._text: list[str] = []
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        with open_bytes(path) as stream:
            try:
                parser.ParseFile(stream)
            except InputError:
                raise
            except (expat.ExpatError, LookupError, ValueError) as error:
                self._fail(f"this is not sound XML ({str(error).partition(': line')[0]})")

    def _fail(self, cause: str, cure: str = "Mend it, or export it again.") -> NoReturn:
        raise InputError(f"{self.path}, line {self._parser.CurrentLineNumber}: {cause}. {cure}")

    def _refuse_entity(self, name: str, *_: Any) -> None:
        self._fail(f"the XML entity {name!r} is not expanded", "Write its text in its place.")

    def _needed(self, attributes: dict[str, str], name: str) -> str:
        return attributes.get(name) or self._fail(f"this element has no {name}")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag, row = name.rpartition(" ")[2], -1
        parent, above, _ = self._open[-1] if self._open else ("", {}, -1)
        self._text.clear()
        if parent in ("data", "default", "drawing"):  # Such as yEd's shapes.
            tag = "drawing"
        elif not parent and tag != "graphml":
            self._fail(f"expected a GraphML document, not <{tag}>")
        elif tag == "hyperedge":
            self._fail("a hyperedge is not a multiplex edge", "Write it as edges between pairs.")
        elif tag == "key":
            self._keys[self._needed(attributes, "id")] = attributes
        elif tag in self.elements:
            row = len(self.elements[tag].lines)
            self.elements[tag].lines.append(self._parser.CurrentLineNumber)
            if tag == "graph" and parent == "graphml":
                self.graph_ids.append(attributes.get("id"))
            elif tag != "graph" and parent != "graph":
                self._fail(f"this {tag} is outside any graph")
            elif tag == "node":
                self.node_ids.append(self._needed(attributes, "id"))
            elif tag == "edge":
                self._add_edge(attributes, above)
        self._open.append((tag, attributes, row))

    def _add_edge(self, attributes: dict[str, str], graph: dict[str, str]) -> None:
        direction = attributes.get("directed", graph.get("edgedefault"))
        direction = {"1": "true", "0": "false"}.get(direction or "", direction)
        if direction is not None and direction.lower() not in _DIRECTIONS:
            self._fail(f"{direction!r} is not a direction")
        kind = Kind.UNSTATED if direction is None else _DIRECTIONS[direction.lower()]
        self.kinds.append(kind)
        self.edge_graphs.append(self.graph_ids[-1] if self.graph_ids else None)
        for role, ids in self.ends.items():
            ids.append(sys.intern(self._needed(attributes, role)))

    def _end(self, _: str) -> None:
        tag, attributes, _row = self._open.pop()
        if tag in ("data", "default"):
            parent, above, row = self._open[-1]
            key = above if tag == "default" else self._keys.get(attributes.get("key", ""))
            if key is None:
                self._fail(f"no <key> declares {attributes.get('key')!r}")
            name, value = key.get("attr.name", key.get("id", "")), self._value(key)
            if value is None or "yfiles.type" in key:
                return
            if tag == "default":
                for kind, elements in self.elements.items():
                    if key.get("for", "all") in (kind, "all"):
                        elements.defaults[name] = value
            elif parent in self.elements:
                self.elements[parent].data[name][row] = value

    def _value(self, key: dict[str, str]) -> Any:
        text, kind = "".join(self._text), key.get("attr.type", "string")
        if kind not in ("int", "long", "float", "double", "boolean"):
            return text or None
        try:
            if kind == "boolean":
                return _TRUTHS[text.strip().lower()]
            return (int if kind in ("int", "long") else float)(text)
        except (KeyError, ValueError):
            return self._fail(f"{text[:80]!r} is not of type {kind}") if text.strip() else None

    def places(self, tag: str) -> Places:
        return Places(self.path, np.array(self.elements[tag].lines, np.int64))


def read_graphml(path: str, options: ReadOptions) -> EdgeTable:
    refuse_columns(path, options, allowed=["layer", "time", "weight"])
    document = _Document(path)
    edges, own = document.elements["edge"], _own_facts(document)
    names = ["source", "target", *edges.names]
    chosen = choose_columns(names, replace(options, source=0, target=1), f"{shown(path)}'s edges")
    columns = {role: _texts(edges.column(names[at])) for role, at in chosen.items() if at > 1}
    layers = own.get("layers", [])
    if "layer" not in columns and not layers:
        stem, several = plain_name(path).stem, len(document.graph_ids) > 1
        layers = list(dict.fromkeys((several and name) or stem for name in document.graph_ids))
        columns["layer"] = _texts([(several and name) or stem for name in document.edge_graphs])
    nodes, places = _nodes(document, is_ours=bool(own)), document.places("edge")
    for role, ids in document.ends.items():
        columns[role] = nodes.labels_of(pa.array(ids, TEXT), places)
    table = Contents(
        Links.of(places, np.array(document.kinds, np.int8), **{"layer": "edges", **columns}),
        nodes=nodes.labels.to_pylist(),
        layers=layers,
        attributes=nodes.attributes,
        notes=[*([] if own else [describe_columns(names, chosen)]), *nodes.notes],
        directed=own.get("directed", []),
    ).edge_table(options)
    return replace(table, times=own.get("times", []))


def _texts(values: list[Any]) -> pa.Array:
    """igraph stores every number as a double, so layer 5.0 is layer 5."""
    texts = (v if v is None or isinstance(v, str) else str(v).removesuffix(".0") for v in values)
    return pa.array(texts, TEXT)


def _own_facts(document: _Document) -> dict[str, list[str]]:
    graphs = document.elements["graph"]
    try:
        facts = json.loads(graphs.data.get(OWN_KEY, {}).get(0, "{}"))
        return {name: [str(label) for label in labels] for name, labels in facts.items()}
    except (ValueError, TypeError, AttributeError):
        raise InputError(
            f"{document.places('graph')(0)}: this graph's {OWN_KEY!r} data is damaged. Remove it."
        ) from None


def _nodes(document: _Document, is_ours: bool) -> Roster:
    nodes = document.elements["node"]
    attributes = pd.DataFrame({name: nodes.column(name) for name in nodes.names})
    ids = names = document.node_ids
    # igraph and graph-tool make up the ids n0, n1, ..., and keep the nodes' own in an attribute.
    if not is_ours and all(re.fullmatch(r"n\d+", own) for own in ids):
        name = next((name for name in ("name", "id", "label") if name in nodes.names), None)
        if name is not None:
            names, attributes = (
                _texts(nodes.column(name)).to_pylist(),
                attributes.drop(columns=name),
            )
    rows = np.flatnonzero(~pd.Index(ids, dtype=object).duplicated())  # Graphs may share nodes.
    return Roster.of(
        document.places("node").take(rows),
        [ids[row] for row in rows],
        [names[row] for row in rows],
        attributes.reindex(rows),
    )
