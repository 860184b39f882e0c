"""One step of a backtest: forecasts of one snapshot, held against what happened in it.

Ranks come from all the snapshot's ties, or a sample if they have too many candidates. Precision and
calibration come from each layer's candidates, or a weighted sample if they far outnumber its ties.
"""

from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints, distinct
from mxdask.execution.tasks import Task, task
from mxdask.kernels.forecast.candidates import STRANGERS
from mxdask.kernels.forecast.nodes import NodeTable
from mxdask.kernels.forecast.ties import CHANNEL_BITS, ends_of, layer_of, lots
from mxdask.measures.forecast import candidates, scores
from mxdask.measures.forecast.candidates import AT_ONCE, MOST_PARTNERS, Answers
from mxdask.measures.forecast.features import Features, features_of
from mxdask.measures.forecast.outcomes import Codes, Outcome, is_among, thinned
from mxdask.measures.forecast.past import Past, Survey
from mxdask.measures.forecast.training import drawn_from_pairs
from mxdask.measures.forecast.trees import probabilities

FORECASTERS = "model", "own_layer", "persistence"
FOLDS = 20  # Ranks are added up for so many sets of nodes, whose spread gives standard errors.
_MOST_ASKED = 1 << 16
# Candidates to score: for each tie, in a layer with a tie, and in a snapshot.
_PER_TIE, _LEAST_IN_LAYER, _LEAST, _MOST = 20, 500, 1 << 14, 1 << 18
_CERTAIN = 1e60  # A rate at which every candidate is drawn.


class Trial(NamedTuple):
    ties: Ints  # By layer.
    asked: Floats  # By [layer, fold]: twice the ties that were ranked.
    ranks: Floats  # By [layer, fold, forecaster]: the sum of their reciprocal ranks.
    precision: Floats  # By [layer, forecaster]
    calibration: Floats  # By [kind, layer, forecaster, level]


class _Questions(NamedTuple):
    ties: Ints  # Each twice,
    asking: Ints  # with the place of a query for each of its nodes.
    folds: Ints
    queries: Ints
    sizes: Ints


class _Sample(NamedTuple):
    """What precision and calibration are taken from. Rates are by layer."""

    real: Ints  # Ties that happened.
    drawn: Ints  # Candidates, from pairs with a past and from ``new``.
    new: Ints  # All the candidates of ``new_ties``.
    pair_rates: Floats
    new_rates: Floats


class _Forecast(NamedTuple):
    """By tie."""

    order: Floats  # What it ranks by.
    probabilities: Floats
    is_candidate: Bools


def trial(past: Past, outcome: Outcome, codes: Task, trees: list[bytes]) -> Task:
    """The ``Trial`` of a model's trees, and of those that see one layer each.

    Both rank the same candidates. Else other layers would seem to help just by supplying more.
    """
    some = outcome.sample(task("rates", _asking_rates, outcome.counts), "questions")
    drawing = outcome.stream("questions"), codes, past.layout.directed
    questions = task("questions", _questions, some, past.overall, *drawing)
    asked = [task("questions", attrgetter(name), questions) for name in ("queries", "sizes")]
    answers, sample = candidates.answers_to(past, *asked), _sample(past, outcome, codes)
    ties = task("join-ties", _all_of, answers, sample)
    model = task("score", _scored, features_of(past, ties), trees[0], ["pair_guess"])
    # It waits for the model's scores, so that only one set of features is held at a time.
    alone = features_of(past.own_layers_only(), task("wait", itemgetter(0), [ties, model]))
    own = task("score", _scored, alone, trees[1], ["own_weight", "own_freshness"])
    truth = outcome.happened(ties), outcome.counts
    return task("trial", _marked, ties, model, own, *truth, questions, answers, sample)


def _asking_rates(counts: Ints) -> Floats:
    return np.full(len(counts), _MOST_ASKED / max(counts.sum(), 1))


def _questions(
    ties: Ints, overall: NodeTable, stream: int, codes: Codes, directed: Bools
) -> _Questions:
    """For as many of the ties, in random order, as have candidates that can be held at once."""
    ties = np.repeat(ties[np.argsort(lots(ties, stream, *codes), kind="stable")], 2)
    sides, layers = np.arange(len(ties)) % 2, layer_of(ties)
    sources, targets = ends_of(ties)
    queries = np.where(sides, targets, sources) << CHANNEL_BITS | layers << 1
    queries |= sides * directed[layers]
    costs, firsts = np.zeros(len(ties)), np.unique(queries, return_index=True)[1]
    costs[firsts] = candidates.partner_counts(queries[firsts], overall, MOST_PARTNERS) + STRANGERS
    count = np.searchsorted(costs.cumsum(), AT_ONCE, side="right") // 2 * 2
    queries, asking = np.unique(queries[:count], return_inverse=True)
    sizes = candidates.partner_counts(queries, overall, MOST_PARTNERS)
    return _Questions(ties[:count], asking, codes.nodes[sources[:count]] % FOLDS, queries, sizes)


def _sample(past: Past, outcome: Outcome, codes: Task) -> Task:
    rates = task("rates", _rates, past.survey, outcome.counts)
    sizes, of_ties, of_pairs = (task("rates", np.take, rates, row, 0) for row in range(3))
    known = drawn_from_pairs(past, of_pairs, outcome.stream("candidates"), codes)
    new = candidates.new_ties(past, np.arange(past.layout.shape[1]))
    parts = outcome.sample(of_ties, "ties"), known, new
    return task("sample", _drawn, *parts, sizes, of_pairs, outcome.stream("new"), codes)


def _rates(survey: Survey, counts: Ints) -> Floats:
    """By layer: how many candidates to draw, and the rates for its ties and for its pairs."""
    possible = survey.pairs * (1 + survey.succession.directed)
    sizes = np.maximum(_PER_TIE * counts.astype(np.float64), _LEAST_IN_LAYER * (counts > 0))
    sizes = np.maximum(sizes, survey.layers_share(_LEAST))
    needed = np.minimum(sizes, np.maximum(possible, counts))
    if needed.sum() > _MOST:
        sizes = needed * _MOST / 3 / needed.sum()  # Ties, pairs and strangers each get a share.
    of_pairs = np.where(sizes >= possible, _CERTAIN, sizes / np.maximum(survey.volumes, 1e-30))
    return np.array([sizes, sizes / np.maximum(counts, 1), of_pairs])


def _drawn(
    real: Ints, known: Ints, new: Ints, sizes: Floats, of_pairs: Floats, stream: int, codes: Codes
) -> _Sample:
    rates = np.minimum(sizes / np.maximum(np.bincount(layer_of(new), minlength=len(sizes)), 1), 1)
    return _Sample(
        real, distinct([known, thinned(new, rates, stream, codes)]), new, of_pairs, rates
    )


def _all_of(answers: Answers, sample: _Sample) -> Ints:
    return distinct([answers.ties, sample.real, sample.drawn])


def _scored(features: Features, trees: bytes, names: list[str]) -> list[Array]:
    return [probabilities(trees, features), *map(features.of_pair, names)]


def _marked(
    ties: Ints,
    of_model: list[Array],
    of_own_layer: list[Array],
    happened: Bools,
    counts: Ints,
    questions: _Questions,
    answers: Answers,
    sample: _Sample,
) -> Trial:
    (model, guesses), (own_layer, last_weights, freshness) = of_model, of_own_layer
    every = np.ones(len(ties), bool)
    forecasts = [
        _Forecast(model, model, every),
        _Forecast(own_layer, own_layer, every),
        _Forecast(last_weights, np.ones(len(ties)), freshness == 1),
    ]
    weights, layers = _weights(ties, guesses, happened, counts, sample), len(counts)
    rows = np.searchsorted(ties, answers.ties)[answers.places]
    keys = answers.queries << 32 | rows
    wanted = questions.asking << 32 | np.searchsorted(ties, questions.ties)
    is_found = is_among(questions.ties, ties) & is_among(wanted, keys)
    places = np.searchsorted(keys, wanted[is_found])
    cells = layer_of(questions.ties) * FOLDS + questions.folds
    ranks, precision, calibration = [], [], []
    for order, chances, is_candidate in forecasts:
        found, own = np.zeros(len(rows)), is_candidate[rows]
        ranked = answers.queries[own], order[rows[own]], happened[rows[own]]
        found[own] = scores.reciprocal_ranks(*ranked)
        ranks.append(np.bincount(cells[is_found], found[places], layers * FOLDS))
        own = is_candidate & (weights > 0)
        truth = happened[own], weights[own], layers
        precision.append(scores.precision_sums(layer_of(ties[own]), order[own], *truth))
        calibration.append(scores.calibration_sums(layer_of(ties[own]), chances[own], *truth))
    return Trial(
        counts,
        np.bincount(cells, minlength=layers * FOLDS).reshape(layers, FOLDS).astype(np.float64),
        np.stack(ranks, -1).reshape(layers, FOLDS, -1).astype(np.float64),
        np.stack(precision, -1),
        np.stack(calibration, 2),
    )


def _weights(ties: Ints, guesses: Array, happened: Bools, counts: Ints, sample: _Sample) -> Floats:
    """How many candidates each of these ties stands for. It is 0 for one outside the sample."""
    layers, is_new = layer_of(ties), is_among(ties, sample.new)
    of_pairs = -np.expm1(-sample.pair_rates[layers] * guesses)
    chances = of_pairs + (1 - of_pairs) * is_new * sample.new_rates[layers]
    weights = np.zeros(len(ties))
    np.divide(1, chances, out=weights, where=is_among(ties, sample.drawn) & ~happened)
    per_tie = counts / np.maximum(np.bincount(layer_of(sample.real), minlength=len(counts)), 1)
    return np.where(is_among(ties, sample.real) & (chances > 0), per_tie[layers], weights)
