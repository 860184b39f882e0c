"""muxViz configurations: a line for each layer, or one line for an extended edge list."""

from functools import cache, partial

import pyarrow.compute as pc

from mxdask.errors import InputError
from mxdask.io.edge_table import EdgeTable, ReadOptions
from mxdask.io.files import plain_name
from mxdask.io.formats.companions import beside
from mxdask.io.formats.edge_lists import EXTENDED, PLAIN, edge_contents, edge_fields, read_roster
from mxdask.io.formats.lines import Lines, mask
from mxdask.io.formats.links import refuse_columns
from mxdask.io.joining import joined


def read_configuration(path: str, options: ReadOptions) -> EdgeTable:
    refuse_columns(path, options)
    lines = Lines.read(path, options.encoding, comments="#")
    entries = lines.split(";")
    lines.refuse(mask(pc.not_equal(entries[3], "")), "edge file;layer label;layout file")
    columns = (entries[position].fill_null("").to_pylist() for position in range(3))
    roster, tables = cache(partial(read_roster, encoding=options.encoding)), {}
    seen = set()
    for row, (edge_file, label, layout_file) in enumerate(zip(*columns, strict=True)):
        place = lines.places(row)
        fields = edge_fields(_needed(path, edge_file, place), options)
        nodes = roster(_needed(path, layout_file, place)) if layout_file else None
        if len(lines) == 1 and fields.counts.max(initial=0) > len(PLAIN):
            layers = roster(_needed(path, label, place)) if label else None
            return edge_contents(fields, EXTENDED, "", layers, nodes).edge_table(options)
        name = label or plain_name(edge_file).stem
        if name in tables:
            raise lines.error(row, "a label that no other layer has")
        contents = edge_contents(fields, PLAIN, name, None, nodes, declare=layout_file not in seen)
        tables[name] = contents.edge_table(options)
        seen.add(layout_file)  # Layers usually share one, and its nodes are needed once.
    return joined(list(tables.values()), lines.places.path)


def _needed(configuration: str, written: str, place: str) -> str:
    """Paths are written from muxViz's own folder, so their ends are tried from this one.

    Nothing outside the configuration's folder is read.
    """
    steps = written.replace("\\", "/").split("/")
    for tail in (steps[start:] for start in range(len(steps))):
        is_inside = all(step not in ("", "..") and ":" not in step for step in tail)
        if is_inside and (found := beside(configuration, "/".join(tail))):
            return found
    raise InputError(f"{place}: cannot find {written!r}. Put the file beside the configuration.")
