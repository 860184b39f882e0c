"""A table of edges, and plain pandas to say what a view of its network must hold."""

import pandas as pd

from tests.support.tables import random_table

TABLE = random_table(3, nodes=16, layers=4, times=5, rows=330)
DIRECTED = ["L1"]
NODES = sorted({*TABLE.source, *TABLE.target})
DAYS = pd.to_datetime(["2019-11-03", "2019-12-31", "2020-01-01", "2020-02-29", "2020-07-15"])
DATED = TABLE.assign(time=DAYS[TABLE.time])


def edges(table, directed=DIRECTED):
    """One row an edge, with repeats added, in the order of ``to_pandas``."""
    turned = ~table.layer.isin(directed) & (table.source > table.target)
    table = table.assign(
        source=table.source.where(~turned, table.target),
        target=table.target.where(~turned, table.source),
    )
    cell = [name for name in ("time", "layer") if name in table]
    return table.groupby([*cell, "source", "target"], as_index=False).weight.sum()


def assert_holds(net, expected):
    found = net.to_pandas()
    assert sorted(found) == sorted(expected)
    pd.testing.assert_frame_equal(
        found, expected[found.columns].reset_index(drop=True), check_dtype=False
    )
    counts = expected.assign(edges=1, self_loops=expected.source == expected.target)
    counts = counts.groupby("layer")[["edges", "self_loops"]].sum()
    counts = counts.reindex(net.layers, fill_value=0)
    assert net.summary.layers[["edges", "self_loops"]].values.tolist() == counts.values.tolist()
