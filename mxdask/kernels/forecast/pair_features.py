"""What a pair's own past says about one of its ties."""

import numpy as np

from mxdask.arrays import Array, Floats, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel
from mxdask.kernels.forecast.histories import (
    AGE,
    FIRST_AGE,
    RATE,
    RECENT_STRENGTH,
    SCALES,
    STRENGTH,
    WEIGHT,
    Decay,
    Histories,
    PairState,
    load_pair,
    new_state,
    seen_from,
)
from mxdask.kernels.forecast.succession import Succession, guess
from mxdask.kernels.forecast.ties import CHANNEL_BITS, channel_of

_BY_SCALE = [f"rate_{scale}" for scale in range(SCALES)]
# Of the tie itself, its reverse, and the other layers each way. "Freshness" is 1 / age.
_OF_EACH = [*_BY_SCALE, "freshness", "strength"]
PAIR_FEATURES = (
    *(
        f"{kind}_{name}"
        for kind in ("own", "reverse", "others", "others_reverse")
        for name in _OF_EACH
    ),
    *(f"{kind}_{scale}" for kind in ("led", "best_lead") for scale in range(SCALES)),
    "own_weight",
    "own_first_age",
    "other_channels",
    "led_by_rate",
    "led_by_strength",
    "led_share",
    "pair_rate",
    "pair_guess",
)
_WIDTH, _EACH = len(PAIR_FEATURES), len(_OF_EACH)
_LED, _BEST_LEAD = 4 * _EACH, 4 * _EACH + SCALES
_WEIGHT, _FIRST_AGE, _CHANNELS, _BY_RATE, _BY_STRENGTH, _SHARE, _RATE, _GUESS = range(
    _BEST_LEAD + SCALES, _WIDTH
)


@kernel
def pair_features(
    histories: Histories, ties: Ints, decay: Decay, succession: Succession
) -> tuple[Ints, Array]:
    """Which of the sorted ties belong to this shard's pairs, and their ``PAIR_FEATURES``."""
    pairs, places, owners = (
        histories.pairs,
        np.empty(len(ties), np.int64),
        np.empty(len(ties), np.int64),
    )
    found = pair = 0
    for place, tie in enumerate(ties):
        while pair < len(pairs) and pairs[pair] < tie >> CHANNEL_BITS:
            pair += 1
        if pair < len(pairs) and pairs[pair] == tie >> CHANNEL_BITS:
            places[found], owners[found] = place, pair
            found += 1
    features = np.zeros((found, _WIDTH), np.float32)
    state, count = new_state(len(succession.directed)), 0
    for i in range(found):
        if i == 0 or owners[i] != owners[i - 1]:
            count = load_pair(histories, owners[i], decay.shares, state)
        _describe(state, count, channel_of(ties[places[i]]), decay.recency, succession, features[i])
    return places[:found].copy(), features


@borrowing_helper
def _describe(
    state: PairState, count: int, target: int, recency: Floats, succession: Succession, out: Array
) -> None:
    values, chances, layer, led_anywhere = state.values, succession.chances, target >> 1, 0.0
    for place in range(count):
        seen = seen_from(target, state.channels[place], succession.directed)
        is_other, age = seen >> 1 != layer, int(values[place, AGE])
        if is_other and not succession.across_layers:
            continue
        first = (2 * is_other + (seen & 1)) * _EACH
        for scale in range(SCALES):
            out[first + scale] += values[place, scale]
        out[first + SCALES] = max(out[first + SCALES], 1 / age)
        out[first + SCALES + 1] += values[place, STRENGTH]
        out[_RATE] += values[place, RATE]
        if first == 0:
            out[_WEIGHT], out[_FIRST_AGE] = values[place, WEIGHT], values[place, FIRST_AGE]
        if is_other:
            for scale in range(SCALES):
                lead = recency[age, scale] * chances[layer, seen, scale]
                out[_LED + scale] += lead
                out[_BEST_LEAD + scale] = max(out[_BEST_LEAD + scale], lead)
            out[_CHANNELS] += 1
            out[_BY_RATE] += values[place, SCALES - 1] * chances[layer, seen, SCALES - 1]
            out[_BY_STRENGTH] += values[place, RECENT_STRENGTH] * chances[layer, seen, 0]
            led_anywhere += values[place, SCALES - 1] * succession.totals[seen >> 1]
    out[_SHARE] = out[_BY_RATE] / led_anywhere if led_anywhere else 0
    out[_GUESS] = guess(state, count, succession.guesses, target)
