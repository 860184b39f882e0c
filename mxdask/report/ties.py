"""The page's data on ties: those behind the findings, and the nodes' own."""

import numpy as np
import pandas as pd

from mxdask.analysis.wording import Subject, one_step, quoted, when
from mxdask.arrays import top_positions
from mxdask.checks import counted
from mxdask.report.drawing import add_drawing
from mxdask.report.parts import Contents, Part, clipped, column, number_column, rounded

_MOST_PAIRS, _MOST_TIES = 100, 200_000
_LONGEST_NAME = 100
# By the kind of finding: what a list of ties is behind, and why a pair of nodes is on it.
_WORDS = {
    "influence": (
        "{first} → {second}",
        "a tie formed in {first}, and {step} later they had one in {second}",
    ),
    "shared": ("{first} → {second}", "they had a tie in {first}, and {step} later one in {second}"),
    "shocks": (
        "{first} → {second} in {time}",
        "they had a tie in {second} in {time}, and {step} before that one in {first}",
    ),
    "changes": ("the turnover of {first} in {time}", "their tie in {first} ended in {time}"),
    "all changes": (
        "the turnover in {time}",
        "they had a tie just before {time}, and then none in any layer",
    ),
    "overlap": ("{first} and {second}{during}", "they had a tie in both{during}"),
    "similarity": (
        "{first} and {second}",
        "they had a tie in both {first} and {second}. Layers can be alike with few ties in common, "
        "as it is the groups that count",
    ),
}


def finding_ties(page: Contents) -> list[Part]:
    """A table for each finding that has ties. It also fills ``page.evidence``."""
    if "finding_ties" not in page.results:
        return []
    rows = page.results["finding_ties"].to_dataframe()
    tables: list[Part] = []
    for names, own in rows.groupby(list(Subject._fields), sort=False):
        page.evidence[Subject(*names)] = len(tables)
        tables.append(_evidence(page, Subject(*names), own.head(page.most(_MOST_PAIRS))))
    return tables


def _evidence(page: Contents, subject: Subject, rows: pd.DataFrame) -> Part:
    network, total = page.results["network"], int(rows.pairs.iloc[0])
    period, steps = network.attrs.get("period"), page.results["finding_ties"].steps
    kind = subject.topic if subject.first_layer else "all changes"
    kind = "shared" if kind == "influence" and "lead_lag" not in page.results else kind
    directed = _directed(page)
    is_directed = (directed[list(subject[1:3])] if subject.first_layer else directed).any()
    columns = [
        column("From" if is_directed else "Node", "node", page.nodes.number(rows.source.tolist())),
        column("To" if is_directed else "With", "node", page.nodes.number(rows.target.tolist())),
    ]
    first, second = (quoted(clipped(name, _LONGEST_NAME)) for name in subject[1:3])
    # Overlap is counted in one snapshot, which only its rows name.
    time = rows.latest.iloc[0] if kind == "overlap" else subject.finding_time
    words = {"step": one_step(period), "during": f" in {when(time, period)}" * bool(time)}
    words["time"] = when(time, period)
    title, rule = (text.format(first=first, second=second, **words) for text in _WORDS[kind])
    about = f"For {counted(total, 'pair')} of nodes, {rule}."
    order = "of the leading nodes" if "ranks" in page.tables else "that come first"
    if kind == "influence":
        latest = [when(time, period).removeprefix("snapshot ") for time in rows.latest]
        columns += [number_column("How often", rows.occasions), column("Last", "time", latest)]
        about += f" That is in the last {steps:,} steps." * (network.sizes["time"] > steps + 2)
        about += " Some would have by chance: it takes all of them to show the link."
        order = "for which it happened most often"
    note = f"The page holds the {len(rows):,} pairs {order}." * (len(rows) < total)
    return {"title": f"The ties behind {title}", "about": about, "columns": columns, "note": note}


def _directed(page: Contents) -> pd.Series:
    return page.results["network"].directed.to_series().rename(index=str)


def node_ties(page: Contents) -> Part | None:
    """The ties as columns of numbers. It also adds the figure of the network."""
    if "node_ties" not in page.results:
        return None
    about, rows = page.results["node_ties"].attrs, page.results["node_ties"].to_dataframe()
    note = ""
    if len(rows) > page.most(_MOST_TIES):
        rows = rows.iloc[np.sort(top_positions(rows.weight.to_numpy(), page.most(_MOST_TIES)))]
        note = f"The page holds only the {len(rows):,} heaviest of the saved ties."
    elif not about["complete"]:
        note = (
            f"Of a network this large, the page holds the {about['each']:,} heaviest ties of each "
            f"of the {about['leaders']:,} leading nodes, and some more among the very first."
        )
    numbers = {
        "layer": page.layer_numbers(rows.layer.tolist()),
        "source": page.nodes.number(rows.source.tolist()),
        "target": page.nodes.number(rows.target.tolist()),
    }
    ties, directed = pd.DataFrame(numbers).assign(weight=rows.weight.to_numpy()), _directed(page)
    add_drawing(page, ties, about.get("core_layers"), is_complete=not note)
    directed &= directed.index.isin(rows.layer.astype(str).unique())
    weights = rounded(rows.weight.to_numpy())
    return numbers | {
        "weight": weights,
        "directed": page.layer_numbers(directed.index[directed]),
        "note": note,
    }
