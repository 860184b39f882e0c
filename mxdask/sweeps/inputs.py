"""The networks that a plan names, read once and shared by their jobs."""

import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mxdask.checks import blaming, whole_number
from mxdask.errors import InputError, MxdaskError
from mxdask.execution.scheduler import active_client
from mxdask.execution.settings import setting
from mxdask.io import files
from mxdask.io.reading import read
from mxdask.measures.centrality.chains import SharingFirstLinks
from mxdask.multiplex import Multiplex
from mxdask.store import is_store, open_store
from mxdask.store.digests import StoredChunk
from mxdask.sweeps.plan import Plan
from mxdask.sweeps.tokens import Content, content_of, token

_SELECTING = "only", "from", "to", "last", "aggregate"
# An edge in memory, and its two arcs in the rows that PageRank keeps.
_BYTES_PER_EDGE = 40


def selected(net: Multiplex, only: Sequence[Any] | None, start: Any, stop: Any) -> Multiplex:
    """What ``only``, ``from`` and ``to`` keep, in a plan or on the command line."""
    if only is not None:
        with blaming("only"):
            net = net.sel(layer=only)
    with blaming("from", "to"):
        return net if start is None and stop is None else net.sel(time=slice(start, stop))


def _last(net: Multiplex, count: int) -> Multiplex:
    with blaming("last"):
        return net.sel(time=net.layout.timeline.labels[-count:].tolist())


class Reader:
    """Reads each input once, if memory allows. An open store holds no edges, so all are kept."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stores: dict[str, Multiplex] = {}
        self._loaded: dict[str, Multiplex] = {}
        self._forgot = False

    def again(self, given: Mapping[str, Any], content: Content) -> Multiplex:
        """The network that had this content. Refuses one that was read again and has changed."""
        net = self.network(given)
        if self._forgot and content_of(net.layout) != content:
            raise InputError("The data changed during the sweep. The next run will use it.")
        return net

    def network(self, given: Mapping[str, Any]) -> Multiplex:
        net = self._whole({key: value for key, value in given.items() if key not in _SELECTING})
        net = selected(net, given.get("only"), given.get("from"), given.get("to"))
        if given.get("last") is not None:
            net = _last(net, whole_number("last", given["last"], least=1))
        return net.aggregate(given["aggregate"]) if given.get("aggregate") else net

    def _whole(self, reading: dict[str, Any]) -> Multiplex:
        name = token(reading)
        if known := self._stores.get(name) or self._loaded.get(name):
            return known
        if sum(map(edge_count, self._loaded.values())) > setting("task-edges"):
            self._loaded, self._forgot = {}, True
        net = read(_beside_plan(self._folder, reading.pop("data")), **reading)
        stored = all(isinstance(chunk, StoredChunk) for chunk in net.layout.chunks)
        (self._stores if stored else self._loaded)[name] = net
        return net


def _beside_plan(folder: Path, data: Any) -> Any:
    if isinstance(data, dict):
        return {layer: _beside_plan(folder, path) for layer, path in data.items()}
    if isinstance(data, list):
        return [_beside_plan(folder, path) for path in data]
    inside, mark, path = data.rpartition("::")  # As in zip://edges.csv::archive.zip.
    if "://" not in path:
        path = os.path.join(folder, os.path.expanduser(path))
    return inside + mark + path


def data_stamps(plan: Plan) -> dict[str, str | None]:
    """For each data set, a token that changes when it does, and is found without reading edges."""
    named = {token(job.input["data"]): job.input["data"] for job in plan.jobs}
    return {name: _stamp(_beside_plan(plan.folder, data)) for name, data in named.items()}


def _stamp(data: Any) -> str | None:
    if not isinstance(data, str):
        return token([_stamp(path) for path in (data.values() if isinstance(data, dict) else data)])
    try:
        path = data.rpartition("::")[2]
        if found := files.matches(path):
            return _stamp(found)
        if is_store(path):
            return content_of(open_store(path)).whole
        return token([files.stamp_of(file) for file in files.expand(path)])
    except MxdaskError:  # Reading it will say what is wrong.
        return None


def edge_count(net: Multiplex) -> int:
    return int(net.layout.snapshot_edges.sum())


class SharedInput:
    """One input's network, while the jobs that use it run."""

    def __init__(self, name: str, net: Multiplex, content: Content, jobs: int) -> None:
        self.name, self.net, self.content = name, net, content
        self._shared = jobs > 1
        self._held: Multiplex | None = None
        self._lock = threading.Lock()

    def held(self) -> Multiplex:
        """For a job that reads most of the network: in memory, if it fits and others need it."""
        with self._lock:
            if self._held is None:
                self._held = _persisted(self.net) if self._shared and _fits(self.net) else self.net
            return self._held


def _persisted(net: Multiplex) -> Multiplex:
    held = net.persist()
    return SharingFirstLinks(held.layout, held.operators)


def _fits(net: Multiplex) -> bool:
    if edge_count(net) <= setting("block-edges"):
        return True
    from distributed.system import MEMORY_LIMIT

    memory = MEMORY_LIMIT
    if (client := active_client()) is not None:
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        memory = sum(worker["memory_limit"] or MEMORY_LIMIT for worker in workers)
    return bool(edge_count(net) * _BYTES_PER_EDGE < memory / 2)
