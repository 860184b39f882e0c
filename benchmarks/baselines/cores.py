"""Giving a script both cores."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from multiprocessing import get_context
from typing import Any

import numpy as np

_THREADS = ThreadPoolExecutor(2)


def on_two_threads(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return [function(items[0])] if len(items) == 1 else list(_THREADS.map(function, items))


@cache
def two_processes() -> ProcessPoolExecutor:
    """For libraries that hold the GIL."""
    return ProcessPoolExecutor(2, get_context("spawn"))


def batches(count: int, work: float) -> list[slice]:
    """Ranges of items, each long enough to hide a call's cost and short enough for the cache."""
    parts = min(count, 1 if work < 20_000 else 2 * math.ceil(work / 400_000))
    cuts = np.linspace(0, count, parts + 1).astype(int).tolist()
    return list(map(slice, cuts, cuts[1:]))
