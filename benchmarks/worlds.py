"""Two layers over time whose coupling is known, at any size. No code is shared with mxdask.

A snapshot of a layer is a sorted array of ties, each written as ``source * nodes + target``.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

_WARM_UP = 4  # Snapshots that are thrown away, so that a series starts in its steady state.
_GROUP_SIZE = 30
_CLOSE_PAIRS_PER_TIE = 3
_FROM_CLOSE_PAIRS = 0.8


@dataclass(frozen=True)
class World:
    """What the layers U and V share. By default, nothing."""

    nodes: int = 300
    degree: float = 8  # The mean, of arcs in and out together.
    snapshots: int = 13
    directed: bool = False
    hubs: bool = False
    communities: bool = False
    affinities: bool = False
    trend: bool = False
    births: bool = False
    bursts: bool = False
    shocks: bool = False
    rings: bool = False
    driver: bool = False
    reverse: float = 0  # The share of V's ties that U has a snapshot later.
    copied: float = 0  # The share of U's ties that V has a snapshot later,
    copied_at_once: float = 0  # and in the same snapshot.


def simulate(world: World, rng: Generator) -> pd.DataFrame:
    """A table of ties, with weights that follow the pair's lasting strength and its activity."""
    pairs, ties = _Pairs(world, rng), world.nodes * world.degree / 2
    close = _distinct(pairs.draw(_CLOSE_PAIRS_PER_TIE * ties))
    affinity, mood = rng.beta(0.7, 1.4, len(close)), rng.normal(size=len(close))
    memories = (0.3, 0.7) if world.shocks else (0.5, 0.5)
    layers, rows = [close[:0], close[:0]], []

    def some(keys, share):
        return keys[rng.random(len(keys), np.float32) < share]

    for time, (present, activity) in enumerate(_activities(world, rng), -_WARM_UP):
        growth = 2 ** (2 * max(time, 0) / world.snapshots - 1) if world.trend else 1
        mood = _drifted(mood, rng) if world.driver else mood
        first, second = np.divmod(close, world.nodes)
        chances = growth * affinity * activity[first] * activity[second]
        chances *= np.exp(mood - 0.5) if world.driver else 1
        shared = some(close, 0.1) if world.shocks else close[:0]
        u, v = layers
        for layer, (memory, own) in enumerate(zip(memories, (u, v), strict=True)):
            parts, new = [some(own, memory), shared], 1 - memory
            if world.affinities:
                parts.append(some(close, new * _FROM_CLOSE_PAIRS * chances))
                new *= 1 - _FROM_CLOSE_PAIRS
            parts.append(pairs.draw(new * growth * ties, activity))
            if layer == 0:
                parts.append(some(v, world.reverse))
            else:
                parts += [some(u, world.copied), some(layers[0], world.copied_at_once)]
            keys = _distinct(np.concatenate(parts))
            first, second = np.divmod(keys, world.nodes)
            alive = present[first] & present[second]
            layers[layer], first, second = keys[alive], first[alive], second[alive]
            if time >= 0:
                strength = 1 + (7 * first + 13 * second) % 10
                weights = 1 + rng.poisson(strength * activity[first] * activity[second])
                rows.append(np.broadcast_arrays(first, second, layer, time, weights))
    columns = map(np.concatenate, zip(*rows, strict=True))
    names = "source", "target", "layer", "time", "weight"
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


class _Pairs:
    """Draws pairs of nodes, with the world's hubs and communities."""

    def __init__(self, world: World, rng: Generator):
        self.world, self.rng = world, rng
        ranks = (rng.permutation(world.nodes) + 0.5) / world.nodes
        self.fitness = ranks ** (-1 / 2) if world.hubs else np.ones(world.nodes)

    def draw(self, count, activity=1):
        world, rng = self.world, self.rng
        rates = self.fitness * activity
        ends = np.repeat(
            np.arange(world.nodes), rng.poisson(2 * count * rates / self.fitness.sum())
        )
        groups = ends // _GROUP_SIZE * (rng.random(len(ends)) < 0.8) if world.communities else 0
        ends = ends[np.argsort(groups + rng.random(len(ends)))]
        first, second = ends[: len(ends) // 2 * 2].reshape(-1, 2).T
        if world.rings:  # Each node that gets a tie gets two.
            second = rng.permutation(first)
        first, second = first[first != second], second[first != second]
        if not world.directed:
            return np.minimum(first, second) * world.nodes + np.maximum(first, second)
        # A quarter are dropped and a quarter returned, so that half of the arcs are mutual.
        fate = rng.integers(4, size=len(first))
        arcs, returned = first * world.nodes + second, second * world.nodes + first
        return np.append(arcs[fate > 0], returned[fate == 1])


def _activities(world: World, rng: Generator):
    """For each snapshot, which nodes exist, and how active each is."""
    born = rng.uniform(-world.snapshots, world.snapshots, world.nodes)
    born = np.where(born < 0, -np.inf, born)
    burst = rng.normal(size=world.nodes)
    for time in range(-_WARM_UP, world.snapshots):
        burst = _drifted(burst, rng)
        present = (born <= time) | (not world.births)
        yield present, present * (np.exp(0.7 * burst - 0.7**2 / 2) if world.bursts else 1.0)


def _drifted(values, rng: Generator):
    """Standard normal values a snapshot later, correlated by 0.7 with these."""
    return 0.7 * values + np.sqrt(1 - 0.7**2) * rng.normal(size=len(values))


def _distinct(keys):
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) > 0]
