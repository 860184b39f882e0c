"""``sel(node=...)``, against filtering the table of edges."""

import numpy as np
import pandas as pd
import pytest

import mxdask as mx
from mxdask.sweeps.tokens import content_of
from tests.support.reading import edges


def table_of(seed, nodes=24):
    sizes = {"source": nodes, "target": nodes, "layer": 2, "time": 2, "weight": 3}
    random = np.random.default_rng(seed)
    return pd.DataFrame({name: random.integers(size, size=300) for name, size in sizes.items()})


def twin(net, kept):
    return {edge: weight for edge, weight in edges(net).items() if set(edge[:2]) <= set(kept)}


def appended(folder):
    """A store whose ids are not in the order of its nodes."""
    table = table_of(0)
    is_late = (table.source > 9) & (table.target > 9)
    for rows in (table[is_late], table[~is_late]):
        mx.read(rows, directed=[1]).save(folder, append=True)
    return mx.read(folder)


NETWORKS = {
    "read": lambda _: mx.read(table_of(0), directed=[1]),
    "appended": appended,
    "generated": lambda _: mx.generate(nodes=24, edges=60, layers=2, snapshots=2),
}


@pytest.mark.parametrize("kind", NETWORKS)
def test_the_edges_among_the_nodes(kind, tmp_path, tiny_chunks):
    net = NETWORKS[kind](tmp_path / "whole")
    random = np.random.default_rng(0)
    for kept in ([0], [22, 23], range(1, 24), random.choice(24, 14)):
        part = net.sel(node=kept)
        assert part.nodes.tolist() == sorted(set(kept))
        assert edges(part) == twin(net, kept)
    inner = part.nodes[1::2]
    assert edges(part.sel(node=inner)) == twin(net, inner)
    assert part.summary.layers.edges.sum() == len(twin(net, kept))
    assert edges(part.aggregate("layer")) == twin(net.aggregate("layer"), kept)
    part.save(tmp_path / "part")
    assert edges(mx.read(tmp_path / "part")) == edges(part.persist()) == twin(net, kept)
    assert content_of(part.layout) == content_of(mx.read(tmp_path / "part").layout)
    assert set(content_of(part.layout).edges).isdisjoint(content_of(net.layout).edges)


def test_measures_count_only_the_selected_nodes(tmp_path, client):
    table, kept = table_of(0), list(range(3, 20, 2))
    inside = table[table.source.isin(kept) & table.target.isin(kept)]
    expected = mx.iinf(mx.read(inside, directed=[1], nodes=kept)).iinf
    np.testing.assert_allclose(mx.iinf(appended(tmp_path).sel(node=kept)).iinf, expected)


def test_masks_and_attributes():
    people = pd.DataFrame({"id": [3, 2, 1], "age": [50, 20, 40]})
    net = mx.read({"x": [(1, 2), (1, 3)]}, node_table=people)
    is_older = net.node_attributes.age > 30
    forms = (
        is_older,
        is_older[::-1],
        is_older.to_xarray(),
        [True, False, True],
        ["3", "1"],
        {1, 3},
    )
    for node in forms:
        part = net.sel(node=node)
        assert (edges(part), part.node_attributes.age.tolist()) == ({(1, 3, "x"): 1}, [40, 50])


@pytest.mark.parametrize(
    ("node", "cause"),
    [([], "at least one"), (["Bo", "ann"], "Did you mean 'Ann'"), ([True], "1 values for 2 nodes")],
)
def test_a_bad_selection_is_refused(node, cause):
    with pytest.raises(mx.OptionError, match=cause):
        mx.read({"x": [("Ann", "Bo")]}).sel(node=node)


def test_an_id_of_nineteen_digits_may_be_given_as_text():
    net = mx.read({"talk": [(2**63 - 1, 5), (2**63 - 2, 5)]})
    assert net.sel(node=[str(2**63 - 1), "5"]).nodes.tolist() == [5, 2**63 - 1]
    for label in (str(2**63), "05"):
        with pytest.raises(mx.OptionError, match="no node"):
            net.sel(node=[label, "5"])
