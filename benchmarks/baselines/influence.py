"""IINF for all layer pairs from three matrix products a step, for series of few, large steps.

A series has each snapshot's layers as sorted pairs. A call gives a list of each step's outputs.
"""

import numpy as np
import scipy.sparse
from threadpoolctl import threadpool_limits

from benchmarks.baselines import Run
from benchmarks.baselines.cores import on_two_threads
from benchmarks.baselines.information import Arrays, iinf_of, strata_of
from mxdask.arrays import Array, Ints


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


def _outputs(counts: list[Array] | Array, later: list[Ints], pairs: int) -> Arrays:
    before, after, kept = (each.astype(float, copy=False)[None] for each in counts)
    sizes = np.array([len(layer) for layer in later])
    outputs = iinf_of(strata_of(before, after, kept, sizes, pairs), pairs)
    return {name: values[0] for name, values in outputs.items()}


def sparse_products(series: list[list[Ints]], pairs: int) -> Run:
    by_layer = _by_layer(series)
    by_pair = [matrix.T.tocsr() for matrix in by_layer]

    def step(time: int) -> Arrays:
        source, now, then = by_layer[time], by_pair[time], by_pair[time + 1]
        counts = [(source @ matrix).toarray() for matrix in (now, then, now.multiply(then))]
        return _outputs(counts, series[time + 1], pairs)

    return lambda: on_two_threads(step, range(len(series) - 1))


def dense_products(series: list[list[Ints]], pairs: int) -> Run:
    matrices, layers = [matrix.toarray() for matrix in _by_layer(series)], len(series[0])

    def step(time: int) -> Arrays:
        counts = np.zeros((3, layers, layers))
        for start in range(0, matrices[0].shape[1], 4096):  # Panels that stay in the cache.
            now, then = (matrix[:, start : start + 4096] for matrix in matrices[time : time + 2])
            counts += now @ now.T, now @ then.T, now @ (now * then).T
        return _outputs(counts, series[time + 1], pairs)

    def run() -> list[Arrays]:
        with threadpool_limits(1):  # A step for each core beats two cores for each product.
            return on_two_threads(step, range(len(series) - 1))

    return run
