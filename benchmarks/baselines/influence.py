"""IINF for all layer pairs from three matrix products a step."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse
from scipy.special import xlogy
from scipy.stats import false_discovery_control
from threadpoolctl import threadpool_limits

from mxdask.arrays import Array, Ints

Outputs = list[dict[str, Array]]


def _outputs(before: Array, after: Array, kept: Array, pairs: int) -> dict[str, Array]:
    """From the counts of U∩V, U∩V′ and U∩V∩V′, and V′'s sizes in one more row of ``after``."""
    before, after, kept = (counts.astype(float) for counts in (before, after, kept))
    sizes, stayed, later, after = before.diagonal(), kept.diagonal(), after[-1], after[:-1]

    def spread(part: Array, whole: Array | float) -> Array:
        rest = whole - part
        return -xlogy(part, part / np.maximum(whole, 1)) - xlogy(rest, rest / np.maximum(whole, 1))

    nats = excess = left = 0.0
    for both, source, target, total in (
        (kept, before, stayed, sizes),
        (after - kept, sizes[:, None] - before, later - stayed, pairs - sizes),
    ):
        own = spread(target, total)
        nats = nats + own - spread(both, source) - spread(target - both, total - source)
        excess, left = excess + both - source * target / np.maximum(total, 1), left + own
    nats = np.maximum(nats, 0)
    p_value, others = np.exp(-nats), ~np.eye(len(sizes), dtype=bool)
    q_value = np.ones_like(p_value)
    q_value[others] = false_discovery_control(p_value[others])
    return {
        "iinf": nats / (pairs * np.log(2)),
        "normalized": nats / left,
        "entropy_share": nats / spread(later, pairs),
        "sign": np.sign(excess),
        "p_value": p_value,
        "log10_p": -nats / np.log(10),
        "q_value": q_value,
    }


def _by_layer(series: list[list[Ints]]) -> list[scipy.sparse.csr_array]:
    """A matrix a snapshot: a row for each layer, a column for each pair that is ever an edge."""
    known, columns = np.unique(
        np.concatenate([np.concatenate(s) for s in series]), return_inverse=True
    )
    offsets = np.cumsum([0, *(len(layer) for snapshot in series for layer in snapshot)])
    arrays = np.ones(len(columns), np.float32), columns.astype(np.int32), offsets.astype(np.int32)
    stacked = scipy.sparse.csr_array(arrays, shape=(len(offsets) - 1, len(known)))
    layers = len(series[0])
    return [stacked[time * layers : (time + 1) * layers] for time in range(len(series))]


def sparse_products(series: list[list[Ints]], pairs: int) -> Callable[[], Outputs]:
    by_layer = _by_layer(series)
    by_pair = [matrix.T.tocsr() for matrix in by_layer]

    def step(time: int) -> dict[str, Array]:
        source, now, then = by_layer[time], by_pair[time], by_pair[time + 1]
        before, after, kept = ((source @ m).toarray() for m in (now, then, now.multiply(then)))
        return _outputs(before, np.vstack([after, np.diff(by_layer[time + 1].indptr)]), kept, pairs)

    return lambda: _on_two_threads(step, len(series) - 1)


def dense_products(series: list[list[Ints]], pairs: int) -> Callable[[], Outputs]:
    matrices = [matrix.toarray() for matrix in _by_layer(series)]
    sizes = [[len(layer) for layer in snapshot] for snapshot in series]

    def step(time: int) -> dict[str, Array]:
        counts = np.zeros((3, len(sizes[0]), len(sizes[0])))
        for start in range(0, matrices[0].shape[1], 4096):  # Panels that stay in the cache.
            now, then = (matrix[:, start : start + 4096] for matrix in matrices[time : time + 2])
            counts += now @ now.T, now @ then.T, now @ (now * then).T
        return _outputs(counts[0], np.vstack([counts[1], sizes[time + 1]]), counts[2], pairs)

    def run() -> Outputs:
        with threadpool_limits(1):  # A step for each core beats two cores for each product.
            return _on_two_threads(step, len(series) - 1)

    return run


def _on_two_threads(step: Callable[[int], dict[str, Array]], steps: int) -> Outputs:
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(step, range(steps)))
