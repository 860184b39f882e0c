"""What a generated network has planted in it, checked and labelled."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Ints
from mxdask.checks import LabelFinder, as_list, finite_number, whole_number
from mxdask.errors import OptionError
from mxdask.kernels.edges.planting import communities_of
from mxdask.network.timeline import MAX_SNAPSHOTS


class Coupling(NamedTuple):
    """A share ``strength`` of the target's new edges copy the source's, ``delay`` steps late."""

    source: Any
    target: Any
    strength: float = 0.5
    delay: int = 1


class Merger(NamedTuple):
    """From ``time`` on, the source's edges belong to the target, and the source has none."""

    source: Any
    target: Any
    time: int


@dataclass(frozen=True, eq=False)
class Planted:
    """The truth about a generated network."""

    couplings: tuple[Coupling, ...]
    mergers: tuple[Merger, ...]
    layers: pd.Index
    node_count: int
    community_count: int
    partitions: Ints  # By layer, the random stream of its communities.

    @property
    def communities(self) -> xr.DataArray:
        """Each node's community, by (layer, node). It suits ``layer_similarity(features=)``."""
        rows = [communities_of(self.node_count, p, self.community_count) for p in self.partitions]
        coordinates = {"layer": self.layers.to_numpy(), "node": np.arange(self.node_count)}
        return xr.DataArray(np.stack(rows), coordinates, ("layer", "node"), name="community")

    def notes(self) -> list[str]:
        return [
            *(
                f"Planted: {c.source} drives {c.target} (strength {c.strength:g}, delay {c.delay})."
                for c in self.couplings
            ),
            *(f"Planted: {m.source} merges into {m.target} at {m.time}." for m in self.mergers),
        ]


def share(name: str, value: Any) -> float:
    return finite_number(name, value, least=0, most=1)


def checked_couplings(given: Sequence[Any], layers: pd.Index) -> tuple[Coupling, ...]:
    checked_delay = partial(whole_number, "delay", least=1, limit=MAX_SNAPSHOTS)
    couplings = tuple(
        Coupling(source, target, share("strength", strength), checked_delay(delay))
        for source, target, strength, delay in _events(Coupling, given, layers)
    )
    for target in {coupling.target for coupling in couplings}:
        if sum(each.strength for each in couplings if each.target == target) > 1 + 1e-9:
            raise OptionError(f"The strengths of the couplings into {target!r} add up to over 1.")
    return couplings


def checked_mergers(given: Sequence[Any], layers: pd.Index, snapshots: int) -> tuple[Merger, ...]:
    """In order of time."""
    mergers = [
        Merger(source, target, whole_number("A merger's time", time, least=1))
        for source, target, time in _events(Merger, given, layers)
    ]
    mergers.sort(key=lambda merger: merger.time)
    gone: set[Any] = set()
    for source, target, time in mergers:
        if time >= snapshots:
            raise OptionError(f"A merger at time {time} needs snapshots={time + 1} or more.")
        for layer in gone & {source, target}:
            raise OptionError(f"Layer {layer!r} has already merged into another by time {time}.")
        gone.add(source)
    return tuple(mergers)


def _events(kind: Any, given: Sequence[Any], layers: pd.Index) -> list[Any]:
    """Tuples that begin with two layers, which may be written as text."""
    labels = layers.tolist()
    finder = LabelFinder("layer", labels)
    name, events = kind.__name__.lower(), []
    for entry in as_list(given):
        try:
            event = kind(*([entry] if isinstance(entry, str) else entry))
        except TypeError:
            form = ", ".join(kind._fields)
            raise OptionError(f"Each {name} must be a tuple ({form}), not {entry!r}.") from None
        source, target = (labels[finder.position(label)] for label in event[:2])
        if source == target:
            raise OptionError(f"A {name} needs two different layers, not {source!r} twice.")
        events.append(event._replace(source=source, target=target))
    return events
