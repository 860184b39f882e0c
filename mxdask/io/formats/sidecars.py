"""Sidecars: the files that lie beside an edge list, in a folder, at a URL or in an archive."""

import posixpath
import unicodedata

from mxdask.filesystems import system_of
from mxdask.io.files import compression_of, open_bytes, plain_name

_HEAD_BYTES = 4096


def head_of(path: str) -> str:
    """The ASCII characters at a file's start, in whatever encoding: enough to tell its format."""
    with open_bytes(path) as stream:
        return stream.read(_HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore")


def beside(path: str, name: str) -> str | None:
    """The file of this name in the same folder, if there is one. It may be packed the same way."""
    inner, mark, archive = path.partition("::")
    inner, ask, query = inner.partition("?") if inner.startswith("http") else (inner, "", "")
    folder = inner[: max(inner.rfind("/"), inner.rfind("\\")) + 1]
    packing = posixpath.splitext(inner)[1] if compression_of(inner) else ""
    stem, suffix = posixpath.splitext(name)
    on_a_mac = unicodedata.normalize("NFD", name)
    for spelling in dict.fromkeys([name, name + packing, stem + suffix.upper(), on_a_mac]):
        candidate = folder + spelling + ask + query + mark + archive
        system, place = system_of(candidate)
        if system.isfile(place):
            return candidate
    return None


def comune_names(edge_file: str) -> tuple[str, str]:
    """The names of the layer and node files that go with an ``.edges`` file."""
    stem = plain_name(edge_file).stem.removesuffix("_multiplex")
    return f"{stem}_layers.txt", f"{stem}_nodes.txt"


def netzschleuder_name(edge_file: str) -> str:
    """The name of the node file that goes with an ``edges.csv``."""
    return plain_name(edge_file).name[: -len("edges.csv")] + "nodes.csv"


def without_sidecars(paths: list[str]) -> list[str]:
    """Leave out the files that only describe another one's nodes or layers."""
    keys = [(posixpath.dirname(path.replace("\\", "/")), plain_name(path).name) for path in paths]
    described: set[tuple[str, str]] = set()
    for path, (folder, name) in zip(paths, keys, strict=True):
        if name.lower().endswith(".edges"):
            described.update((folder, other) for other in comune_names(path))
        elif name.lower().endswith("edges.csv"):
            properties = name[: -len("edges.csv")] + "gprops.csv"
            described.update([(folder, netzschleuder_name(path)), (folder, properties)])
    return [path for path, key in zip(paths, keys, strict=True) if key not in described]
