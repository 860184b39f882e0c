from collections import Counter
from itertools import combinations, product

import dask
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import mxdask as mx
from mxdask.kernels.information.decomposition import decompose
from tests.reference import information_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table

PARTS = ["redundancy", "unique_source", "unique_target", "synergy"]
STATES = list(product((0, 1), repeat=3))  # Source, the target's next value, its past.


def from_kernel(counts):
    table = np.zeros((1, 1, 4, 2), np.int64)
    for (source, following, past), pairs in counts.items():
        table[0, 0, following + 2 * past] += source * pairs, pairs
    return dict(zip(PARTS, decompose(table).ravel(), strict=True))


def network_of(counts, nodes):
    """Layers u and v at two times, whose pairs of nodes are in these states."""
    states = [state for state, pairs in counts.items() for _ in range(pairs)]
    pairs = list(zip(combinations(range(nodes), 2), states, strict=True))
    cells = (0, "u"), (1, "v"), (0, "v")
    edges = {cell: [pair for pair, state in pairs if state[i]] for i, cell in enumerate(cells)}
    return mx.read(edges, nodes=range(nodes))


def parts_of(net):
    pair = mx.decompose_influence(net).sel(source_layer="u", target_layer="v", time=1)
    return {name: pair[name].item() for name in PARTS}


@pytest.mark.parametrize(("directed", "lag"), [([], 1), (["L1"], 1), (["L0", "L1", "L2"], 2)])
def test_equals_the_twin(chunking, directed, lag):
    table = random_table(1)
    dense, net = Dense(table, directed), mx.read(table, directed=directed)
    result = mx.decompose_influence(net, lag=lag)
    assert result.time.values.tolist() == dense.times[lag:]
    for time, u, v in product(dense.times[lag:], dense.layers, dense.layers):
        counts = Counter(dense.samples([(time - lag, u), (time, v), (time - 1, v)]))
        pair = result.sel(time=time, source_layer=u, target_layer=v)
        found = {name: pair[name].item() for name in PARTS}
        assert found == pytest.approx(information_twins.decomposition(counts), rel=1e-9, abs=1e-40)
    np.testing.assert_allclose(result.unique_source + result.synergy, mx.iinf(net, lag=lag).iinf)


def test_a_cluster_and_a_lazy_result_change_nothing(request):
    table = random_table(2)
    here = mx.decompose_influence(mx.read(table, directed=["L0"]))
    request.getfixturevalue("client")
    request.getfixturevalue("tiny_chunks")
    lazy = mx.decompose_influence(mx.read(table, directed=["L0"]), compute=False)
    assert lazy.synergy.chunks
    xr.testing.assert_identical(lazy.compute(), here)


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_dit(seed):
    dit = pytest.importorskip("dit")
    rng = np.random.default_rng(seed)
    counts = rng.multinomial(190, rng.dirichlet(np.ones(8)))
    joint = dit.Distribution(["".join(map(str, state)) for state in STATES], counts / 190)
    theirs = dit.pid.PID_WB(joint, [[0], [2]], [1])
    nodes = ((0,), (2,)), ((0,),), ((2,),), ((0, 2),)
    expected = {name: theirs.get_pi(node) for name, node in zip(PARTS, nodes, strict=True)}
    found = parts_of(network_of(dict(zip(STATES, counts, strict=True)), 20))
    assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("rule", "part"),
    [
        (lambda u, v: u ^ v, "synergy"),
        (lambda u, v: u, "unique_source"),
        (lambda u, v: v, "unique_target"),
    ],
)
def test_xor_and_copies_of_balanced_layers_have_one_part(rule, part):
    net = network_of({(u, rule(u, v), v): 30 for u, v in product((0, 1), repeat=2)}, 16)
    assert parts_of(net) == pytest.approx({name: float(name == part) for name in PARTS}, abs=1e-15)


def test_three_copies_are_redundant():
    found = parts_of(network_of({(0, 0, 0): 60, (1, 1, 1): 60}, 16))
    assert found == pytest.approx({"redundancy": 1, **dict.fromkeys(PARTS[1:], 0)}, abs=1e-15)


@given(st.lists(st.integers(0, 9) | st.integers(0, 10**8), min_size=7, max_size=7))
def test_keeps_its_digits_at_ten_million_nodes(present):
    counts = dict(zip(STATES, [10**7 * (10**7 - 1) - sum(present), *present], strict=True))
    found, exact = from_kernel(counts), information_twins.decomposition(counts)
    assert min(found.values()) >= 0
    # A unique part is a difference, and so is exact only beside the part that it is taken from.
    floor = 1e-11 * min(exact["redundancy"], exact["synergy"]) + 1e-50
    assert found == pytest.approx(exact, rel=1e-9, abs=abs(floor))


def test_needs_times_and_respects_the_size_limit():
    with pytest.raises(mx.InputError, match="at least 2 snapshots"):
        mx.decompose_influence(mx.read(random_table(0, times=0)))
    net = mx.read(random_table(0))
    with (
        dask.config.set({"mxdask.result-size": 300}),
        pytest.raises(mx.LimitError, match="compute=False"),
    ):
        mx.decompose_influence(net)
