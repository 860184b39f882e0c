"""The page: its parts put into the template, and written as one file."""

import os
import re
import zlib
from collections.abc import Mapping
from functools import partial
from importlib.resources import files

import jinja2
import xarray as xr
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from mxdask.analysis.findings import QUESTIONS, findings, time_span
from mxdask.analysis.verdicts import Results
from mxdask.analysis.wording import Finding, Section, one_step
from mxdask.checks import counted, path_text
from mxdask.errors import InputError, OutputError
from mxdask.filesystems import locate
from mxdask.publishing import new_files
from mxdask.report import events, influence, layers, ties
from mxdask.report.nodes import Nodes
from mxdask.report.parts import Contents, clipped
from mxdask.version import __version__

MOST_BYTES = 14_000_000
_SIGNATURE = "<!-- A report by mxdask -->"
# They are joined into one module, and each may use those before it.
_SCRIPTS = (
    *("basics.js", "state.js", "downloads.js", "tables.js", "figures.js", "details.js"),
    *("answers.js", "matrices.js", "series.js", "network.js", "steps.js", "page.js"),
)
_TIES = "finding_ties", "node_ties"
_LONGEST_TEXT, _MOST_FACTS = 3_000, 100
# Attributes that the page gives elsewhere.
_NOT_PARAMETERS = {"measure", "note", "heading", "headline", "facts", "nodes", "period"}


def write_report(
    results: Results, path: str | os.PathLike[str], *, title: str | None = None, ties: bool = True
) -> None:
    """Write the results of ``analyze`` as one HTML page, under 15 MB, that works offline.

    An earlier report at the path is replaced, and any other file is refused.

    Args:
        results: What ``analyze`` gave, or ``open_results`` of it.
        path: The file to write.
        title: The page's heading.
        ties: Whether the page holds the ties that the results have. It always holds names.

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
    path = path_text("path", path)
    _refuse_other_file(path)
    results = {name: own for name, own in results.items() if ties or name not in _TIES}
    results["network"] = results["network"].compute()
    sections, room = findings(results), 1.0
    while len(page := _page(Contents(results, room), sections, title).encode()) > MOST_BYTES:
        room *= 0.7 * MOST_BYTES / len(page)
    with new_files(path, overwrite=True) as (draft,):
        draft.write_bytes(page)


def _refuse_other_file(path: str) -> None:
    system, place = locate(path)
    if system.exists(place) and not (
        system.isfile(place) and _SIGNATURE.encode() in system.head(place, 100)
    ):
        raise OutputError(f"{path} exists and is not a report, so it is kept. Choose another name.")


def _page(page: Contents, sections: list[Section], title: str | None) -> str:
    results, nodes = page.results, Nodes(page)
    data = {"evidence": ties.finding_ties(page), "ties": ties.node_ties(page)}
    tested = influence.tested_pairs(results)
    histories = events.add_events(page, tested[tested.significant])
    influence.add_influence(page, tested, histories)
    layers.add_layers(page)
    for section in sections:
        page.nodes.number(node for finding in section.findings for node in finding.nodes)
    whole = data | {"nodes": nodes.profiles(), "layers": page.layers.texts()}
    whole |= {"tables": page.tables, "figures": page.figures}
    text = htmlsafe_json_dumps(whole, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mxdask.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"sentence": partial(_sentence, page), "counted": counted}
    network = results["network"]
    return environment.get_template("page.html").render(
        signature=Markup(_SIGNATURE),
        title=clipped(title or network.attrs.get("heading") or _title(results), _LONGEST_TEXT),
        sections={own.topic: own._replace(findings=own.findings[:_MOST_FACTS]) for own in sections},
        questions=QUESTIONS,
        page=page,
        results=results,
        ranking=nodes.ranking.name if nodes.ranking else "",
        is_series=network.sizes.get("time", 1) > 1,
        step=one_step(network.attrs.get("period")),
        has_ties=any(name in results for name in _TIES),
        parameters=_parameters(results),
        data=text,
        stamp=zlib.crc32(text.encode()),
        style=Markup(_asset("style.css")),
        script=Markup("\n".join(map(_asset, _SCRIPTS))),
    )


def _asset(name: str) -> str:
    return (files("mxdask.report") / "assets" / name).read_text(encoding="utf-8")


def _title(results: Results) -> str:
    sizes = results["network"].sizes
    title = f"A network with {counted(sizes['layer'], 'kind')} of tie"
    span = time_span(results) if sizes.get("time", 1) > 1 else ""
    return f"{title}, {span}" if span and "snapshot" not in span else title


def _sentence(page: Contents, finding: Finding) -> Markup:
    """Escaped, with each label set apart so that a right-to-left one stays in place.

    The name of a node opens that node.
    """
    numbers = {str(node): page.nodes.numbers[node] for node in finding.nodes}
    pieces = re.split("“([^“”]*)”", clipped(finding.text, _LONGEST_TEXT))
    for place in range(1, len(pieces), 2):
        words = Markup("_<wbr>").join(pieces[place].split("_"))
        label = Markup("<bdi>{}</bdi>").format(words)
        if (node := numbers.get(pieces[place])) is not None:
            label = Markup('<a href="#ranks" data-node="{}">{}</a>').format(node, label)
        pieces[place] = Markup("“{}”").format(label)
    return Markup().join(pieces)


def _parameters(results: Results) -> dict[str, str]:
    about = dict(results["network"].attrs)
    names = {"title": "data", "command": "command", "versions": "versions"}
    lines = {name: str(about.pop(key)) for key, name in names.items() if key in about}
    lines["mxdask"] = f"results by {about.get('mxdask_version')}, page by {__version__}"
    for name, result in sorted(results.items()):
        stated = [
            f"{key}={value!r}"
            for key, value in sorted((about if name == "network" else result.attrs).items())
            if key not in _NOT_PARAMETERS and not key.startswith(("no_", "mxdask_"))
        ]
        if stated:
            lines[name] = ", ".join(stated)
    return {name: clipped(line, _LONGEST_TEXT) for name, line in lines.items()}
