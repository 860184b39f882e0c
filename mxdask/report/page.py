"""The page: its parts put into the template, and written as one file."""

import os
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2
import pandas as pd
import xarray as xr
from markupsafe import Markup, escape

from mxdask.analysis.findings import Results, findings, overlap_snapshot
from mxdask.analysis.influence_wording import influence_test, significant_pairs
from mxdask.analysis.rank_wording import leads_with_multirank
from mxdask.errors import InputError, OutputError
from mxdask.filesystems import locate
from mxdask.io.results import tidy
from mxdask.publishing import new_files
from mxdask.report import charts, structure, tables
from mxdask.version import __version__

_SIGNATURE = "<!-- A report by mxdask -->"
_RESULT_OF_TOPIC = {
    "influence": "iinf",
    "shocks": "shocks",
    "changes": "change_points",
    "overlap": "mutual_information",
    "ranks": "multiplex_pagerank",
    "communities": "communities",
    "similarity": "layer_similarity",
}
_SCRIPTS = "tables.js", "charts.js", "page.js"
_ROLES = ["source_layer", "target_layer"]
_LONGEST_TEXT = 3_000
# Attributes that the page gives elsewhere.
_NOT_PARAMETERS = {
    "measure",
    "note",
    "title",
    "headline",
    "facts",
    "nodes",
    "period",
    "mxdask_version",
}


def write_report(
    results: Results, path: str | os.PathLike[str], *, title: str | None = None, ties: bool = True
) -> None:
    """Write the results of ``analyze`` as one HTML page that works offline.

    An earlier report at the path is replaced, and any other file is refused.

    Args:
        results: What ``analyze`` gave, or ``open_results`` of it.
        path: The file to write.
        title: The page's heading.
        ties: Whether the page holds the ties that the results have.

    >>> import mxdask as mx, networkx as nx, tempfile
    >>> from mxdask.report import write_report
    >>> results = mx.analyze(mx.read({"a": nx.ring_of_cliques(4, 6), "b": nx.cycle_graph(24)}))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(results, f"{folder}/report.html", title="Two rings")
    """
    if (
        not isinstance(results, Mapping)
        or isinstance(results, xr.Dataset)
        or "network" not in results
    ):
        raise InputError(
            "A report needs the results of analyze, and these are not. Run mxdask analyze or "
            "mx.analyze, or draw a single measure with mx.plot."
        )
    if not ties:
        results = {name: own for name, own in results.items() if not name.endswith("_ties")}
    path = os.fspath(path)
    _refuse_other_file(path)
    title = title or results["network"].attrs.get("title", "A multiplex network")
    with new_files(path, overwrite=True) as (draft,):
        draft.write_text(_page(results, title), encoding="utf-8")


def _refuse_other_file(path: str) -> None:
    system, place = locate(path)
    if system.exists(place) and not (
        system.isfile(place) and _SIGNATURE.encode() in system.head(place, 100)
    ):
        raise OutputError(f"{path} exists and is not a report, so it is kept. Choose another name.")


def _page(results: Results, title: str) -> str:
    from plotly.offline import get_plotlyjs

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["sentence"] = _sentence
    compact = {"ensure_ascii": False, "allow_nan": False, "separators": (",", ":")}
    environment.policies["json.dumps_kwargs"] = compact
    chain = results.get("multiplex_pagerank")
    return environment.from_string(_asset("page.html")).render(
        **_charts_and_tables(results),
        signature=Markup(_SIGNATURE),
        title=_clipped(title),
        sections={section.topic: section for section in findings(results)},
        absent=[topic for topic, name in _RESULT_OF_TOPIC.items() if name not in results],
        chained=chain is not None and chain.sizes["layer"] > 1,
        by_multirank=chain is not None and leads_with_multirank(results),
        has_participation="participation" in results,
        timed="lead_lag" in results,
        parameters=_parameters(results),
        style=Markup(_asset("style.css")),
        script=Markup("\n".join(map(_asset, _SCRIPTS))),
        plotly=Markup(get_plotlyjs()),
    )


def _asset(name: str) -> str:
    return (files("mxdask.report") / "assets" / name).read_text(encoding="utf-8")


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def _sentence(text: str) -> Markup:
    """Escaped, and with each quoted label set apart, so that a right-to-left one stays in place."""
    return Markup(re.sub("“([^“”]*)”", r"“<bdi>\1</bdi>”", str(escape(_clipped(text)))))


def _charts_and_tables(results: Results) -> dict[str, Any]:
    network = results["network"].compute()
    drawn, listed = {}, {"layers": tables.layers_table(network)}
    if network.sizes.get("time", 1) > 1:
        drawn["network"] = charts.network_chart(network)
    if "iinf" in results:
        found = _significant(results)
        drawn["influence"], linking = _influence(results, found)
        if len(found):
            drawn["verdicts"] = charts.verdicts_chart(found)
        listed.update(linking)
    if "change_points" in results and results["change_points"].score.size:
        listed["changes"] = tables.changes_table(tidy(results["change_points"]), network)
    if "mutual_information" in results:
        drawn["overlap"] = charts.overlap_chart(overlap_snapshot(results))
    if "multiplex_pagerank" in results:
        listed["ranks"] = tables.ranks_table(results)
    if "communities" in results and "aggregate_pagerank" in results:
        found, ranks = results["communities"].compute(), results["aggregate_pagerank"]
        listed["communities"] = structure.communities_table(found, ranks)
    if "layer_similarity" in results and (
        similarity := structure.similarity_chart(results["layer_similarity"].compute())
    ):
        drawn["similarity"] = similarity
    for topic in drawn.keys() & _RESULT_OF_TOPIC.keys():
        drawn[topic]["notes"].insert(0, results[_RESULT_OF_TOPIC[topic]].attrs.get("note", ""))
    return {"charts": drawn, "tables": listed}


def _significant(results: Results) -> pd.DataFrame:
    """The pairs of layers that the findings name."""
    test = results.get(influence_test(results))
    if test is None:
        return _rows(None)
    return significant_pairs(test.compute()).astype(dict.fromkeys(_ROLES, str))


def _influence(
    results: Results, found: pd.DataFrame
) -> tuple[charts.Chart, dict[str, tables.Table]]:
    """The chart, and the tables whose rows link to its pairs."""
    # Layers are matched as text, which is how a saved table of shocks may hold numbers.
    influence = results["iinf"]
    influence = influence.assign_coords({role: influence[role].astype(str) for role in _ROLES})
    shocks = _rows(results.get("shocks"))
    if len(shocks):
        shocks.loc[shocks.kind.str.startswith("system"), _ROLES] = None
    listed = pd.concat([rows[_ROLES].head(tables.MOST_PAIRS) for rows in (found, shocks)])
    listed = listed[listed.isin(influence.source_layer.values).all(axis=1)]
    linked = list(listed.drop_duplicates().itertuples(index=False, name=None))
    chart, numbers = charts.influence_chart(influence, linked, shocks)
    linking = {}
    if len(found):
        linking["verdicts"] = tables.verdicts_table(found, numbers)
    if len(shocks):
        linking["shocks"] = tables.shocks_table(shocks, influence, numbers)
    return chart, linking


def _rows(result: xr.Dataset | None) -> pd.DataFrame:
    if result is None or "source_layer" not in result:
        return pd.DataFrame(columns=["time", *_ROLES])
    return tidy(result).astype(dict.fromkeys(_ROLES, str))


def _parameters(results: Results) -> dict[str, str]:
    about = dict(results["network"].attrs)
    lines = {name: str(about.pop(name)) for name in ("command", "versions") if name in about}
    lines["mxdask"] = f"results by {about.get('mxdask_version')}, page by {__version__}"
    for name, result in sorted(results.items()):
        stated = [
            f"{key}={value!r}"
            for key, value in sorted((about if name == "network" else result.attrs).items())
            if key not in _NOT_PARAMETERS and not key.startswith("no_")
        ]
        if stated:
            lines[name] = ", ".join(stated)
    return {name: _clipped(line) for name, line in lines.items()}
