"""What a tie's layer and its two nodes say about it: in that layer, and in all layers together."""

import numpy as np

from mxdask.arrays import Array, Bools, Ints
from mxdask.kernels.compiler.jit import borrowing_helper, kernel
from mxdask.kernels.forecast.heaps import VACANT
from mxdask.kernels.forecast.histories import SCALES
from mxdask.kernels.forecast.nodes import NodeTable, slot_in
from mxdask.kernels.forecast.ties import IN, OUT, ends_of, layer_of

# The first guess at a tie between strangers. For each tie that a layer usually has, so many are
# spread by how busy the two nodes are, and so many by their shared partners in each of two tables.
BY_ACTIVITY, BY_SHARED = 0.3, 0.15
# Without these, all the ties of a node or a layer with no past would be equally unlikely. The first
# is against a usual node's activity, and the second is in ties a snapshot.
_NEWCOMER, _NEW_LAYER = 0.05, 0.01

_OF_A_NODE = [*(f"rate_{scale}" for scale in range(SCALES)), "opposite_rate", "degree"]
_OF_A_TABLE = [
    *(f"{end}_{name}" for end in ("source", "target") for name in _OF_A_NODE),
    "shared",
    "shared_walks",
    "shared_overlap",
    "by_chance",  # The pair's rate, if each node kept its own and chose its partners at random.
]
NODE_FEATURES = (
    *(f"{table}_{name}" for table in ("layer", "overall") for name in _OF_A_TABLE),
    "volume",
    "trend",
    "stranger_guess",
)
_WIDTH, _NODE, _TABLE = len(NODE_FEATURES), len(_OF_A_NODE), len(_OF_A_TABLE)


@kernel
def node_features(ties: Ints, table: NodeTable, overall: NodeTable, directed: Bools) -> Array:
    """``NODE_FEATURES`` for ties in the layers of a table."""
    features = np.zeros((len(ties), _WIDTH), np.float32)
    for i, tie in enumerate(ties):
        (source, target), layer, out = ends_of(tie), layer_of(tie), features[i]
        own = slot_in(table, layer, source), slot_in(table, layer, target)
        anywhere = slot_in(overall, 0, source), slot_in(overall, 0, target)
        if not directed[layer]:  # The busier node comes first, whatever their labels.
            first = _share(table, layer, own[0], OUT), _share(overall, 0, anywhere[0], OUT)
            if first < (_share(table, layer, own[1], OUT), _share(overall, 0, anywhere[1], OUT)):
                own, anywhere = (own[1], own[0]), (anywhere[1], anywhere[0])
        walks = _describe(table, layer, own, out, 0) + _describe(overall, 0, anywhere, out, _TABLE)
        activity = 0.0
        for way in range(1 if directed[layer] else 2):
            sends = _activity(table, overall, layer, own[way], anywhere[way], OUT)
            activity += sends * _activity(
                table, overall, layer, own[1 - way], anywhere[1 - way], IN
            )
        volume, ways = volume_of(table, layer, directed), 1 if directed[layer] else 2
        out[-3] = volume
        out[-2] = table.totals[layer, 0] / table.totals[layer, SCALES] if volume else 0
        out[-1] = (volume or _NEW_LAYER) * (BY_ACTIVITY * activity + BY_SHARED * ways * walks)
    return features


@borrowing_helper
def volume_of(table: NodeTable, layer: int, directed: Bools) -> float:
    """The layer's usual number of ties in a snapshot."""
    return float(table.totals[layer, SCALES] / (1 if directed[layer] else 2))


@borrowing_helper
def _share(table: NodeTable, group: int, slot: int, side: int) -> float:
    if slot == VACANT:
        return 0.0
    return float(table.rates[slot, side, SCALES] / table.totals[group, SCALES])


@borrowing_helper
def _activity(
    table: NodeTable, overall: NodeTable, layer: int, own: int, anywhere: int, side: int
) -> float:
    """The mean of a node's shares on one side, in the layer and overall."""
    share = _share(table, layer, own, side) + _share(overall, 0, anywhere, side)
    known = max(table.starts[layer + 1] - table.starts[layer], len(overall.nodes), 1)
    return float((share or _NEWCOMER / known) / 2)


@borrowing_helper
def _describe(
    table: NodeTable, group: int, slots: tuple[int, int], out: Array, first: int
) -> float:
    """Returns the pair's share of all walks from a node to a close partner, and on to another."""
    for side in range(2):
        slot, start = slots[side], first + side * _NODE
        if slot != VACANT:
            for scale in range(SCALES):
                out[start + scale] = table.rates[slot, side, scale]
            out[start + SCALES] = table.rates[slot, 1 - side, SCALES]
            out[start + SCALES + 1] = table.degrees[slot]
    one, other = slots
    if one == VACANT or other == VACANT:
        return 0.0
    partners, closeness = table.partners, table.closeness
    shared, walks, overlap = 0, 0.0, 0.0
    i = j = 0
    while max(i, j) < partners.shape[1] and min(partners[one, i], partners[other, j]) != VACANT:
        mine, theirs = partners[one, i], partners[other, j]
        if mine == theirs:
            product = float(closeness[one, i]) * float(closeness[other, j])
            shared += 1
            walks += product / table.listed[mine]
            overlap += np.sqrt(product)
        i, j = i + (mine <= theirs), j + (theirs <= mine)
    size = 1.0
    for slot in slots:
        size *= table.rates[slot, OUT, SCALES] + table.rates[slot, IN, SCALES]
    start = first + 2 * _NODE
    out[start], out[start + 1], out[start + 2] = shared, walks, overlap / np.sqrt(size)
    out[start + 3] = table.rates[one, OUT, SCALES] * _share(table, group, other, IN)
    return float(walks / table.all_listed[group])
