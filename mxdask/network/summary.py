"""A network described for people, as text and as HTML."""

from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from mxdask.checks import counted, listing
from mxdask.network.layout import Layout
from mxdask.network.reblocking import edge_counts
from mxdask.network.timeline import time_text

_LAYERS_SHOWN = 12


def _printable(label: str) -> str:
    """A label's line breaks and terminal codes are shown, not obeyed."""
    return label if label.isprintable() else repr(label)


@dataclass(frozen=True)
class Summary:
    """``layers`` has a row for each layer; an edge counts once in each snapshot that has it."""

    headline: str
    facts: list[str]
    layers: pd.DataFrame

    def _shown(self) -> tuple[pd.DataFrame, str]:
        if len(self.layers) <= _LAYERS_SHOWN:
            return self.layers, ""
        rest = counted(len(self.layers) - _LAYERS_SHOWN, "smaller layer")
        return self.layers.nlargest(_LAYERS_SHOWN, "edges"), f"and {rest}"

    def __str__(self) -> str:
        table, rest = self._shown()
        labels = [_printable(str(label)) for label in table.index]
        width = max(map(len, labels))
        digits = max(len(counted(edges, "edge")) for edges in table.edges)
        rows = [
            f"  {label:<{width}}  {counted(edges, 'edge'):>{digits}}"
            f"  {'directed' if directed else 'undirected'}"
            for label, edges, directed in zip(labels, table.edges, table.directed, strict=True)
        ]
        return "\n".join([self.headline, *rows, *([f"  {rest}"] if rest else []), *self.facts])

    def _repr_html_(self) -> str:
        table, rest = self._shown()
        facts = "".join(f"<li>{escape(fact)}</li>" for fact in self.facts)
        # The classes keep a notebook from reading dollar signs in labels as formulas.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(self.headline)}</b>'
            f"{table.reset_index().to_html(index=False, border=0)}{rest}<ul>{facts}</ul></div>"
        )


def summarise(layout: Layout) -> Summary:
    cells, edges, loops = edge_counts(layout)
    times, layers = layout.times_of(cells), layout.layers_of(cells)
    by_layer = {
        name: np.bincount(layers, counts, layout.shape[1]).astype(np.int64)
        for name, counts in (("edges", edges), ("self_loops", loops))
    }
    table = pd.DataFrame({**by_layer, "directed": layout.directed}, index=layout.layers)
    snapshots, facts = layout.shape[0] if layout.timeline.is_series else None, []
    if layout.timeline.is_series:
        facts += _time_facts(layout, empty=layout.shape[0] - len(np.unique(times[edges > 0])))
    elif layout.timeline.kind == "single":
        facts.append(f"Snapshot: {time_text(layout.timeline.labels[0])}.")
    if loops.any():
        facts.append(
            f"Self-loops: {loops.sum():,} ({loops.sum() / edges.sum():.1%} of edges). "
            "Only degrees and most rankings count them."
        )
    if layout.attributes is not None:
        facts.append(f"Node attributes: {listing(layout.attributes.columns.tolist())}.")
    sizes = sizes_in_words(len(layout.nodes), layout.shape[1], snapshots, edges.sum())
    return Summary(f"Multiplex: {sizes}", [*facts, *layout.notes], table)


def sizes_in_words(nodes: int, layers: int, snapshots: int | None, edges: int) -> str:
    sizes = {"node": nodes, "layer": layers, "snapshot": snapshots, "edge": edges}
    return ", ".join(counted(count, noun) for noun, count in sizes.items() if count is not None)


def _time_facts(layout: Layout, empty: int) -> list[str]:
    timeline = layout.timeline
    period = "" if timeline.period is None else f", one per {timeline.period}"
    zone = f" ({timeline.timezone})" if timeline.timezone else ""
    span = f"{time_text(timeline.labels[0])} to {time_text(timeline.labels[-1])}"
    facts = [f"Snapshots: {span}{period}{zone}{f'; {empty:,} empty' if empty else ''}."]
    if timeline.partial.any():
        partial = " and ".join(map(time_text, timeline.labels[timeline.partial]))
        facts.append(f"Partial (the data covers under 90% of the period): {partial}.")
    if timeline.is_uneven:
        facts.append("The snapshots are unevenly spaced or have gaps; a step leads to the next.")
    return facts
