"""Adjacency matrices, with rows as sources: in text, workbooks, DataFrames and Matrix Market."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mxdask.arrays import Bools, Ints
from mxdask.checks import counted, listing
from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io.files import open_bytes, plain_name, read_text
from mxdask.io.formats.id_tables import IdTable, check_unlisted, numbered
from mxdask.io.formats.lines import FENCE, Places, mask
from mxdask.io.formats.links import FileContents, Links
from mxdask.io.ingest.columns import plain
from mxdask.io.ingest.directions import Direction
from mxdask.io.ingest.edge_table import ROLES, EdgeTable
from mxdask.io.ingest.labels import TEXT, tidied
from mxdask.io.ingest.missing_values import NO_VALUE
from mxdask.io.ingest.notation import UNFIT_OPTIONS, Notation
from mxdask.io.ingest.options import ReadOptions
from mxdask.io.sources.dialects import dialects_for
from mxdask.io.sources.excel import WORKBOOK_SUFFIXES, sheets_of
from mxdask.io.sources.graphs import read_graphs
from mxdask.io.sources.joining import joined
from mxdask.io.sources.sheets import TOTAL, Record, is_units

_ZERO = r"^-?0*([.,]0*)?([eE][-+]?0+)?$"
_CELL = rf"(?i)^([-+]?[\d.,]*(e[-+]?\d+)?|{'|'.join(map(re.escape, NO_VALUE))})$"
_NOTE = re.compile(rf"[#%]+(\s|$)|{FENCE.pattern}")
_HEAD_BYTES = 1 << 20
_SPARE_ROWS = 50


def matrix_links(cells: pa.Array, places: Places, rows: Ints, columns: Ints, layer: str) -> Links:
    """An arc for each cell that is not 0 or empty, between ids that count from 1."""
    kept = ~mask(pc.match_substring_regex(cells, _ZERO))
    source, target = (pa.array(at[kept] + 1).cast(TEXT) for at in (rows, columns))
    ends = {"source": source, "target": target, "layer": layer, "weight": cells.filter(kept)}
    return Links.of(places.take(kept), Direction.ARC, **ends)


def _names_columns(options: ReadOptions) -> bool:
    return not {*ROLES, "where", "layer_columns"}.isdisjoint(options.given())


def _cannot_be_edges(is_zero: Bools) -> bool:
    """A square of numbers with no labels could also be a short list of edges."""
    size = len(is_zero)
    has_no_loops = size > 2 and is_zero.diagonal().all()
    return bool(has_no_loops or size > 20 or (size > 5 and is_zero.mean() > 1 / 3))


def table_or_matrix(read: Callable[[], EdgeTable], path: str, options: ReadOptions) -> EdgeTable:
    """A text file or workbook is tried as a matrix if it has no columns of sources and targets."""
    if _names_columns(options):
        return read()
    try:
        table = read()
    except InputError as error:
        if found := _matrices(path, options, error):
            return found
        raise
    is_in_doubt = not {"i", "u"}.isdisjoint(map(plain, table.columns))  # These may be nodes.
    return (is_in_doubt and _matrices(path, options, None)) or table


def _matrices(path: str, options: ReadOptions, refusal: InputError | None) -> EdgeTable | None:
    name, stem = shown(path), plain_name(path).stem
    notation = Notation(name, "a workbook")
    if is_book := plain_name(path).suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = sheets_of(path)
        titles = [str(title) for title in options.sheet or sheets]
        grids = {title: list(sheets[title].records()) for title in titles if title in sheets}
    else:
        rows, separator = _text_rows(path, options)
        grids, notation = {stem: rows}, Notation(name, "text", separator)
    found = {layer: _matrix(rows, notation, layer, options) for layer, rows in grids.items()}
    tables = {layer: table for layer, table in found.items() if table is not None}
    if len(tables) > 1 and not options.sheet:
        raise InputError(
            f"{name} has a matrix in the sheets {listing(tables)}. Choose one with sheet= "
            "(--sheet), or several to make each a layer."
        )
    if tables and (not is_book or len(tables) >= len(options.sheet or ())):
        unfit = ("time_format", "day_first", *UNFIT_OPTIONS[notation.format])
        return replace(joined(list(tables.values()), name), unfit=frozenset(unfit))
    if refusal and any(map(_is_square_of_numbers, grids.values())):
        hint = "If it is an adjacency matrix, give its rows and its columns the same labels."
        raise InputError(f"{refusal} {hint}", *refusal.options) from None
    return None


def _is_square_of_numbers(rows: list[Record]) -> bool:
    """Or nearly, as there may be labels."""
    last = rows[-1].cells if len(rows) > 2 else []
    numbers = sum(bool(re.match(_CELL, cell)) for cell in last)
    return numbers >= max(len(last) - 1, 2) and abs(len(last) - len(rows)) <= 2


def _text_rows(path: str, options: ReadOptions) -> tuple[list[Record], str]:
    """The rows and their separator. No rows are read from a file much longer than it is wide."""
    with open_bytes(path) as stream:
        head = [line for line in stream.read(_HEAD_BYTES).splitlines() if line.strip(b"\0 ")]
    width = max((len(re.split(rb"[,;|\s]", line)) for line in head[:_SPARE_ROWS]), default=0)
    if not head or len(head) > width + _SPARE_ROWS:
        return [], ""
    text = read_text(path, options.encoding)
    dialect = next(dialects_for(text, options))
    try:
        return list(dialect.records(text, str)), dialect.separator
    except InputError:  # The table reader has said so.
        return [], ""


def _filled(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def _matrix(
    found: list[Record], notation: Notation, layer: str, options: ReadOptions
) -> EdgeTable | None:
    rows = [row for row in found if not _NOTE.match(row.cells[0])]
    rows = list(dropwhile(lambda row: row.filled < 2, rows))  # Titles.
    if len(rows) < 2:
        return None
    spans = [_filled(cells) for _, cells in rows]
    left, right = min(at[0] for at in spans), max(at[-1] for at in spans) + 1
    if any(len(cells) < right for _, cells in rows[1:]):
        return None
    top = rows[0].cells[left:right]
    top = [""] * (right - left - len(top)) + top  # R writes no cell for the corner.
    cells = [*top, *(cell for _, own in rows[1:] for cell in own[left:right])]
    flat = tidied(pa.array(cells, TEXT))
    grid = np.arange(len(flat)).reshape(len(rows), -1)
    places = Places(notation.name, np.repeat([line for line, _ in rows], right - left))
    at = _trimmed(flat, grid)
    if (shape := _labelled(flat, at, places, options)) is None:
        at, shape = grid, _bare(flat, grid, places, options)
    if shape is None:
        return None
    nodes, columns = shape
    size = len(columns)
    body = at[-size:, -size:].ravel()
    sources, targets = np.repeat(np.arange(size), size), np.tile(columns, size)
    links = matrix_links(flat.take(body), places.take(body), sources, targets, layer)
    contents = FileContents.of(links, nodes, [layer])
    contents.notes.insert(0, "Read as an adjacency matrix, with rows as sources.")
    if skipped := len(found) - len(at):
        contents.notes.append(f"Titles, comments and totals skipped: {counted(skipped, 'row')}.")
    return contents.edge_table(options, notation)


def _trimmed(cells: pa.Array, at: Ints) -> Ints:
    """A labelled grid with its numbers at the bottom right, and no row but their header above."""
    is_word = ~mask(pc.match_substring_regex(cells, _CELL))
    top, below, last = (cells.take(at[row]).to_pylist() for row in (0, 1, -1))
    if len(at) > 3 and top.count("") > max(below.count(""), 1) and is_word[at[1, 1:]].all():
        at, top = at[1:], below  # The first row groups the columns.
    elif is_units(below, [0]) and set(filter(None, below)).isdisjoint(top):
        at = np.delete(at, 1, axis=0)
    if TOTAL.fullmatch(top[-1]) and top[-1] not in cells.take(at[1:, 0]).to_pylist():
        at = at[:, :-1]
    if TOTAL.fullmatch(last[0]) and last[0] not in top:  # With a column too, it may be a node.
        at = at[:-1]
    is_beside = is_word[at[1:]].any(axis=0) & (is_word | mask(pc.equal(cells, "")))[at[1:]].all(0)
    return at[:, np.argsort(~is_beside, kind="stable")]


def _as_r_has_it(label: str) -> str:
    """R puts X or V before a column's number, and dots for spaces. Letter case may differ too."""
    return re.sub(r"\W", ".", re.sub(r"^[XV](?=\d)", "", label)).casefold()


def _labelled(
    cells: pa.Array, at: Ints, places: Places, options: ReadOptions
) -> tuple[IdTable, Ints] | None:
    """The rows' nodes and each column's row, if the header's labels are also in a first column."""
    size, top = len(at) - 1, cells.take(at[0]).to_pylist()
    margins = [cells.take(column).to_pylist() for column in at[1:, :-size].T]
    if options.header is False or size < 2 or any(re.match(_CELL, c) for c in top[:-size] if c):
        return None
    for labels, spell in ((labels, spell) for spell in (str, _as_r_has_it) for labels in margins):
        rows, columns = (pd.Index(map(spell, own)) for own in (labels, top[-size:]))
        if rows.is_unique and set(rows) == set(columns):
            if re.fullmatch(r"(?i)(grand )?total|sum|all", labels[-1]):
                raise InputError(f"{places(at[-1, 0])}: remove the row and the column of totals.")
            if all(map(str.isdecimal, labels)):  # A column beside the ids may have the names.
                others = (own for own in margins if own != labels and len(set(own)) == size)
                labels = next(others, labels)
            return numbered(places.take(at[1:, 0]), labels), rows.get_indexer(columns)
    for rows in map(set, margins):
        if len(rows & set(top)) > max(size / 2, 1) and len(rows) == size:
            odd = sorted(rows.symmetric_difference(top[-size:]) - {""})
            raise InputError(
                f"{places.path} looks like an adjacency matrix, but its rows and its columns do "
                f"not have the same labels: see {listing(odd)}. Mend them."
            )
    return None


def _bare(
    cells: pa.Array, at: Ints, places: Places, options: ReadOptions
) -> tuple[IdTable, Ints] | None:
    """The same for a square of numbers with labels above it, before it, or nowhere."""
    size, has_header = min(at.shape), at.shape[0] > at.shape[1]
    body, is_number = at[-size:, -size:], mask(pc.match_substring_regex(cells, _CELL))
    is_zero = mask(pc.match_substring_regex(cells, _ZERO))[body]
    if max(at.shape) > size + 1 or options.header not in (None, has_header):
        return None
    if not is_number[body].all() or not _cannot_be_edges(is_zero):
        return None
    top, side = (cells.take(own).to_pylist() for own in (at[0], at[:, 0]))
    labels: Sequence[Any] = top if has_header else side
    if len(top) == len(side):
        if len(set(top)) == size and len(set(side)) == size and top[0] in ("", "0") and size > 5:
            return None  # These may be labels.
        labels = row_names(size, options)
    elif len(set(labels)) < size:
        return None
    return numbered(places.take(body[:, 0]), labels), np.arange(size)


def row_names(size: int, options: ReadOptions) -> Sequence[Any]:
    return options.nodes if options.nodes and len(options.nodes) == size else range(1, size + 1)


def frame_matrix(frame: Any, options: ReadOptions) -> EdgeTable | None:
    """A DataFrame whose columns are also its index, or the values of its first column."""
    if not isinstance(frame, pd.DataFrame) or _names_columns(options) or len(frame) < 2:
        return None
    if frame.shape[1] == len(frame) + 1:
        frame = frame.iloc[:, 1:].set_axis(frame.iloc[:, 0])
    if frame.shape[1] != len(frame):
        return None
    rows, columns = (axis.to_flat_index().map(str) for axis in frame.axes)
    if not rows.is_unique or set(rows) != set(columns):
        return None
    try:
        values = frame.iloc[:, columns.get_indexer(rows)].to_numpy(float)
    except (TypeError, ValueError):
        return None
    if isinstance(frame.columns, pd.RangeIndex) and not _cannot_be_edges(values == 0):
        return None
    return _of_array(values, "edges", frame.index.tolist(), options)


def _of_array(matrix: Any, layer: str, labels: Sequence[Any], options: ReadOptions) -> EdgeTable:
    return replace(read_graphs({layer: matrix}, replace(options, nodes=labels)), nodes=labels)


def read_matrix_market(path: str, options: ReadOptions) -> EdgeTable:
    from scipy.io import mminfo, mmread

    # Network Repository's files start with a single %.
    data = re.sub(r"\A\s*%+", "%%", "\n".join(read_text(path).splitlines()) + "\n").encode()
    try:
        rows, columns, entries, _, field, _ = mminfo(io.BytesIO(data))
        if rows != columns or field == "complex" or entries > len(data):
            raise ValueError(f"it declares {entries:,} {field} entries in {rows:,} by {columns:,}")
        check_unlisted(shown(path), rows, min(rows, 2 * entries))
        matrix = mmread(io.BytesIO(data))
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"Cannot read {shown(path)} as a whole, square, real matrix: {str(error).rstrip('.')}."
        ) from None
    table = _of_array(matrix, plain_name(path).stem, row_names(rows, options), options)
    return replace(table, name=shown(path))
