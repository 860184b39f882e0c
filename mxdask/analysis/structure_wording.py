"""What the communities, the similarity of layers and their shared ties say, in sentences."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.analysis import verdicts
from mxdask.analysis.structure import main_communities
from mxdask.analysis.verdicts import Results
from mxdask.analysis.wording import Finding, Subject, amount, in_words, named, quoted, when
from mxdask.checks import counted
from mxdask.measures.structure.communities import NO_COMMUNITY
from mxdask.network.timeline import time_text

_SHOWN = 3
# The gamma test fires too easily to prove an overlap, so it serves only to cast doubt on one.
_GAMMA_LEVEL = 0.001


def describe_communities(results: Results) -> list[Finding]:
    result = results["communities"].compute()
    labels, main = result.community.transpose("layer", "node").to_numpy(), main_communities(result)
    sizes = np.bincount(main[main != NO_COMMUNITY])
    sizes = np.sort(sizes[sizes > 0])[::-1]
    if not len(sizes):
        return [Finding("No tie joins two nodes, so there are no groups.")]
    who = f"The {sizes.sum():,} nodes with a tie"
    if len(labels) < results["network"].sizes["layer"]:
        who += f" in the {len(labels):,} largest layers"
    found = [Finding(f"{who} form one group.")]
    if len(sizes) > 1:
        largest = in_words([f"{size:,}" for size in sizes[:_SHOWN]])
        text = (
            f"{who} form {len(sizes):,} communities, or close-knit groups"
            f"{'; the largest have' if len(sizes) > _SHOWN else ', of'} {largest} nodes."
        )
        found = [Finding(text)]
        if moving := int(((labels != main) & (labels != NO_COMMUNITY)).any(axis=0).sum()):
            text = f"For {counted(moving, 'node')}, the community differs from layer to layer."
            found.append(Finding(text))
    checks = results.get("community_attributes")
    return [*found, *([] if checks is None else _attributes(checks.compute()))]


def _attributes(checks: xr.Dataset) -> list[Finding]:
    table = checks.to_dataframe().dropna()
    followed = table.association[table.follows].sort_values(ascending=False)
    if len(followed):
        matches = in_words([f"{quoted(name)} ({value:.2f})" for name, value in followed.items()])
        scale = "where 1 is a full match and 0 is chance"
        return [Finding(f"The communities follow the nodes' {matches}, {scale}.")]
    if len(table):
        return [
            Finding(f"The communities follow no attribute of the nodes, of {len(table):,} tested.")
        ]
    return []


def describe_similarity(results: Results) -> list[Finding]:
    result = results["layer_similarity"].compute()
    found = _alike(verdicts.compared_pairs(result))
    if result.attrs.get("method", "paper") == "paper":
        doubt = "This is by an older method, which can take shared nodes for likeness."
        found.insert(1, Finding(doubt, weak=True))
    if faint := result.layer_a.values[~result.reliable.values.diagonal()].tolist():
        verb = "has" if len(faint) == 1 else "have"
        text = f"Not compared: {named(faint)}, which {verb} no groups that stand out from chance."
        found.append(Finding(text, "gap"))
    return found


def _alike(pairs: pd.DataFrame) -> list[Finding]:
    alike = pairs[pairs.alike]
    if pairs.empty:
        return [Finding("Fewer than two layers have groups of nodes that could be compared.")]
    if alike.empty:
        return [Finding("No two layers clearly split the nodes into similar groups.")]
    rows = list(alike[:_SHOWN].itertuples())
    text = (
        f"{_both(rows[0])} are {'the most alike' if rows[1:] else 'alike'}: they split the nodes "
        f"into {'much the same' if rows[0].similarity >= 0.7 else 'partly the same'} groups."
    )
    found = [Finding(text, subject=_subject("similarity", rows[0]))]
    for row in rows:
        text = (
            f"{_both(row)} have a similarity of {row.similarity:.2f} ± {row.similarity_error:.2f}"
        )
        scale = ", where 1 is the same groups and 0 is unrelated ones" * (row is rows[0])
        scale += " (an estimate can pass 1)" * bool(round(row.similarity, 2) > 1)
        found.append(Finding(f"{text}{scale}.", subject=_subject("similarity", row)))
    if len(pairs) > 1:
        text = f"Of the {len(pairs):,} pairs, {len(alike):,} {'are' if rows[1:] else 'is'}"
        higher = " Some others score higher, on too little evidence."
        higher *= bool(pairs.similarity.max() > rows[0].similarity)
        found.append(Finding(f"{text} clearly alike.{higher}"))
    return found


def _both(row: Any) -> str:
    return named([row.layer_a, row.layer_b])


def _subject(topic: str, row: Any) -> Subject:
    return Subject.of(topic, row.layer_a, row.layer_b)


def describe_overlap(results: Results) -> list[Finding]:
    snapshot, during = verdicts.overlap_snapshot(results), ""
    if "partial" in snapshot.coords:  # It is one snapshot of a series.
        if snapshot.partial:
            return [Finding("No snapshot is both complete and has ties.")]
        during = f" in {when(time_text(snapshot.time.values[()]), snapshot.attrs.get('period'))}"
    found = [
        _overlap(row, during) for row in verdicts.overlapping_pairs(snapshot)[:_SHOWN].itertuples()
    ]
    if not found:
        return [Finding(f"No layer says anything about another{during}.")]
    caution = "Layers that share busy nodes share ties too. To test for more, run mxdask mi with"
    return [*found, Finding(f"{caution} --null degree.", "method")]


def _overlap(row: Any, during: str) -> Finding:
    weak = not row.gamma_p_value <= _GAMMA_LEVEL
    text = (
        f"{_both(row)} share {counted(row.observed, 'tie')}{during}, where unrelated layers would "
        f"share {amount(row.expected)}.{' It may be chance.' * weak}"
    )
    return Finding(text, weak=weak, subject=_subject("overlap", row))
