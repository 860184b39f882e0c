"""What a picture shows of a result that is too large to show whole. Nothing here draws."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple
from unicodedata import bidirectional

import numpy as np
import pandas as pd
import xarray as xr

from mxdask.arrays import Floats, top_positions
from mxdask.checks import LabelFinder, counted, finite_number, listing, whole_number
from mxdask.errors import InputError, OptionError
from mxdask.measures.selection import latest_whole
from mxdask.measures.structure.clustering import LayerClustering, cluster_layers
from mxdask.measures.structure.similarity import RELIABLE_THETA
from mxdask.network.timeline import time_text

LONGEST_LABEL = 80
# Of a log scale. Layers with no edge in common have values near 0, which would use up the colours.
WIDEST_RANGE = 10_000
_PERIOD_FORMATS = {"year": "%Y", "month": "%Y-%m", "quarter": "%Y-%m"}


class PairKind(NamedTuple):
    """A measure of pairs of layers."""

    variable: str
    name: str
    first: str
    second: str


INFLUENCE = PairKind("iinf", "IINF", "source_layer", "target_layer")
MUTUAL = PairKind("mutual_information", "Mutual information", "layer_a", "layer_b")
LEAD_LAG = PairKind("lift", "Lift", "source_layer", "target_layer")


def pair_kind(result: xr.Dataset, kinds: Sequence[PairKind] = (INFLUENCE, MUTUAL)) -> PairKind:
    for kind in kinds:
        if isinstance(result, xr.Dataset) and kind.variable in result:
            return kind
    wanted = " or ".join(
        f"mx.{'lead_lag' if kind is LEAD_LAG else kind.variable}" for kind in kinds
    )
    raise InputError(f"This plot needs the whole result of {wanted}, an xarray.Dataset.")


def label_text(label: Any) -> str:
    """A label as written, or cut in the middle, as long labels often differ only at the end."""
    text, end = str(label), LONGEST_LABEL // 4
    if len(text) > LONGEST_LABEL:
        text = f"{text[: LONGEST_LABEL - end - 1]}…{text[-end:]}"
    # Without these invisible marks, an arrow between two Arabic labels would point the wrong way.
    leftward = any(bidirectional(character) in ("R", "AL") for character in text)
    return f"\N{LEFT-TO-RIGHT MARK}{text}\N{LEFT-TO-RIGHT MARK}" if leftward else text


def time_names(result: xr.Dataset) -> list[str]:
    form = _PERIOD_FORMATS.get(result.attrs.get("period", ""))
    times = np.atleast_1d(result.time.values)
    if form and times.dtype.kind == "M":
        return list(pd.DatetimeIndex(times).strftime(form))
    return [time_text(time) for time in times]


def partial_times(result: xr.Dataset) -> list[bool]:
    partial = result.coords.get("partial", xr.zeros_like(result.time, bool))
    return list(np.atleast_1d(partial.values).astype(bool).tolist())


def time_titles(result: xr.Dataset) -> list[str]:
    times = zip(time_names(result), partial_times(result), strict=True)
    return [f"{name} (partial)" if partial else name for name, partial in times]


def at_time(result: xr.Dataset, time: Any) -> xr.Dataset:
    """One snapshot: by default, the latest whole one."""
    if "time" not in result.dims:
        if time is not None:
            raise OptionError("This result has no time dimension, so leave time out.")
        return result
    if time is None:
        return result.isel(time=latest_whole(partial_times(result)))
    dated = result.time.dtype.kind == "M"
    try:
        chosen = result.sel(time=str(time) if dated else pd.to_numeric(time))
    except (KeyError, TypeError, ValueError):
        chosen = result.isel(time=[])
    if chosen.time.size != 1:
        names = listing(time_names(result))
        raise OptionError(
            f"time must name one snapshot, and {time!r} does not. Choose from {names}."
        )
    return chosen.isel(time=0, missing_dims="ignore")


def check_dimensions(
    values: xr.DataArray, needed: Sequence[str], optional: Sequence[str] = ()
) -> None:
    for name in needed:
        if not values.sizes.get(name):
            raise InputError(f"This plot needs a result with values along {name}.")
    for other in values.dims:
        if other not in (*needed, *optional):
            raise InputError(f"Choose one {other} first, with result.sel({other}=...).")


def layer_position(result: xr.Dataset, dimension: str, layer: Any) -> int:
    return LabelFinder("layer", result[dimension].values.tolist()).position(layer)


def one_pair(result: xr.Dataset, source: Any, target: Any) -> xr.Dataset:
    """Computed, with both layers' dimensions kept."""
    layers = {INFLUENCE.first: source, INFLUENCE.second: target}
    places = {name: [layer_position(result, name, layer)] for name, layer in layers.items()}
    return result.isel(places).compute()


def checked_level(level: float) -> float:
    return finite_number("level", level, above=0, most=1)


def strongest_layers(values: xr.DataArray, kind: PairKind, top: int) -> list[Any]:
    """The layers of the strongest pairs, ``top`` at most, in the result's order."""
    others = [name for name in values.dims if name not in (kind.first, kind.second)]
    strength = values.sum(others).compute().where(values[kind.first] != values[kind.second], 0)
    by_layer = pd.concat(
        [strength.max(kind.second).to_series(), strength.max(kind.first).to_series()]
    )
    best = by_layer.groupby(level=0, sort=False).max()
    if len(best) > whole_number("top", top, least=1):  # Then empty rows would only mislead.
        top = min(top, max((best > 0).sum(), 2))
    return list(best.index[np.sort(top_positions(best.to_numpy(), top))])


def gamma_line(result: xr.Dataset, level: float) -> Floats:
    """The bits at which the gamma test gives p = level, in the shape of the result's values."""
    from scipy.special import gammainccinv

    conditions = result.attrs.get("history", 0) + len(result.attrs.get("condition_on", ()))
    bits = result[pair_kind(result).variable]
    samples = result.samples.where(result.samples > 0).broadcast_like(bits)
    line = gammainccinv(2**conditions / 2, checked_level(level)) / (samples * math.log(2))
    return np.asarray(line.transpose(*bits.dims), float)


class Compared(NamedTuple):
    """Some layers' clustering, their names with a star if unreliable, and what was left out."""

    clustering: LayerClustering
    names: list[str]
    notes: list[str]


def compared_layers(similarity: xr.Dataset, top: int) -> Compared:
    """The ``top`` layers that lie closest to another, clustered among themselves."""
    if not isinstance(similarity, xr.Dataset) or "reliable" not in similarity:
        raise InputError("This plot needs the whole result of mx.layer_similarity.")
    shown = whole = cluster_layers(similarity)
    count, notes = len(whole.layers), []
    if count > whole_number("top", top, least=2):
        nearest = np.where(np.eye(count), np.inf, whole.distances).min(axis=1)
        kept = np.sort(top_positions(-nearest, top))
        layers = [whole.layers[position] for position in kept]
        shown = LayerClustering.from_distances(whole.distances[np.ix_(kept, kept)], layers)
        notes.append(f"The {top} of {count:,} layers closest to another.")
    own = xr.DataArray(shown.layers, dims="layer")
    reliable = similarity.reliable.sel(layer_a=own, layer_b=own).to_numpy().ravel().tolist()
    names = [
        label_text(x) + " *" * (not firm) for x, firm in zip(shown.layers, reliable, strict=True)
    ]
    if not all(reliable):
        notes.append(f"Starred layers are unreliable (own theta under {RELIABLE_THETA:g}).")
    if whole.left_out:
        notes.append(f"Left out, as theta is undefined: {counted(len(whole.left_out), 'layer')}.")
    return Compared(shown, names, notes)


def distance_range(clustering: LayerClustering) -> tuple[float, float]:
    """The ends of a colour scale. Unreliable layers can lie at any distance, so it stops at 1."""
    least = clustering.linkage[0, 2]
    return min(math.floor(least * 10) / 10, 0.5), 1.0


class Tree(NamedTuple):
    """A dendrogram: its leaves in order, and four corners for each join. Leaf i stands at x = i."""

    leaves: list[int]
    x: Floats
    y: Floats


def tree_of(clustering: LayerClustering) -> Tree:
    from scipy.cluster.hierarchy import dendrogram

    drawn = dendrogram(clustering.linkage, no_plot=True)
    # SciPy puts leaf i at 10 i + 5.
    return Tree(drawn["leaves"], (np.array(drawn["icoord"]) - 5) / 10, np.array(drawn["dcoord"]))
