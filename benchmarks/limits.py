"""How near each main kernel comes to what one core can do: ``python -m benchmarks.limits``."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from benchmarks import timing
from benchmarks.networks import Population
from mxdask.arrays import Ints
from mxdask.kernels.compiler.simd import aligned_zeros, as_vectors, popcounts
from mxdask.kernels.compiler.views import view_arrays
from mxdask.kernels.information import bitsets
from mxdask.kernels.information.contingency import count_states
from mxdask.kernels.sparse.csr import CSR, NO_WEIGHTS
from mxdask.kernels.sparse.products import affine_product
from mxdask.kernels.structure.ensembles.bitonic_sort import sort_lanes

_WORDS, _HALVES = (0,) * 8, (0,) * 16
_ROWS, _TURNS = 256, 20_000


def _rate(amount: float, call: Callable[[], Any]) -> float:
    call()
    return amount / timing.best_time(call)[0] / 1e9


@numba.njit
def _read(words: Ints) -> int:
    total = 0
    for i in range(len(words)):
        total += words[i]
    return total


@numba.njit
def _count_bits(words: Ints) -> None:
    """And, count and add, on rows in the nearest cache and with nothing else to do."""
    rows = as_vectors(words, _WORDS)
    a, b, c, d = rows[0], rows[1], rows[2], rows[3]
    for turn in range(_TURNS):
        mask = rows[turn % _ROWS]
        for i in range(0, _ROWS, 4):
            a, b = a + popcounts(rows[i] & mask), b + popcounts(rows[i + 1] & mask)
            c, d = c + popcounts(rows[i + 2] & mask), d + popcounts(rows[i + 3] & mask)
    rows[0] = a + b + c + d


@numba.njit
def _compare(halves: Ints) -> None:
    """A minimum and a maximum of each row, in eight chains."""
    rows = as_vectors(halves, _HALVES)
    a, b, c, d, e, f, g, h = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7]
    for turn in range(_TURNS):
        for i in range(turn % 2, _ROWS, 4):
            a, b, c, d = (
                min(a, rows[i]),
                min(b, rows[i + 1]),
                min(c, rows[i + 2]),
                min(d, rows[i + 3]),
            )
            e, f, g, h = (
                max(e, rows[i]),
                max(f, rows[i + 1]),
                max(g, rows[i + 2]),
                max(h, rows[i + 3]),
            )
    rows[0] = a + b + c + d + e + f + g + h


@numba.njit
def _sort(halves: Ints, count: int) -> None:
    for _ in range(100):
        sort_lanes(as_vectors(halves, _HALVES), count)


def _keys_read(nodes: int, edges: int, layers: int) -> float:
    """GB/s of keys when one layer is counted against one, so that reading them is the work."""
    population = Population(nodes)
    lower, higher = np.divmod(population.layer(edges), nodes)
    runs = np.tile(np.sort(higher << 32 | lower << 1), (layers, 1))
    views = view_arrays(list(runs))
    sources = np.arange(layers).reshape(-1, 1)
    return _rate(
        runs.nbytes,
        lambda: count_states(views, sources, sources[..., None].copy(), False),
    )


def _popcounts(layers: int = 96, pairs: int = 26_335) -> float:
    bits, sources = bitsets.empty_bitsets(2 * layers, pairs), np.arange(layers)
    targets, counts = (
        np.column_stack([sources + layers, sources]),
        np.zeros((layers, 4, layers + 1), int),
    )
    one_step = sources[None], targets[None], counts[None]
    words = 3 * layers * (layers + 1) * pairs / 64
    return _rate(words, lambda: bitsets.count_with_bitsets(bits, *one_step))


def _product(nodes: int = 10**6, arcs: int = 10**7) -> float:
    """GB/s of the arrays that a product streams, on rows by degree. Values are read at random."""
    targets, sources = np.divmod(Population(nodes).layer(arcs, directed=True), nodes)
    degrees = np.bincount(targets, minlength=nodes)
    places = np.argsort(np.argsort(-degrees, kind="stable")).astype(np.uint32)
    offsets = np.append(0, np.cumsum(np.sort(degrees)[::-1])).astype(np.uint32)
    rows = CSR(0, offsets, places[sources][np.argsort(places[targets])], NO_WEIGHTS)
    gains, constants, flows = np.full((3, nodes), 1e-5, np.float32)
    return _rate(
        4 * arcs + 16 * nodes, lambda: affine_product(rows, gains, constants, flows, flows)
    )


def main() -> None:
    memory, small = np.ones(1 << 25, np.int64), aligned_zeros(8 * _ROWS, np.int64)
    halves, sorted_rows = aligned_zeros(16 * 2048, np.uint32), 2048
    read = _rate(memory.nbytes, lambda: _read(memory)), "GB/s", "Reading memory in order"
    counted = _rate(8 * _ROWS * _TURNS, lambda: _count_bits(small)), "10⁹ words/s", "Popcounts"
    compared = (
        _rate(16 * _ROWS * _TURNS, lambda: _compare(halves)),
        "10⁹ pairs/s",
        "Minima and maxima",
    )
    stages = 11 * 12 // 2  # Of a bitonic network for 2¹¹ rows.
    comparisons = 100 * 16 * stages * sorted_rows // 2
    print("| Kernel, on one core | Rate | Limit | Share |\n|---|---|---|---|")
    for name, rate, (limit, unit, what) in (
        ("IINF: dense keys into bitsets", _keys_read(2_000, 199_900, 150), read),
        ("IINF: intersecting bitsets", _popcounts(), counted),
        ("IINF: sparse keys through a hash table", _keys_read(10**6, 500_000, 40), read),
        (
            "Similarity: the sorting network",
            _rate(comparisons, lambda: _sort(halves, sorted_rows)),
            compared,
        ),
        ("PageRank: a product", _product(), read),
    ):
        print(f"| {name} | {rate:.3g} {unit} | {what}: {limit:.3g} | {rate / limit:.0%} |")


if __name__ == "__main__":
    main()
