"""UCINET's DL: a header, and then a matrix or a list of ties for each layer."""

import re
from itertools import chain

import numpy as np
import pyarrow as pa

from mxdask.arrays import Array
from mxdask.errors import InputError
from mxdask.io.files import plain_name
from mxdask.io.formats.id_tables import check_unlisted, numbered
from mxdask.io.formats.lines import Lines
from mxdask.io.formats.links import FileContents, Links
from mxdask.io.formats.matrices import matrix_links
from mxdask.io.ingest.directions import Direction
from mxdask.io.ingest.edge_table import EdgeTable
from mxdask.io.ingest.labels import TEXT, tidied
from mxdask.io.ingest.options import ReadOptions

_FORMATS = {
    "fullmatrix": "fm",
    "lowerhalf": "lh",
    "upperhalf": "uh",
    "edgelist1": "el1",
    "nodelist1": "nl1",
}
_EMBEDDED = r"(?i)\b(?:(row|col)\w*\s+)?labels?\s+embedded\s*:?"
_LABELS = r"(?i)\b(?:(row|col|level|matrix)\w*\s+)?labels\s*:"


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,]+)', text)]


def read_dl(path: str, options: ReadOptions) -> EdgeTable:
    lines = Lines.read(path, options.encoding)
    name, marks = lines.places.path, np.flatnonzero(lines.matching(r"(?i)\bdata\s*:[\s,]*$"))
    start = int(marks[0]) + 1 if len(marks) else 0
    header = "\n".join(lines.texts[:start].to_pylist()).rpartition(":")[0][: -len("data")]
    embedded = {side.lower() for side in re.findall(_EMBEDDED, header)}
    rules, *lists = re.split(_LABELS, re.sub(_EMBEDDED, "", header))
    listed = {(k or "row").lower(): _words(v) for k, v in zip(lists[::2], lists[1::2], strict=True)}
    said = dict(re.findall(r"\b(n|nm|nr|nc|format|diagonal)\b[\s=]*(\w+)", rules.lower()))
    kind = _FORMATS.get(said.get("format", "fm"), said.get("format", "fm"))
    size, count = said.get("n", said.get("nr", "")), said.get("nm", "1")
    is_square = size.isdecimal() and said.get("nc", size) == size
    if not (is_square and count.isdecimal() and 0 < int(count) <= len(lines)):
        raise lines.error(0, "DL, N= with the number of nodes, and further down a line DATA:")
    if kind not in _FORMATS.values():
        raise lines.error(0, f"one of the formats {', '.join(_FORMATS)}")
    check_unlisted(lines.places(0), int(size), 0)
    own = [plain_name(path).stem] if count == "1" else list(map(str, range(1, int(count) + 1)))
    layers = listed.get("level", listed.get("matrix", own))
    if not len(layers) == len(set(layers)) == int(count):
        raise InputError(f"{name} needs {count} different labels for its matrices. Mend them.")
    body, labels = lines.take(slice(start, None)), listed.get("row", listed.get("col"))
    if kind in ("el1", "nl1"):
        links = _ties(body, kind, layers)
        if embedded:  # The ties name their nodes.
            return FileContents(links, labels or (), layers).edge_table(options)
    else:
        cells = _cells(int(size), kind, said.get("diagonal") != "absent", embedded, body)
        links, found = _matrices(body, cells, layers)
        labels = found or labels
        if kind != "fm":
            links = links.undirected()
    if labels is not None and (len(labels) != int(size) or listed.get("col", labels) != labels):
        raise InputError(f"{name} needs the same {size} labels for its rows and its columns.")
    nodes = numbered(lines.places.take(np.zeros(int(size), int)), labels or [""] * int(size))
    return FileContents.of(links, nodes, layers).edge_table(options)


def _cells(size: int, kind: str, diagonal: bool, embedded: set[str], body: Lines) -> Array:
    """The row and the column of each word of a matrix. Labels are in row or column -1."""
    if size * (size - 1) > body.texts.nbytes * 2:
        raise InputError(f"{body.places.path} is too short for {size:,} nodes. Check N.")
    rows, columns = np.indices((size + 1, size + 1), np.int32) - 1
    written = {"fm": rows != columns, "lh": rows > columns, "uh": rows < columns}[kind]
    written |= diagonal & (rows == columns)
    written[0], written[:, 0] = bool(embedded & {"", "col"}), bool(embedded & {"", "row"})
    written[0, 0] = False
    return np.array([rows[written], columns[written]])


def _matrices(body: Lines, cells: Array, layers: list[str]) -> tuple[Links, list[str]]:
    """The ties, and any labels that are written among them."""
    by_line = [_words(line) for line in body.texts.to_pylist()]
    words = pa.array(chain(*by_line), TEXT)
    places = body.places.take(np.repeat(np.arange(len(body)), list(map(len, by_line))))
    (rows, columns), parts, sides = cells, [], []
    if len(words) != len(rows) * len(layers):
        raise InputError(
            f"{places.path} has {len(words):,} values after DATA:, and its header calls for "
            f"{len(rows) * len(layers):,}. Check N, NM and FORMAT."
        )
    inside = (rows >= 0) & (columns >= 0)
    for layer, at in zip(layers, np.arange(len(words)).reshape(len(layers), -1), strict=True):
        own = words.take(at[inside]), places.take(at[inside]), rows[inside], columns[inside]
        parts.append(matrix_links(*own, layer))
        sides += [words.take(at[side < 0]).to_pylist() for side in cells if side.min(initial=0)]
    if any(side != sides[0] for side in sides):
        raise InputError(f"{places.path} needs the same labels, in one order, on every side.")
    return Links.joined(places.path, parts), next(iter(sides), [])


def _ties(body: Lines, kind: str, layers: list[str]) -> Links:
    """A line with only ! starts the next layer."""
    ties, layer = [], 0
    for row, line in enumerate(body.texts.to_pylist()):
        source, *others = _words(line) or [""]
        if line == "!":
            layer += 1
        elif layer >= len(layers) or (kind == "el1" and len(others) not in (1, 2)):
            raise body.error(row, f"source, target and weight, in one of {len(layers)} matrices")
        elif kind == "el1":
            ties.append((row, source, others[0], layers[layer], [*others, "1"][1]))
        elif others:
            ties += [(row, source, target, layers[layer], "1") for target in others]
        else:  # Weight 0 declares a node that has no ties.
            ties.append((row, source, source, layers[layer], "0"))
    rows, *columns = zip(*ties, strict=True) if ties else [()] * 5
    texts = (tidied(pa.array(column, TEXT)) for column in columns)
    roles = dict(zip(("source", "target", "layer", "weight"), texts, strict=True))
    return Links.of(body.places.take(np.array(rows, int)), Direction.ARC, **roles)
