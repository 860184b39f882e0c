"""A GraphML file's elements, collected as expat reports them, so that no tree is built."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from mxdask.errors import InputError
from mxdask.io.formats.attributed import Attributes
from mxdask.io.formats.lines import Places
from mxdask.io.formats.xml_files import CURE, XmlFile

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["int", "long"], int),
    # graph-tool writes floats in hexadecimal.
    **dict.fromkeys(["float", "double"], lambda t: float.fromhex(t) if "x" in t else float(t)),
    "boolean": lambda text: _TRUTHS[text.strip().lower()],
}


@dataclass
class Elements:
    """The graphs, the nodes or the edges. Their data stays text until it is asked for."""

    tag: str
    path: str
    keys: dict[str, dict[str, str]]  # Each <key>'s attributes and "default", by its id.
    lines: list[int] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    texts: dict[str, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))  # By key.

    @property
    def places(self) -> Places:
        return Places(self.path, np.array(self.lines, np.int64))

    @property
    def attributes(self) -> Attributes:
        """Those that have a value."""
        used = [key for own, key in self.keys.items() if own in self.texts or self._default(key)]
        return {key["attr.name"]: partial(self._column, key["attr.name"]) for key in used}

    def _default(self, key: dict[str, str]) -> str:
        return key.get("default", "") if key.get("for", "all") in (self.tag, "all") else ""

    def _column(self, name: str) -> list[Any]:
        """An attribute's value in each element, or None. networkx gives one name several keys."""
        values: list[Any] = [None] * len(self.lines)
        keys = [key for key in self.keys.values() if key["attr.name"] == name]
        for key in filter(self._default, keys if values else ()):
            values = [self._value(key, key["default"], 0)] * len(values)
        for key in keys:
            known: dict[str, Any] = {}
            for row, text in self.texts.get(key["id"], {}).items():
                if text not in known:
                    known[text] = self._value(key, text, row)
                values[row] = known[text]
        return values

    def _value(self, key: dict[str, str], text: str, row: int) -> Any:
        kind = key.get("attr.type", "string")
        try:
            return _TYPES.get(kind, str)(text)
        except (KeyError, ValueError, OverflowError):
            if text.strip() in ("", "NA"):
                return None
            raise InputError(
                f"{self.places(row)}: {text[:80]!r} is not of type {kind}. {CURE}"
            ) from None


class Document(XmlFile):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._keys: dict[str, dict[str, str]] = {}
        self.graphs, self.nodes, self.edges = (
            Elements(tag, self.path, self._keys) for tag in ("graph", "node", "edge")
        )
        self.top_graphs: list[tuple[str | None, int]] = []  # The id, and the first edge's row.
        self.sources: list[str] = []
        self.targets: list[str] = []
        self.directions: list[str | None] = []
        # Each open element's tag and attributes; and its kind and row, if it may hold data.
        self._open: list[tuple[str, dict[str, str], Elements | None, int]] = [("", {}, None, 0)]
        self._text: list[str] = []
        self._parse(path, self._start, self._end, self._text.append)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        """This and ``_end`` run for every element, so the commonest cases come first."""
        parent, above, owner, row = self._open[-1]
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag == "data" and owner is not None:
            self._text.clear()
        elif tag == "edge" and parent == "graph":
            owner, row = self.edges, len(self.sources)
            owner.lines.append(self._parser.CurrentLineNumber)
            self.sources.append(attributes.get("source") or self.fail("this edge has no source"))
            self.targets.append(attributes.get("target") or self.fail("this edge has no target"))
            self.directions.append(attributes.get("directed") or above.get("edgedefault"))
        elif parent in ("data", "default", "drawing"):  # Such as yEd's shapes.
            tag, owner = "drawing", self._start_drawing(tag, attributes)
        elif owner := self._start_other(tag, attributes, parent):
            row = len(owner.lines)
            owner.lines.append(self._parser.CurrentLineNumber)
        self._open.append((tag, attributes, owner, row))

    def _start_drawing(self, tag: str, attributes: dict[str, str]) -> Elements | None:
        """Of a drawing, only a label's text is kept, as the value of the <data> that it is in."""
        if tag not in ("NodeLabel", "EdgeLabel"):
            return None
        self._text.clear()
        _, data, owner, _ = next(each for each in reversed(self._open) if each[0] != "drawing")
        attributes["key"] = data.get("key", "")
        return owner

    def _start_other(self, tag: str, attributes: dict[str, str], parent: str) -> Elements | None:
        self._text.clear()
        if not parent and tag != "graphml":
            self.fail(f"expected a GraphML document, not <{tag}>")
        elif tag == "hyperedge":
            self.fail("a hyperedge is not a multiplex edge", "Write it as edges between pairs.")
        elif tag in ("node", "edge") and parent != "graph":
            self.fail(f"this {tag} is outside any graph")
        elif tag == "node":
            self.nodes.ids.append(attributes.get("id") or self.fail("this node has no id"))
            return self.nodes
        elif tag == "graph":
            if parent == "graphml":
                self.top_graphs.append((attributes.get("id"), len(self.sources)))
            elif not self.top_graphs:
                self.fail(f"this graph is inside <{parent}>")
            return self.graphs
        elif tag == "key":
            own = attributes.get("id") or self.fail("this key has no id")
            name = "label" if "yfiles.type" in attributes else attributes.get("attr.name", own)
            if "v_name" in self._keys and attributes.get("for") == "edge":
                name = re.sub(r"^e_(?=type$)|^(.+)-\1: ", "", name)  # uunet's "work-work: weight".
            self._keys[own] = attributes | {"attr.name": name}
        return None

    def _end(self, _: str) -> None:
        tag, attributes, owner, row = self._open.pop()
        if tag == "data" and owner is not None:
            key = attributes.get("key", "")
            if key not in self._keys:
                self.fail(f"no <key> declares {key!r}")
            if self._text and "yfiles.type" not in self._keys[key]:
                owner.texts[key][row] = "".join(self._text)
        elif tag == "drawing" and owner is not None and (label := "".join(self._text).strip()):
            owner.texts[attributes["key"]].setdefault(row, label)
        elif tag == "default":
            self._keys.get(self._open[-1][1].get("id", ""), {})["default"] = "".join(self._text)
