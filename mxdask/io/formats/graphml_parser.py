"""A GraphML file's elements, collected as expat reports them, so that no tree is built."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NoReturn
from xml.parsers import expat

import numpy as np

from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io.files import open_bytes
from mxdask.io.formats.lines import Places

_CURE = "Mend it, or export it again."
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["int", "long"], int),
    **dict.fromkeys(["float", "double"], float),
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
    def names(self) -> list[str]:
        """Those of the attributes that have a value."""
        used = [own for own, key in self.keys.items() if own in self.texts or self._default(key)]
        return list(dict.fromkeys(self.keys[own]["attr.name"] for own in used))

    def _default(self, key: dict[str, str]) -> str:
        return key.get("default", "") if key.get("for", "all") in (self.tag, "all") else ""

    def column(self, name: str) -> list[Any]:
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
        except (KeyError, ValueError):
            if text.isspace():
                return None
            raise InputError(
                f"{self.places(row)}: {text[:80]!r} is not of type {kind}. {_CURE}"
            ) from None


class Document:
    def __init__(self, path: str) -> None:
        self._path = shown(path)
        self._keys: dict[str, dict[str, str]] = {}
        self._drawing_keys: set[str] = set()
        self.graphs, self.nodes, self.edges = (
            Elements(tag, self._path, self._keys) for tag in ("graph", "node", "edge")
        )
        self.top_graphs: list[tuple[str | None, int]] = []  # The id, and the first edge's row.
        self.sources: list[str] = []
        self.targets: list[str] = []
        self.directions: list[str | None] = []
        # Each open element's tag and attributes; and its kind and row, if it may hold data.
        self._open: list[tuple[str, dict[str, str], Elements | None, int]] = [("", {}, None, 0)]
        self._text: list[str] = []
        self._parser = parser = expat.ParserCreate()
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
        del self._parser  # It holds this object, so only the cycle collector would free the rows.

    def _fail(self, cause: str, cure: str = _CURE) -> NoReturn:
        raise InputError(f"{self._path}, line {self._parser.CurrentLineNumber}: {cause}. {cure}")

    def _refuse_entity(self, name: str, *_: Any) -> None:
        self._fail(f"the XML entity {name!r} is not expanded", "Write its text in its place.")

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
            self.sources.append(attributes.get("source") or self._fail("this edge has no source"))
            self.targets.append(attributes.get("target") or self._fail("this edge has no target"))
            self.directions.append(attributes.get("directed") or above.get("edgedefault"))
        elif parent in ("data", "default", "drawing"):  # Such as yEd's shapes.
            tag, owner = "drawing", None
        elif owner := self._start_other(tag, attributes, parent):
            row = len(owner.lines)
            owner.lines.append(self._parser.CurrentLineNumber)
        self._open.append((tag, attributes, owner, row))

    def _start_other(self, tag: str, attributes: dict[str, str], parent: str) -> Elements | None:
        self._text.clear()
        if not parent and tag != "graphml":
            self._fail(f"expected a GraphML document, not <{tag}>")
        elif tag == "hyperedge":
            self._fail("a hyperedge is not a multiplex edge", "Write it as edges between pairs.")
        elif tag in ("node", "edge") and parent != "graph":
            self._fail(f"this {tag} is outside any graph")
        elif tag == "node":
            self.nodes.ids.append(attributes.get("id") or self._fail("this node has no id"))
            return self.nodes
        elif tag == "graph":
            if parent == "graphml":
                self.top_graphs.append((attributes.get("id"), len(self.sources)))
            elif not self.top_graphs:
                self._fail(f"this graph is inside <{parent}>")
            return self.graphs
        elif tag == "key":
            own = attributes.get("id") or self._fail("this key has no id")
            attributes.setdefault("attr.name", own)
            if "yfiles.type" in attributes:
                self._drawing_keys.add(own)
            else:
                self._keys[own] = attributes
        return None

    def _end(self, _: str) -> None:
        tag, attributes, owner, row = self._open.pop()
        if tag == "data" and owner is not None:
            key = attributes.get("key", "")
            if key not in self._keys:
                if key not in self._drawing_keys:
                    self._fail(f"no <key> declares {key!r}")
            elif self._text:
                owner.texts[key][row] = "".join(self._text)
        elif tag == "default":
            self._open[-1][1]["default"] = "".join(self._text)
