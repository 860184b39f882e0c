"""What the results of ``analyze`` say, in sentences."""

from collections.abc import Callable
from typing import NamedTuple

from mxdask.analysis.event_wording import describe_change_points, describe_shocks
from mxdask.analysis.influence_wording import describe_influence
from mxdask.analysis.rank_wording import describe_ranks
from mxdask.analysis.structure_wording import (
    describe_communities,
    describe_overlap,
    describe_similarity,
)
from mxdask.analysis.verdicts import Results
from mxdask.analysis.wording import NOT_ASKED_FOR, Finding, Section, gap, when
from mxdask.checks import counted
from mxdask.network.timeline import time_text

QUESTIONS = "influence", "ranks", "similarity"
_NO_TIMES = (
    "This cannot be told, as the data shows the network at only one time. It takes at least two "
    "snapshots: read the data with a time column."
)


class _Topic(NamedTuple):
    title: str
    describe: Callable[[Results], list[Finding]]
    needs: list[str]  # One of these results.
    needs_times: bool = False


def _network(results: Results) -> list[Finding]:
    network = results["network"]
    about, edges = network.attrs, network.edges
    text = (
        f"{counted(about['nodes'], 'node')} and {counted(int(edges.sum()), 'tie')} "
        f"in {counted(edges.sizes['layer'], 'layer')}"
    )
    if edges.sizes.get("time", 1) > 1:
        text += f", at {edges.sizes['time']:,} times {time_span(results)}"
    return [Finding(f"{text}."), *(Finding(fact, "method") for fact in about["facts"])]


_TOPICS = {
    "influence": _Topic(
        "Which layer predicts which", describe_influence, ["lead_lag", "influence_checks"], True
    ),
    "ranks": _Topic("Who matters", describe_ranks, ["multirank", "aggregate_pagerank"]),
    "similarity": _Topic("Which layers are alike", describe_similarity, ["layer_similarity"]),
    "communities": _Topic("Which groups the nodes form", describe_communities, ["communities"]),
    "overlap": _Topic("Which layers share ties", describe_overlap, ["mutual_information"]),
    "shocks": _Topic("Sudden changes", describe_shocks, ["shocks"], True),
    "changes": _Topic("When ties turned over", describe_change_points, ["change_points"], True),
    "network": _Topic("What was read", _network, ["network"]),
}


def findings(results: Results) -> list[Section]:
    """A section for each topic, the three questions first. One with no result says why."""
    return [Section(name, topic.title, _said(results, topic)) for name, topic in _TOPICS.items()]


def _said(results: Results, topic: _Topic) -> list[Finding]:
    if present := [results[name] for name in topic.needs if name in results]:
        note = present[0].attrs.get("note")
        return [*topic.describe(results), *(gap(note) if note else [])]
    network = results["network"]
    # What is about times is not even tried without IINF.
    reasons = (
        network.attrs.get(f"no_{name}") for name in topic.needs + ["iinf"] * topic.needs_times
    )
    reason = next(filter(None, reasons), "This was not computed.")
    lacks_times = topic.needs_times and network.sizes.get("time", 1) < 2
    return gap(_NO_TIMES if lacks_times and reason != NOT_ASKED_FOR else reason)


def time_span(results: Results) -> str:
    """Such as "from 2002 to 2014", or "from snapshot 0 to 9"."""
    times, period = results["network"].time.values, results["network"].attrs.get("period")
    first, last = (when(time_text(time), period) for time in times[[0, -1]])
    return f"from {first} to {last.removeprefix('snapshot ')}"
