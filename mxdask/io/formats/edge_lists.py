"""``.edges`` files, as CoMuNe and muxViz use them, and their lists of layers and nodes."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mxdask.errors import InputError, OptionError
from mxdask.io.columns import choose_columns
from mxdask.io.edge_table import ROLES, EdgeTable, ReadOptions
from mxdask.io.files import plain_name
from mxdask.io.formats.companions import beside, comune_names
from mxdask.io.formats.lines import Fields, Lines, mask
from mxdask.io.formats.links import Contents, Kind, Links, within_layers
from mxdask.io.formats.rosters import Roster, as_frame, read_rows, typed

PLAIN = ("source", "target", "weight")
COMUNE = ("layer", "source", "target", "weight")
EXTENDED = ("source", "layer", "target", "target_layer", "weight")
_SAMPLE_ROWS = 50
_ROSTER_START = r"^\W*\d+\b\W|(node|layer|\b)_?(id|label)\b"  # A first entry, or a header.
DIRECTED_COLUMN = "layerDirected"  # mxdask adds it to a list of layers.


def read_edges(path: str, options: ReadOptions) -> EdgeTable:
    layer_file, node_file = (beside(path, name) for name in comune_names(path))
    fields, name = edge_fields(path, options), plain_name(path).stem
    width = int(np.bincount(fields.counts, minlength=1).argmax())
    if any(getattr(options, role) is not None for role in ROLES):
        columns = _chosen_columns(fields, width, options)
    elif width >= len(EXTENDED):
        columns = EXTENDED
    elif width == len(COMUNE) or layer_file or name.endswith("_multiplex"):
        columns = COMUNE
    else:
        columns = PLAIN
    layers = (
        read_roster(layer_file, options.encoding) if layer_file and "layer" in columns else None
    )
    nodes = read_roster(node_file, options.encoding) if node_file else None
    contents = edge_contents(fields, columns, name, layers, nodes)
    if columns != COMUNE:
        contents.notes.insert(0, f"Columns: {', '.join(filter(None, columns[:width]))}.")
    return contents.edge_table(options)


def _chosen_columns(fields: Fields, width: int, options: ReadOptions) -> tuple[str, ...]:
    path = fields.lines.places.path
    if options.source is None or options.target is None:
        raise OptionError(
            f"The columns of {path} are known by their order. Leave out the options that name "
            "columns, or give the positions of all, with source= and target=."
        )
    roles = {at: role for role, at in choose_columns(range(width), options, path).items()}
    return tuple(roles.get(position, "") for position in range(width))


def edge_fields(path: str, options: ReadOptions) -> Fields:
    """The rows of an edge list, without its comments and any words above a list of numbers."""
    lines = Lines.read(path, options.encoding, comments="#%")
    if options.header:
        lines = lines.take(slice(1, None))
    elif options.header is None:
        numeric = mask(pc.match_substring_regex(lines.texts[:_SAMPLE_ROWS], r'^[-+\d\s.,;|eE"]+$'))
        first = int(numeric.argmax()) if numeric.any() else 0
        if numeric[first:].all() and not any(re.match(r"\d", lines[at]) for at in range(first)):
            lines = lines.take(slice(first, None))
    found = re.match(r"[^\s,;|]+\s*([,;|])", lines[0]) if len(lines) else None
    separator = options.separator or (found[1] if found else " ")
    return lines.split(None if separator == " " else separator)


def edge_contents(
    fields: Fields,
    columns: tuple[str, ...],
    name: str,
    layers: Roster | None,
    nodes: Roster | None,
    declare: bool = True,
) -> Contents:
    """``name`` is the layer's, if no column gives it. ``declare`` adds all of ``nodes``."""
    fields.expect(len(columns) - (columns[-1] == "weight"), len(columns), " ".join(columns))
    places = fields.lines.places
    values = {role: fields[position] for position, role in enumerate(columns) if role}
    for roles, roster in ((("source", "target"), nodes), (("layer", "target_layer"), layers)):
        if roster is not None:
            first = values[roles[0]][:_SAMPLE_ROWS]
            if roster.positions_of(first).null_count == len(first):  # muxViz also allows labels.
                roster = replace(roster, ids=roster.labels)
            values |= {r: roster.labels_of(values[r], places) for r in roles if r in values}
    target_layers = values.pop("target_layer", None)
    links = Links.of(places, **{"layer": name, **values})
    contents = Contents(links) if target_layers is None else within_layers(links, target_layers)
    if nodes is not None and declare:
        contents.nodes, contents.attributes = nodes.labels.to_pylist(), nodes.attributes
        contents.notes += nodes.notes
    if layers is not None:
        _declare_layers(contents, layers)
    elif "layer" not in columns:
        contents.layers = [name]
    return contents


def _declare_layers(contents: Contents, layers: Roster) -> None:
    contents.layers = layers.labels.to_pylist()
    contents.notes += layers.notes
    if layers.attributes is not None and DIRECTED_COLUMN in layers.attributes:
        directed = layers.labels.filter((layers.attributes[DIRECTED_COLUMN] == 1).to_numpy())
        is_arc = mask(pc.is_in(contents.links.table["layer"], directed))
        contents.links = replace(contents.links, kinds=np.where(is_arc, Kind.ARC, Kind.EDGE))
        contents.directed = directed.to_pylist()


def read_roster(path: str, encoding: str | None) -> Roster:
    """A list with the columns nodeID (or layerID), nodeLabel and any attributes, in any order."""
    rows, places = read_rows(path, encoding, _ROSTER_START, usual=" ")
    if rows[0][0].isdecimal():
        header = ["id", "label"]
    else:
        header, rows, places = rows[0], rows[1:], places.take(slice(1, None))
    words = [re.sub(r"^#?(node|layer)?_?", "", name.strip().casefold()) for name in header]
    ids, labels = (header[words.index(w)] if w in words else None for w in ("id", "label"))
    if ids is None and labels is None:
        raise InputError(f"{places.path}, line 1: expected a header such as 'nodeID nodeLabel'.")
    if labels == header[-1]:  # Then a label may hold spaces without quotes.
        rows = [[*row[: len(header) - 1], " ".join(row[len(header) - 1 :])] for row in rows]
    frame = as_frame(rows, header, places)
    others = typed(frame.drop(columns=[name for name in (ids, labels) if name]))
    return Roster.of(places, frame[ids or labels].tolist(), frame[labels or ids].tolist(), others)
