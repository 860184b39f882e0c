"""What the communities and the similarity of layers say, in sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from mxdask.analysis.structure import main_communities
from mxdask.analysis.wording import Finding, in_words, quoted
from mxdask.arrays import top_positions
from mxdask.checks import counted
from mxdask.measures.structure.communities import NO_COMMUNITY
from mxdask.measures.structure.similarity import RELIABLE_THETA

_SHOWN = 3
# A pair is alike if its similarity is past what unrelated layers give, each layer's communities
# explain the other, and the mean of those two thetas is one that chance gives once in thousands.
_LEAST_SIMILARITY, _LEAST_MEAN_THETA = 0.1, 3.5


def describe_communities(results: Mapping[str, xr.Dataset]) -> list[Finding]:
    result = results["communities"].compute()
    labels, main = result.community.transpose("layer", "node").to_numpy(), main_communities(result)
    sizes = np.bincount(main[main != NO_COMMUNITY])
    sizes = np.sort(sizes[sizes > 0])[::-1]
    if not len(sizes):
        return [Finding("No edge joins two nodes, so there are no communities.")]
    text = f"The {sizes.sum():,} nodes with an edge form one community."
    if len(sizes) > 1:
        largest = in_words([f"{size:,}" for size in sizes[:_SHOWN]])
        text = (
            f"The {sizes.sum():,} nodes with an edge form {len(sizes):,} communities"
            f"{' across the layers' * (len(labels) > 1)}"
            f"{'. The largest have' if len(sizes) > _SHOWN else ', of'} {largest} nodes."
        )
        if moving := int(((labels != main) & (labels != NO_COMMUNITY)).any(axis=0).sum()):
            text += f" The community differs between layers for {counted(moving, 'node')}."
    checks = results.get("community_attributes")
    return [Finding(text), *([] if checks is None else _attributes(checks.compute()))]


def _attributes(checks: xr.Dataset) -> list[Finding]:
    table = checks.to_dataframe().dropna()
    followed = table.association[table.follows].sort_values(ascending=False)
    if len(followed):
        named = in_words([f"{quoted(name)} ({value:.2f})" for name, value in followed.items()])
        scale = "where 1 is a full match and 0 is what a shuffled attribute gives"
        return [Finding(f"The communities follow {named}, {scale}.")]
    if len(table):
        return [Finding(f"The communities follow no node attribute, of {len(table):,} tested.")]
    return []


def describe_similarity(results: Mapping[str, xr.Dataset]) -> list[Finding]:
    result = results["layer_similarity"].compute().transpose("layer_a", "layer_b")
    found = [Finding(text) for text in _alike_pairs(result)]
    if result.attrs.get("method", "paper") == "paper":
        doubt = "This is by the paper's method, which can take shared nodes for likeness."
        found = [Finding(f"{finding.text} {doubt}", weak=True) for finding in found]
    if faint := result.layer_a.values[~result.reliable.values.diagonal()].tolist():
        reason = "no communities that stand out from chance, as in one star or one clique"
        verb = "has" if len(faint) == 1 else "have"
        found.append(Finding(f"Not compared: {_names(faint)}, which {verb} {reason}."))
    return found


def _alike_pairs(result: xr.Dataset) -> list[str]:
    layers, theta = result.layer_a.values.tolist(), result.theta.to_numpy()
    is_compared = np.triu(result.reliable.to_numpy(), 1)
    similarity = np.where(is_compared, result.similarity, np.nan)
    is_alike = (similarity > _LEAST_SIMILARITY) & (np.minimum(theta, theta.T) >= RELIABLE_THETA)
    is_alike &= theta + theta.T >= 2 * _LEAST_MEAN_THETA
    if not (count := int(is_alike.sum())):
        return ["No two layers have similar communities, beyond chance."] * bool(is_compared.any())

    def pair(place: int) -> tuple[str, str]:
        a, b = divmod(place, len(layers))
        value = f"{similarity[a, b]:.2f} ± {result.similarity_error.values[a, b]:.2f}"
        return _names([layers[a], layers[b]]), value

    best = top_positions(np.where(is_alike, similarity, np.nan), min(count, _SHOWN))
    (names, value), *others = map(pair, best)
    verdict = "the most alike" if count > 1 else "alike"
    scale = "where 1 is the same and 0 unrelated"
    texts = [f"{names} are {verdict} in their communities: similarity {value}, {scale}."]
    if others:
        texts.append(f"Next come {', then '.join(f'{a} ({b})' for a, b in others)}.")
    if is_compared.sum() > 1:
        verb = "are" if count > 1 else "is"
        texts.append(f"Of the {is_compared.sum():,} pairs, {count:,} {verb} alike beyond chance.")
    if (similarity > similarity.flat[best[0]]).any():
        texts[-1] += " Some others score higher, on too little evidence."
    return texts


def _names(layers: list[Any]) -> str:
    return in_words([quoted(layer) for layer in layers])
