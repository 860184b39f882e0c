"""How far the ties that last across each cut in a series fall short of the usual number.

A *cut* lies just before a snapshot. A *link* is a pair of snapshots a few steps apart, and holds
the ties that both have. Arrays of links are by [lag − 1, later snapshot, layer].
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Floats, Ints
from mxdask.measures.information.alarms import MAD_TO_DEVIATION

NEIGHBOURS = 5  # The links on one side whose median gives a link's usual rate.
SNAPSHOTS_PER_LAG = 10  # In a series this long, one change touches few of the cuts.
# The least relative spread of a small share kept. Without it, a large network would report trifles.
_LEAST_SPREAD = 0.05


class Turnover(NamedTuple):
    """By [cut, layer]."""

    sharpness: Floats  # The score of a change exactly at the cut, which dates it.
    score: Floats  # Also of one inside the snapshot on either side.
    kept: Floats
    usual_kept: Floats


def turnover(overlaps: Ints, cycles: tuple[int, ...]) -> Turnover:
    """From ``lagged_overlaps``, and the lengths of the rhythms to allow for.

    Ties that last are shared in proportion to the smaller snapshot, and events that recur by chance
    in proportion to both. Each scale, with each cycle, is a *model* of the usual rate, and is
    fitted to the earlier links and to the later ones. A cut must fall short of every fit, in units
    of the scatter about the best model.
    """
    sizes, shared = overlaps[0].astype(float), overlaps[1:].astype(float)
    earlier = np.stack([_later_by(sizes, lag) for lag in range(1, len(overlaps))])
    possible = np.minimum(earlier, sizes)
    least = np.full((3, 2, *sizes.shape), np.inf)  # The shortfall and the two shares.
    scatters = []
    for scale in (possible, earlier * sizes):
        for cycle in (1, *cycles):
            singles, cuts = [], []
            for side in (1, -1):
                expected = np.minimum(_expected(shared, scale, side * cycle), possible)
                known = ~np.isnan(expected)
                links = np.where(known, [shared, expected, possible, known], 0)
                single, across = _compared(*links[:, 0]), _compared(*map(_across_cuts, links))
                drift = _median(single[0])  # A trend shows as a steady shortfall.
                singles.append(single[0] - drift)
                cuts.append(across[0, 0] - drift)
                across[0] -= np.fmax(drift, 0)
                least = np.where(across[0] < least[0], across, least)
            if 2 * cycle < len(sizes):
                # A change touches one or two links of lag 1, but several cuts.
                long = len(sizes) >= SNAPSHOTS_PER_LAG * len(shared)
                scatters.append(np.fmax(_spread(singles), _spread(cuts) if long else np.nan))
    least[0] /= np.fmax(np.fmin.reduce(scatters), 1)
    least[0, np.isinf(least[0])] = -np.inf
    best, inside = least[:, 0], least[:, 1]
    for blurred in (inside, _later_by(inside.swapaxes(0, 1), 1).swapaxes(0, 1)):
        best = np.where(blurred[0] > best[0], blurred, best)
    # After a snapshot with no ties, a change is dated to the next that has some.
    return Turnover(np.where(sizes > 0, least[0, 0], -np.inf), *best)


def _expected(shared: Floats, scale: Floats, stride: int) -> Floats:
    """Each link's ties at the median rate of the nearest links of its lag, whole strides earlier.

    The nearest is far enough to have no cut in common with it.
    """
    scale = np.where(scale > 0, scale, np.nan)
    rates, nearest = (shared / scale).swapaxes(0, 1), -(-len(shared) // abs(stride))
    neighbours = [_later_by(rates, stride * (nearest + step)) for step in range(NEIGHBOURS)]
    return np.asarray(_median(np.stack(neighbours)).swapaxes(0, 1) * scale)


def _across_cuts(by_link: Floats) -> Floats:
    """Sums over the links that cross each cut, and over those that also pass over its snapshot."""
    passing = np.zeros(by_link.shape[1:])
    for lag, values in enumerate(by_link, 1):
        for ahead in range(1, lag):
            passing[:-ahead] += values[ahead:]
    return np.stack([passing + by_link.sum(axis=0), passing])


def _compared(found: Floats, usual: Floats, ties: Floats, links: Floats) -> Floats:
    """The shortfall in standard deviations of a binomial share, the share, and the usual share."""
    ties = np.where(ties > 0, ties, np.nan)
    share = usual / ties
    repeats = 1 + (links - 1) * share  # A tie that lasts is counted in several links.
    # One more tie kept and one more lost stop a handful of ties from looking certain.
    angles = np.arcsin(np.sqrt((np.array([usual, found]) + repeats) / (ties + 2 * repeats)))
    deviation = np.sqrt(repeats / ties + _LEAST_SPREAD**2 * share)
    return np.stack([2 * (angles[0] - angles[1]) / deviation, found / ties, share])


def _spread(parts: list[Floats]) -> Floats:
    values = np.concatenate(parts)
    return MAD_TO_DEVIATION * _median(abs(values - _median(values)))


def _median(values: Floats) -> Floats:
    """Along the first axis, skipping NaN. ``np.nanmedian`` would warn where all are NaN."""
    ordered, count = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2])
    return np.asarray(np.take_along_axis(ordered, middle, axis=0).mean(axis=0))


def _later_by(values: Floats, steps: int) -> Floats:
    """The values moved along the first axis, with NaN where there are none."""
    moved, count = np.full_like(values, np.nan), max(len(values) - abs(steps), 0)
    if steps > 0:
        moved[len(values) - count :] = values[:count]
    else:
        moved[:count] = values[len(values) - count :]
    return moved
