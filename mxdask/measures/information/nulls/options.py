"""The options of a test against a null, checked and turned into positions."""

from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from mxdask.arrays import Bools, Ints
from mxdask.checks import MAX_PERMUTATIONS, as_list, blaming, listing, one_of, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.execution.settings import setting
from mxdask.measures.information.estimands import Estimand, one_layer
from mxdask.measures.information.nulls.shifts import LEAST_SHIFTS, own_time_shift
from mxdask.measures.layer_sizes import check_layer_sizes
from mxdask.measures.node_values import class_numbers, node_values
from mxdask.measures.results import check_result_size
from mxdask.network.layout import Layout

Null: TypeAlias = Literal["degree", "relabel", "shift"]
NULLS = get_args(Null)


class NullOptions(NamedTuple):
    """As the user gave them."""

    null: str | None
    strata: Any
    permutations: int | None
    seed: int
    pairs: Any
    stop_early: bool
    keep_draws: bool


class NullTest(NamedTuple):
    null: str
    groups: Ints | None  # By node, in sorted order.
    draws: int
    seed: int
    wanted: Bools  # By [source, target].
    pooled: bool
    stop_early: bool
    keep_draws: bool

    @property
    def parameters(self) -> dict[str, Any]:
        stated = {"null": self.null, "permutations": self.draws, "tests": int(self.wanted.sum())}
        if self.null == "shift":
            return stated
        strata = None if self.groups is None else int(self.groups.max()) + 1
        return {**stated, "seed": self.seed, "strata": strata}


def default_draws(tests: int) -> int:
    """Enough for one finding among this many tests to survive Benjamini–Hochberg at 5%."""
    return min(max(199, 20 * tests), 9_999)


def size_limit(null: str) -> str:
    """The setting that bounds a layer's edges. Rewiring takes more memory than relabelling."""
    names = ["ensemble-edges", "rewiring-edges"] if null == "degree" else ["ensemble-edges"]
    return min(names, key=setting)


def null_test(
    layout: Layout, estimand: Estimand, pooled: bool, options: NullOptions
) -> NullTest | None:
    """The test that the options ask for, if any. Refuses before any counting."""
    if options.null is None:
        stray = _given(options, "strata", "permutations", "pairs", "keep_draws")
        if stray:
            raise OptionError(f"{stray} belongs to a test. Give null too: {listing(NULLS)}.", stray)
        return None
    null, steps = one_of("null", options.null, NULLS), len(estimand.comparison.sources)
    with blaming("pairs"):
        wanted = _wanted(layout, estimand, options.pairs)
    if null == "shift":
        _check_shift(options, pooled, estimand)
        draws = steps - 1
    else:
        given = options.permutations
        draws = default_draws(int(wanted.sum())) if given is None else given
        whole_number("permutations", draws, least=1, limit=MAX_PERMUTATIONS)
        _check_sizes(layout, estimand, wanted, size_limit(null))
    if options.keep_draws:
        size = 8.0 * wanted.size * draws * (1 if pooled else steps)
        check_result_size(size, "Select the layers and times whose draws you want to keep.")
    groups = None
    if options.strata is not None:
        groups = class_numbers(node_values(layout, "strata", options.strata)).astype(np.int64)
    seed = whole_number("seed", options.seed, least=0)
    flags = bool(pooled), bool(options.stop_early), bool(options.keep_draws)
    return NullTest(null, groups, int(draws), seed, wanted, *flags)


def _given(options: NullOptions, *names: str) -> str | None:
    values = options._asdict()
    return next((n for n in names if values[n] is not None and values[n] is not False), None)


def _check_shift(options: NullOptions, pooled: bool, estimand: Estimand) -> None:
    if not pooled:
        raise OptionError('null="shift" tests the whole series at once. Pass pooled=True.', "null")
    stray = _given(options, "strata", "permutations")
    if stray:
        raise OptionError(
            f'null="shift" tries every shift of whole layers. Leave out {stray}.', "null"
        )
    steps = len(estimand.comparison.sources)
    least = 1 + LEAST_SHIFTS + (own_time_shift(estimand) is not None)
    if steps < least:
        raise InputError(
            f'null="shift" needs at least {least} steps to reach p = 0.05, and this series has '
            f'{steps}. Use a shorter period, or null="degree".'
        )


def _wanted(layout: Layout, estimand: Estimand, pairs: Any) -> Bools:
    if pairs is None:
        return estimand.tested
    wanted = np.zeros_like(estimand.tested)
    for pair in as_list(pairs):
        labels = as_list(pair)
        if len(labels) != 2:
            raise OptionError(f'pairs must be a list such as [("a", "b")], but holds {pair!r}.')
        ends = [one_layer(layout, "Each half of a pair", label) for label in labels]
        source, target = sorted(ends) if estimand.symmetric else ends
        if not estimand.tested[source, target]:
            raise OptionError(
                f"The pair {listing(labels)} is no test: a layer is compared with itself or with "
                "a condition. Leave it out of pairs."
            )
        wanted[source, target] = True
    if not wanted.any():
        raise OptionError("pairs is empty. List at least one pair, or leave it out to test all.")
    return wanted


def _check_sizes(layout: Layout, estimand: Estimand, wanted: Bools, limit: str) -> None:
    sources, targets = estimand.comparison
    cells = np.union1d(sources[:, wanted.any(axis=1)], targets[:, wanted.any(axis=0)])
    if layout.planned_edges(cells).max(initial=0) > setting(limit):
        used = np.isin(np.arange(layout.shape[1]), layout.layers_of(cells))
        chosen = layout.with_layers(layout.layers[used], np.where(used, used.cumsum() - 1, -1))
        cure = 'Leave it out of pairs, or use null="shift".'
        check_layer_sizes(chosen, limit, "A null ensemble", cure)
