"""A long series is counted a stretch of steps at a time."""

import numpy as np
import pytest

from mxdask.kernels.compiler.views import view_arrays
from mxdask.kernels.information.byte_lanes import count_in_lanes
from mxdask.kernels.information.contingency import count_states


@pytest.mark.parametrize(("nodes", "edges"), [(40, 300), (5000, 300), (300, 4), (150, 80)])
@pytest.mark.parametrize("lag", [1, 7])
def test_each_step_of_a_long_series_has_the_counts_of_its_sets(nodes, edges, lag):
    rng, layers, times = np.random.default_rng(lag), 3, 500
    lower, higher = np.sort(rng.integers(nodes, size=(2, 4 * edges)), axis=0)
    known = (higher << 32 | lower << 1)[lower < higher]
    runs = [np.unique(rng.choice(known, rng.integers(edges))) for _ in range(layers * times)]
    cells = np.arange(len(runs)).reshape(times, layers)
    sources, targets = cells[:-lag], np.stack([cells[lag:], cells[lag - 1 : -1]], axis=2)
    counts = count_states(view_arrays(runs), sources, targets, False)
    sets = [set(run.tolist()) for run in runs]
    for step, target in np.ndindex(targets.shape[:2]):
        after, before = (sets[run] for run in targets[step, target])
        for state, pairs in enumerate([after - before, before - after, after & before], 1):
            shared = [len(pairs & sets[run]) for run in sources[step]]
            assert counts[step, target, state].tolist() == [*shared, len(pairs)]


@pytest.mark.parametrize(("layers", "members"), [(1, 1), (7, 1), (7, 2), (4, 4)])
def test_byte_lanes_do_not_overflow_on_runs_that_share_many_edges(layers, members):
    rng, pairs = np.random.default_rng(members), 1000
    runs = [np.flatnonzero(rng.random(pairs) < share) for share in rng.uniform(0.5, 1, 3 * layers)]
    sources = np.arange(2 * layers).reshape(2, layers)
    targets = rng.integers(len(runs), size=(2, 3, members))
    offsets = np.cumsum([0, *map(len, runs)])
    counts = np.zeros((2, 3, 1 << members, layers + 1), np.int64)
    count_in_lanes(np.concatenate(runs), pairs, offsets, sources, targets, counts)
    has = np.array([np.isin(np.arange(pairs), run) for run in runs])
    for step, target in np.ndindex(2, 3):
        states = (1 << np.arange(members)) @ has[targets[step, target]]
        for state in range(1, 1 << members):
            shared = has[sources[step]][:, states == state].sum(axis=1)
            assert counts[step, target, state].tolist() == [*shared, (states == state).sum()]
