"""PageRank and its chains: three solvers on SciPy matrices.

A solver finds y = jumps + damping · P y, with P = diag(bias) · matrix · diag(1 / totals). The
matrix has only the nodes with an edge, and many small layers make one block-diagonal matrix.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import splu

from benchmarks.baselines import Run
from benchmarks.baselines.cores import batches, on_two_threads
from benchmarks.baselines.edges import Edges
from mxdask.arrays import Floats, Ints

TOL = 1e-9  # mxdask's default L1 error.
_LARGE_MATRIX = 1_000_000  # Arcs.
Product = Callable[[Floats], Floats]


class Walk(NamedTuple):
    """One link of several chains."""

    matrix: scipy.sparse.csr_array  # [target, source]
    product: Product  # With the matrix.
    places: Ints  # Of its rows, as chain × nodes + node.
    starts: Ints  # Each chain's first row.


Solver = Callable[[Walk, Floats, Floats, Floats, float], Floats]


def _is_solved(walk: Walk, residual: Floats, masses: Floats, damping: float) -> bool:
    """Whether every chain has the same proven L1 error as mxdask's default."""
    errors = np.add.reduceat(np.abs(residual), walk.starts)
    return bool((2 * errors <= TOL * (1 - damping) * masses).all())


def _masses(walk: Walk, scores: Floats, jumps: Floats) -> Floats:
    """Each chain's sum, with the nodes that have no edge."""
    return 1 + np.add.reduceat(scores - jumps, walk.starts)


def power(walk: Walk, bias: Floats, shares: Floats, jumps: Floats, damping: float) -> Floats:
    """Walkers at a dead end jump, which converges faster than letting the sum build up."""
    lengths, gains = np.diff(walk.starts, append=len(jumps)), damping * bias
    inside = np.add.reduceat(jumps, walk.starts)
    scores, landing = jumps, jumps / np.repeat(inside, lengths)
    while True:
        new = walk.product(scores * shares)
        new *= gains
        jumped = inside - np.add.reduceat(new, walk.starts)
        new += landing * (jumped if len(lengths) == 1 else np.repeat(jumped, lengths))
        if _is_solved(walk, new - scores, 2 * inside / damping, damping):
            return new * np.repeat(inside / jumped, lengths)
        scores = new


def gradients(walk: Walk, bias: Floats, shares: Floats, jumps: Floats, damping: float) -> Floats:
    """Conjugate gradients, as an undirected walk is symmetric after scaling."""
    sides, units = np.sqrt(damping * bias * shares), np.sqrt(bias / shares)
    residual = jumps / units
    found, direction, size = np.zeros(len(jumps)), residual.copy(), _dot(residual, residual)
    while True:
        for _ in range(3):
            image = direction - sides * walk.product(sides * direction)
            step = size / (_dot(direction, image) or 1)
            found += step * direction
            residual -= step * image
            size, before = _dot(residual, residual), size
            direction *= size / (before or 1)
            direction += residual
        if _is_solved(walk, residual * units, _masses(walk, found * units, jumps), damping):
            return found * units


def _dot(first: Floats, second: Floats) -> float:
    return np.einsum("i,i", first, second)  # BLAS would start threads beside the script's own.


def direct(walk: Walk, bias: Floats, shares: Floats, jumps: Floats, damping: float) -> Floats:
    if len(jumps) <= 150:
        steps = damping * bias[:, None] * walk.matrix.toarray() * shares
        return np.linalg.solve(np.eye(len(jumps)) - steps, jumps)
    steps = walk.matrix.copy()
    steps.data *= np.repeat(damping * bias, np.diff(steps.indptr)) * shares[steps.indices]
    system = scipy.sparse.eye_array(len(jumps), format="csr") - steps
    # The transpose is CSC at no cost, and its dominant diagonal needs no pivoting.
    factors = splu(system.T, diag_pivot_thresh=0, relax=1, panel_size=1)
    return factors.solve(jumps, "T")


def product_on_two_threads(matrix: scipy.sparse.csr_array) -> Product:
    middle = np.searchsorted(matrix.indptr, matrix.nnz // 2)
    halves = matrix[:middle], matrix[middle:]
    return lambda vector: np.concatenate(on_two_threads(lambda half: half @ vector, halves))


def _walk(arcs: Edges, cells: Ints, has_both_cores: bool) -> Walk:
    sizes = arcs.offsets[cells + 1] - arcs.offsets[cells]
    own = arcs.take(np.concatenate([np.arange(*arcs.offsets[c : c + 2]) for c in cells]))
    shifts = np.repeat(np.arange(len(cells)) * len(arcs.nodes), sizes)
    places, ends = np.unique([own.target + shifts, own.source + shifts], return_inverse=True)
    entries = own.weight, tuple(ends.reshape(2, -1).astype(np.int32))
    matrix = scipy.sparse.csr_array(entries, shape=(len(places), len(places)))
    is_split = has_both_cores and matrix.nnz > _LARGE_MATRIX
    product = product_on_two_threads(matrix) if is_split else matrix.__matmul__
    return Walk(matrix, product, places, np.unique(places // len(arcs.nodes), return_index=True)[1])


def chains_of(edges: Edges, kind: str | None) -> Ints:
    """Cells as [chain, link]. With no kind of chain, each cell stands alone."""
    return np.arange(edges.cells).reshape(-1, len(edges.layers) if kind else 1)


def with_scipy(edges: Edges, damping: float, kind: str | None, solve: Solver) -> Run:
    chains, nodes = chains_of(edges, kind), len(edges.nodes)
    groups = batches(len(chains), len(edges.arcs.cell) / chains.shape[1])
    walks = [
        [_walk(edges.arcs, cells, len(groups) == 1) for cells in chains[group].T]
        for group in groups
    ]

    def run() -> dict[str, Floats]:
        scores = np.empty((*chains.shape, nodes))

        def follow(number: int) -> None:
            own = scores[groups[number]]
            for link, walk in enumerate(walks[number]):
                before = own[:, link - 1] if link else None
                biased_jumps = link and kind == "combined"
                new = before.copy() if biased_jumps else np.full((len(own), nodes), 1 / nodes)
                if len(walk.places):
                    bias = before.take(walk.places) if link else np.ones(len(walk.places))
                    totals = bias @ walk.matrix
                    shares = np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
                    new.put(walk.places, solve(walk, bias, shares, new.take(walk.places), damping))
                np.divide(new, new.sum(axis=1, keepdims=True), out=own[:, link])

        on_two_threads(follow, range(len(groups)))
        return {"score": scores}

    return run


def comparison(scores: Floats, top: int = 100, movers: int = 10) -> dict[str, np.ndarray]:
    """The outputs of ``compare_rankings``, for scores as [ranking, node]."""
    top, ordered = min(top, scores.shape[1]), np.sort(scores, axis=1)
    in_top = scores > ordered[:, -top, None]
    for own, row, last in zip(in_top, scores, ordered[:, -top], strict=True):
        own[np.flatnonzero(row == last)[: top - own.sum()]] = True
    union = np.flatnonzero(in_top.any(axis=0))
    chosen, in_top = scores[:, union], in_top[:, union].astype(int)
    below = [np.searchsorted(*pair, side="right") for pair in zip(ordered, chosen, strict=True)]
    rank = scores.shape[1] + 1 - np.array(below)
    signs = np.sign(rank[:, :, None] - rank[:, None], dtype=np.float32).reshape(len(rank), -1)
    gains = rank - rank[:, None]
    moved = np.argsort(-np.abs(gains), axis=2, kind="stable")[..., :movers]
    return {
        "tau": (signs @ signs.T).astype(float) / (len(union) * (len(union) - 1)),
        "top_overlap": in_top @ in_top.T,
        "rank": rank,
        "places_gained": np.take_along_axis(gains, moved, axis=2),
    }
