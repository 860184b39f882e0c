"""Pajek, and Infomap's multilayer extension of it: sections under headings that start with *."""

import html
import math
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.errors import InputError, LimitError
from mxdask.io.files import plain_name
from mxdask.io.formats.id_tables import IdTable
from mxdask.io.formats.lines import Lines, Places, mask
from mxdask.io.formats.links import (
    ENDS,
    Direction,
    FileContents,
    Links,
    labelled,
    refuse_columns,
    within_layers,
)
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.labels import TEXT, tidied
from mxdask.io.ingest.options import ReadOptions

MAX_UNLISTED_VERTICES = 2_000_000
_DIRECTIONS = {
    "arcs": Direction.ARC,
    "edges": Direction.EDGE,
    "links": Direction.UNSTATED,
    "matrix": Direction.ARC,
}
_INFOMAP = {
    "intra": ("layer", "source", "target", "weight"),
    "inter": ("layer", "source", "target_layer", "weight"),
    "multilayer": ("layer", "source", "target_layer", "target", "weight"),
    "multiplex": ("layer", "source", "target_layer", "target", "weight"),
}
_VERTEX = r'^(?P<id>\d+)(?:\s+(?:"(?P<quoted>.*?)"(?:\s|$)|(?P<bare>[^"\s]\S*))|$)'
_HEADINGS = "*Vertices, *Arcs, *Edges, *Arcslist, *Edgeslist, *Matrix, *Multilayer, *Intra, *Inter"


def read_pajek(path: str, options: ReadOptions) -> EdgeTable:
    refuse_columns(path, options)
    lines = Lines.read(path, options.encoding, comments="%#")
    vertices, parts, layers = None, [], []
    relations: dict[str, str] = {}
    for heading, body in lines.sections("*"):
        if not len(heading) and len(body) < len(lines):  # A title.
            body.refuse(mask(pc.match_substring_regex(body.texts, r"^\d+\s")), "a heading first")
            continue
        word, rest = _heading(heading[0]) if len(heading) else ("links", "")
        if word == "vertices" and vertices is None:
            vertices = _vertices(heading, rest, body)
        elif word in _INFOMAP:
            parts.append(_multilayer_links(body, _INFOMAP[word]))
        elif word.removesuffix("list") in _DIRECTIONS:
            layers.append(_relation(rest, relations) or plain_name(path).stem)
            parts.append(_links(word, body, layers[-1], vertices))
        elif word != "network" or len(body):
            raise heading.error(0, f"one network, under the headings {_HEADINGS}")
    links = Links.joined(lines.places.path, parts)
    contents = _labelled(links, vertices)
    contents.layers = list(dict.fromkeys(layers if parts else [plain_name(path).stem]))
    if pc.any(pc.match_substring_regex(lines.texts, r"\s\[[\d,*-]+\]$")).as_py():
        contents.notes.append("Pajek's time intervals are not read: every edge is kept.")
    return contents.edge_table(options)


def _heading(text: str) -> tuple[str, str]:
    word = re.match(r"\*\s*([A-Za-z]*)", text)
    assert word is not None
    return word[1].lower(), text[word.end() :].strip()


def _relation(rest: str, names: dict[str, str]) -> str | None:
    """The layer that a heading such as ``*Arcs :2 "trust"`` names."""
    found = re.match(r':\s*(\d+)\s*"?([^"]*)', rest)
    if found is None:
        return None
    return names.setdefault(found[1], _names(pa.array([found[2]], TEXT))[0].as_py() or found[1])


def _names(texts: pa.Array) -> pa.Array:
    """Pajek writes some characters as HTML does."""
    is_escaped = mask(pc.match_substring(texts, "&"))
    unescaped = [
        re.sub(r"&#?\w{1,9};", lambda entity: html.unescape(entity[0]), text)
        for text in texts.filter(is_escaped).to_pylist()
    ]
    return tidied(pc.replace_with_mask(texts, is_escaped, pa.array(unescaped, TEXT)))


def _vertices(heading: Lines, rest: str, body: Lines) -> IdTable:
    stated = re.match(r"(\d{1,18})(\s|$)|$", rest)
    if stated is None:
        raise heading.error(0, "*Vertices and their number")
    found = pc.extract_regex(body.texts, _VERTEX)
    body.refuse(mask(found.is_null()), 'a vertex\'s number and its "label"')
    ids, quoted, bare = found.flatten()
    names = _names(pc.if_else(pc.equal(quoted, ""), bare, quoted))
    count = int(stated[1] or len(ids))
    if count < len(ids):
        raise body.error(count, f"a heading after {count:,} vertices")
    if count - len(ids) > MAX_UNLISTED_VERTICES:
        raise LimitError(
            f"{heading.places(0)}: {count:,} vertices are declared and {len(ids):,} listed; at "
            f"most {MAX_UNLISTED_VERTICES:,} may go unlisted. Is the number mistyped?"
        )
    if count > len(ids):
        every = pa.array(np.arange(1, count + 1)).cast(TEXT)
        unlisted = every.filter(pc.invert(pc.is_in(every, ids)))
        ids, names = pa.concat_arrays([ids, unlisted]), pa.concat_arrays([names, unlisted])
    return IdTable.of(body.places, ids, names)


def _links(word: str, body: Lines, layer: str, vertices: IdTable | None) -> Links:
    fields, kind = body.split(), _DIRECTIONS[word.removesuffix("list")]
    if word in ("arcs", "edges", "links"):
        fields.expect(2, math.inf, "two vertices and an optional weight")
        ends = {"source": fields[0], "target": fields[1]}
        return Links.of(body.places, kind, **ends, layer=layer, weight=fields[2])
    rows = np.repeat(np.arange(len(body)), fields.counts)
    columns = np.arange(len(rows)) - fields.starts[rows]
    if word == "matrix":
        size = len(body) if vertices is None else len(vertices.ids)
        fields.expect(size, size, f"a row of {size:,} numbers")
        if 0 < len(body) != size:
            raise InputError(f"{body.places(len(body) - 1)}: the matrix needs {size:,} rows.")
        kept = ~mask(pc.match_substring_regex(fields.values, r"^0(\.0*)?$"))
        sources, targets = (pa.array(at[kept] + 1).cast(TEXT) for at in (rows, columns))
        weights = fields.values.filter(kept)
    else:
        kept = columns > 0
        sources, targets, weights = fields[0].take(rows[kept]), fields.values.filter(kept), None
    places = body.places.take(rows[kept])
    return Links.of(places, kind, source=sources, target=targets, layer=layer, weight=weights)


def _multilayer_links(body: Lines, columns: tuple[str, ...]) -> Links:
    fields = body.split().expect(len(columns) - 1, len(columns), " ".join(columns))
    values = {role: fields[position] for position, role in enumerate(columns)}
    return Links.of(body.places, **{"target": values["source"], **values})


def _labelled(links: Links, vertices: IdTable | None) -> FileContents:
    if vertices is None:
        for role in ENDS:
            _require_numbers(links.table[role], links.places)
    else:
        links = replace(links, table=labelled(links.table, ENDS, vertices, links.places))
    if "target_layer" in links.table.column_names:
        others = replace(links, table=links.table.drop_columns("target_layer"))
        contents = within_layers(others, links.table["target_layer"])
    else:
        contents = FileContents(links)
    if vertices is not None:
        contents.declare_nodes(vertices)
    return contents


def _require_numbers(ids: pa.Array, places: Places) -> None:
    wrong = ~mask(pc.ascii_is_decimal(ids))
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{places(row)}: expected a vertex's number, not {ids[row].as_py()!r}.")
