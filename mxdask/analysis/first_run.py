"""A first analysis is mostly compiling, which numba does on one core. This gives it a second."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import combinations

import dask
from dask.system import CPU_COUNT

from mxdask.execution.scheduler import shares_memory
from mxdask.io.reading import read
from mxdask.kernels.compiler.caching import awaits_compiling
from mxdask.kernels.structure.ensembles.block_entropy import add_entropies
from mxdask.measures.centrality.multirank import multirank
from mxdask.measures.descriptive.participation import participation
from mxdask.measures.structure.similarity import feature_relevance


@contextmanager
def compiled_aside(wanted: bool) -> Iterator[Callable[[], object]]:
    """Have another process put about half of the kernels in the cache.

    Yields a function that waits for it. If it fails, they are compiled here as usual.
    """
    pays = wanted and CPU_COUNT > 1 and shares_memory() and awaits_compiling(add_entropies)
    if not (pays and sys.executable):
        yield lambda: None
        return
    command = [sys.executable, "-P", "-m", __name__]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    silent = subprocess.DEVNULL
    with subprocess.Popen(
        command, env=environment, stdin=silent, stdout=silent, stderr=silent
    ) as process:
        try:
            yield process.wait
        finally:
            process.kill()


if __name__ == "__main__":
    cliques = [pair for first in (0, 5) for pair in combinations(range(first, first + 5), 2)]
    with dask.config.set(scheduler="synchronous"):
        net = read({"a": cliques, "b": [*cliques, (4, 5)]})
        # In the order in which an analysis comes to them.
        multirank(net)
        participation(net)
        feature_relevance(net, {node: node // 5 for node in range(10)})
