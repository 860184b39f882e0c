"""Fitting: a bounded sample of the ties that did and did not happen in recent snapshots."""

from collections.abc import Iterator, Sequence

import numpy as np

from mxdask.arrays import Array, Bools, Floats, Ints, distinct
from mxdask.errors import InputError
from mxdask.execution.scheduler import compute, persist, thread_count
from mxdask.execution.settings import setting
from mxdask.execution.tasks import Task, add, combine, inline, task
from mxdask.kernels.forecast.histories import SCALES, Histories
from mxdask.kernels.forecast.nodes import NodeTable
from mxdask.kernels.forecast.sampling import draw_from_nodes, draw_from_pairs
from mxdask.measures.forecast.features import FEATURES, Features, features_of
from mxdask.measures.forecast.outcomes import Codes, Outcome, is_among
from mxdask.measures.forecast.past import Memory, Past, Survey, in_pairs, shard_edges
from mxdask.measures.forecast.trees import Examples, first_odds, grown
from mxdask.network.layout import Layout
from mxdask.network.shard import Shard
from mxdask.network.sharding import consecutive_groups, shards

_MOST_TIES = 60_000  # Examples that happened.
_DRAWS_PER_TIE, _LEAST_DRAWS = 4, 20_000
_MOST_SNAPSHOTS = 200
# Each snapshot of examples reads all the ties before it. Past so many, no more are added.
_MOST_READ = 2 * 10**7
_BLUR, _MOST_BLUR = 1.5, 0.3
_MOST_PARTNERS, _LEAST_PARTNERS, _PARTNERS_IN_ALL = 32, 4, 1 << 22


def fitted(
    layout: Layout, stop: int, codes: Task, *, baseline: bool = False
) -> tuple[Memory, list[bytes]]:
    """Trees from the snapshots before ``stop``; and if asked, others that see one layer each."""
    counts, nodes = _census(layout, stop)
    half_lives = np.geomspace(1, max(stop / 2, 4), SCALES)
    partners = np.clip(_PARTNERS_IN_ALL // max(nodes, 1), _LEAST_PARTNERS, _MOST_PARTNERS)
    memory = Memory(tuple(half_lives.round(3).tolist()), int(partners))
    times = _training_times(counts)
    kept = min(_MOST_TIES / counts[times].sum(), 1)
    draws = max(_DRAWS_PER_TIE * kept * counts[times].sum(), _LEAST_DRAWS) / len(times)
    examples: list[Task] = []
    for batch in batches(layout, times):
        tasks = []
        for time in batch:
            past, outcome = Past(layout, time, memory), Outcome(layout, time, codes)
            views = [past, past.own_layers_only()] if baseline else [past]
            tasks += [examples_of(view, outcome, codes, kept, draws) for view in views]
        examples += persist(tasks, "Sampling ties")
    models = 1 + baseline
    growing = [task("grow-trees", grown, examples[i::models]) for i in range(models)]
    return memory, compute(growing, "Growing trees")


def batches(layout: Layout, times: Ints) -> Iterator[Sequence[int]]:
    """Snapshots that can be worked on at once: many if the network is small, and else one."""
    sizes = np.cumsum(layout.snapshot_edges)[times]
    for group in consecutive_groups(sizes, setting("block-edges"), 16 * thread_count()):
        yield times[group].tolist()


def examples_of(past: Past, outcome: Outcome, codes: Task, kept: float, draws: float) -> Task:
    """``Examples``: the share ``kept`` of the snapshot's ties, and about ``draws`` others."""
    rates, stream = task("rates", _rates, past.survey, draws), outcome.stream("strangers")
    between_strangers = [
        task("draw-strangers", _of_nodes, table, past.overall, past.survey, rates, stream, codes)
        for _, table in past.tables
    ]
    real = outcome.sample(np.full(past.layout.shape[1], kept), "examples")
    parts = [real, drawn_from_pairs(past, rates, outcome.stream("pairs"), codes)]
    ties = task("join-ties", distinct, parts + between_strangers)
    known = ties, features_of(past, ties), outcome.happened(ties), real
    examples = inline(_examples, *known, rates, kept)
    return task("examples", _blurred, examples, past.time, outcome.stream("blur"))


def drawn_from_pairs(past: Past, rates: Task, stream: int, codes: Task) -> Task:
    """Ties of pairs with a past, each with probability 1 - exp(-its layer's rate × pair_guess)."""
    drawing = past.decay.shares, past.survey, rates, stream, codes
    parts = [task("draw-pairs", _of_pairs, histories, *drawing) for histories in past.histories]
    return combine("join-ties", distinct, parts)


def _census(layout: Layout, stop: int) -> tuple[Ints, int]:
    """The ties in each snapshot, and the nodes that have any. The layout has only estimates."""
    cells = np.unique(layout.run_cells[layout.runs["time"] < stop])
    parts = shards(layout, cells, shard_edges(layout.snapshot_edges[:stop].sum()), self_loops=False)
    tasks = [task("census", _counted, shard, len(layout.nodes)) for shard in parts]
    sizes, has_ties = compute([in_pairs(_added, tasks)], "Counting ties")[0]
    return np.bincount(layout.times_of(cells), sizes, stop).astype(np.int64), int(has_ties.sum())


def _counted(shard: Shard, nodes: int) -> tuple[Ints, Bools]:
    return shard.sizes, shard.linked(nodes)


def _added(one: tuple[Array, ...], other: tuple[Array, ...]) -> tuple[Array, ...]:
    return tuple(add(list(both)) for both in zip(one, other, strict=True))


def _training_times(counts: Ints) -> Ints:
    """The latest snapshots that have a past, and that come no later than the last ties."""
    filled = np.flatnonzero(counts)
    if len(filled) < 2:
        raise InputError(
            "A forecast learns how ties follow earlier ones, so it needs ties in at least two of "
            "the snapshots that it is fitted on. Self-loops do not count. Give more data."
        )
    before = np.cumsum(counts) - counts
    # Later snapshots have more past, as the one to forecast will.
    first = max(filled[0] + 1, min(len(counts) // 2, filled[-1]))
    times = np.arange(len(counts) - 1, first - 1, -1)
    needed = np.flatnonzero(counts[times])[0] + 1
    affordable = np.searchsorted(np.cumsum(before[times]), _MOST_READ)
    return times[: max(needed, min(affordable, _MOST_SNAPSHOTS))][::-1]


def _rates(survey: Survey, draws: float) -> Floats:
    return np.full(len(survey.volumes), draws / survey.volumes.sum())


def _of_pairs(
    histories: Histories, shares: Floats, survey: Survey, rates: Floats, stream: int, codes: Codes
) -> Ints:
    return draw_from_pairs(histories, shares, survey.succession, rates, stream, codes.nodes)


def _of_nodes(
    table: NodeTable, overall: NodeTable, survey: Survey, rates: Floats, stream: int, codes: Codes
) -> Ints:
    directed = survey.succession.directed
    return draw_from_nodes(table, overall, directed, rates[0], stream, codes.layers)


def _examples(
    ties: Ints, features: Features, happened: Bools, real: Ints, rates: Floats, kept: float
) -> Examples:
    table = features.table()
    columns = dict(zip(FEATURES, table.T, strict=True))
    # Ties of a node or a layer with no past are never drawn, so have none to be compared with.
    used = (columns["volume"] > 0) & (~happened | is_among(ties, real))
    for end in ("source", "target"):
        used &= columns[f"layer_{end}_degree"] + columns[f"overall_{end}_degree"] > 0
    drawn = -np.expm1(-rates[0] * columns["guess"].astype(np.float64))
    # The odds in the sample are those among all ties, times how much likelier a tie was to be kept
    # if it happened. Starting the trees from that factor leaves them with the odds among all.
    table = table[used]
    return Examples(table, happened[used], first_odds(table) + np.log(kept / drawn[used]))


def _blurred(examples: Examples, snapshots: int, stream: int) -> Examples:
    """With each feature shaken by about as much as one more snapshot would shift it.

    Else a tree may split at the very value that some ties had, and miss them all the next time.
    """
    noise = np.random.default_rng(stream).random(examples.features.shape, np.float32)
    factors = np.exp((2 * noise - 1) * min(_MOST_BLUR, _BLUR / snapshots))
    return examples._replace(features=examples.features * factors)
