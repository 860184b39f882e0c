"""The features of some possible ties: from the shards that hold their pairs, and from the nodes."""

from typing import NamedTuple

import numpy as np

from mxdask.arrays import Array, Bools, Ints
from mxdask.execution.tasks import Task, inline, task
from mxdask.kernels.forecast.histories import SCALES, Decay, Histories
from mxdask.kernels.forecast.node_features import NODE_FEATURES, node_features
from mxdask.kernels.forecast.nodes import NodeTable
from mxdask.kernels.forecast.pair_features import PAIR_FEATURES, pair_features
from mxdask.kernels.forecast.ties import layer_of
from mxdask.measures.forecast.past import Past, Survey

_LONG = f"rate_{SCALES - 1}"
# Trees are poor at dividing one feature by another.
_RATIOS = {
    "own_of_source": (f"own_{_LONG}", f"layer_source_{_LONG}"),
    "own_of_target": (f"own_{_LONG}", f"layer_target_{_LONG}"),
    "others_of_source": (f"others_{_LONG}", f"overall_source_{_LONG}"),
    "others_of_target": (f"others_{_LONG}", f"overall_target_{_LONG}"),
    "layer_of_source": (f"layer_source_{_LONG}", f"overall_source_{_LONG}"),
    "layer_of_target": (f"layer_target_{_LONG}", f"overall_target_{_LONG}"),
}
FEATURES = (*PAIR_FEATURES, *NODE_FEATURES, *_RATIOS, "persistence", "reciprocity", "guess")
COLUMN = {name: column for column, name in enumerate(FEATURES)}


class Features(NamedTuple):
    """The features of some ties, in the parts that tasks gave: each the places of some ties, and
    their values. They are joined a few ties at a time, which halves the memory."""

    ties: Ints
    of_pairs: list[tuple[Ints, Array]]
    of_nodes: list[tuple[Ints, Array]]
    survey: Survey

    def table(self, start: int = 0, stop: int | None = None) -> Array:
        """By [tie, feature], for a range of the ties."""
        layers, chances = layer_of(self.ties[start:stop]), self.survey.succession.chances
        table = np.zeros((len(layers), len(FEATURES)), np.float32)
        for first, parts in (0, self.of_pairs), (len(PAIR_FEATURES), self.of_nodes):
            for places, values in parts:
                own = slice(*np.searchsorted(places, [start, start + len(table)]))
                table[places[own] - start, first : first + values.shape[1]] = values[own]
        columns = dict(zip(FEATURES, table.T, strict=True))
        for name, (part, whole) in _RATIOS.items():
            np.divide(columns[part], columns[whole], out=columns[name], where=columns[whole] > 0)
        columns["persistence"][:] = chances[layers, 2 * layers, 0]
        columns["reciprocity"][:] = chances[layers, 2 * layers + 1, 0]
        columns["guess"][:] = columns["pair_guess"] + columns["stranger_guess"]
        return table

    def of_pair(self, name: str) -> Array:
        """One of ``PAIR_FEATURES``, for every tie."""
        found = np.zeros(len(self.ties), np.float32)
        for places, values in self.of_pairs:
            found[places] = values[:, COLUMN[name]]
        return found


def features_of(past: Past, ties: Task) -> Task:
    """An inline task for the ``Features`` of sorted, distinct ties."""
    directed = past.layout.directed
    of_pairs = [
        task("pair-features", _of_pairs, histories, ties, past.decay, past.survey)
        for histories in past.histories
    ]
    of_nodes = [
        task("node-features", _of_nodes, ties, layers, table, past.overall, directed)
        for layers, table in past.tables
    ]
    return inline(Features, ties, of_pairs, of_nodes, past.survey)


def in_layers(ties: Ints, layers: range) -> Ints:
    """The places of the ties, or queries, that are in these layers."""
    own = layer_of(ties)
    return np.flatnonzero((own >= layers.start) & (own < layers.stop))


def _of_pairs(histories: Histories, ties: Ints, decay: Decay, survey: Survey) -> tuple[Ints, Array]:
    return pair_features(histories, ties, decay, survey.succession)


def _of_nodes(
    ties: Ints, layers: range, table: NodeTable, overall: NodeTable, directed: Bools
) -> tuple[Ints, Array]:
    places = in_layers(ties, layers)
    return places, node_features(ties[places], table, overall, directed)
