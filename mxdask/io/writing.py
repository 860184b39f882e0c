"""``mx.write``: the format follows from the name."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mxdask.checks import listing, path_text
from mxdask.errors import InputError, OptionError
from mxdask.io.formats.comune import write_comune
from mxdask.io.formats.exported_tables import write_csv_table, write_parquet_table
from mxdask.io.formats.graphml import write_graphml, xml_text
from mxdask.io.formats.mpx import write_mpx
from mxdask.io.formats.sidecars import comune_names
from mxdask.multiplex import Multiplex
from mxdask.publishing import check_files, new_files

_WRITERS: dict[str, Callable[..., None]] = {
    ".edges": write_comune,
    ".mpx": write_mpx,
    ".graphml": write_graphml,
    ".csv": write_csv_table,
    ".parquet": write_parquet_table,
}
_TIMELESS = (".edges", ".mpx")


def write(net: Any, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a network for other tools. The file appears whole or not at all.

    Args:
        net: A ``Multiplex``; or the result of ``cluster_layers``, for its network of layers.
        path: A path or URL that ends in .edges (CoMuNe, with a list of layers and one of nodes
            beside it), .mpx, .graphml, .csv or .parquet. Only the last three can hold snapshots.
        overwrite: Whether to replace what is there.

    >>> import mxdask as mx, tempfile
    >>> net = mx.read({"talk": [("a", "b", 2)], "work": [("b", "c")]}, directed=["work"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mx.write(net, f"{folder}/people.mpx")
    ...     mx.read(f"{folder}/people.mpx").directed.to_dict()
    {'talk': False, 'work': True}
    """
    path = path_text("path", path)
    suffix, paths = _suffix(path), _files(path)
    if isinstance(net, Multiplex):
        if net.times is not None and suffix in _TIMELESS:
            raise OptionError(
                f"{suffix} files have no time. Use aggregate('time') (--aggregate time) or "
                "sel(time=...) first, or write .graphml, .csv or .parquet."
            )
        with new_files(*paths, overwrite=overwrite) as drafts:
            _WRITERS[suffix](net.layout, *drafts)
    elif not hasattr(type(net), "network"):
        raise InputError(
            f"Cannot write a {type(net).__name__} as a network. For results, use save_results."
        )
    elif suffix != ".graphml":
        raise OptionError(f"A network of layers is written as .graphml, not {suffix}.")
    else:
        with new_files(path, overwrite=overwrite) as (draft,):
            _write_layer_network(net.network, draft)


def check_target(path: str, *, overwrite: bool = False) -> None:
    """Raise now what ``write`` would raise about the place, before any work is done."""
    check_files(*_files(path), overwrite=overwrite)


def _suffix(path: str) -> str:
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in _WRITERS:
        raise OptionError(f"Cannot tell the format of {path}. End it with {listing(_WRITERS)}.")
    return suffix


def _files(path: str) -> list[str]:
    folder = path.removesuffix(os.path.basename(path))
    sidecars = comune_names(path) if _suffix(path) == ".edges" else ()
    return [*(folder + name for name in sidecars), path]


def _write_layer_network(graph: Any, file: Path) -> None:
    import networkx

    for layer, data in graph.nodes(data=True):
        xml_text(layer)  # networkx would write a character that no parser reads.
        data["label"] = str(layer)
    networkx.write_graphml(graph, file, named_key_ids=True)
