"""Measures that count shared edges, by sparse products.

A window of snapshots makes one block-diagonal product, so that a long series needs no long loop.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from scipy.special import erfcx, rel_entr, xlogy

from benchmarks.baselines import Run
from benchmarks.baselines.cores import batches, on_two_threads
from benchmarks.baselines.edges import Edges
from mxdask.arrays import Array, Floats

Arrays = dict[str, Array]
LN2 = np.log(2)


class Window:
    """Snapshots and their successors, with a row a cell and a column for each time's pairs."""

    def __init__(self, edges: Edges, times: slice, steps: int) -> None:
        edges, self.layers, self.times = edges.loopless, len(edges.layers), times
        count, parts = (times.stop - times.start) * self.layers, []
        for step in range(steps):
            first = (times.start + step) * self.layers
            offsets = edges.offsets[first : first + count + 1]
            own = edges.take(slice(offsets[0], offsets[-1]))
            keys = (own.cell // self.layers - step) * len(edges.nodes) ** 2 + own.pair
            parts.append((keys, (offsets - offsets[0]).astype(np.int32)))
        known = np.unique(np.concatenate([keys for keys, _ in parts]))
        self.by_cell = [
            scipy.sparse.csr_array(
                (np.ones(len(keys), np.float32), known.searchsorted(keys).astype(np.int32), rows),
                shape=(count, len(known)),
            )
            for keys, rows in parts
        ]
        self.by_pair = [matrix.T.tocsr() for matrix in self.by_cell]

    def shared(self, by_pair: scipy.sparse.csr_array) -> Floats:
        """The edges that the first step's layers share with these, as [time, layer, layer]."""
        return self.blocks(self.by_cell[0] @ by_pair)

    def blocks(self, block_diagonal: scipy.sparse.sparray) -> Floats:
        product = block_diagonal.tocoo()
        counts = np.zeros((product.shape[0], self.layers))
        counts[product.row, product.col % self.layers] = product.data
        return counts.reshape(-1, self.layers, self.layers)


def over_windows(edges: Edges, steps: int, measure: Callable[[Window], Arrays]) -> Run:
    count = edges.snapshots - steps + 1
    work = len(edges.cell) + count * len(edges.layers) ** 2
    windows = [Window(edges, times, steps) for times in batches(count, work)]

    def run() -> Arrays:
        first, *rest = parts = on_two_threads(measure, windows)
        return {name: np.concatenate([p[name] for p in parts]) for name in first} if rest else first

    return run


def _tests(nats: Floats, p_value: Floats, tested: Array) -> Arrays:
    """Benjamini and Hochberg's q-values, among each snapshot's ``tested`` pairs of layers."""
    chosen = p_value[:, tested]
    order = chosen.argsort(axis=1)
    scaled = np.take_along_axis(chosen, order, 1) * tested.sum() / np.arange(1, tested.sum() + 1)
    np.put_along_axis(chosen, order, np.minimum.accumulate(scaled[:, ::-1], 1)[:, ::-1], 1)
    q_value = np.ones_like(nats)
    q_value[:, tested] = chosen
    return {"gamma_p_value": p_value, "gamma_q_value": q_value}


def _spread(part: Any, whole: Any) -> Floats:
    """The entropy in nats of ``part`` ones among ``whole`` samples, times the samples."""
    rest, whole = whole - part, np.maximum(whole, 1)
    return -xlogy(part, part / whole) - xlogy(rest, rest / whole)


def _explained(both: Any, source: Any, target: Any, total: Any) -> Floats:
    return _spread(target, total) - _spread(both, source) - _spread(target - both, total - source)


def mutual_information(edges: Edges) -> Run:
    total = edges.samples

    def measure(window: Window) -> Arrays:
        both = window.shared(window.by_pair[0])
        sizes, upper = both.diagonal(0, 1, 2), ~np.tri(window.layers, dtype=bool)
        first, second = sizes[:, :, None], sizes[:, None]
        nats = np.maximum(_explained(both, first, second, total), 0)
        expected, log_p = first * second / total, np.log(erfcx(np.sqrt(nats))) - nats
        tests = _tests(nats, np.exp(log_p), upper)
        tests["gamma_q_value"] *= tests["gamma_q_value"].swapaxes(1, 2)
        tests["gamma_q_value"][:, np.eye(window.layers, dtype=bool)] = np.nan
        return tests | {
            "mutual_information": nats / (total * LN2),
            "sign": np.sign(both - expected),
            "observed": both,
            "expected": expected,
            "gamma_log10_p": log_p / np.log(10),
        }

    return over_windows(edges, 1, measure)


Strata = list[tuple[Floats, ...]]


def strata_of(before: Floats, after: Floats, kept: Floats, later: Array, total: int) -> Strata:
    """Where the target had an edge, and where not: the counts of both, source, next target, all.

    It takes the counts of U∩V, U∩V′ and U∩V∩V′ as [time, source, target], and the sizes of V′.
    """
    sizes, stayed = before.diagonal(0, 1, 2), kept.diagonal(0, 1, 2)[:, None]
    later = later.reshape(stayed.shape)
    return [
        (kept, before, stayed, sizes[:, None]),
        (after - kept, sizes[:, :, None] - before, later - stayed, total - sizes[:, None]),
    ]


def _strata(window: Window, total: int) -> Strata:
    now, then = window.by_pair
    before, after, kept = map(window.shared, (now, then, now.multiply(then)))
    return strata_of(before, after, kept, np.diff(window.by_cell[1].indptr), total)


def _influence(strata: Strata) -> Arrays:
    nats = np.maximum(sum(_explained(*stratum) for stratum in strata), 0)
    return {"nats": nats, "left": sum(_spread(*stratum[2:]) for stratum in strata)}


def iinf_of(strata: Strata, total: int) -> Arrays:
    nats, left = _influence(strata).values()
    excess = sum(both - a * b / np.maximum(whole, 1) for both, a, b, whole in strata)
    return _tests(nats, np.exp(-nats), ~np.eye(nats.shape[1], dtype=bool)) | {
        "iinf": nats / (total * LN2),
        "normalized": nats / left,
        "entropy_share": nats / _spread(strata[0][2] + strata[1][2], total),
        "sign": np.sign(excess),
        "gamma_log10_p": -nats / np.log(10),
    }


def iinf_by_window(edges: Edges) -> Run:
    total = edges.samples
    return over_windows(edges, 2, lambda window: iinf_of(_strata(window, total), total))


def influence_groups(edges: Edges) -> Run:
    by_time = over_windows(edges, 2, lambda window: _influence(_strata(window, edges.samples)))

    def run() -> Arrays:
        nats, left = (values.sum(axis=0) for values in by_time().values())
        normalized = np.nan_to_num(nats / left)
        distances = squareform(1 - (normalized + normalized.T) / 2, checks=False)
        return clustering(distances) | {
            "iinf": nats / (edges.samples * LN2 * (edges.snapshots - 1))
        }

    return run


def clustering(condensed: Floats) -> Arrays:
    heights, threshold = linkage(condensed, "average")[:, 2], linkage(condensed, "single")[-1, 2]
    return {"closeness": 1 - heights, "threshold": threshold}


def decomposition(edges: Edges) -> Run:
    def about(joint: Floats) -> Floats:
        return rel_entr(joint, joint.sum(0) * joint.sum(1)[:, None]).sum(0) / LN2

    def measure(window: Window) -> Arrays:
        cells = [
            [[whole - source - target + both, target - both], [source - both, both]]
            for both, source, target, whole in _strata(window, edges.samples)
        ]
        joint = np.array(cells) / edges.samples  # [past, source, next, ...]
        source, own = about(joint.sum(0)), about(joint.sum(1))
        least = np.minimum(source, own)
        return {
            "redundancy": least.sum(0),
            "unique_source": (source - least).sum(0),
            "unique_target": (own - least).sum(0),
            "synergy": (about(joint.reshape(4, *joint.shape[2:])) - source - own + least).sum(0),
        }

    return over_windows(edges, 2, measure)


def pair_states(edges: Edges) -> Run:
    layers = len(edges.layers)

    def measure(window: Window) -> Arrays:
        by_pair, snapshots = window.by_pair[0], window.times.stop - window.times.start
        states = by_pair @ np.tile(2 ** np.arange(layers, dtype=np.float32)[::-1], snapshots)
        times = by_pair.indices[by_pair.indptr[:-1]] // layers
        counts = np.bincount((times << layers) + states.astype(int), minlength=snapshots << layers)
        counts = counts.reshape(snapshots, -1)
        counts[:, 0] = edges.samples - counts.sum(axis=1)
        return {"pairs": counts}

    by_time = over_windows(edges, 1, measure)

    def run() -> Arrays:
        counts = by_time()["pairs"]
        counts = counts[:, counts.any(axis=0)]
        return {"pairs": counts, "probability": counts / edges.samples}

    return run


def explanation(edges: Edges, most: int = 10_000) -> Run:
    """Of layer 0's influence on layer 1 in the first step, with the labels of the pairs."""
    pairs, layers = edges.loopless.by_cell(edges.loopless.pair), len(edges.layers)
    source, past, following = pairs[0], pairs[1], pairs[layers + 1]

    def run() -> dict[str, Any]:
        tagged = np.concatenate([source << 3 | 4, past << 3 | 2, following << 3 | 1])
        tagged.sort()
        starts = np.flatnonzero(np.diff(tagged >> 3, prepend=-1))
        states = np.add.reduceat(tagged & 7, starts)
        observed = np.bincount(states, minlength=8)
        observed[0] = edges.samples - len(states)
        listed = np.concatenate([starts[states == state][:most] for state in (5, 6, 7, 1, 2, 3)])
        ends = [edges.nodes[end] for end in np.divmod(tagged[listed] >> 3, len(edges.nodes))]
        cells = observed.reshape(2, 2, 2).astype(float)
        nats = _explained(cells[1, :, 1], cells[1].sum(1), cells[..., 1].sum(0), cells.sum((0, 2)))
        bits = nats.sum() / (edges.samples * LN2)
        return {"observed": observed.reshape(2, 4), "iinf": bits, "source_node": ends[0]}

    return run


def spikes(arrays: Arrays, period: bool, threshold: float = 5, min_ties: int = 5) -> Arrays:
    """The scores of spikes and dips. Leaving out system shifts and the table favours the script."""
    live = arrays["iinf"].any(axis=0)
    bits, observed, expected = (arrays[name][:, live] for name in ("iinf", "observed", "expected"))
    nats = LN2 * arrays["samples"][live] * bits
    strength = np.sqrt(2 * nats)
    usual = np.median(strength, axis=0)
    deviation = strength - usual
    per_tie = nats / np.maximum(np.abs(observed - expected), 1)
    per_tie = np.minimum(per_tie, np.log(arrays["samples"][live]))
    spread = np.sqrt(1 + np.maximum(per_tie, np.median(per_tie, axis=0)) / 2)
    spread = np.maximum(spread, np.fmax(1.4826 * np.median(np.abs(deviation), axis=0), usual / 50))
    spread[0] = np.maximum(spread[0], period * usual / 20)
    scores = deviation / spread
    times, pairs = np.nonzero(np.abs(scores) > threshold)
    ties, scores = np.maximum(observed, expected), scores[times, pairs]
    alarmed, places = np.unique(pairs, return_inverse=True)
    at_stake = np.where(scores > 0, ties[times, pairs], np.median(ties[:, alarmed], 0)[places])
    return {"score": np.sort(scores[at_stake >= min_ties])}
