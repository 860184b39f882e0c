import dask
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import mxdask as mx
from mxdask.cli import main
from tests.support.settings import TINY_CHUNKS

BUSY = {
    "nodes": 90,
    "edges": 1500,
    "layers": 3,
    "snapshots": 4,
    "couplings": [(0, 1, 0.7, 2)],
    "mergers": [(2, 0, 3)],
}


def edges_of(net, **where):
    table = net.sel(**where).to_pandas()
    return set(zip(table.source, table.target, strict=True))


@pytest.mark.parametrize("directed", [False, True])
def test_edges_and_measures_do_not_depend_on_chunks(directed):
    whole = mx.generate(**BUSY, directed=directed)
    copy = mx.read(whole.to_pandas(), nodes=range(90), directed=directed)
    with dask.config.set(TINY_CHUNKS):
        chunked = mx.generate(**BUSY, directed=directed)
        assert len(chunked.layout.chunks) > 20
        for net in (chunked, whole):
            assert net.summary.layers.edges.tolist() == copy.summary.layers.edges.tolist()
            assert mx.pair_states(net, steps=2).pairs.equals(mx.pair_states(copy, steps=2).pairs)
    order = ["time", "layer", "source", "target"]
    found, expected = (
        n.to_pandas().sort_values(order, ignore_index=True) for n in (chunked, whole)
    )
    pd.testing.assert_frame_equal(found, expected)
    assert (expected.source != expected.target).all()
    assert (expected.source > expected.target).any() == directed


def test_the_seed_decides():
    first, again, other = (edges_of(mx.generate(seed=seed), layer=0) for seed in (5, 5, 6))
    assert first == again
    assert len(first & other) < 0.1 * len(first)


@pytest.mark.parametrize(("nodes", "edges"), [(200, 12_000), (3000, 100_000), (10**9, 4000)])
def test_the_size_is_as_asked(nodes, edges):
    net = mx.generate(nodes=nodes, edges=edges, snapshots=2)
    assert len(net.nodes) == nodes
    assert net.summary.layers.edges.sum() == pytest.approx(edges, rel=0.03)


def test_a_huge_network_is_only_planned():
    layout = mx.generate(nodes=10**8, edges=10**10, layers=20, snapshots=3).layout
    assert layout.snapshot_edges.sum() == pytest.approx(1e10, rel=0.02)
    assert len(layout.chunks) < 2500


def test_degrees_are_heavy_tailed_and_each_layer_has_its_own_hubs():
    matrices = mx.generate(nodes=20_000, layers=2).to_scipy().values()
    first, second = (np.diff(matrix.indptr) for matrix in matrices)
    assert first.max() > 50 * first.mean()
    assert (first > 100).sum() > 15
    assert not set(first.argsort()[-5:]) & set(second.argsort()[-5:])


def test_edges_follow_the_planted_communities():
    net = mx.generate(nodes=6001, layers=3, communities=5, partitions=2, mixing=0.25)
    truth = net.planted.communities
    assert np.ptp(np.bincount(truth[0])) <= 1

    def inside(layer, partition):
        ends = truth.values[partition][np.array(list(edges_of(net, layer=layer)))]
        return np.mean(ends[:, 0] == ends[:, 1])

    assert inside(0, 0) == pytest.approx(0.75 + 0.25 / 5, abs=0.02)
    assert inside(2, 0) == pytest.approx(0.75 + 0.25 / 5, abs=0.02)
    assert inside(1, 0) == pytest.approx(1 / 5, abs=0.03)


def test_turnover_and_strength_are_the_stated_shares():
    net = mx.generate(
        nodes=50_000, edges=120_000, layers=2, snapshots=3, turnover=0.6, couplings=[(0, 1, 0.4)]
    )
    before, after = (edges_of(net, layer=0, time=time) for time in (1, 2))
    assert len(after - before) / len(after) == pytest.approx(0.6, abs=0.02)
    new = edges_of(net, layer=1, time=2) - edges_of(net, layer=1, time=1)
    assert len(new & before) / len(new) == pytest.approx(0.4, abs=0.06)


@pytest.mark.parametrize("delay", [1, 3])
def test_iinf_finds_the_coupling_at_its_delay(delay):
    net = mx.generate(nodes=2000, snapshots=6, couplings=[(2, 1, 0.5, delay)])
    by_lag = {lag: mx.iinf(net, lag=lag).iinf.mean("time").to_series() for lag in (1, 2, 3, 4)}
    assert pd.concat(by_lag).idxmax() == (delay, 2, 1)
    assert by_lag[delay][2, 1] > 20 * by_lag[delay].drop([(2, 1), (1, 2)]).max()


def test_a_merger_hands_over_the_edges_and_nothing_else_changes():
    options = {"layers": ["a", "b", "c", "d"], "snapshots": 4}
    plain = mx.generate(**options)
    net = mx.generate(**options, mergers=[("b", "c", 3), ("a", "b", 2)], couplings=[("a", "d")])
    a, b, c = ([edges_of(plain, layer=layer, time=t) for t in range(4)] for layer in "abc")
    found = [[edges_of(net, layer=layer, time=t) for t in range(4)] for layer in "abc"]
    assert found[0] == [a[0], a[1], set(), set()]
    assert found[1] == [b[0], b[1], a[2] | b[2], set()]
    assert found[2] == [c[0], c[1], c[2], a[3] | b[3] | c[3]]
    assert net.planted.mergers == (("a", "b", 2), ("b", "c", 3))


def test_layers_that_copy_only_each_other_still_have_edges():
    net = mx.generate(layers=2, snapshots=2, turnover=1, couplings=[(0, 1, 1), (1, 0, 1)])
    assert edges_of(net, layer=1, time=1) == edges_of(net, layer=0, time=0) != set()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"nodes": 5}, "nodes must be"),
        ({"nodes": 40, "edges": 10**6}, "too many"),
        ({"nodes": 2**31}, "at most"),
        ({"edges": 10**13}, "at most"),
        ({"layers": ["a", "a"]}, "each once"),
        ({"mixing": 2}, "at least 0 and at most 1"),
        ({"couplings": (0, 1)}, "must be a tuple"),
        ({"mergers": 3}, "must be a tuple"),
        ({"couplings": [(0, 1, 0.5, 10**30)]}, "delay may be"),
        ({"couplings": [(0, 9)]}, "no layer 9"),
        ({"couplings": [(1, 1)]}, "two different"),
        ({"couplings": [(0, 1, 0.6), (2, 1, 0.6)]}, "over 1"),
        ({"mergers": [(0, 1, 3)]}, "snapshots=4"),
        ({"mergers": [(0, 1, 1), (2, 0, 2)], "snapshots": 3}, "already merged"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(mx.MxdaskError, match=words):
        mx.generate(**options)


def test_the_command_stores_the_same_network(tmp_path):
    store = str(tmp_path / "planted.mx")
    flags = "--nodes 90 --edges 1500 --layers 3 --snapshots 4 --coupling 0 1 0.7 2 --merger 2 0 3"
    arguments = ["generate", *flags.split(), "-o", store]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    assert "90 nodes, 3 layers, 4 snapshots" in result.stdout
    pd.testing.assert_frame_equal(mx.read(store).to_pandas(), mx.generate(**BUSY).to_pandas())
    assert CliRunner().invoke(main, arguments).exit_code == 2
