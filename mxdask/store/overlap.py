"""Whether two deliveries share rows by repeating them, or only by chance.

An *event* is a pair of nodes in a layer at a time. Where times are coarse or absent, new rows
between busy pairs often equal old ones by chance. Each of an event's rows is then in the new
delivery with one fixed probability, the *coin*, whereas a repeat has the same number of rows in
both. So the test is whether the two counts are equal more often than that binomial model allows.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.tasks import combine, constant, inline, task
from mxdask.kernels.edges.keys import endpoints
from mxdask.network import row_samples
from mxdask.network.block import Block
from mxdask.network.labels import label_hashes
from mxdask.network.layout import Layout
from mxdask.network.reblocking import even_shards
from mxdask.network.row_samples import EVERYTHING, RowSample, as_floats, weight_hashes
from mxdask.network.shard import Shard

_REAL_SHARE = 0.01  # Of the smaller delivery's rows.
_SIGMAS = 5
_FEW = 8  # Sampled rows, too few to judge by.


class Overlap(NamedTuple):
    # "unclear": more rows agree than chance suggests, but too few or with other weights.
    # "unseen": one delivery is so large that its sample says little about the other's rows.
    verdict: Literal["new", "repeat", "unclear", "unseen"]
    share: float = 0  # Of the smaller delivery's rows, those that the other has too.


def overlap(new: RowSample, old: RowSample, first: float, last: float) -> Overlap:
    """``first`` and ``last`` bound the times that both deliveries cover."""
    limit, layers = min(new.limit, old.limit), np.intersect1d(new.layers, old.layers)
    has_timestamps = len(pd.unique(new.times)) > max(len(new.times) / 2, _FEW)

    def compared(sample: RowSample) -> RowSample:
        inside = (sample.times >= first) & (sample.times <= last) & np.isin(sample.layers, layers)
        return sample.take(inside)

    smaller = min(new, old, key=lambda each: int(each.counts.sum()) / each.limit)
    if compared(smaller).counts.sum() < max(_REAL_SHARE * smaller.counts.sum(), 1):
        return Overlap("new")
    size = int(smaller.below(limit).counts.sum())
    counts, weights = _side_by_side(compared(new.below(limit)), compared(old.below(limit)))
    share = counts.min(axis=0).sum() / max(size, 1)
    verdict = _verdict(counts, weights, size, has_timestamps) if share >= _REAL_SHARE else "new"
    if verdict == "new" and size < _FEW and limit < smaller.limit:
        return Overlap("unseen")
    return Overlap(verdict, share)


def _side_by_side(*samples: RowSample) -> tuple[Ints, Ints]:
    """The counts and the weights of every event, as [delivery, event]."""
    event_of, events = pd.factorize(np.concatenate([sample.keys for sample in samples]))
    counts, weights = np.zeros((2, 2, len(events)), np.int64)
    for side, own in enumerate(np.split(event_of, [len(samples[0].events)])):
        counts[side, own], weights[side, own] = samples[side].counts, samples[side].weights
    return counts, weights


def _verdict(
    counts: Ints, weights: Ints, size: int, has_timestamps: bool
) -> Literal["new", "repeat", "unclear"]:
    tied = counts[0] == counts[1]
    identical = tied & (weights[0] == weights[1])
    new, old = counts[:, counts.sum(axis=0) > 1].astype(float)  # One row cannot split evenly.
    coin = np.mean(new / (new + old))
    chances = _chances_of_ties(new + old, coin)
    is_certain = tied.sum() - chances.sum() > _SIGMAS * np.sqrt(chances @ (1 - chances))
    is_certain = is_certain and tied.sum() >= _FEW
    # Few rows cannot reject that model. But if events seldom recur, any match suggests a repeat.
    is_likely = tied.sum() > 4 * min(chances.sum(), _meetings_by_chance(counts))
    weights_agree = identical.sum() >= 0.75 * tied.sum()
    is_most = 2 * counts[0, identical].sum() > size
    is_several = tied.sum() >= min(3, size / 10)
    if (is_likely or is_certain) and has_timestamps and is_several:
        return "repeat"
    if is_likely and (is_most or (weights_agree and identical.sum() >= 3 * _FEW)):
        return "repeat"
    if (is_certain and weights_agree) or (is_most and identical.all()):
        return "repeat"
    if _evenness(new, old, coin) > _SIGMAS:
        return "repeat"
    return "unclear" if is_likely or is_certain else "new"


def _chances_of_ties(rows: Floats, coin: float) -> Floats:
    """That each event's rows split exactly in half."""
    from scipy.special import gammaln

    ways = gammaln(rows + 1) - 2 * gammaln(rows / 2 + 1)
    return np.where(rows % 2, 0, np.exp(ways + rows / 2 * np.log(coin * (1 - coin))))


def _meetings_by_chance(counts: Ints) -> float:
    """Good and Turing's estimate: a new row is an old event as often as an old row recurs."""
    smaller, larger = sorted(counts, key=np.sum)
    return float(smaller.sum() * larger[larger > 1].sum() / larger.sum())


def _evenness(new: Floats, old: Floats, coin: float) -> float:
    """By how many standard deviations the busy events split more evenly than the coin does.

    This finds a delivery that is the old one and more, in which few counts are tied.
    """
    busy = new + old > 3
    new, old, odds = new[busy], old[busy], coin / (1 - coin)
    rows = new + old
    excess = 2 * new * old - new * (new - 1) / odds - old * (old - 1) * odds
    return float(np.sum(excess / np.sqrt(2 * rows * (rows - 1))) / np.sqrt(max(len(rows), 1)))


def edge_sample(layout: Layout) -> RowSample:
    """For a network whose rows are lost: its edges, at their snapshots' starts.

    An edge with a whole weight stands for as many rows.
    """
    starts, layers = as_floats(layout.timeline.labels.to_numpy()), label_hashes(layout.layers)
    nodes = constant("labels", layout.by_stored_id(label_hashes(layout.nodes)))
    tasks = []
    for (cells, _, _), shard in even_shards(layout):
        by_run = layers[layout.layers_of(cells)], starts[layout.times_of(cells)]
        block = inline(Shard.as_block, shard)
        tasks.append(
            task("sample-edges", _sample, block, nodes, *by_run, layout.is_directed(cells))
        )
    sample: RowSample = compute([combine("sample-edges", row_samples.merged, tasks)])[0]
    return sample


def _sample(block: Block, nodes: Ints, layers: Ints, times: Floats, directed: Bools) -> RowSample:
    sources, targets = (nodes[ends] for ends in endpoints(block.keys))
    runs = np.repeat(np.arange(len(layers)), block.sizes)
    events = row_samples.events_of(sources, targets, row_samples.time_hashes(times)[runs])
    events = np.where(directed[runs], events, events & -2)
    weights: Array = np.ones(len(runs)) if block.weights is None else block.weights
    counts = np.where((weights % 1 == 0) & (weights < 2**31), weights, 1).astype(np.int64)
    columns = events, layers[runs], times[runs], counts, weight_hashes(weights)
    limit = row_samples.limit_for(row_samples.SIZE, len(runs))
    return RowSample(*columns, EVERYTHING).below(limit)
