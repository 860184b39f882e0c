"""The page's data on the layers: their sizes, which are alike, and which share ties."""

from typing import Any

import numpy as np
import pandas as pd

from mxdask.analysis import verdicts
from mxdask.arrays import top_positions
from mxdask.measures.structure.clustering import LayerClustering
from mxdask.plot import selection
from mxdask.report.parts import (
    Contents,
    Part,
    column,
    links_column,
    number_column,
    records,
    rounded,
    table,
)

_MOST_ROWS, _MOST_COMPARED, _MOST_SHARING = 1_000, 40, 20
_SIDES = ["layer_a", "layer_b"]


def layer_sizes(results: verdicts.Results) -> pd.Series:
    edges = results["network"].edges
    return edges.sum([name for name in edges.dims if name != "layer"]).to_series()


def add_layers(page: Contents) -> None:
    sizes = layer_sizes(page.results)
    order = top_positions(sizes.to_numpy(), page.most(_MOST_ROWS))
    directed = page.results["network"].directed.values[order]
    columns = [
        page.layer_column("Layer", sizes.index[order]),
        number_column("Ties", sizes.iloc[order]),
        column("Ties run", "text", np.where(directed, "one way", "both ways").tolist()),
    ]
    page.tables["layers"] = table("The layers", columns, len(sizes), "largest layers")
    if "layer_similarity" in page.results:
        _add_similarity(page, verdicts.compared_pairs(page.results["layer_similarity"]))
    if "mutual_information" in page.results:
        _add_overlap(page)


def _pair_table(page: Contents, topic: str, pairs: pd.DataFrame, values: list[Part]) -> list[Part]:
    ends = [page.layer_column("Layer", pairs.layer_a), page.layer_column("With", pairs.layer_b)]
    drawn = {panel["layer"] for panel in page.figures.get("network", {}).get("panels", ())}
    numbers = zip(*(end["values"] for end in ends), strict=True)
    links = links_column(
        ties=page.ties_behind(topic, pairs.layer_a, pairs.layer_b),
        compare=[pair if drawn.issuperset(pair) else None for pair in numbers],
    )
    return [*ends, *values, *links]


def _among_first(pairs: pd.DataFrame, most: int) -> tuple[pd.DataFrame, pd.Index]:
    """The pairs among the layers that come first in them, and those layers."""
    layers = pd.Index(pd.unique(pairs[_SIDES].to_numpy().ravel())[:most])
    return pairs[pairs[_SIDES].isin(list(layers)).all(axis=1)], layers


def _cells(page: Contents, topic: str, pairs: pd.DataFrame, **values: list[Any]) -> list[Part]:
    return records(
        first=page.layer_numbers(pairs.layer_a),
        second=page.layer_numbers(pairs.layer_b),
        ties=page.ties_behind(topic, pairs.layer_a, pairs.layer_b),
        **values,
    )


def _add_similarity(page: Contents, pairs: pd.DataFrame) -> None:
    if pairs.empty:
        return
    rows = pairs.head(page.most(_MOST_ROWS))
    values = [
        column("Finding", "text", np.where(rows.alike, "alike", "not clearly alike").tolist()),
        number_column("Similarity", rows.similarity, 2),
        number_column("Give or take", rows.similarity_error, 2),
    ]
    columns = _pair_table(page, "similarity", rows, values)
    page.tables["similarity"] = table(
        "Every pair of layers compared", columns, len(pairs), "most alike"
    )
    shown, layers = _among_first(pairs, page.most(_MOST_COMPARED))
    # The tree follows the similarity, which the distance of the paper's method does not.
    distances = 1 - np.eye(len(layers))
    a, b = (layers.get_indexer(shown[side]) for side in _SIDES)
    distances[a, b] = distances[b, a] = np.maximum(1 - shown.similarity.fillna(0), 0)
    tree = LayerClustering.from_distances(distances, page.layer_numbers(layers))
    page.figures["similarity"] = {
        "layers": tree.layers,
        "order": [tree.layers[leaf] for leaf in selection.tree_of(tree).leaves],
        "joins": [
            [int(one), int(other), 1 - height] for one, other, height, _ in tree.linkage.tolist()
        ],
        "total": len(np.unique(pairs[_SIDES].astype(str))),
        "pairs": _cells(
            page,
            "similarity",
            shown,
            value=rounded(shown.similarity.to_numpy()),
            error=rounded(shown.similarity_error.to_numpy()),
            alike=shown.alike.tolist(),
        ),
    }


def _add_overlap(page: Contents) -> None:
    snapshot = verdicts.overlap_snapshot(page.results)
    pairs = verdicts.overlapping_pairs(snapshot)
    if pairs.empty:
        return
    rows = pairs.head(page.most(_MOST_ROWS))
    values = [
        number_column("Ties in both", rows.observed),
        number_column("Expected", rows.expected, 2),
        number_column("Bits", rows.mutual_information),
    ]
    columns = _pair_table(page, "overlap", rows, values)
    page.tables["overlap"] = table("Ties that two layers share", columns, len(pairs), "strongest")
    shown, layers = _among_first(pairs, page.most(_MOST_SHARING))
    bits = shown.mutual_information * np.where(shown.sign < 0, -1, 1)
    page.figures["overlap"] = {
        "layers": page.layer_numbers(layers),
        "total": page.results["network"].sizes["layer"],
        "time": selection.time_titles(snapshot)[0] if "time" in snapshot.coords else "",
        "pairs": _cells(
            page,
            "overlap",
            shown,
            bits=rounded(bits.to_numpy()),
            observed=shown.observed.tolist(),
            expected=rounded(shown.expected.to_numpy()),
        ),
    }
