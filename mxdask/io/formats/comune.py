"""CoMuNe's three files: a list of layers, one of nodes, and the ``.edges`` between their ids."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mxdask.checks import counted
from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io.files import plain_name, read_bytes
from mxdask.io.formats.edge_batches import attributes_of, batches, parts
from mxdask.io.formats.id_tables import IdTable, read_text_table, typed
from mxdask.io.formats.lines import Fields, Lines, Places, mask
from mxdask.io.formats.links import ENDS, FileContents, Links, labelled
from mxdask.io.formats.sidecars import beside, comune_names, head_of
from mxdask.io.ingest.columns import choose_columns
from mxdask.io.ingest.directions import Direction
from mxdask.io.ingest.edge_table import ROLES, EdgeTable
from mxdask.io.ingest.labels import TEXT
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.text_output import lines
from mxdask.network.layout import Layout

PLAIN = ("source", "target", "weight")
COMUNE = ("layer", "source", "target", "weight")
EXTENDED = ("source", "layer", "target", "target_layer", "weight")
# Network Repository and KONECT also call their files .edges.
_OTHER_READING = {
    PLAIN: ("source", "target", "time"),
    COMUNE: ("source", "target", "weight", "time"),
    EXTENDED: ("source", "target", "layer", "weight", "time"),
}
_FIRST_TIME = 10**7  # Dates in digits and Unix times are larger, and few weights all are.
_HEADER = r"(?i)\b(source\W+target|from\W+to)\b"
_SAMPLE_ROWS = 50
_ID_TABLE_START = r"^\W*\d+\b\W|(node|layer|\b)_?(id|label)\b"  # A first entry, or a header.
DIRECTED_COLUMN = "layerDirected"  # mxdask adds it to a list of layers.

# From an edge list's columns, and the names above them if there are any, each column's role.
RoleChooser: TypeAlias = Callable[[Sequence[pa.Array], Sequence[str]], Sequence[str]]


def read_edges(path: str, options: ReadOptions) -> EdgeTable:
    layer_file, node_file = (beside(path, name) for name in comune_names(path))
    name = plain_name(path).stem

    def roles_for(columns: Sequence[pa.Array], header: Sequence[str]) -> Sequence[str]:
        if not set(ROLES).isdisjoint(options.given()):
            return _named_roles(header or range(len(columns)), options, shown(path))
        is_comune = layer_file is not None or name.endswith("_multiplex")
        with suppress(InputError):
            roles = _named_roles(header, options, shown(path))
            if "" not in roles:
                return roles
        if len(columns) >= len(EXTENDED):
            roles = EXTENDED
        else:
            roles = COMUNE if is_comune or len(columns) == len(COMUNE) else PLAIN
        if not is_comune and _is_doubtful(dict(zip(roles, columns, strict=False))):
            raise InputError(
                f"The columns of {shown(path)} do not look like {', '.join(roles)}; they may be "
                f"{', '.join(_OTHER_READING[roles])}. Give their positions: "
                f"{_as_options(_OTHER_READING[roles])} (and a period), or {_as_options(roles)}."
            )
        return roles

    links, notes = read_links(path, options, roles_for)
    roles = tuple(links.table.column_names)
    is_ours = layer_file is not None and DIRECTED_COLUMN in head_of(layer_file)
    layers, nodes = (
        read_id_table(file, options.encoding, exact=is_ours) if file else None
        for file in (layer_file if "layer" in roles else None, node_file)
    )
    contents = edge_contents(links, name, layers, nodes)
    contents.notes[:0] = [f"Columns: {', '.join(roles)}."] * (roles[:3] != COMUNE[:3]) + notes
    return contents.edge_table(options)


def read_extended(path: str, options: ReadOptions) -> EdgeTable:
    return read_edges(path, replace(options, source=0, layer=1, target=2, target_layer=3, weight=4))


def _as_options(roles: Sequence[str]) -> str:
    return ", ".join(f"{role}={position}" for position, role in enumerate(roles))


def _is_doubtful(columns: dict[str, pa.Array]) -> bool:
    """Whether the weights look like times, or the layers like nodes."""
    if "weight" in columns:
        with suppress(pa.ArrowInvalid):
            least, most = pc.min_max(columns["weight"].cast(pa.float64())).as_py().values()
            if least is not None and (least >= _FIRST_TIME or 1800 <= least <= most <= 2100):
                return True
    if "target_layer" in columns:
        ends = (columns[role].cast(TEXT) for role in ("layer", "target_layer"))
        return not mask(pc.equal(*ends)).any()
    if "layer" not in columns:
        return False
    layers, sources, targets = (len(columns[role].unique()) for role in COMUNE[:3])
    return bool(layers > max(min(sources, targets) / 2, min(targets + 1, 10)))


def _named_roles(names: Sequence[Any], options: ReadOptions, path: str) -> tuple[str, ...]:
    roles = {at: role for role, at in choose_columns(names, options, path).items()}
    return tuple(roles.get(position, "") for position in range(len(names)))


def read_links(path: str, options: ReadOptions, roles_for: RoleChooser) -> tuple[Links, list[str]]:
    """An edge list's columns, and notes on it."""
    as_usual = not (options.header or options.separator or options.decimal)
    if as_usual and (table := _plain_numbers(path)) is not None:
        roles = roles_for(table.columns, ())
        columns = {role: column for role, column in zip(roles, table.columns, strict=False) if role}
        ids = [columns.get(role) for role in roles if role not in ("", "weight")]
        if table.num_columns <= len(roles) and all(
            column is not None and column.type == pa.int64() for column in ids
        ):
            return Links.of(Places(shown(path), np.arange(1, len(table) + 1)), **columns), []
    fields, above, notes = _fields(path, options)
    width = int(np.bincount(fields.counts, minlength=1).argmax())
    header = re.findall(r'[^\s,;|"]+', above.lstrip("#%"))
    roles = roles_for([fields[at] for at in range(width)], header * (len(header) == width))
    least = len(roles) - (roles[-1] == "weight")
    fields.expect(least, len(roles), " ".join(roles))
    written = roles[: fields.counts.max(initial=least)]
    columns = {role: fields[position] for position, role in enumerate(written) if role}
    return Links.of(fields.lines.places, **columns), notes


def _plain_numbers(path: str) -> pa.Table | None:
    """A file as programs write it, with a full row of numbers on each line, is parsed at once."""
    data = b"\n" + read_bytes(path).rstrip() + b"\n"
    if data.translate(None, b"0123456789. \t\r\n"):
        return None
    codes = np.frombuffer(data, np.uint8)
    if ((codes[:-2] <= ord(" ")) & (codes[1:-1] == ord("0")) & (codes[2:] >= ord("0"))).any():
        return None  # 007 is a label.
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(memoryview(data)[1:]),
            pyarrow.csv.ReadOptions(autogenerate_column_names=True),
            pyarrow.csv.ParseOptions(
                delimiter=" " if b" " in data else "\t", ignore_empty_lines=False
            ),
        )
        if all(c.type in (pa.int64(), pa.float64()) and not c.null_count for c in table.columns):
            return table
    return None


def _fields(path: str, options: ReadOptions) -> tuple[Fields, str, list[str]]:
    """The rows of an edge list; the comment or header above them; and notes."""
    every = Lines.read(path, options.encoding)
    lines = every.take(~every.matching(r"^[#%]+(\s|$)"))
    if not lines.matching(r"^[^#%].*[\s,;|]#\pL|^#\pL\S*[\s,;|]+#\pL").any():  # Else, hashtags.
        lines = lines.without("#%")
    numeric = lines.take(slice(_SAMPLE_ROWS)).matching(r'^[-+\d\s.,;|eE"]+$')
    first = int(numeric.argmax()) if numeric.any() else 0
    if options.header is None and numeric[first:].all():  # Words above a list of numbers.
        lines = lines.take(
            slice(0 if lines.take(slice(first)).matching(r"^\d").any() else first, None)
        )
    elif options.header or (options.header is None and lines.matching(_HEADER)[0]):
        lines = lines.take(slice(1, None))
    above = np.searchsorted(every.places.numbers, lines.places.numbers[:1]).sum()
    notes = [f"Comments and titles skipped: {counted(len(every) - len(lines), 'line')}."]
    notes = [*every.notes, *notes * (len(lines) < len(every))]
    found = re.match(r"[^\s,;|]+\s*([,;|])", lines[0]) if len(lines) else None
    separator = options.separator or (found[1] if found else None)
    if separator in (None, " "):  # R's write.table quotes labels.
        has_quotes = pc.any(pc.match_substring(lines.texts, '"')).as_py()
        separator = None if not has_quotes else "\t" if "\t" in lines[0] else " "
    return lines.split(separator), every[above - 1] if above else "", notes


def edge_contents(
    links: Links, name: str, layers: IdTable | None, nodes: IdTable | None, declare: bool = True
) -> FileContents:
    """``name`` is the layer's, if no column gives it. ``declare`` adds all of ``nodes``."""
    table, places = links.table, links.places
    for roles, id_table in ((ENDS, nodes), (("layer", "target_layer"), layers)):
        if id_table is not None:
            first = table[roles[0]][:_SAMPLE_ROWS]
            if id_table.positions_of(first).null_count == len(first):  # muxViz also allows labels.
                id_table = replace(id_table, ids=id_table.labels)
            table = labelled(table, roles, id_table, places)
    columns = dict(zip(table.column_names, table.columns, strict=True))
    contents = FileContents(Links.of(places, **{"layer": name, **columns}))
    if nodes is not None and declare:
        contents.declare_nodes(nodes)
    if layers is not None:
        _declare_layers(contents, layers)
    elif "layer" not in columns:
        contents.layers = [name]
    return contents


def _declare_layers(contents: FileContents, layers: IdTable) -> None:
    contents.layers = layers.labels.to_pylist()
    contents.notes += layers.notes
    if layers.attributes is not None and DIRECTED_COLUMN in layers.attributes:
        directed = layers.attributes.index[layers.attributes[DIRECTED_COLUMN] == 1].tolist()
        directions = np.where(
            contents.links.in_layers(directed), np.int8(Direction.ARC), np.int8(Direction.EDGE)
        )
        contents.links, contents.directed = replace(contents.links, directions=directions), directed


def read_id_table(path: str, encoding: str | None, exact: bool = False) -> IdTable:
    """A list with the columns nodeID (or layerID), nodeLabel and any attributes, in any order.

    ``exact`` is for mxdask's own files, in which every character of a label is meant.
    """
    listed = read_text_table(path, encoding, _ID_TABLE_START, usual=" ")
    words = {_word(name): name for name in reversed(listed.columns)}
    ids, labels = words.get("id", words.get("label")), words.get("label", words.get("id"))
    if ids is None or labels is None:
        raise InputError(f"{shown(path)}, line 1: expected a header such as 'nodeID nodeLabel'.")
    listed = listed if exact else listed.tidied(words.get("id"))
    columns = listed.columns
    others = {
        name if exact else name.strip(): typed(texts, exact)
        for name, texts in columns.items()
        if name not in (ids, labels)
    }
    id_table = IdTable.of(listed.places, columns[ids], columns[labels], others)
    return replace(id_table, notes=[*listed.notes, *id_table.notes])


def _word(name: str) -> str:
    return re.sub(r"^#?\s*(node|layer)?[_ ]?", "", name.strip().casefold())


def write_comune(layout: Layout, layer_file: Path, node_file: Path, edge_file: Path) -> None:
    layers = zip(layout.layers, layout.directed.astype(int), strict=True)
    _write_id_table(layer_file, ["layerID", "layerLabel", DIRECTED_COLUMN], layers)
    attributes = attributes_of(layout)
    nodes = zip(layout.nodes, *(column for _, column in attributes.items()), strict=True)
    _write_id_table(node_file, ["nodeID", "nodeLabel", *attributes.columns], nodes)
    with edge_file.open("w", encoding="utf-8", newline="") as stream:
        for sources, targets, numbers, _, weights in batches(parts(layout)):
            stream.write(lines(numbers + 1, sources + 1, targets + 1, weights, separator=" "))


def _write_id_table(file: Path, header: list[str], rows: Iterable[tuple[Any, ...]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        stream.write(" ".join(map(_field, header)) + "\n")
        for number, row in enumerate(rows, start=1):
            stream.write(f"{number} {' '.join(map(_field, row))}\n")


def _field(value: Any) -> str:
    """Quoted wherever R's ``read.table`` or pandas would otherwise split or cut it."""
    text = "" if pd.isna(value) else str(value)
    return text if re.fullmatch(r"""[^\s"'#,;]+""", text) else '"' + text.replace('"', '""') + '"'
