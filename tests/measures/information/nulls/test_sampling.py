"""A draw depends on the seed and the labels, and on nothing else."""

from dataclasses import replace

import dask
import numpy as np
import pytest
import xarray as xr

import mxdask as mx
from tests.support.nulls import CROWDED, DIRECTIONS, TABLE, at
from tests.support.settings import TINY_CHUNKS

STRATA = {f"n{i}": i % 2 for i in range(22)}
TESTS = [
    (mx.iinf, {"null": "degree", "strata": STRATA, "condition_on": ["L2"], "permutations": 20}),
    (mx.iinf, {"null": "relabel", "universe": "active", "pooled": True, "permutations": 20}),
    (mx.mutual_information, {"null": "degree", "condition_on": ["L1"], "permutations": 20}),
    (mx.mutual_information, {"null": "degree", "universe": "active", "permutations": 20}),
]


def answers(net):
    return [measure(net, keep_draws=True, **options) for measure, options in TESTS]


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        xr.testing.assert_allclose(one, other, rtol=1e-9, atol=1e-15)


@pytest.mark.parametrize("directed", DIRECTIONS)
def test_chunking_and_row_order_change_no_draw(directed):
    expected = answers(mx.read(TABLE, directed=directed))
    with dask.config.set(TINY_CHUNKS):
        assert_same(answers(mx.read(TABLE[::-1], directed=directed)), expected)


def test_a_cluster_changes_no_draw(client):
    with dask.config.set(scheduler="sync"):
        expected = answers(mx.read(TABLE, directed=["L1"]))
    with dask.config.set({"mxdask.task-edges": 150, "mxdask.least-task-edges": 5000}):
        assert_same(answers(mx.read(TABLE, directed=["L1"])), expected)


@pytest.mark.parametrize("directed", DIRECTIONS)
def test_the_order_of_stored_nodes_changes_no_draw(directed):
    """As after an append, where new nodes take the next ids whatever their labels."""
    net = mx.read(TABLE, directed=directed)
    positions = np.random.default_rng(0).permutation(len(net.nodes))
    ids = dict(zip(net.nodes[positions], range(len(positions)), strict=True))
    renamed = TABLE.assign(source=TABLE.source.map(ids), target=TABLE.target.map(ids))
    layout = mx.read(renamed, directed=directed).layout
    stored = mx.Multiplex(replace(layout, nodes=net.nodes, node_positions=positions))
    assert_same(answers(stored), answers(net))
    xr.testing.assert_identical(
        *(mx.explain_influence(n, "L0", "L2", 2, max_pairs=3) for n in (stored, net))
    )


@pytest.mark.parametrize("null", ["degree", "relabel"])
def test_a_draw_depends_on_the_seed_and_the_labels_alone(null):
    net = mx.read(CROWDED, directed=["L1"])
    options = {"null": null, "permutations": 30, "keep_draws": True, "stop_early": False}

    def draws(net, **more):
        return at(mx.iinf(net, **options | more), "L0", "L2").null_draws.sel(time=3).values

    part = net.sel(layer=["L2", "L0"], time=[2, 3])
    assert draws(part, permutations=20) == pytest.approx(draws(net)[:20], abs=1e-15)
    assert draws(net, seed=1) != pytest.approx(draws(net))
