"""The page's table of communities, and its chart of the layers' similarity."""

import numpy as np
import xarray as xr

from mxdask.analysis.structure import main_communities
from mxdask.arrays import top_positions
from mxdask.measures.structure.communities import NO_COMMUNITY
from mxdask.plot import selection
from mxdask.report.charts import Chart, rounded
from mxdask.report.tables import Column, Table, cut_note, number_column, table_of

_MOST_COMPARED = 30
_MOST_COMMUNITIES, _MEMBERS = 100, 6


def communities_table(communities: xr.Dataset, ranks: xr.Dataset) -> Table:
    """A node is listed in its main community, and those that rank highest are named."""
    labels = communities.community.transpose("layer", "node").to_numpy()
    main, scores = main_communities(communities), ranks.score.isel(layer=0).to_numpy()
    sizes = np.bincount(main[main != NO_COMMUNITY])
    total = int(np.count_nonzero(sizes))
    shown, members = top_positions(sizes, min(total, _MOST_COMMUNITIES)), []
    for community in shown:
        own = np.flatnonzero(main == community)
        leading = communities.node.values[own[top_positions(scores[own], _MEMBERS)]]
        members.append(
            ", ".join(map(selection.label_text, leading)) + ", …" * (len(own) > _MEMBERS)
        )
    columns = [
        number_column("Community", shown),
        number_column("Nodes", sizes[shown]),
        number_column("Layers", [(labels == each).any(axis=1).sum() for each in shown]),
        Column("Leading nodes", "label", members),
    ]
    return table_of(columns, cut_note(len(shown), total, "largest communities"))


def similarity_chart(result: xr.Dataset) -> Chart | None:
    """The tree follows the similarity too, which the distance of the paper's method does not."""
    result = result.assign(distance=np.maximum(1 - result.similarity, 0))
    shown = selection.compared_layers(result, _MOST_COMPARED)
    if len(shown.names) < 2:
        return None
    tree = selection.tree_of(shown.clustering)
    layers = [shown.clustering.layers[leaf] for leaf in tree.leaves]
    ordered = result.sel(layer_a=layers, layer_b=layers)
    return {
        "layers": [shown.names[leaf] for leaf in tree.leaves],
        "similarities": [rounded(row) for row in ordered.similarity.values],
        "errors": [rounded(row) for row in ordered.similarity_error.values],
        "tree": {"x": tree.x.tolist(), "y": tree.y.tolist()},
        "notes": shown.notes,
    }
