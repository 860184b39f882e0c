"""For ``analyze``: communities and similarity of a large network, and attributes they follow."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Bools, Floats, Ints
from mxdask.errors import InputError
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_task
from mxdask.execution.tasks import add, combine, task
from mxdask.kernels.edges.renaming import flag_nodes
from mxdask.kernels.random import stream_for
from mxdask.measures.results import Variable
from mxdask.measures.structure.communities import NO_COMMUNITY, communities, rough_communities
from mxdask.measures.structure.leiden.search import SMALL_ARCS
from mxdask.measures.structure.similarity import layer_similarity
from mxdask.multiplex import Multiplex
from mxdask.network.reblocking import persisted
from mxdask.network.shard import Shard
from mxdask.network.sharding import shards

MOST_EDGES_SCORED = 6_000_000  # In a draw of similarity,
LEAST_EDGES_SCORED = 20_000  # unless that leaves a layer fewer than these.
_SAMPLES_DRAWS, _ROUGH_DRAWS = 127, 63  # More would be more precise than the sample of nodes is.
_SAMPLED_NODES = 10_000
_SHUFFLES, _FIRST_SHUFFLES = 999, 99
_LEAST_ASSOCIATION = 0.1

_CHECKS = {
    "association": Variable("adjusted mutual information with the nodes' main communities"),
    "p_value": Variable("p-value against shuffles of the attribute"),
    "follows": Variable("whether the communities follow the attribute", dtype=np.bool_),
}


def summed_communities(static: Multiplex, seed: int) -> xr.Dataset:
    """The communities of all layers as one, given in each layer where the node has an edge.

    Its graph has a vertex for each node, where coupled layers have one for each node and layer.
    """
    summed = Multiplex(persisted(static.aggregate("layer").layout))
    # Of a smaller graph, a rough search might leave a community in pieces.
    is_large = 2 * summed.layout.snapshot_edges.sum() > SMALL_ARCS
    found = (rough_communities if is_large else communities)(summed, seed=seed)
    layout = static.layout
    cells, budget = layout.cells().ravel(), edges_per_task(layout.snapshot_edges.sum())
    parts = shards(layout, cells, budget, self_loops=False)
    marked = [task("mark-nodes", _has_edge, part, len(layout.nodes)) for part in parts]
    (active,) = compute([combine("mark-nodes", add, marked)])
    labels = np.where(active, found.community.to_numpy(), NO_COMMUNITY)
    result = found.isel(layer=0, drop=True).assign_coords(layer=static.layers.to_numpy())
    result["community"] = ("layer", "node"), labels, found.community.attrs
    note = (
        "As the network is large, its layers were added up first, so a node has one group in "
        "all of them. To let it differ, give --thorough."
    )
    return result.assign_attrs(across="layer", note=note)


def _has_edge(shard: Shard, node_count: int) -> Bools:
    marks = np.zeros((len(shard), node_count), bool)
    for layer, own in enumerate(marks):
        flag_nodes(shard[layer].keys, own)
    return marks


def sampled_similarity(
    static: Multiplex,
    *,
    is_rough: Callable[[Multiplex], bool],
    permutations: int,
    seed: int,
    **options: Any,
) -> xr.Dataset:
    """``layer_similarity``. Large layers' communities are scored among a random sample of nodes.

    Every layer is scored with every layer's communities, in each draw. A sample shrinks a layer's
    thetas together, and so keeps their ratio. It has all the nodes of the small layers.
    """
    edges = static.summary.layers.edges.to_numpy()
    enough = max(MOST_EDGES_SCORED / len(edges) ** 2, LEAST_EDGES_SCORED)
    if edges.max() <= enough:
        return layer_similarity(static, permutations=permutations, seed=seed, **options)
    rough = is_rough(static)
    partitions = (rough_communities if rough else communities)(static, seed=seed)
    found = partitions.community
    lots = np.random.default_rng(stream_for(seed, "sample")).random(len(static.nodes))
    is_kept = np.zeros(len(lots), bool)
    for labels, count in zip(found.to_numpy(), edges, strict=True):
        is_kept |= (labels != NO_COMMUNITY) & (count * lots**2 < enough)  # An edge needs both ends.
    if not is_kept.any():
        raise InputError("No edge joins two nodes, so there are no communities to compare.")
    sample = Multiplex(persisted(static.sel(node=is_kept).layout))
    options |= {
        "permutations": min(permutations, _ROUGH_DRAWS if rough else _SAMPLES_DRAWS),
        "seed": seed,
    }
    result = layer_similarity(sample, features=found.isel(node=is_kept), **options)
    note = (
        f"The layers were compared among a random {len(sample.nodes):,} of the {len(lots):,} "
        f"nodes. Their groups were found among all, by the {partitions.method.capitalize()} "
        f"method, and shuffled {options['permutations']} times at most. The margins leave out the "
        "error of sampling, which may be larger. To use all nodes, give --thorough."
    )
    return result.assign_attrs(features=partitions.method, note=note)


def main_communities(result: xr.Dataset) -> Ints:
    """By node, the community that it has in most layers; in a tie, that of the first."""
    labels = result.community.transpose("layer", "node").to_numpy()
    main = labels.max(axis=0)
    torn = np.flatnonzero(((labels != main) & (labels != NO_COMMUNITY)).any(axis=0))
    own = labels[:, torn]
    votes = np.array([(own == row).sum(axis=0) * (row != NO_COMMUNITY) for row in own])
    main[torn] = labels[votes.argmax(axis=0), torn]
    return np.asarray(main)


def check_attributes(found: xr.Dataset, attributes: pd.DataFrame, seed: int) -> xr.Dataset:
    """Test each attribute against its own shuffles among the nodes.

    A node counts once, as its communities in different layers are no separate evidence. An
    attribute with more values than half its nodes names them and does not group them, so it is
    not tested.
    """
    main = main_communities(found)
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
    checks = zip(_CHECKS.items(), (association, p_value, follows), strict=True)
    return xr.Dataset(
        {name: ("attribute", values, kind.attrs) for (name, kind), values in checks},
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
