"""muxViz configurations: a line for each layer, or one line for an extended edge list."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from mxdask.checks import counted
from mxdask.errors import InputError
from mxdask.io.files import plain_name
from mxdask.io.formats.comune import EXTENDED, PLAIN, edge_contents, read_id_table, read_links
from mxdask.io.formats.lines import Lines
from mxdask.io.formats.sidecars import beside
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.joining import joined

_FORM = "edge file;layer label;layout file"
_FILE_NAME = re.compile(r'[^;,\t]*\w\.[A-Za-z]\w*"?\s*([;,\t]|$)')


def is_configuration(path: str, head: str) -> bool:
    """Whether a line starts with an edge list's name, which the name or the folder bears out."""
    if re.search(r'(?m)^[^#%;,\t\n]*\.edges"?\s*(;|$)', head):
        return True
    listed = re.search(r'(?im)^"?([^#;,\t\n]*\.edges)"?\s*[,\t]', head)
    listed = listed or re.match(r'\s*"?([^;\n]+\.\w+)"?;', head)
    if listed is None or "config" in plain_name(path).name.lower():
        return listed is not None
    return _found(path, listed[1]) is not None


def read_configuration(path: str, options: ReadOptions) -> EdgeTable:
    lines = Lines.read(path, options.encoding, comments="#")
    above = next((row for row in range(len(lines)) if _is_entry(path, lines[row])), 0)
    lines = lines.take(slice(above, None))
    entries = lines.split(next((mark for mark in ";\t," if len(lines) and mark in lines[0]), ";"))
    columns = (entries[position].fill_null("").to_pylist() for position in range(3))
    read_cached, tables = cache(partial(read_id_table, encoding=options.encoding)), {}

    def roles_for(columns: Sequence[object], _: object) -> Sequence[str]:
        return EXTENDED if len(lines) == 1 and len(columns) > len(PLAIN) else PLAIN

    seen = set()
    for row, (edge_file, label, layout_file) in enumerate(zip(*columns, strict=True)):
        if layout_file.lower().endswith(".edges"):
            raise lines.error(row, f"the order {_FORM}")
        needed = partial(_needed, path, place=lines.places(row))
        links, notes = read_links(needed(edge_file), options, roles_for)
        nodes = read_cached(needed(layout_file)) if layout_file else None
        name = label or plain_name(edge_file).stem
        if name in tables:
            raise lines.error(row, f"{_FORM}, with a label that no other layer has")
        layers = (
            read_cached(needed(label)) if label and "layer" in links.table.column_names else None
        )
        contents = edge_contents(links, name, layers, nodes, declare=layout_file not in seen)
        contents.notes += [f"{edge_file}: {note}" for note in notes]
        tables[name] = contents.edge_table(options)
        seen.add(layout_file)  # Layers usually share one, and its nodes are needed once.
    table = joined(list(tables.values()), lines.places.path)
    skipped = [f"Skipped above the first file: {counted(above, 'line')}."] if above else []
    return replace(table, notes=[*skipped, *table.notes])


def _is_entry(configuration: str, line: str) -> bool:
    """Whether a line starts with a file, unlike a title."""
    first = line.partition(";")[0].strip(' "')
    return bool(_FILE_NAME.match(line) or (first and _found(configuration, first)))


def _found(configuration: str, written: str) -> str | None:
    """Paths are written from muxViz's own folder, so their ends are tried from this one.

    Nothing outside the configuration's folder is read.
    """
    steps = written.replace("\\", "/").split("/")
    for tail in (steps[start:] for start in range(len(steps))):
        is_inside = all(step not in ("", "..") and ":" not in step for step in tail)
        if is_inside and (found := beside(configuration, "/".join(tail))):
            return found
    return None


def _needed(configuration: str, written: str, place: str) -> str:
    found = _found(configuration, written)
    if found is None:
        raise InputError(
            f"{place}: cannot find {written!r}. Put the file beside the configuration."
        )
    return found
