"""Netzschleuder's CSV: ``edges.csv`` refers to the rows of ``nodes.csv``."""

import posixpath
import re

from mxdask.errors import InputError
from mxdask.io.columns import choose_columns, describe_columns
from mxdask.io.edge_table import EdgeTable, ReadOptions
from mxdask.io.files import absolute, plain_name, shown
from mxdask.io.formats.companions import beside, netzschleuder_name
from mxdask.io.formats.lines import Lines
from mxdask.io.formats.links import Contents, Links
from mxdask.io.formats.rosters import Roster, as_frame, read_rows, typed

HEADER = re.compile(r'\s*"?#\s*source"?\s*([,;\t])\s*"?\s*target', re.IGNORECASE)
_IDENTITIES = ("id", "name", "nodelabel", "label")


def read_netzschleuder(path: str, options: ReadOptions) -> EdgeTable:
    lines = Lines.read(path, options.encoding)
    header = HEADER.match(lines[0]) if len(lines) else None
    if header is None:
        raise InputError(f"{shown(path)}, line 1: expected the header '# source, target'.")
    names = [name.lstrip("# ") for name in lines.take(slice(1)).split(header[1]).values.to_pylist()]
    chosen = choose_columns(names, options, shown(path))
    fields = lines.take(slice(1, None)).split(header[1])
    fields.expect(len(names), len(names), ", ".join(names))
    columns = {role: fields[position] for role, position in chosen.items()}
    layer = None if "layer" in chosen else _layer_name(path)
    nodes, places = _nodes(path, layer, options.encoding), fields.lines.places
    for role in ("source", "target"):
        columns[role] = nodes.labels_of(columns[role], places)
    return Contents(
        Links.of(places, **{"layer": layer, **columns}),
        nodes=nodes.labels.to_pylist(),
        layers=[layer] if layer else [],
        attributes=nodes.attributes,
        notes=[describe_columns(names, chosen), *nodes.notes],
    ).edge_table(options)


def _layer_name(path: str) -> str:
    """What the file's name has before ``edges.csv``; else its archive's name, or its folder's."""
    name = plain_name(path).name[: -len("edges.csv")].rstrip("_-. ")
    holder = path.partition("::")[2] or posixpath.dirname(absolute(shown(path)))
    return name or plain_name(holder).name.removesuffix(".csv") or "edges"


def _nodes(edge_file: str, layer: str | None, encoding: str | None) -> Roster:
    path = beside(edge_file, netzschleuder_name(edge_file))
    if path is None:
        raise InputError(
            f"{shown(edge_file)} numbers its nodes by their rows in {netzschleuder_name(edge_file)}"
            ", which is not beside it. Put it there; or, if the numbers are the nodes' own ids, "
            "take the # out of the header."
        )
    (header, *rows), places = read_rows(path, encoding)
    places = places.take(slice(1, None))
    frame = as_frame(rows, [name.strip("# ") for name in header], places)
    indexes = frame.pop(frame.columns[0]).tolist()
    by_word = {name.casefold(): name for name in frame.columns}
    identity = next((by_word[word] for word in _IDENTITIES if word in by_word), None)
    if identity is not None:
        names, note = frame.pop(identity).tolist(), f"Nodes are named by {identity!r}."
    else:
        names, note = (
            [""] * len(indexes),
            "The node file has no ids, so row numbers name the nodes.",
        )
    # A row number means nothing in another file, so it must never match a label there.
    prefix = f"{layer}:" if layer else ""
    names = [name or prefix + index for name, index in zip(names, indexes, strict=True)]
    roster = Roster.of(places, indexes, names, typed(frame.drop(columns="_pos", errors="ignore")))
    roster.notes.insert(0, note)
    return roster
