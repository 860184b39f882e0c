"""The page's data on the nodes: the ranking, the communities, and each node's place in them."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis.structure import main_communities
from mxdask.analysis.verdicts import best_first, comparable, leading_ranking, ranks_of
from mxdask.arrays import Ints, top_positions
from mxdask.measures.structure.communities import NO_COMMUNITY
from mxdask.report.parts import Contents, Part, column, number_column, table

_MOST_NODES, _OTHER_LEADERS = 10_000, 1_000
_MOST_COMMUNITIES, _MEMBERS = 500, 4


class Nodes:
    """Make this before any node is numbered: the leading nodes come first, in their order."""

    def __init__(self, page: Contents) -> None:
        self._page, self.ranking = page, leading_ranking(page.results)
        by_node = [
            own
            for own in page.results.values()
            if own.sizes.get("node") == page.results["network"].attrs["nodes"]
        ]
        self._labels = by_node[0].get_index("node") if by_node else pd.Index([])
        self._scores = self.ranking.scores if self.ranking else np.zeros(len(self._labels))
        self._held = top_positions(self._scores, page.most(_MOST_NODES))
        self._communities: xr.Dataset | None = None
        self._main: Ints | None = None
        if "communities" in page.results:
            self._communities = page.results["communities"].compute()
            self._main = main_communities(self._communities)
        if self.ranking:
            self._labels = self.ranking.nodes
            self._add_ranking(self.ranking.name)
        page.nodes.number(self._labels[self._held].tolist())
        if self._communities is not None and self._main is not None:
            self._add_communities(self._main)

    def _add_ranking(self, name: str) -> None:
        page, results, scores = self._page, self._page.results, {"Score (%)": self._scores}
        if name != "aggregate_pagerank" and "aggregate_pagerank" in results:
            added = results["aggregate_pagerank"].score.isel(layer=0).to_numpy()
            scores["Layers as one (%)"] = comparable(added)
            others = top_positions(added, page.most(_OTHER_LEADERS))
            self._held = pd.unique(np.append(self._held, others))
        if "participation" in results and results["network"].sizes["layer"] > 1:
            scores["Spread"] = comparable(
                results["participation"].participation.fillna(0).to_numpy()
            )
        held = self._held
        columns = [
            number_column("Rank", ranks_of(self._scores[held], self._scores)),
            column("Node", "node", page.nodes.number(self._labels[held].tolist())),
        ]
        for title, values in scores.items():
            # Shares get enough decimals to show the mean one.
            scale, decimals = (100, max(len(str(len(values))) - 1, 2)) if "%" in title else (1, 2)
            shown = number_column(title, scale * values[held], decimals)
            columns.append(shown | {"ranks": ranks_of(values[held], values).tolist()})
        if self._main is not None:
            columns.append(column("Community", "community", _or_none(self._main[held])))
        page.tables["ranks"] = table("The ranking", columns, len(self._labels), "leading nodes")

    def _add_communities(self, main: Ints) -> None:
        """A node is counted in its main community, and those that rank highest are named."""
        page, sizes = self._page, np.bincount(main[main != NO_COMMUNITY])
        if not (total := int(np.count_nonzero(sizes))):
            return
        shown = top_positions(sizes, min(total, page.most(_MOST_COMMUNITIES)))
        order = best_first(self._scores)
        leading = pd.Series(order).groupby(main[order]).head(_MEMBERS)
        by_community = main[leading]
        members = [
            page.nodes.number(self._labels[leading[by_community == each]].tolist())
            for each in shown
        ]
        columns = [
            column("Community", "community", shown.tolist()),
            number_column("Nodes", sizes[shown]),
            column("Leading nodes" if self.ranking else "Some nodes", "node", members),
        ]
        page.tables["communities"] = table("The communities", columns, total, "largest communities")

    def profiles(self) -> Part:
        """Of all the nodes that the page names by now. Only the leading ones get their layers."""
        page = self._page
        named = list(page.nodes.numbers)
        among = np.flatnonzero(self._labels.isin(named))  # Quicker than an index of all labels.
        positions = np.append(among, -1)[self._labels[among].get_indexer(named)]
        ranks = ranks_of(self._scores[positions], self._scores).tolist() if self.ranking else None
        return {
            "names": page.nodes.texts(),
            "total": page.results["network"].attrs["nodes"],
            "leading": len(self._held),
            "ranks": ranks,
            "communities": None if self._main is None else _or_none(self._main[positions]),
            "moves": self._moves(),
            "layerRanks": self._layer_ranks() if "pagerank" in page.results else None,
        }

    def _moves(self) -> dict[int, list[list[int]]]:
        """By node, the layers in which it has another community than its main one, and which."""
        moves = defaultdict(list)
        if self._communities is not None and self._main is not None:
            labels = self._communities.community.transpose("node", "layer").to_numpy()[self._held]
            layers = self._page.layer_numbers(self._communities.layer.values)
            differs = (labels != self._main[self._held, None]) & (labels != NO_COMMUNITY)
            for node, layer in np.argwhere(differs).tolist():
                moves[node].append([layers[layer], int(labels[node, layer])])
        return moves

    def _layer_ranks(self) -> Part:
        """By node, its layers and ranks in turn. The last rank, which most have, is left out."""
        page, scores = self._page, self._page.results["pagerank"].score.transpose("layer", "node")
        scores = scores[: page.most(_MOST_NODES)]
        layers, last = page.layer_numbers(scores.layer.values), []
        by_node: list[list[int]] = [[] for _ in self._held]
        for layer, row in zip(layers, map(comparable, scores.to_numpy()), strict=True):
            is_above = row > row.min()
            last.append(int(is_above.sum()) + 1)
            nodes = np.flatnonzero(is_above[self._held])
            ranks = ranks_of(row[self._held[nodes]], row)
            for node, rank in zip(nodes.tolist(), ranks.tolist(), strict=True):
                by_node[node] += layer, rank
        return {
            "layers": layers,
            "last": last,
            "nodes": by_node,
            "total": page.results["network"].sizes["layer"],
        }


def _or_none(communities: Ints) -> list[Any]:
    return [None if each == NO_COMMUNITY else each for each in communities.tolist()]
