"""multinet's ``.mpx``: sections of comma-separated lines, under headings that start with ``#``.

The format has no quotes, and multinet reads only ASCII.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.checks import listing, unknown
from mxdask.errors import OptionError
from mxdask.io.formats.edge_batches import attributes_of, batches, parts
from mxdask.io.formats.id_tables import numbers, with_nulls
from mxdask.io.formats.lines import Fields, Lines, mask
from mxdask.io.formats.links import FileContents, Links
from mxdask.io.ingest.directions import Direction
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.labels import TEXT
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.text_output import lines
from mxdask.network.layout import Layout

# This actor attribute marks mxdask's own files, whose labels are escaped as in URLs. The format
# cannot quote, and uunet refuses comments.
OWN_ATTRIBUTE = "mxdask_format"
_SECTIONS = (
    *("VERSION", "TYPE", "LAYERS", "ACTORS", "VERTICES", "EDGES"),
    *("ACTOR ATTRIBUTES", "VERTEX ATTRIBUTES", "EDGE ATTRIBUTES"),
)
_OTHER_NAMES = {
    "NODES": "VERTICES",
    "NODE ATTRIBUTES": "VERTEX ATTRIBUTES",
    "INTRALAYER VERTICES": "VERTICES",
}
_WORDS = {"UNDIRECTED", "DIRECTED", "LOOPS", "NO LOOPS"}
_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)$"
_NUMERIC = ("NUMERIC", "DOUBLE", "INTEGER")
_UNSAFE = re.compile(r'[^ -~]|[,"]|%(?=[0-9A-Fa-f]{2})|^[ #;]|^-(?=-)| $')


def read_mpx(path: str, options: ReadOptions) -> EdgeTable:
    lines = Lines.read(path, options.encoding)
    sections, is_multilayer = _sections(lines.without(["--"]))
    fields = {name: sections[name].split(",") for name in _SECTIONS}
    is_ours = OWN_ATTRIBUTE in fields["ACTOR ATTRIBUTES"][0].to_pylist()
    actors = _actors(fields["ACTORS"], fields["ACTOR ATTRIBUTES"], is_ours)
    if is_ours:
        fields = {name: replace(f, values=_decoded(f.values)) for name, f in fields.items()}
    directions = _layers(fields["LAYERS"], is_multilayer)
    contents = _links(
        fields["EDGES"], fields["EDGE ATTRIBUTES"], directions, is_multilayer, options
    )
    vertices = fields["VERTICES"].expect(2, math.inf, "actor,layer")
    return replace(
        contents,
        nodes=[*actors.index, *vertices[0].unique().to_pylist()],
        layers=list(dict.fromkeys([*directions, *sorted(vertices[1].unique().to_pylist())])),
        attributes=actors if len(actors.columns) else None,
        directed=[name for name, kind in directions.items() if is_ours and kind == Direction.ARC],
        notes=[*lines.notes, *contents.notes],
        is_set=True,
    ).edge_table(options)


def _sections(lines: Lines) -> tuple[dict[str, Lines], bool]:
    """Each section's lines, and whether the type is multilayer. With no heading, all are edges."""
    rows = {name: np.zeros(len(lines), bool) for name in _SECTIONS}
    types, start = [], 0
    for heading, body in lines.sections("#"):
        words = heading[0][1:].rstrip(",").upper().split() if len(heading) else ["EDGES"]
        if words[:1] in (["TYPE"], ["VERSION"]):  # Older files put the value beside the heading.
            values = [*words[1:], *body.texts.to_pylist()]
            types += [value.rstrip(",").upper() for value in values if words[0] == "TYPE"]
            if len(values) > 1 or not {"MULTIPLEX", "MULTILAYER"}.issuperset(types):
                raise heading.error(0, "one value here (the types are multiplex and multilayer)")
            words = words[:1]
        name = _OTHER_NAMES.get(" ".join(words), " ".join(words))
        if name not in rows:
            raise heading.error(0, f"one of the headings {listing(_SECTIONS, 9)}")
        start += len(heading)
        rows[name][start : start + len(body)] = True
        start += len(body)
    return {name: lines.take(own) for name, own in rows.items()}, "MULTILAYER" in types


def _decoded(texts: pa.Array) -> pa.Array:
    if not pc.any(pc.match_substring(texts, "%")).as_py():
        return texts
    coded = texts.dictionary_encode()
    return pa.array(map(unquote, coded.dictionary.to_pylist()), TEXT).take(coded.indices)


def _layers(fields: Fields, is_multilayer: bool) -> dict[str, Direction]:
    """A line has a layer, or two in a multilayer network, and then words in any order."""
    directions = {}
    for row, (start, count) in enumerate(zip(fields.starts, fields.counts, strict=True)):
        name, *words = fields.values[start : start + count].to_pylist()
        other = words.pop(0) if is_multilayer and words and words[0].upper() not in _WORDS else name
        said = {word.upper() for word in words if word}
        if not name or not said or not said <= _WORDS or said >= {"UNDIRECTED", "DIRECTED"}:
            raise fields.lines.error(row, "layer,DIRECTED or layer,UNDIRECTED")
        if name == other:
            directions[name] = Direction.ARC if "DIRECTED" in said else Direction.EDGE
    return directions


def _actors(fields: Fields, declared: Fields, is_ours: bool) -> pd.DataFrame:
    declared.expect(2, 2, "an attribute's name and type")
    names, types = declared[0].to_pylist(), pc.utf8_upper(declared[1]).to_pylist()
    form = ",".join(["actor", *names])
    fields.lines.refuse(mask(pc.equal(fields[0], "")), form)
    fields.lines.refuse(mask(pc.not_equal(fields[len(names) + 1], "")), form)
    decoded = _decoded if is_ours else lambda texts: texts
    columns = {}
    for position, (name, kind) in enumerate(zip(names, types, strict=True), start=1):
        # multinet writes NA for no value, but real files also use it as a category.
        absent = ["", "NA", "nan", "NaN"] if kind in _NUMERIC else ["", "NA"] if is_ours else [""]
        texts = decoded(with_nulls(fields[position], absent))
        if kind in _NUMERIC:
            is_number = pc.match_substring_regex(texts, _NUMBER, ignore_case=True)
            fields.lines.refuse(mask(pc.invert(is_number)), f"a number as {name!r}")
        values = numbers(texts) if kind in _NUMERIC else texts.to_pandas()
        columns[unquote(name) if is_ours else name] = values.array
    actors = pd.DataFrame(columns, pd.Index(decoded(fields[0]).to_pylist(), dtype=object))
    actors = actors.drop(columns=OWN_ATTRIBUTE, errors="ignore")
    return actors[~actors.index.duplicated(keep="last")]


def _links(
    fields: Fields,
    declared: Fields,
    directions: dict[str, Direction],
    is_multilayer: bool,
    options: ReadOptions,
) -> FileContents:
    width, form = (4, "actor,layer,actor,layer") if is_multilayer else (3, "actor,actor,layer")
    fields.expect(width, math.inf, form)
    layers = fields[1 if is_multilayer else 2].dictionary_encode()
    names, codes = layers.dictionary.to_pylist(), layers.indices.to_numpy()
    attributes = _edge_attributes(declared)
    # A layer's own attributes come first, and then those of all layers.
    own = [[name.casefold() for name in attributes[layer] + attributes[None]] for layer in names]
    if not is_multilayer:
        beyond = fields[width + np.array([len(listed) for listed in own], np.int64)[codes]]
        fields.lines.refuse(mask(pc.not_equal(beyond, "")), f"{form} and the declared attributes")
    known = sorted({name for listed in attributes.values() for name in listed})
    wanted = str(options.weight or "weight").casefold()
    notes, weights = [], None
    if wanted in map(str.casefold, known):
        at = [width + listed.index(wanted) if wanted in listed else -1 for listed in own]
        weights = fields[np.array(at, np.int64)[codes]]
    elif options.weight is not None:
        raise OptionError(f"weight: {unknown('edge attribute', options.weight, known)}", "weight")
    elif known:
        notes.append(f"Edge attributes not used (weight= takes one): {listing(known)}.")
    kinds = np.array([directions.get(name, Direction.UNSTATED) for name in names], np.int8)[codes]
    if is_multilayer:  # Links between layers say nothing of a layer's direction.
        kinds[mask(pc.not_equal(fields[1], fields[3]))] = Direction.UNSTATED
    links = Links.of(
        fields.lines.places,
        kinds,
        source=fields[0],
        target=fields[2 if is_multilayer else 1],
        layer=layers,
        weight=weights,
        target_layer=fields[3] if is_multilayer else None,
    )
    return FileContents(links, notes=notes)


def _edge_attributes(declared: Fields) -> dict[str | None, list[str]]:
    """The attributes' names by layer, with None for those of every layer."""
    declared.expect(2, 4, "an optional layer, and an attribute's name and type")
    attributes = defaultdict(list)
    columns = (declared[at].to_pylist() for at in (0, 1, declared.counts - 2))
    for count, first, second, name in zip(declared.counts, *columns, strict=True):
        if count < 4 or first == second:
            attributes[first if count > 2 else None].append(name)
    return attributes


def write_mpx(layout: Layout, file: Path) -> None:
    nodes, layers = _names(layout.nodes), _names(layout.layers)
    directions = ["DIRECTED" if directed else "UNDIRECTED" for directed in layout.directed]
    attributes = attributes_of(layout).assign(**{OWN_ATTRIBUTE: 1})
    types = ["NUMERIC" if dtype.kind in "iuf" else "STRING" for dtype in attributes.dtypes]
    values = [_values(column) for _, column in attributes.items()]
    isolated = np.ones(len(nodes), bool)
    for part in parts(layout):
        isolated[part.sources] = isolated[part.targets] = False
    sections = {
        "TYPE": "multiplex\n",
        "LAYERS": lines(layers, ",", pa.array(directions), ",LOOPS"),
        "ACTOR ATTRIBUTES": lines(_names(attributes.columns), ",", pa.array(types, TEXT)),
        "EDGE ATTRIBUTES": "weight,NUMERIC\n",
        "ACTORS": lines(nodes, *(part for column in values for part in (",", column))),
        # multinet wants every actor in some layer.
        "VERTICES": lines(nodes.filter(isolated), f",{layers[0].as_py()}"),
    }
    with file.open("w", encoding="ascii", newline="") as stream:
        stream.writelines(f"#{name}\n{body}\n" for name, body in sections.items() if body)
        stream.write("#EDGES\n")
        for batch in batches(parts(layout)):
            sources, targets = nodes.take(batch.sources), nodes.take(batch.targets)
            layer = layers.take(batch.layers)
            stream.write(lines(sources, targets, layer, batch.weights, separator=","))


def _encoded(text: str) -> str:
    return _UNSAFE.sub(lambda unsafe: "".join(f"%{byte:02X}" for byte in unsafe[0].encode()), text)


def _names(labels: Iterable[Any]) -> pa.Array:
    names = [_encoded(str(label)) for label in labels]
    # multinet drops the spaces in a name, which must not make two names one.
    if len({name.replace(" ", "") for name in names}) < len(names):
        names = [name.replace(" ", "%20") for name in names]
    return pa.array(names, TEXT)


def _values(column: pd.Series) -> pa.Array:
    """No value may be empty. The text NA is escaped, to tell it from a missing value."""
    missing = "nan" if column.dtype.kind in "iuf" else "NA"
    texts = ("" if pd.isna(value) else _encoded(str(value)) for value in column)
    return pa.array(({"": missing, "NA": "%4EA"}.get(text, text) for text in texts), TEXT)
