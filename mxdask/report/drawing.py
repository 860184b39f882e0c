"""The page's picture of the network: which nodes and ties it has, and where they lie."""

import numpy as np
import pandas as pd

from mxdask.analysis.neighbours import CORE_NODES
from mxdask.arrays import Ints, top_positions
from mxdask.plot.network_view import Panel, places_of
from mxdask.report.layers import layer_sizes
from mxdask.report.parts import Contents

_MOST_NODES, _MOST_LAYERS, _MOST_LINES = 150, 40, 400
_ENDS = ["source", "target"]


def add_drawing(page: Contents, ties: pd.DataFrame, layers: int | None, is_complete: bool) -> None:
    """The leading nodes and those with most ties to them, in the largest layers, on one layout.

    ``ties`` has the page's numbers for layers and nodes, and nodes are numbered by their rank.
    """
    sizes = layer_sizes(page.results)
    largest = top_positions(sizes.to_numpy(), page.most(layers or _MOST_LAYERS))
    numbers = page.layer_numbers(sizes.index[largest])
    ties = ties[ties.layer.isin(numbers)]
    if ties.empty:
        return
    ends = ties[_ENDS].to_numpy()
    leaders, others = np.split(np.unique(ends), [CORE_NODES])
    near = _nearest(ties, leaders)
    nodes, total = np.append(leaders, near), page.results["network"].attrs["nodes"]
    ties = ties[np.isin(ends, nodes).all(axis=1)]
    panels = [_panel(layer, ties[ties.layer == layer], nodes) for layer in numbers]
    first = "leading ones" if "ranks" in page.tables else "first"
    notes = {
        f"Of {total:,} nodes, these are the {len(leaders)} {first} and {len(near)} of their "
        "closest neighbours.": len(near) < len(others),
        "Nodes with no tie here are left out.": len(near) == len(others) and len(nodes) < total,
        "Ties between the lesser nodes may be missing.": not is_complete,
        f"A panel has {_MOST_LINES} ties at most: each node's heaviest.": any(
            panel.left_out for panel in panels
        ),
        f"The {len(numbers)} largest layers can be drawn.": len(numbers) < len(sizes),
    }
    page.figures["network"] = {
        "nodes": nodes.tolist(),
        "places": places_of(len(nodes), panels, seed=0).round(3).tolist(),
        "panels": [
            {
                "layer": panel.layer,
                "lines": np.column_stack([panel.sources, panel.targets]).ravel().tolist(),
                "active": np.flatnonzero(panel.active).tolist(),
            }
            for panel in panels
        ],
        "note": " ".join(note for note, applies in notes.items() if applies),
    }


def _nearest(ties: pd.DataFrame, leaders: Ints) -> Ints:
    """The nodes with most ties to the leaders. Layers take turns, so that none is left empty."""
    led = ties[ties[_ENDS].isin(leaders).any(axis=1)].melt("layer", _ENDS, value_name="node")
    led = led[~led.node.isin(leaders)]
    led = led.assign(count=led.groupby("node").node.transform("size")).drop_duplicates(
        ["layer", "node"]
    )
    led = led.sort_values(["count", "node"], ascending=[False, True])
    order = np.argsort(led.groupby("layer").cumcount().to_numpy(), kind="stable")
    return np.sort(pd.unique(led.node.to_numpy()[order])[: _MOST_NODES - CORE_NODES])


def _panel(layer: int, ties: pd.DataFrame, nodes: Ints) -> Panel:
    """The nodes take turns to keep their heaviest tie, so that none is drawn without any."""
    # Among equal weights the order is by lot, as that of the labels would favour the first.
    ties = ties.sample(frac=1, random_state=0)
    pairs = np.sort(np.searchsorted(nodes, ties[_ENDS].to_numpy()), axis=1)
    lines = ties.weight.groupby(list(pairs.T), sort=False).sum()
    lines = lines.sort_values(ascending=False, kind="stable")
    ends = np.array(lines.index.tolist(), np.int64).reshape(-1, 2)
    turns = pd.Series(ends.ravel()).groupby(ends.ravel()).cumcount().to_numpy().reshape(-1, 2)
    kept = np.argsort(turns.min(axis=1), kind="stable")[:_MOST_LINES]
    is_active = np.bincount(ends.ravel(), minlength=len(nodes)) > 0
    sources, targets = ends[kept].T
    weights = lines.to_numpy()[kept]
    return Panel(layer, False, sources, targets, weights, is_active, len(lines) - len(kept))
