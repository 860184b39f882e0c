"""A CSV file of text labels as numbered nodes and distinct weighted arcs, in three libraries.

None sorts the labels, checks a cell or finds the dialect.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse


class Arcs(NamedTuple):
    nodes: Any
    layers: Any
    keys: Any  # (layer × nodes + source) × nodes + target
    weights: Any

    def matrices(self) -> tuple[pd.Index, dict[str, Any]]:
        size = len(self.nodes)
        shape = len(self.layers) * size, size
        stacked = scipy.sparse.csr_array((self.weights, np.divmod(self.keys, size)), shape)
        by_layer = {name: stacked[i * size : (i + 1) * size] for i, name in enumerate(self.layers)}
        return pd.Index(list(self.nodes)), by_layer


def _counted(nodes: Any, layers: Any, layer: Any, source: Any, target: Any) -> Arcs:
    """NumPy's sort of one key adds up repeats sooner than any of the libraries' group-bys."""
    keys = layer.astype(np.int64)
    for codes in (source, target):
        keys *= len(nodes)
        keys += codes
    keys.sort()
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return Arcs(nodes, layers, keys[starts], np.diff(starts, append=len(keys)))


def with_pandas(path: Path, engine: str) -> Arcs:
    table = pd.read_csv(path, engine=engine)
    ends, nodes = pd.factorize(pd.concat([table.source, table.target]))
    layer, layers = pd.factorize(table.layer)
    return _counted(nodes, layers, layer, *np.split(ends, 2))


def with_polars(path: Path) -> Arcs:
    import polars as pl

    nodes, layers = pl.Categories.random(), pl.Categories.random()
    kinds = {"source": nodes, "target": nodes, "layer": layers}
    table = (
        pl.scan_csv(path, schema={name: pl.Categorical(own) for name, own in kinds.items()})
        .select("layer", "source", "target")
        .collect(engine="streaming")
    )
    codes = [column.to_physical().to_numpy() for column in table]
    return _counted(nodes.to_series().drop_nulls(), layers.to_series().drop_nulls(), *codes)


def with_duckdb(path: Path) -> Arcs:
    import duckdb

    with duckdb.connect() as database:
        database.execute("SET preserve_insertion_order = false")
        database.execute("CREATE TABLE rows AS FROM read_csv(?, all_varchar = true)", [str(path)])
        database.execute(
            "CREATE TABLE nodes AS SELECT source AS name FROM rows UNION SELECT target FROM rows;"
            "CREATE TABLE layers AS SELECT DISTINCT layer AS name FROM rows"
        )
        codes = database.sql(
            "SELECT l.rowid AS l, s.rowid AS s, t.rowid AS t FROM rows JOIN layers l ON layer = "
            "l.name JOIN nodes s ON source = s.name JOIN nodes t ON target = t.name"
        ).fetchnumpy()
        nodes, layers = (
            database.sql(f"SELECT name FROM {table} ORDER BY rowid").fetchnumpy()["name"]
            for table in ("nodes", "layers")
        )
    return _counted(nodes, layers, *codes.values())
