"""CoMuNe's three files: layers, nodes, and the edges between their numbers."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from mxdask.io.exports.batches import attributes_of, batches, parts
from mxdask.io.formats.edge_lists import DIRECTED_COLUMN
from mxdask.io.text_lines import lines
from mxdask.network.layout import Layout


def write_comune(layout: Layout, layer_file: Path, node_file: Path, edge_file: Path) -> None:
    layers = zip(layout.layers, layout.directed.astype(int), strict=True)
    _write_roster(layer_file, ["layerID", "layerLabel", DIRECTED_COLUMN], layers)
    attributes = attributes_of(layout)
    nodes = zip(layout.nodes, *(column for _, column in attributes.items()), strict=True)
    _write_roster(node_file, ["nodeID", "nodeLabel", *attributes.columns], nodes)
    with edge_file.open("w", encoding="utf-8", newline="") as stream:
        for sources, targets, numbers, _, weights in batches(parts(layout)):
            stream.write(lines(numbers + 1, sources + 1, targets + 1, weights, separator=" "))


def _write_roster(file: Path, header: list[str], rows: Iterable[tuple[Any, ...]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        stream.write(" ".join(map(_field, header)) + "\n")
        for number, row in enumerate(rows, start=1):
            stream.write(f"{number} {' '.join(map(_field, row))}\n")


def _field(value: Any) -> str:
    """Quoted wherever R's ``read.table`` or pandas would otherwise split or cut it."""
    text = "" if pd.isna(value) else str(value)
    return text if re.fullmatch(r"""[^\s"'#,;]+""", text) else '"' + text.replace('"', '""') + '"'
