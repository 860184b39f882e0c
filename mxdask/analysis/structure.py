"""For ``analyze``: how many layers to compare, and which attributes the communities follow."""

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Floats, Ints
from mxdask.kernels.random import stream_for
from mxdask.measures.results import Variable
from mxdask.measures.structure.communities import NO_COMMUNITY
from mxdask.multiplex import Multiplex

_MOST_LAYERS = 30
_MOST_EDGES_SCORED = 50_000_000  # In a draw: every layer is scored with every layer's communities.
_SAMPLED_NODES = 10_000
_SHUFFLES, _FIRST_SHUFFLES = 999, 99
_LEAST_ASSOCIATION = 0.1

_CHECKS = {
    "association": Variable("adjusted mutual information with the nodes' main communities"),
    "p_value": Variable("p-value against shuffles of the attribute"),
    "follows": Variable("whether the communities follow the attribute", dtype=np.bool_),
}


def affordable_layers(static: Multiplex) -> int:
    """How many of the largest layers to compare. Two always are."""
    sizes = static.summary.layers.edges.nlargest(_MOST_LAYERS).to_numpy()
    return max(int((sizes.cumsum() * np.arange(1, len(sizes) + 1) <= _MOST_EDGES_SCORED).sum()), 2)


def main_communities(result: xr.Dataset) -> Ints:
    """By node, the community that it has in most layers; in a tie, that of the first."""
    labels = result.community.transpose("layer", "node").to_numpy()
    votes = np.array([(labels == row).sum(axis=0) * (row != NO_COMMUNITY) for row in labels])
    return np.asarray(labels[votes.argmax(axis=0), np.arange(labels.shape[1])])


def check_attributes(communities: xr.Dataset, attributes: pd.DataFrame, seed: int) -> xr.Dataset:
    """Test each attribute against its own shuffles among the nodes.

    A node counts once, as its communities in different layers are no separate evidence. An
    attribute with more values than half its nodes names them and does not group them, so it is
    not tested.
    """
    main = main_communities(communities)
    active, rows = np.flatnonzero(main != NO_COMMUNITY), []
    for name, column in attributes.items():
        rng = np.random.default_rng(stream_for(seed, name))
        known = active[column.notna().to_numpy()[active]]
        known = rng.choice(known, min(len(known), _SAMPLED_NODES), replace=False)
        values, distinct = pd.factorize(column.iloc[known].map(str))
        groups = pd.factorize(main[known])[0]
        is_grouping = 1 < len(distinct) <= len(known) / 2 and groups.any()
        rows.append(_association(groups, values, rng) if is_grouping else (np.nan, np.nan))
    association, p_value = np.array(rows).T
    follows = (p_value <= 1 / (_SHUFFLES + 1)) & (association >= _LEAST_ASSOCIATION)
    found = zip(_CHECKS.items(), (association, p_value, follows), strict=True)
    return xr.Dataset(
        {name: ("attribute", values, kind.attrs) for (name, kind), values in found},
        {"attribute": np.array([str(name) for name in attributes], object)},
        {"seed": seed},
    )


def _entropy(values: Ints) -> float:
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float(-shares @ np.log(shares))


def _association(groups: Ints, values: Ints, rng: np.random.Generator) -> tuple[float, float]:
    """0 for what shuffles give, and 1 if either decides the other; and the p-value."""
    rows, entropies = groups * (values.max() + 1), (_entropy(groups), _entropy(values))
    observed = sum(entropies) - _entropy(rows + values)
    shuffled: Floats = np.empty(0)
    for count in (_FIRST_SHUFFLES, _SHUFFLES - _FIRST_SHUFFLES):
        joint = [_entropy(rows + rng.permutation(values)) for _ in range(count)]
        shuffled = np.append(shuffled, sum(entropies) - np.array(joint))
        if reached := int((shuffled >= observed - 1e-12).sum()):
            break
    room = max(min(entropies) - shuffled.mean(), 1e-9)
    return (observed - shuffled.mean()) / room, (reached + 1) / (len(shuffled) + 1)
