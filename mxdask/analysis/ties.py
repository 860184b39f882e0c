"""The ties behind the findings of ``analyze``: a bounded sample, for the page to show."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis import verdicts
from mxdask.analysis.neighbours import node_places
from mxdask.analysis.verdicts import Results
from mxdask.arrays import Ints
from mxdask.execution.scheduler import compute
from mxdask.execution.settings import edges_per_task
from mxdask.execution.tasks import Task, combine, constant, task
from mxdask.kernels.edges.keys import endpoints
from mxdask.kernels.edges.runs import held_by
from mxdask.multiplex import Multiplex
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import shards
from mxdask.network.timeline import time_text

MOST_FINDINGS, MOST_PAIRS, MOST_STEPS = 100, 100, 500
# A topic's later findings get no ties once this many edges have been gone through.
_MOST_EDGES_READ, _LEAST_FINDINGS = 50_000_000, 3
_NO_TIME = -1
_COLUMNS = ["topic", "first_layer", "second_layer", "finding_time"]
_COLUMNS += ["source", "target", "occasions", "latest", "pairs"]


class _Search(NamedTuple):
    """Pairs that, at some step, are tied in both of two cells and not in a third."""

    first: int  # Layers.
    second: int
    time: int  # The finding's, if it is about one snapshot.
    # By step: the times of the first layer, of the second, and of the first's absence.
    steps: Ints


class _Found(NamedTuple):
    rows: Ints  # Of occasions, the two nodes' worse place and better place, the nodes, and time.
    pairs: int


def finding_ties(net: Multiplex, static: Multiplex, results: Results) -> xr.Dataset:
    """Pairs of nodes behind each topic's first 100 findings, a row for each along ``tie``.

    ``topic``, ``first_layer``, ``second_layer`` and ``finding_time`` name the finding, as text. A
    pair is behind it if:

    - influence: its tie formed in the first layer, and it had one in the second a snapshot later
      (in the last 500 steps). With only two snapshots, as for shocks.
    - shocks: it had a tie in the first layer a snapshot before, and in the second at that time.
    - changes: its tie in the layer ended at that time. The layer "" is all of them as one.
    - overlap: it had a tie in both layers at that time.
    - similarity: it had a tie in both layers, at any times.

    Of all ``pairs`` behind a finding, the 100 with most ``occasions`` are kept, and among equals
    those of the leading nodes. ``latest`` is the last occasion.
    """
    places = constant("node-places", node_places(results, len(net.nodes)))
    whole = net.layout.with_layers(pd.Index([""]), np.zeros(len(net.layers), np.int64))
    planned = []
    for topic, layout, find in (
        ("influence", net.layout, _influence),
        ("shocks", net.layout, _shocks),
        ("changes", net.layout, _changes),
        ("changes", whole, _changes),
        ("overlap", net.layout, _overlap),
        ("similarity", static.layout, _similarity),
    ):
        if chosen := _affordable(layout, find(layout, results)):
            planned.append((topic, layout, chosen))
    tasks = [_search_all(layout, chosen, places) for _, layout, chosen in planned]
    tables = [
        _table(topic, layout, search, found)
        for (topic, layout, chosen), answers in zip(
            planned, compute(tasks, "Finding ties"), strict=True
        )
        for search, found in zip(chosen, answers, strict=True)
    ]
    columns = zip(*tables, strict=True) if tables else [[np.empty(0, object)]] * len(_COLUMNS)
    variables = {
        name: ("tie", np.concatenate(parts)) for name, parts in zip(_COLUMNS, columns, strict=True)
    }
    return xr.Dataset(variables, attrs={"measure": "finding_ties", "steps": MOST_STEPS})


def _positions(layout: Layout, rows: pd.DataFrame, *roles: str) -> Iterator[tuple[int, ...]]:
    """Of the rows' layers and times. A row with a layer that the layout lacks is passed over."""
    indexes = [layout.timeline.labels if r == "time" else layout.layers.astype(str) for r in roles]
    labels = [rows[r] if r == "time" else rows[r].astype(str) for r in roles]
    found = np.column_stack([i.get_indexer(own) for i, own in zip(indexes, labels, strict=True)])
    return map(tuple, found[(found >= 0).all(axis=1)].tolist())


def _influence(layout: Layout, results: Results) -> Iterator[_Search]:
    if (test := results.get(verdicts.influence_test(results))) is not None:
        whole = np.flatnonzero(~layout.timeline.partial)[-MOST_STEPS - 2 :]
        steps = np.column_stack([whole[1:-1], whole[2:], whole[:-2]])
        if "pair" in test.dims:
            steps = np.array([[*whole, _NO_TIME]])
        rows = verdicts.significant_pairs(test)
        for first, second in _positions(layout, rows, "source_layer", "target_layer"):
            yield _Search(first, second, _NO_TIME, steps)


def _shocks(layout: Layout, results: Results) -> Iterator[_Search]:
    if "shocks" in results:
        rows = results["shocks"].to_dataframe()
        for first, second, time in _positions(layout, rows, "source_layer", "target_layer", "time"):
            yield _Search(first, second, time, np.array([[time - 1, time, _NO_TIME]]))


def _changes(layout: Layout, results: Results) -> Iterator[_Search]:
    if "change_points" in results:
        rows = results["change_points"].to_dataframe()
        for layer, time in _positions(layout, rows, "layer", "time"):
            yield _Search(layer, layer, time, np.array([[time - 1, time - 1, time]]))


def _overlap(layout: Layout, results: Results) -> Iterator[_Search]:
    if "mutual_information" in results:
        snapshot, time = verdicts.overlap_snapshot(results), 0
        if layout.timeline.is_series:
            time = layout.timeline.labels.get_indexer(snapshot.time.values[None])[0]
        rows = verdicts.overlapping_pairs(snapshot)
        for first, second in _positions(layout, rows, "layer_a", "layer_b"):
            yield _Search(first, second, _NO_TIME, np.array([[time, time, _NO_TIME]]))


def _similarity(layout: Layout, results: Results) -> Iterator[_Search]:
    if "layer_similarity" in results:
        rows = verdicts.compared_pairs(results["layer_similarity"])
        for first, second in _positions(layout, rows[rows.alike], "layer_a", "layer_b"):
            yield _Search(first, second, _NO_TIME, np.array([[0, 0, _NO_TIME]]))


def _cells(layout: Layout, search: _Search) -> Ints:
    cells = layout.cell_at(search.steps, [search.first, search.second, search.first])
    return np.where(search.steps == _NO_TIME, -1, cells)


def _affordable(layout: Layout, searches: Iterator[_Search]) -> list[_Search]:
    first = list(islice(searches, MOST_FINDINGS))
    edges = np.cumsum([layout.planned_edges(_cells(layout, each).ravel()).sum() for each in first])
    return first[: max(int((edges <= _MOST_EDGES_READ).sum()), _LEAST_FINDINGS)]


def _search_all(layout: Layout, searches: list[_Search], places: Task) -> Task:
    """A task that gives a ``_Found`` for each search."""
    wanted = [_cells(layout, search) for search in searches]
    cells = np.unique(np.concatenate(wanted))
    cells = cells[cells >= 0]
    runs = [np.where(own < 0, -1, np.searchsorted(cells, own)) for own in wanted]
    directed = [bool(layout.directed[[each.first, each.second]].any()) for each in searches]
    budget = edges_per_task(layout.planned_edges(cells).sum())
    search = partial(_search_shard, searches=searches, runs=runs, directed=directed)
    parts = shards(layout, cells, budget, ordered=any(directed), self_loops=False)
    return combine("join-ties", _joined, [task("find-ties", search, p, places) for p in parts])


def _search_shard(
    shard: Shard, places: Ints, searches: list[_Search], runs: list[Ints], directed: list[bool]
) -> list[_Found]:
    found, sizes = [], shard.sizes
    for search, own, is_directed in zip(searches, runs, directed, strict=True):
        hits: list[Ints] = [np.empty(0, np.int64)]
        times = [0]
        for step in np.flatnonzero(sizes[own[:, :2]].all(axis=1))[::-1]:
            first, second, without = own[step]
            keys = shard[first].keys
            keys = keys[held_by(keys, shard[second].keys)]
            if without >= 0:
                keys = keys[~held_by(keys, shard[without].keys)]
            # An undirected tie may be here as two arcs, for the sake of another search.
            hits.append(keys if is_directed else keys[keys & 1 == 0])
            times.append(search.steps[step].max())
        keys, latest, occasions = np.unique(
            np.concatenate(hits), return_index=True, return_counts=True
        )
        ends = np.column_stack(endpoints(keys))
        worse, better = np.sort(places[ends], axis=1).T[::-1]
        when = np.repeat(times, list(map(len, hits)))[latest]
        rows = np.column_stack([occasions, worse, better, ends, when])
        found.append(_Found(_first_rows(rows), len(keys)))
    return found


def _first_rows(rows: Ints) -> Ints:
    if len(rows) > MOST_PAIRS:  # To sort them all would take longer than to find them.
        rough = rows[:, 1] - (rows[:, 0] << 32)
        rows = rows[rough <= np.partition(rough, MOST_PAIRS)[MOST_PAIRS]]
    return rows[np.lexsort([rows[:, 3], rows[:, 2], rows[:, 1], -rows[:, 0]])[:MOST_PAIRS]]


def _joined(parts: list[list[_Found]]) -> list[_Found]:
    return [
        _Found(_first_rows(np.concatenate([f.rows for f in own])), sum(f.pairs for f in own))
        for own in zip(*parts, strict=True)
    ]


def _table(topic: str, layout: Layout, search: _Search, found: _Found) -> list[Any]:
    """The columns of one finding's rows."""
    occasions, _, _, sources, targets, latest = found.rows.T

    def text(time: int) -> str:
        is_named = layout.timeline.is_series and time != _NO_TIME
        return time_text(layout.timeline.labels[time]) if is_named else ""

    layers = [str(layout.layers[layer]) for layer in (search.first, search.second)]
    names = [np.full(len(latest), name, object) for name in (topic, *layers, text(search.time))]
    ends = [layout.nodes[side].to_numpy() for side in (sources, targets)]
    texts = {time: text(time) for time in set(latest.tolist())}
    times = np.array([texts[time] for time in latest.tolist()], object)
    return [*names, *ends, occasions, times, np.full(len(latest), found.pairs)]
