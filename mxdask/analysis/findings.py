"""What the results of ``analyze`` say, in sentences."""

from collections.abc import Callable, Mapping

import numpy as np
import xarray as xr

from mxdask.analysis.event_wording import describe_change_points, describe_shocks
from mxdask.analysis.influence_wording import describe_influence, influence_test
from mxdask.analysis.rank_wording import describe_ranks
from mxdask.analysis.structure_wording import describe_communities, describe_similarity
from mxdask.analysis.wording import Finding, Section, amount, quoted, when
from mxdask.arrays import top_positions
from mxdask.checks import counted
from mxdask.measures.selection import latest_whole
from mxdask.network.summary import sizes_in_words
from mxdask.network.timeline import time_text

Results = Mapping[str, xr.Dataset]
# The gamma test fires too easily to prove an overlap, so it serves only to cast doubt on one.
_GAMMA_LEVEL = 0.001
_SHOWN = 3


def findings(results: Results) -> list[Section]:
    """A section for each topic. One that does not apply has a single line that says why."""
    tested = [influence_test(results) if "iinf" in results else "iinf"]
    topics: list[tuple[str, str, list[str], Callable[[Results], list[Finding]]]] = [
        ("network", "What was read", ["network"], _network),
        ("influence", "Which layer predicts which", tested, describe_influence),
        ("shocks", "Sudden changes", ["iinf", "shocks"], describe_shocks),
        ("changes", "When ties turned over", ["change_points"], describe_change_points),
        ("overlap", "Which layers share edges", ["mutual_information"], _overlap),
        ("ranks", "Who matters", ["aggregate_pagerank"], describe_ranks),
        ("communities", "Which groups the nodes form", ["communities"], describe_communities),
        (
            "similarity",
            "Which layers are organised alike",
            ["layer_similarity"],
            describe_similarity,
        ),
    ]
    sections = []
    for topic, title, needed, describe in topics:
        absent = [name for name in needed if name not in results]
        if absent:
            lines = [results["network"].attrs.get(f"no_{absent[0]}", "This was not computed.")]
            found = []
        else:
            lines = [
                results[name].attrs["note"] for name in needed if "note" in results[name].attrs
            ]
            found = describe(results)
        sections.append(Section(topic, title, [*found, *map(Finding, lines)]))
    return sections


def _network(results: Results) -> list[Finding]:
    about, edges = results["network"].attrs, results["network"].edges
    sizes = sizes_in_words(
        about["nodes"], edges.sizes["layer"], edges.sizes.get("time"), int(edges.sum())
    )
    return [Finding(text) for text in (f"{sizes}.", *about["facts"])]


def overlap_snapshot(results: Results) -> xr.Dataset:
    """Mutual information in the latest snapshot that has edges, and if it can be, is whole."""
    result = results["mutual_information"]
    if "time" in result.dims:
        used = results["network"].edges.sum("layer").to_numpy() > 0
        result = result.isel(time=used) if used.any() else result
        result = result.isel(time=latest_whole(result.partial.to_numpy()))
    return result.compute()


def _overlap(results: Results) -> list[Finding]:
    result, during = overlap_snapshot(results), ""
    if "partial" in result.coords:  # It is one snapshot of a series.
        if result.partial:
            return [Finding("No snapshot is both complete and has edges.")]
        during = f" in {when(time_text(result.time.values[()]), result.attrs.get('period'))}"
    bits = np.triu(result.mutual_information.to_numpy(), 1)
    found = []
    for a, b in zip(*np.divmod(top_positions(bits, _SHOWN), len(bits)), strict=True):
        pair = result.isel(layer_a=a, layer_b=b)
        if bits[a, b] > 0:
            text = (
                f"{quoted(pair.layer_a.item())} and {quoted(pair.layer_b.item())} share "
                f"{counted(pair.observed.item(), 'edge')}{during}, where independent layers would "
                f"share {amount(pair.expected.item())} (mutual information {bits[a, b]:.3g} bits)."
            )
            weak = not pair.gamma_p_value.item() <= _GAMMA_LEVEL
            found.append(Finding(text + " It may be chance." * weak, weak))
    if not found:
        return [Finding(f"No layer says anything about another{during}.")]
    caution = "Layers that share busy nodes share edges too. To test for more, run mxdask mi with"
    return [*found, Finding(f"{caution} --null degree.")]
