"""multinet's ``.mpx``. It has no quotes, and multinet reads only ASCII."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mxdask.io.exports.batches import attributes_of, batches, parts
from mxdask.io.formats.mpx import OWN_ATTRIBUTE
from mxdask.io.labels import TEXT
from mxdask.io.text_lines import lines
from mxdask.network.layout import Layout

_UNSAFE = re.compile(r'[^ -~]|[,"]|%(?=[0-9A-Fa-f]{2})|^[ #;]|^-(?=-)| $')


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
    """No value may be empty. The text NA is escaped, to tell it from a gap."""
    gap = "nan" if column.dtype.kind in "iuf" else "NA"
    texts = ("" if pd.isna(value) else _encoded(str(value)) for value in column)
    return pa.array(({"": gap, "NA": "%4EA"}.get(text, text) for text in texts), TEXT)
