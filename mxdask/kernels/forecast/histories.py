"""Each pair of nodes' past ties, and how often a tie in one channel was followed by another.

Tables of decay hold multiples of a power of two. Their sums are then exact, so they do not depend
on how the pairs are spread over shards.
"""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, compilable, kernel

SCALES = 4  # Half-lives, shortest first.
# What ``load_pair`` gives for a channel, after its rate at each half-life.
RATE, STRENGTH, RECENT_STRENGTH, AGE, WEIGHT, FIRST_AGE, _FIELDS = range(SCALES, SCALES + 7)


class Histories(NamedTuple):
    """Pair p's ties are ``offsets[p]:offsets[p + 1]``, oldest first."""

    pairs: Ints  # Sorted.
    offsets: Ints
    ages: Array  # 1 for the last snapshot.
    channels: Array
    weights: Array  # ln(1 + weight)


class Decay(NamedTuple):
    """By [age, half-life]. Age 0 is the snapshot to forecast, and counts for nothing."""

    recency: Floats  # 1 at age 1.
    elapsed: Floats  # The sum of that, up to each age.
    shares: Floats  # The same, scaled so that a tie in every snapshot has a rate of 1.


class PairState(NamedTuple):
    """Room for one pair: its channels that have had a tie, and some values for each."""

    channels: Ints
    values: Floats
    places: Ints  # By channel: its place in those two, if it is there.


def decay_over(snapshots: int, half_lives: Floats) -> Decay:
    recency = 0.5 ** (np.arange(-1, snapshots)[:, None] / half_lives)
    recency[0] = 0
    spans = recency.sum(axis=0)
    # The shortest half-life is scaled as in an endless series. A tie in the last snapshot then has
    # the same rate at every time, which lets trees grown on two snapshots forecast a third.
    spans[0] = 1 / (1 - 0.5 ** (1 / half_lives[0]))
    shares = np.round(recency / spans * 2**28) / 2**28
    shares[1:, -1] = np.maximum(shares[1:, -1], 2.0**-28)  # No tie is quite forgotten.
    recency = np.round(recency * 2**14) / 2**14
    return Decay(recency, recency.cumsum(axis=0), shares)


@compilable
def new_state(layers: int) -> PairState:
    channels = np.zeros(2 * layers, np.int64)
    return PairState(channels, np.zeros((2 * layers, _FIELDS)), channels.copy())


@borrowing_helper
def _place_of(state: PairState, count: int, channel: int) -> int:
    """``count`` for a channel that is not among the first so many."""
    place: int = state.places[channel]
    return place if place < count and state.channels[place] == channel else count


@borrowing_helper
def load_pair(histories: Histories, pair: int, shares: Floats, state: PairState) -> int:
    """Fill the state for the pair at this position. Returns how many channels it has."""
    count, values = 0, state.values
    for i in range(histories.offsets[pair], histories.offsets[pair + 1]):
        channel, age, weight = histories.channels[i], histories.ages[i], histories.weights[i]
        place = _place_of(state, count, channel)
        if place == count:
            state.places[channel], state.channels[place] = place, channel
            for field in range(_FIELDS):
                values[place, field] = 0
            values[place, FIRST_AGE] = age
            count += 1
        for scale in range(SCALES):
            values[place, scale] += shares[age, scale]
            values[place, RATE] += shares[age, scale] / SCALES
        values[place, STRENGTH] += shares[age, SCALES - 1] * weight
        values[place, RECENT_STRENGTH] += shares[age, 0] * weight
        values[place, AGE], values[place, WEIGHT] = age, weight
    return count


@borrowing_helper
def seen_from(target: int, channel: int, directed: Bools) -> int:
    """A channel with its direction bit set only if it runs against the target channel."""
    has_direction = directed[channel >> 1] and directed[target >> 1]
    return channel & ~1 | ((channel ^ target) & 1 if has_direction else 0)


@kernel
def count_successions(histories: Histories, decay: Decay, directed: Bools) -> Floats:
    """By [layer, channel as seen from the tie, half-life]: ties that came after one in the channel.

    Each counts by the recency of the channel's latest tie. A last row has, by [channel, half-life],
    what they would add up to if a tie had come in every snapshot.
    """
    layers, ages, channels = len(directed), histories.ages, histories.channels
    counts, state = np.zeros((layers + 1, 2 * layers, SCALES)), new_state(layers)
    latest = np.zeros(2 * layers, np.int64)  # By place in the state.
    for pair in range(len(histories.pairs)):
        count, first, stop = 0, histories.offsets[pair], histories.offsets[pair + 1]
        while first < stop:
            age, after = ages[first], first
            while after < stop and ages[after] == age:
                target = channels[after]
                for place in range(count):
                    seen = seen_from(target, state.channels[place], directed)
                    for scale in range(SCALES):
                        counts[target >> 1, seen, scale] += decay.recency[
                            latest[place] - age, scale
                        ]
                after += 1
            for i in range(first, after):
                channel = channels[i]
                place = _place_of(state, count, channel)
                if place == count:
                    state.places[channel], state.channels[place] = place, channel
                    latest[place] = age
                    count += 1
                for scale in range(SCALES):
                    counts[layers, channel, scale] += decay.elapsed[latest[place] - age, scale]
                latest[place] = age
            first = after
        for place in range(count):
            channel = state.channels[place]
            for scale in range(SCALES):
                counts[layers, channel, scale] += decay.elapsed[latest[place] - 1, scale]
    return counts
