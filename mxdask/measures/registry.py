"""Every measure that takes a network and returns a Dataset, for the command line and for sweeps."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import xarray as xr

from mxdask.measures.centrality.functional import check_functional_pagerank, functional_pagerank
from mxdask.measures.centrality.multirank import check_multirank, multirank
from mxdask.measures.centrality.pagerank import (
    check_chain,
    check_pagerank,
    multiplex_pagerank,
    pagerank,
)
from mxdask.measures.centrality.random_walk import check_random_walk, random_walk
from mxdask.measures.centrality.versatility import check_versatility, versatility
from mxdask.measures.descriptive.correlations import layer_correlations
from mxdask.measures.descriptive.degrees import degrees
from mxdask.measures.descriptive.participation import check_participation, participation
from mxdask.measures.forecast.backtest import backtest, check_backtest
from mxdask.measures.information.change_points import change_points_dataset, check_change_points
from mxdask.measures.information.decomposition import check_decomposition, decompose_influence
from mxdask.measures.information.iinf import (
    check_iinf,
    check_mutual_information,
    iinf,
    mutual_information,
)
from mxdask.measures.information.pair_states import check_pair_states, pair_states
from mxdask.measures.information.timing.lead_lag import check_lead_lag, lead_lag
from mxdask.measures.structure.communities import check_communities, communities, couples_snapshots
from mxdask.measures.structure.ensembles.options import check_ensemble
from mxdask.measures.structure.reducibility import check_reducibility, reducibility
from mxdask.measures.structure.similarity import (
    check_feature_relevance,
    feature_relevance,
    layer_similarity,
)


class Measure(NamedTuple):
    function: Callable[..., xr.Dataset]
    # What the function calls first to check its options. A sweep calls it before any job runs, with
    # the layout and every option by keyword, and refuses the plan if it raises ``OptionError``.
    check: Callable[..., object] | None = None
    version: int = 1  # Raise it when the same call gives other values, so that sweeps redo them.
    # What a sweep can keep after an append: the values of each "snapshot", if they depend on it
    # alone; or the "counts", if the measure gets them from ``count_tables``.
    keeps: Literal["snapshot", "counts"] | None = None
    # Given every option by keyword: whether the snapshots bear on each other, so that none is kept.
    couples_snapshots: Callable[..., bool] = lambda **options: False
    # Options that came after sweeps were first saved. Left at None, they change no job's token.
    later_options: tuple[str, ...] = ()


MEASURES = {
    measure.function.__name__: measure
    for measure in (
        Measure(backtest, check_backtest),
        Measure(change_points_dataset, check_change_points),
        Measure(
            communities,
            check_communities,
            version=3,
            keeps="snapshot",
            couples_snapshots=couples_snapshots,
        ),
        Measure(decompose_influence, check_decomposition, keeps="counts"),
        Measure(degrees, keeps="snapshot"),
        Measure(feature_relevance, check_feature_relevance, version=2, keeps="snapshot"),
        Measure(functional_pagerank, check_functional_pagerank, keeps="snapshot"),
        Measure(iinf, check_iinf, version=2, keeps="counts"),
        Measure(layer_correlations, keeps="snapshot"),
        Measure(layer_similarity, check_ensemble, version=3, keeps="snapshot"),
        Measure(lead_lag, check_lead_lag),
        Measure(
            multiplex_pagerank, check_chain, keeps="snapshot", later_options=("personalization",)
        ),
        Measure(multirank, check_multirank, keeps="snapshot"),
        Measure(mutual_information, check_mutual_information, version=2, keeps="counts"),
        Measure(pagerank, check_pagerank, keeps="snapshot", later_options=("personalization",)),
        Measure(pair_states, check_pair_states),
        Measure(participation, check_participation, keeps="snapshot"),
        Measure(random_walk, check_random_walk, keeps="snapshot"),
        Measure(reducibility, check_reducibility, keeps="snapshot"),
        Measure(versatility, check_versatility, keeps="snapshot"),
    )
}
