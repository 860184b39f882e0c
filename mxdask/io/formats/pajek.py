"""Pajek's networks and projects, and Infomap's extension: sections under headings with a *."""

import html
import math
import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.errors import InputError, LimitError, OptionError
from mxdask.io.files import plain_name
from mxdask.io.formats.id_tables import IdTable, check_unlisted, typed, with_nulls
from mxdask.io.formats.lines import Lines, mask
from mxdask.io.formats.links import ENDS, FileContents, Links
from mxdask.io.formats.matrices import matrix_links
from mxdask.io.ingest.directions import Direction
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.labels import TEXT, tidied
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.ingest.shuffle import MAX_SPREAD
from mxdask.io.sources.joining import joined

_DIRECTIONS = {
    **dict.fromkeys(["arcs", "arcslist", "matrix"], Direction.ARC),
    **dict.fromkeys(["edges", "edgeslist"], Direction.EDGE),
    "links": Direction.UNSTATED,
}
_INFOMAP = {
    "intra": ("layer", "source", "target", "weight"),
    "inter": ("layer", "source", "target_layer", "weight"),
    "multilayer": ("layer", "source", "target_layer", "target", "weight"),
    "multiplex": ("layer", "source", "target_layer", "target", "weight"),
}
_ATTRIBUTES = ("partition", "vector")
_OBJECTS = ("network", *_ATTRIBUTES, "permutation", "cluster", "hierarchy")
_NO_VALUE = ["9999998", "999999998"]
_VERTEX = r'^(?P<id>\d+)(?:\s+(?:"(?P<quoted>.*?)"(?:\s|$)|[#\[](?:\s|\d|$)|(?P<bare>[^"\s]\S*))|$)'
_TIMES = r"^[^#]*\[(?P<times>[^\]]*)\]"
_SPELL = r"(\d{1,9}|\*)(-(\d{1,9}|\*))?"
# What may follow a link: a comment, its times, or a keyword on how to draw it.
_TRAILER = r"(?i)\s*[#\[].*|\s+(?:[wcpsalbq]|ap|l[prca]|lphi|fos|font|[hak][12])\s.*"
_HEADINGS = "*Vertices, *Arcs, *Edges, *Arcslist, *Edgeslist, *Matrix, *Multilayer, *Intra, *Inter"


@dataclass
class _Network:
    name: str
    prefix: str = ""  # Of its relations' names, in a project of several networks.
    vertices: IdTable | None = None
    first_mode: int = 0  # In a two-mode network, how many vertices are of the first kind.
    parts: list[Links] = field(default_factory=list)
    layers: dict[str, str] = field(default_factory=dict)  # By relation's number; "" for none.
    attributes: dict[str, pd.Series] = field(default_factory=dict)

    def layer(self, number: str, name: str = "") -> str:
        if number not in self.layers:
            own = self.prefix + (name or number) if number else self.name
            self.layers[number] = f"{own} ({number})" if own in self.layers.values() else own
        return self.layers[number]


def read_pajek(path: str, options: ReadOptions) -> EdgeTable:
    if options.time:
        raise OptionError("Pajek's times are in no column. Leave out time=, or give ''.", "time")
    lines = Lines.read(path, options.encoding, comments="%#")
    networks, notes = _networks(lines, plain_name(path).stem)
    links = [Links.joined(lines.places.path, network.parts) for network in networks]
    written = [own.table["times"] for own in links if "times" in own.table.column_names]
    spells = " ".join(filter(None, (text for own in written for text in own.unique().to_pylist())))
    if (times := list(map(int, re.findall(r"\d+", spells)))) and options.time is None:
        links = [_over_time(own, min(times), max(times)) for own in links]
        if always := sum(len(own.table.filter(pc.field("times").is_null())) for own in links):
            notes.append(f"Links with no times are in every snapshot, which makes {always:,}.")
    tables = [_contents(*each).edge_table(options) for each in zip(networks, links, strict=True)]
    table = joined(tables, lines.places.path)
    return replace(table, notes=[*lines.notes, *table.notes, *notes])


def _networks(lines: Lines, stem: str) -> tuple[list[_Network], list[str]]:
    sections = [(*_heading(heading), heading, body) for heading, body in lines.sections("*")]
    several = sum(word == "network" for word, *_ in sections) > 1
    networks, notes, kind, title = [_Network(stem)], [], "network", ""
    for word, rest, heading, body in sections:
        network = networks[-1]
        if not len(heading) and len(body) < len(lines):  # A title.
            body.refuse(body.matching(r"^\d+\s"), "a heading first")
        elif word in _OBJECTS:
            kind, title = word, _title(rest) or word
            if word == "network" and several:
                taken = [each.name for each in networks[1:]]
                title += f" ({len(networks)})" * (title in taken)
                networks.append(_Network(title, f"{title}/"))
            if word in _OBJECTS[3:]:
                notes.append(f"Not read: the {word} {title!r}.")
            else:
                body.refuse(np.ones(len(body), bool), "*Vertices")
        elif word == "vertices" and kind in _ATTRIBUTES:
            sizes = {len(each.vertices.ids): each for each in networks if each.vertices}
            if len(body) in sizes:
                values = pc.replace_substring_regex(body.texts, r"\.0*$|(\.\d*[1-9])0+$", r"\1")
                own = sizes[len(body)].attributes
                title += f" ({len(own) + 1})" * (title in own)
                own[title] = typed(with_nulls(values, _NO_VALUE))
            else:
                notes.append(f"Not read, as no network has {len(body):,} vertices: {title!r}.")
        elif word == "vertices" and kind != "network":
            continue
        elif word == "vertices" and network.vertices is None:
            network.vertices, network.first_mode = _vertices(heading, rest, body)
        elif word in _INFOMAP and kind == "network":
            network.parts.append(_multilayer_links(body, _INFOMAP[word]))
        elif word in _DIRECTIONS and kind == "network":
            network.parts.append(_links(word, rest, body, network))
        else:
            raise heading.error(0, f"one network after each *Network, under {_HEADINGS}")
    return [each for each in networks if each.parts or each.vertices] or networks[:1], notes


def _heading(heading: Lines) -> tuple[str, str]:
    found = re.match(r"\*\s*([A-Za-z]*)\s*(.*)", heading[0] if len(heading) else "*links")
    assert found is not None
    return found[1].lower(), found[2]


def _title(text: str) -> str:
    """Pajek calls an object after its file, with the folder."""
    name = re.split(r"\\| : ", text)[-1].strip(' "')
    return re.sub(r"(?i)\.(net|clu|vec)( \(\d+\))?$", "", name)


def _names(texts: pa.Array) -> pa.Array:
    """Pajek writes some characters as HTML does."""
    is_escaped = mask(pc.match_substring(texts, "&"))
    unescaped = [
        re.sub(r"&#?\w{1,9};", lambda entity: html.unescape(entity[0]), text)
        for text in texts.filter(is_escaped).to_pylist()
    ]
    return tidied(pc.replace_with_mask(texts, is_escaped, pa.array(unescaped, TEXT)))


def _vertices(heading: Lines, rest: str, body: Lines) -> tuple[IdTable, int]:
    stated = re.match(r"(\d{1,18})(?:\s+(\d{1,18}))?(\s|$)|#|$", rest)
    if stated is None:
        raise heading.error(0, "*Vertices and their number")
    found = pc.extract_regex(body.texts, _VERTEX)
    body.refuse(mask(found.is_null()), 'a vertex\'s number and its "label"')
    ids, quoted, bare = found.flatten()
    names = _names(pc.if_else(pc.equal(quoted, ""), bare, quoted))
    count = int(stated[1] or len(ids))
    if count < len(ids):
        raise body.error(count, f"a heading after {count:,} vertices")
    check_unlisted(heading.places(0), count, len(ids))
    if count > len(ids):
        every = pa.array(np.arange(1, count + 1)).cast(TEXT)
        unlisted = every.filter(pc.invert(pc.is_in(every, ids)))
        ids, names = pa.concat_arrays([ids, unlisted]), pa.concat_arrays([names, unlisted])
    return IdTable.of(body.places, ids, names), int(stated[2] or 0)


def _links(word: str, rest: str, body: Lines, network: _Network) -> Links:
    heading = re.match(r'(?::\s*(\d+)\s*"?([^"]*))?', rest)
    assert heading is not None
    if heading[1]:
        network.layer(heading[1], _names(pa.array([heading[2]], TEXT))[0].as_py())
    relations, times = pa.repeat(pa.scalar(heading[1] or "", TEXT), len(body)), None
    if body.matching(r"[^\d\s.]").any():
        body = body.replaced(r'"[^"]*"', '""')
        times = pc.extract_regex(body.replaced(r"\s", "").texts, _TIMES).flatten()[0]
        is_sound = pc.match_substring_regex(times, rf"^{_SPELL}(,{_SPELL})*$")
        body.refuse(mask(pc.invert(is_sound)), "times such as [1,3-5,8-*]")
        own = pc.extract_regex(body.texts, r"^(?P<relation>\d+)\s*:").flatten()[0]
        relations = pc.coalesce(own, relations)
        body = body.replaced(r"^\d+\s*:\s*", "").replaced(_TRAILER, "")
    coded = relations.dictionary_encode()
    layers = pa.array(map(network.layer, coded.dictionary.to_pylist()), TEXT).take(coded.indices)
    fields = body.split()
    if word in ("arcs", "edges", "links"):
        fields.expect(2, math.inf, "two vertices and an optional weight")
        ends = {"source": fields[0], "target": fields[1], "weight": fields[2]}
        return Links.of(body.places, _DIRECTIONS[word], **ends, layer=layers, times=times)
    rows = np.repeat(np.arange(len(body)), fields.counts)
    columns = np.arange(len(rows)) - fields.starts[rows]
    if word == "matrix":
        size = len(body) if network.vertices is None else len(network.vertices.ids)
        height, width = network.first_mode or size, size - network.first_mode
        fields.expect(width, width, f"a row of {width:,} numbers")
        if 0 < len(body) != height:
            raise InputError(f"{body.places(len(body) - 1)}: the matrix needs {height:,} rows.")
        cells = fields.values, body.places.take(rows), rows, columns + network.first_mode
        links = matrix_links(*cells, network.layer(heading[1] or ""))
        return links.undirected() if network.first_mode else links
    lists = Links.of(body.places, _DIRECTIONS[word], source=fields[0], layer=layers, times=times)
    return lists.take(rows[columns > 0]).with_column("target", fields.values.filter(columns > 0))


def _multilayer_links(body: Lines, columns: tuple[str, ...]) -> Links:
    fields = body.replaced(r"\s*#.*", "").split()
    fields.expect(len(columns) - 1, len(columns), " ".join(columns))
    values = {role: fields[position] for position, role in enumerate(columns)}
    return Links.of(body.places, **{"target": values["source"], **values})


def _over_time(links: Links, first: int, last: int) -> Links:
    """A row for each whole time at which a link is there. * is the file's first or last time."""
    if "times" not in links.table.column_names:
        links = links.with_column("times", pa.nulls(len(links), TEXT))
    lists = pc.split_pattern(links.table["times"].combine_chunks().fill_null("*"), ",")
    rows, spells = lists.value_parent_indices().to_numpy(), lists.flatten()
    starts, stops = (
        with_nulls(pc.replace_substring_regex(spells, other, ""), ["*"])
        .cast(pa.int64())
        .fill_null(outer)
        .to_numpy()
        for other, outer in (("-.*", first), (".*-", last))
    )
    spans = stops - starts + 1
    if (spans < 1).any():
        raise InputError(f"{links.places(rows[spans.argmin()])}: this ends before it starts.")
    if spans.sum() > MAX_SPREAD:
        raise LimitError(
            f"{links.places(rows[spans.argmax()])}: the times make {spans.sum():,} edges, and the "
            f"limit is {MAX_SPREAD:,}. Look for a mistyped time, or pass time='' to read none."
        )
    times = np.arange(spans.sum()) + np.repeat(stops + 1 - np.cumsum(spans), spans)
    return links.take(np.repeat(rows, spans)).with_column("time", pa.array(times))


def _contents(network: _Network, links: Links) -> FileContents:
    columns, vertices = links.table.column_names, network.vertices
    links = replace(links, table=links.table.select([name for name in columns if name != "times"]))
    if "target_layer" in columns:
        ends = pc.coalesce(links.table["target_layer"], links.table["layer"])
        links = links.with_column("target_layer", ends)
    layers = list(network.layers.values()) or ([] if len(links) else [network.name])
    if vertices is None:
        for ids in (links.table[role] for role in ENDS):
            for row in np.flatnonzero(~mask(pc.ascii_is_decimal(ids))).tolist():
                raise InputError(
                    f"{links.places(row)}: expected a vertex's number, not {ids[row]}."
                )
        return FileContents(links, layers=layers)
    if network.attributes:  # They are in the order of the vertices' numbers.
        order = pc.sort_indices(vertices.ids.cast(pa.float64()))
        frame = pd.DataFrame(network.attributes).set_axis(vertices.labels.take(order).to_pandas())
        vertices = replace(vertices, attributes=frame)
    return FileContents.of(links, vertices, layers)
