"""Starting a cluster on this machine, and reaching one that is running."""

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask.config
from dask.utils import parse_bytes

from mxdask.checks import whole_number
from mxdask.errors import ClusterError, OptionError

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 5
# The libraries alone take about 300 MB, and a worker past its limit is restarted for ever.
_LEAST_MEMORY = "500MB"
# A LocalCluster drops a worker for good if it is away 15 s after a death, even when it is only
# starting again. With none left, a call would wait for ever.
WAIT_FOR_RESTARTS = {"distributed.deploy.lost-worker-timeout": "365 days"}


@contextmanager
def local_cluster(workers: int, memory_limit: str | None = None) -> Iterator[Any]:
    """A client of single-thread worker processes. Nothing listens beyond loopback."""
    whole_number("workers", workers, least=1)
    limit = "auto" if memory_limit is None else _memory_in_bytes(memory_limit)
    from distributed import Client, LocalCluster

    with warnings.catch_warnings():
        # The dashboard then takes a free port, and its address is printed anyway.
        warnings.filterwarnings("ignore", r"Port \d+ is already in use")
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=limit,
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:8787",
            worker_dashboard_address=f"{_LOOPBACK}:0",
            silence_logs=logging.ERROR,
            preload=[__name__],
        )
    with (
        dask.config.set(WAIT_FOR_RESTARTS),
        cluster,
        Client(cluster, direct_to_workers=True) as client,
    ):
        try:
            yield client
        except KeyboardInterrupt:
            # Workers that are shut down in mid-transfer would each log a traceback.
            client.run(logging.disable, on_error="ignore")
            raise


def dask_setup(worker: Any) -> None:
    """Run by each local worker: Ctrl-C reaches them too, but the client shuts them down."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def remote_cluster(address: str) -> Iterator[Any]:
    """A client of a running scheduler."""
    from distributed import Client

    try:
        # A default client that fails to connect may stay the default, so try with another.
        Client(address, timeout=_CONNECT_SECONDS, set_as_default=False).close()
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        if isinstance(error, TypeError) and "ssl_context" in str(error):
            raise ClusterError(
                f"{address} needs a client certificate. Set Dask's distributed.comm.tls.ca-file, "
                "client.cert and client.key, as deploy/with-tls.sh does."
            ) from error
        raise ClusterError(
            f"No Dask scheduler can be reached at {address!r} ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://10.0.0.5:8786, or use --workers to start a "
            "cluster on this machine."
        ) from error
    with Client(address) as client:
        yield client


def _memory_in_bytes(text: str) -> int:
    try:
        size = parse_bytes(text)
    except (ValueError, OverflowError):
        size = 0
    if size < parse_bytes(_LEAST_MEMORY):
        raise OptionError(
            f"The memory limit must be a size of at least {_LEAST_MEMORY} for each worker, "
            f"such as 2GB, not {text!r}."
        )
    return size
