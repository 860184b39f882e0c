"""Degrees, layer correlations and the decomposition: ``python -m benchmarks.extensions [scale]``.

Each row checks its result against a SciPy script. A scale below 1 shrinks the inputs.
"""

import sys
from typing import Any

import numpy as np
import scipy.sparse
import xarray as xr
from scipy.special import rel_entr
from scipy.stats import rankdata

import mxdask as mx
from benchmarks import timing
from benchmarks.networks import Population


def degrees_with_scipy(snapshot: list[Any], nodes: int) -> Any:
    return np.array(
        [np.bincount(np.ravel(np.divmod(layer, nodes)), minlength=nodes) for layer in snapshot]
    )


def incidence(layers: list[Any]) -> Any:
    """A row for each layer, and a column for each pair that is an edge of some layer."""
    _, columns = np.unique(np.concatenate(layers), return_inverse=True)
    offsets = np.append(0, np.cumsum([len(layer) for layer in layers]))
    return scipy.sparse.csr_array((np.ones(len(columns)), columns, offsets))


def correlations_with_scipy(edges: Any, snapshot: list[Any], nodes: int) -> dict[str, Any]:
    degrees = degrees_with_scipy(snapshot, nodes)
    return {
        "overlap": (edges @ edges.T).toarray(),
        "degree_correlation": np.corrcoef(degrees),
        "degree_rank_correlation": np.corrcoef(rankdata(degrees, axis=1)),
    }


def decomposition_with_scipy(edges: Any, layers: int, pairs: int) -> dict[str, Any]:
    past, following = edges[:layers], edges[layers:]
    sets = None, past, following, past * following
    # Pairs in every one of some layers, by [source, past, next]; differences make the 8 cells.
    cells = np.empty((2, 2, 2, layers, layers))
    for (in_past, in_next), rows in zip([(0, 0), (1, 0), (0, 1), (1, 1)], sets, strict=True):
        cells[0, in_past, in_next] = pairs if rows is None else rows.sum(axis=1)
        shared = past.sum(axis=1)[:, None] if rows is None else (past @ rows.T).toarray()
        cells[1, in_past, in_next] = shared
    for axis in range(3):
        absent, present = np.moveaxis(cells, axis, 0)
        absent -= present

    def about(joint: Any) -> Any:
        return rel_entr(joint, joint.sum(0) * joint.sum(1)[:, None]).sum(0) / np.log(2)

    joint = cells / pairs
    source, own = about(joint.sum(1)), about(joint.sum(0))
    both = about(joint.reshape(4, 2, layers, layers))
    return {
        "redundancy": np.minimum(source, own).sum(0),
        "synergy": (both - np.maximum(source, own)).sum(0),
    }


def check(ours: xr.Dataset, theirs: dict[str, Any]) -> None:
    for name, values in theirs.items():
        np.testing.assert_allclose(ours[name].squeeze(), values, rtol=1e-4, atol=1e-14)


def race(nodes: int, layers: int, edges: int) -> None:
    population = Population(nodes)
    series = population.history(layers, 2, edges)
    net = mx.read(population.table(series), nodes=range(nodes)).persist()
    first, snapshot = net.sel(time=0), series[0]
    one, two = incidence(snapshot), incidence([*series[0], *series[1]])
    size = f"{nodes:,} nodes × {layers} layers of {edges:,} edges"
    baseline = {"NumPy": lambda: {"degree": degrees_with_scipy(snapshot, nodes)}}
    timing.race("Degrees", size, lambda: mx.degrees(first), baseline, check)
    baseline = {"SciPy": lambda: correlations_with_scipy(one, snapshot, nodes)}
    timing.race("Layer correlations", size, lambda: mx.layer_correlations(first), baseline, check)
    baseline = {"SciPy": lambda: decomposition_with_scipy(two, layers, nodes * (nodes - 1) // 2)}
    timing.race("Decomposition", size, lambda: mx.decompose_influence(net), baseline, check)


if __name__ == "__main__":
    scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1
    timing.header()
    race(int(2_000 * scale**0.5), 50, int(199_900 * scale))
    race(int(10**6 * scale), 20, int(500_000 * scale))
