"""``mx.fit_forecast``, and the model that it gives."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mxdask.arrays import Ints, matches
from mxdask.checks import counted, listing, path_text, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.kernels.forecast.ties import CHANNEL_BITS, IN, OUT, ends_of, layer_of
from mxdask.measures.forecast import saving
from mxdask.measures.forecast.checks import whole_snapshots
from mxdask.measures.forecast.outcomes import codes_of
from mxdask.measures.forecast.past import Memory, Past
from mxdask.measures.forecast.predicting import Ranked, top_of_layers, top_of_queries
from mxdask.measures.forecast.training import fitted
from mxdask.multiplex import Multiplex, layout_of
from mxdask.network.layout import Layout
from mxdask.network.subnetwork import known_positions
from mxdask.network.timeline import Period, time_text
from mxdask.version import __version__


@dataclass(frozen=True, repr=False)
class ForecastModel:
    """Gives the probabilities of a network's next ties. ``mx.fit_forecast`` makes one.

    It holds no nodes or edges, only what it learnt of how ties follow earlier ones.

    Attributes:
        layers: The layers that it was fitted on.
        directed: Whether each is directed.
        period: The length of a snapshot, if the network was read with one.
    """

    layers: list[Any]
    directed: list[bool]
    period: Period | None
    memory: Memory
    trees: bytes

    def __repr__(self) -> str:
        half_lives = ", ".join(f"{value:.3g}" for value in self.memory.half_lives)
        layers = counted(len(self.layers), "layer")
        return f"ForecastModel: {layers}, half-lives of {half_lives} snapshots"

    def predict(
        self,
        net: Multiplex,
        *,
        top: int = 100,
        sources: Iterable[tuple[Any, Any]] | None = None,
        targets: Iterable[tuple[Any, Any]] | None = None,
    ) -> pd.DataFrame:
        """The likeliest ties in the snapshot after a network's last: by default, each layer's.

        The table has ``layer``, ``source``, ``target`` and ``probability``, likeliest first within
        each layer or node. A probability is that of the tie itself, however it was asked for, so a
        node's need not add up to 1. If the last period is partial, it is left out with a warning,
        and the forecast is for that period.

        Args:
            net: Any network with the model's layers, such as a later one. It is not fitted on.
            top: How many ties for each layer or node. There are fewer if the candidates run out.
            sources: Pairs (layer, node), to ask whom each node will have a tie to.
            targets: The same, to ask who will have a tie to it.

        >>> import mxdask as mx
        >>> net = mx.generate(nodes=50, layers=["talk", "work"], snapshots=4, directed=True)
        >>> found = mx.fit_forecast(net).predict(net, sources=[("talk", 7)], top=2)
        >>> found[["layer", "source"]].values.tolist()
        [['talk', 7], ['talk', 7]]
        """
        layout, top = self._in_own_order(layout_of(net)), whole_number("top", top, least=1)
        stop, timeline = whole_snapshots(layout), layout.timeline
        asked = {
            OUT: _queries(layout, "sources", sources),
            IN: _queries(layout, "targets", targets),
        }
        if stop < len(timeline):
            warnings.warn(
                f"The data covers only part of the last period, {time_text(timeline.labels[-1])}. "
                "That part is left out, and the forecast is for the whole period.",
                stacklevel=2,
            )
        past = Past(layout, stop, self.memory).persisted()
        if sources is None and targets is None:
            found = top_of_layers(past, self.trees, top)
            table = _table(layout, found, *ends_of(found.ties))
        else:
            table = self._answers(past, top, asked)
        table.attrs = {
            "measure": "forecast",
            "after": time_text(timeline.labels[stop - 1]),
            "mxdask_version": __version__,
        }
        return table

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model as one JSON file, which ``mx.open_forecast`` opens.

        Args:
            path: A file, or a URL such as ``s3://bucket/model.json``.
            overwrite: Whether to replace what is there.
        """
        fields = vars(self) | {"memory": self.memory._asdict(), "trees": self.trees.decode()}
        saving.write_model(fields, path_text("path", path), overwrite)

    def _answers(self, past: Past, top: int, asked: dict[int, Ints]) -> pd.DataFrame:
        layout, queries = past.layout, np.concatenate(list(asked.values()))
        sides = np.repeat(list(asked), [len(own) for own in asked.values()])
        queries |= sides * layout.directed[layer_of(queries)]
        ordered, places = np.unique(queries, return_inverse=True)
        found = Ranked(ordered, ordered, np.zeros(0))
        if len(ordered):
            found = top_of_queries(past, self.trees, top, ordered)
        # Back to the order in which they were asked.
        rows, counts = matches(found.groups, places)
        found = Ranked._make(field[rows] for field in found)
        nodes, is_source = (
            np.repeat(queries >> CHANNEL_BITS, counts),
            np.repeat(sides == OUT, counts),
        )
        partners = np.add(*ends_of(found.ties)) - nodes
        ends = np.where(is_source, [nodes, partners], [partners, nodes])
        is_first = ~pd.DataFrame({"tie": found.ties, "source": ends[0]}).duplicated().to_numpy()
        return _table(layout, Ranked(*(field[is_first] for field in found)), *ends[:, is_first])

    def _in_own_order(self, layout: Layout) -> Layout:
        places = {str(label): place for place, label in enumerate(self.layers)}
        theirs = {str(label): label for label in layout.layers.tolist()}
        if missing := [label for label in self.layers if str(label) not in theirs]:
            raise InputError(
                f"The network lacks the model's layers {listing(missing)}. Read it together with "
                "data that has them, or fit a model on its own layers."
            )
        if extra := [label for text, label in theirs.items() if text not in places]:
            raise InputError(
                f"The model was not fitted on the layers {listing(extra)}. Leave them out with "
                "net.sel(layer=model.layers), or fit it again."
            )
        labels = pd.Index([theirs[text] for text in places])
        layout = layout.with_layers(labels, np.array([places[text] for text in theirs]))
        if len(other := labels[layout.directed != self.directed]):
            raise InputError(
                f"The layers {listing(other.tolist())} are directed in only one of the model and "
                "the network. Read both with the same directed=."
            )
        period = layout.timeline.period
        if None not in (period, self.period) and period != self.period:
            raise InputError(
                f"The model was fitted with period={self.period!r}, and this network has "
                f"period={period!r}. Read both with the same."
            )
        return layout


def fit_forecast(net: Multiplex) -> ForecastModel:
    """Learn from a network's own history which ties come next, both new ones and repeats.

    Boosted trees weigh a pair's past in the layer and in the others, both ways; its weights; how
    busy its nodes are; and their shared neighbours. The time scales follow from the length of the
    series. Self-loops and a partial last period are left out. ``backtest`` tests the model.

    Args:
        net: A network with at least three snapshots.

    >>> import mxdask as mx
    >>> net = mx.generate(nodes=50, layers=["talk", "work"], snapshots=4)
    >>> mx.fit_forecast(net).predict(net, top=1).layer.tolist()
    ['talk', 'work']
    """
    layout = layout_of(net)
    memory, (trees,) = fitted(layout, whole_snapshots(layout), codes_of(layout))
    layers, directed = layout.layers.tolist(), layout.directed.tolist()
    return ForecastModel(layers, directed, layout.timeline.period, memory, trees)


def open_forecast(path: str | os.PathLike[str]) -> ForecastModel:
    """The model that ``ForecastModel.save`` wrote. The file is data, and no code in it is run.

    >>> import mxdask as mx, tempfile
    >>> model = mx.fit_forecast(mx.generate(nodes=50, snapshots=4))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/model.json")
    ...     mx.open_forecast(f"{folder}/model.json") == model
    True
    """
    fields = saving.read_model(path_text("path", path))
    fields["memory"] = Memory(tuple(fields["memory"]["half_lives"]), fields["memory"]["partners"])
    fields["trees"] = fields["trees"].encode()
    return ForecastModel(**fields)


def _queries(layout: Layout, name: str, given: Any) -> Ints:
    """Queries with no side, in the order given."""
    if isinstance(given, pd.DataFrame):
        given = given.itertuples(index=False)
    pairs = [] if given is None else list(given) if isinstance(given, Iterable) else [given]
    for pair in pairs:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise OptionError(
                f"{name} must be a list of pairs (layer, node), and {pair!r} is no such pair.", name
            )
    layers = layout.layer_positions([layer for layer, _ in pairs])
    positions = known_positions(layout.nodes, [node for _, node in pairs], name)
    return np.asarray(positions.astype(np.int64) << CHANNEL_BITS | layers << 1)


def _table(layout: Layout, found: Ranked, sources: Ints, targets: Ints) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "layer": layout.layers[layer_of(found.ties)],
            "source": layout.nodes[sources],
            "target": layout.nodes[targets],
            "probability": found.probabilities,
        }
    )
