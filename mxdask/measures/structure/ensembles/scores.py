"""Theta, from as many draws as its error needs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Bools, Floats, Ints
from mxdask.execution.scheduler import thread_count
from mxdask.execution.settings import setting
from mxdask.kernels.random import stream_for
from mxdask.kernels.structure.ensembles.block_entropy import Pairs
from mxdask.kernels.structure.ensembles.scratch import MOST_LANES
from mxdask.measures.structure.ensembles.drawing import Features, draw_entropies
from mxdask.measures.structure.ensembles.options import Ensemble
from mxdask.measures.structure.ensembles.parts import Part, held_parts
from mxdask.network.layout import Layout
from mxdask.network.sharding import consecutive_groups

# Entropies that differ by less than this many nats an edge differ only by rounding.
_ROUNDING = 1e-11
# An ensemble stops once theta's error is under the first, or that share of theta, or that share
# of the layer's own theta.
_ERROR, _SHARE, _SHARE_OF_OWN = 0.1, 0.05, 0.01
_FIRST_ROUND = 32  # Draws, with the feature as given. Each later round doubles them.


class Scores(NamedTuple):
    """Each by [time, layer, feature]."""

    entropy: Floats
    null_mean: Floats
    null_std: Floats
    theta: Floats
    theta_error: Floats
    draws: Floats
    is_fixed: Floats  # 1 if no draw changed the entropy.
    covariance: Floats  # Of theta's error with that of the layer's own theta.


def score_features(
    layout: Layout, values: Ints, names: Sequence[object] | None, ensemble: Ensemble
) -> Scores:
    """Score ``values[time, feature, node]``, which are 0 where missing, on every layer.

    One time may stand for all. With ``names``, each layer has a feature of its own; else there is
    one feature. A draw depends on the seed, the time and its number; and on the feature's name
    if it is uniform, or else on the layer's.
    """
    cells, count = layout.cells().ravel(), values.shape[1]
    times, layers = layout.times_of(cells), layout.layers_of(cells)
    features, edges = Features(values.reshape(-1, values.shape[2])), layout.planned_edges(cells)
    labels = (names or [""]) if ensemble.is_uniform else layout.layers.tolist()
    moments = map(layout.timeline.seed_label, range(layout.shape[0]))
    streams = np.array([[stream_for(ensemble.seed, label, t) for label in labels] for t in moments])
    # The client holds a window's draws, and the workers its edges.
    most = max(setting("task-counts") // (count * max(ensemble.permutations, MOST_LANES)), 1)
    scores = np.empty((len(Scores._fields), len(cells), count))
    for window in consecutive_groups(edges, thread_count() * setting("task-edges"), most):
        places, columns = np.divmod(np.arange(len(window) * count), count)
        time, layer = times[window][places], layers[window][places]
        pairs = Pairs(
            places,
            time % len(values) * count + columns,
            streams[time, columns if ensemble.is_uniform else layer],
            ensemble.is_uniform,
        )
        own = places * count + (0 if names is None else layer)
        parts = held_parts(layout, cells[window], ensemble.degree_classes)
        rounding = _ROUNDING * (edges[window][places] + 100)
        found = _score_pairs(partial(_draw, parts, features, pairs), own, rounding, ensemble)
        scores[:, window] = found.reshape(len(found), -1, count)
        del parts  # Before the next ones are made.
    return Scores(*scores.reshape(-1, *layout.shape, count))


def _draw(parts: list[Part], features: Features, pairs: Pairs, chosen: Ints, draws: Ints) -> Floats:
    some = Pairs(pairs.layers[chosen], pairs.features[chosen], pairs.streams[chosen], pairs.uniform)
    return draw_entropies(parts, features, some, draws)


def _rounds(ensemble: Ensemble) -> Iterator[Ints]:
    start, stop = 0, _FIRST_ROUND if ensemble.stop_early else ensemble.permutations + 1
    while start <= ensemble.permutations:
        yield np.arange(start, min(stop, ensemble.permutations + 1))
        start, stop = stop, 2 * stop


def _score_pairs(
    draw: Callable[[Ints, Ints], Floats], own: Ints, rounding: Floats, ensemble: Ensemble
) -> Floats:
    """By [field, pair]. ``own`` is the pair of each one's layer and that layer's own feature."""
    table = np.zeros((len(Scores._fields), len(own)))
    scores, active, entropies = Scores(*table), np.arange(len(own)), np.empty((len(own), 0))
    ended: list[tuple[Ints, Floats]] = []
    for draws in _rounds(ensemble):
        entropies = np.concatenate([entropies, draw(active, draws)], axis=1)
        table[:-1, active], pulls = _z_scores(entropies, rounding[active])
        goes_on = ~_is_settled(scores, active, own) & (draws[-1] < ensemble.permutations)
        ended.append((active[~goes_on], pulls[~goes_on]))
        active, entropies = active[goes_on], entropies[goes_on]
        if not len(active):
            break
    if not ensemble.is_uniform:  # Else each feature has draws of its own.
        owners, owner_of = np.unique(own, return_inverse=True)
        own_pulls = np.zeros((len(owners), ended[-1][1].shape[1]))
        for pairs, pulls in ended:
            is_own = own[pairs] == pairs
            own_pulls[owner_of[pairs[is_own]], : pulls.shape[1]] = pulls[is_own]
        for pairs, pulls in ended:
            theirs = own_pulls[owner_of[pairs], : pulls.shape[1]]
            scores.covariance[pairs] = np.einsum("pd,pd->p", pulls, theirs)
    return table


def _is_settled(scores: Scores, pairs: Ints, own: Ints) -> Bools:
    wanted = np.fmax(_SHARE * np.abs(scores.theta[pairs]), _SHARE_OF_OWN * scores.theta[own[pairs]])
    is_precise = scores.theta_error[pairs] <= np.maximum(wanted, _ERROR)
    return np.asarray(is_precise | (scores.is_fixed[pairs] > 0))


def _z_scores(entropies: Floats, rounding: Floats) -> tuple[Floats, Floats]:
    """The scores but the last, and each draw's pull on theta, whose squares add to its variance."""
    entropy, draws, count = entropies[:, 0], entropies[:, 1:], entropies.shape[1] - 1
    mean, std = draws.mean(axis=1), draws.std(axis=1, ddof=1)
    entropy, mean, std = (np.where(values > rounding, values, 0) for values in (entropy, mean, std))
    scale = np.where(std > 0, std, np.nan)
    theta = (mean - entropy) / scale
    z = (draws - mean[:, None]) / scale[:, None]
    pulls = z - theta[:, None] / 2 * z * z  # Through the mean, and through the standard deviation.
    pulls = (pulls - pulls.mean(axis=1, keepdims=True)) / count
    error = np.sqrt(np.einsum("pd,pd->p", pulls, pulls))
    is_fixed = (std == 0) & (np.abs(mean - entropy) <= rounding)
    return np.stack([entropy, mean, std, theta, error, np.full(len(std), count), is_fixed]), pulls
