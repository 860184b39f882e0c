"""A possible tie as one integer: ``higher node << 37 | lower node << 11 | channel``.

A *channel* is ``layer << 1 | direction``, with the direction bit of an edge's key. An undirected
layer has only its first channel. In sorted order, all the ties of a pair of nodes are neighbours.
A *query* asks for one node's ties in one layer: ``node << 11 | layer << 1 | side``.
"""

from typing import TypeVar

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.kernels.compiler.jit import compilable, kernel
from mxdask.kernels.random import random_bits

Whole = TypeVar("Whole", int, Ints)

NODE_BITS, CHANNEL_BITS = 26, 11
MAX_NODES, MAX_LAYERS = 1 << NODE_BITS, 1 << CHANNEL_BITS - 1
OUT, IN = range(2)  # A node's side of a tie. In an undirected layer, queries take the first.


def pair_of_key(key: Ints) -> Ints:
    """For keys of edges that are no self-loops."""
    return key >> 32 << NODE_BITS | (key & 0xFFFFFFFF) >> 1


@compilable
def nodes_of_pair(pair: Whole) -> tuple[Whole, Whole]:
    """The lower node and the higher."""
    return pair & MAX_NODES - 1, pair >> NODE_BITS


@compilable
def channel_of(tie: Whole) -> Whole:
    """Also a query's layer and side."""
    return tie & (1 << CHANNEL_BITS) - 1


@compilable
def layer_of(tie: Whole) -> Whole:
    """Also a query's."""
    return channel_of(tie) >> 1


@compilable
def ends_of(tie: Whole) -> tuple[Whole, Whole]:
    """The source and target; in an undirected layer, the lower node and the higher."""
    lower, higher = nodes_of_pair(tie >> CHANNEL_BITS)
    swap = (lower ^ higher) & -(tie & 1)
    return lower ^ swap, higher ^ swap


@kernel
def tie_between(source: int, target: int, layer: int, directed: bool) -> int:
    pair = max(source, target) << NODE_BITS | min(source, target)
    return pair << CHANNEL_BITS | layer << 1 | (1 if directed and source > target else 0)


@kernel
def ties_between(sources: Ints, targets: Ints, layer: int, directed: bool) -> Ints:
    ties = np.empty(len(sources), np.int64)
    for i in range(len(ties)):
        ties[i] = tie_between(sources[i], targets[i], layer, directed)
    return ties


@kernel
def answer_to(query: int, partner: int, directed: Bools) -> int:
    """The tie between a query's node and a partner."""
    node, layer = query >> CHANNEL_BITS, layer_of(query)
    source, target = (partner, node) if query & 1 == IN else (node, partner)
    return tie_between(source, target, layer, directed[layer])


@kernel
def uniform(stream: int, counter: int) -> float:
    """A number in (0, 1)."""
    return ((random_bits(stream, counter) >> 12 & (1 << 52) - 1) + 0.5) / (1 << 52)


@kernel
def pair_stream(stream: int, pair: int, node_codes: Ints) -> int:
    """It follows the nodes' labels, so that no draw changes when other nodes are added."""
    lower, higher = nodes_of_pair(pair)
    return random_bits(random_bits(stream, node_codes[lower]), node_codes[higher])


@kernel
def lots(ties: Ints, stream: int, node_codes: Ints, layer_codes: Ints) -> Floats:
    """A uniform number for each tie. Those below a rate are a sample."""
    found = np.empty(len(ties))
    for i, tie in enumerate(ties):
        own = pair_stream(stream, tie >> CHANNEL_BITS, node_codes)
        found[i] = uniform(own, layer_codes[layer_of(tie)] ^ tie & 1)
    return found
