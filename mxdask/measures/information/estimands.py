"""What mutual information or IINF compares: which cells, over which pairs of nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.checks import blaming, one_of, whole_number
from mxdask.errors import InputError, LimitError, OptionError
from mxdask.measures.information.contingency import Comparison, Scope
from mxdask.network.layout import Layout
from mxdask.network.timeline import period_numbers, time_text

Universe: TypeAlias = Literal["all", "active"]

MAX_CONDITIONS = 12


@dataclass(frozen=True)
class Estimand:
    comparison: Comparison
    scope: Scope
    parameters: dict[str, Any]
    symmetric: bool

    @cached_property
    def tested(self) -> Bools:
        """By [source, target]: the distinct tests of one step. Made only after the check of size.

        A layer that is itself a condition has nothing to tell by definition, and is no test. Nor is
        the layer ``within``, which is constant among its own edges.
        """
        sources, targets = (cells[0] for cells in self.comparison)
        tested = ~np.tri(len(sources), dtype=bool) if self.symmetric else np.True_
        for member in targets.T:
            tested = tested & (sources[:, None] != member)
        return np.asarray(tested & (targets[:, :1] != targets[:, 1:]).all(axis=1))


def mutual_estimand(
    layout: Layout, condition_on: Sequence[Any], universe: str, within: Any
) -> Estimand:
    conditions, given = _conditions(layout, condition_on)
    if len(conditions) > MAX_CONDITIONS:
        raise LimitError(f"condition_on may name {MAX_CONDITIONS} layers at most.")
    cells = layout.cells()
    members = [layout.cells(None, np.full(layout.shape[1], layer)) for layer in conditions]
    comparison = Comparison(cells, np.stack([cells, *members], axis=2))
    parameters = {"measure": "mutual_information", "condition_on": given}
    estimand = Estimand(comparison, Scope(), parameters, True)
    return _restricted(layout, estimand, universe, within, member=0)


def influence_estimand(
    layout: Layout, lag: int, history: int, condition_on: Sequence[Any], universe: str, within: Any
) -> Estimand:
    lag, history = whole_number("lag", lag, least=1), whole_number("history", history, least=1)
    conditions, given = _conditions(layout, condition_on)
    comparison = influence_comparison(layout, lag, history, conditions)
    parameters = {"measure": "iinf", "lag": lag, "history": history, "condition_on": given}
    estimand = Estimand(comparison, Scope(), parameters, False)
    return _restricted(layout, estimand, universe, within, member=1)


def _conditions(layout: Layout, condition_on: Sequence[Any]) -> tuple[Ints, list[Any]]:
    """The positions and labels of the layers to condition on."""
    with blaming("condition_on"):
        positions = np.unique(layout.layer_positions(condition_on))
    return positions, layout.layers[positions].tolist()


def influence_comparison(layout: Layout, lag: int, history: int, conditions: Ints) -> Comparison:
    snapshots, reach = layout.shape[0], max(lag, history)
    if not layout.timeline.is_series or snapshots <= reach:
        cure = "Read it with a time column" if snapshots == 1 else "Lower lag or history"
        raise InputError(
            f"IINF needs at least {reach + 1} snapshots, and this network has {snapshots}. "
            f"{cure}, give a shorter period, or use mutual_information."
        )
    check_equal_steps(layout)
    if history + len(conditions) > MAX_CONDITIONS:
        raise LimitError(f"history and condition_on may add up to {MAX_CONDITIONS} at most.")
    times = np.arange(reach, snapshots)
    members = [layout.cells(times - back) for back in range(history + 1)]
    members += [layout.cells(times - 1, np.full(layout.shape[1], layer)) for layer in conditions]
    return Comparison(layout.cells(times - lag), np.stack(members, axis=2))


def check_equal_steps(layout: Layout) -> None:
    """Refuse periods selected so that some steps are longer than others, yet all look alike."""
    timeline = layout.timeline
    if timeline.period is None:  # The snapshots are then whatever times there are.
        return
    steps = np.diff(period_numbers(timeline.labels.to_numpy(), timeline.period))
    if len(steps) and steps.max() > steps.min():
        before, after = map(time_text, timeline.labels[steps.argmax() :][:2])
        raise InputError(
            f"The selected snapshots jump from {before} to {after}, so their steps differ in "
            "length. Measure the whole series and select times from the result, or select evenly "
            "spaced snapshots."
        )


def one_layer(layout: Layout, name: str, label: Any) -> int:
    """The position of the layer that an argument names."""
    positions = layout.layer_positions(label)
    if len(positions) != 1:
        raise OptionError(f"{name} must name one layer, not {label!r}.")
    return int(positions[0])


def _restricted(
    layout: Layout, estimand: Estimand, universe: str, within: Any, member: int
) -> Estimand:
    """Narrow the samples. The layer ``within`` is read in the snapshot of the given member."""
    active = one_of("universe", universe, get_args(Universe)) == "active"
    comparison = estimand.comparison
    parameters = {**estimand.parameters, "universe": universe}
    if within is not None:
        with blaming("within"):
            layer, (sources, targets) = one_layer(layout, "within", within), comparison
        cells = layout.cell_at(layout.times_of(targets[:, :, member]), layer)
        comparison = Comparison(sources, np.dstack([targets, cells]))
        parameters["within"] = layout.layers.tolist()[layer]
    return Estimand(comparison, Scope(within is not None, active), parameters, estimand.symmetric)
