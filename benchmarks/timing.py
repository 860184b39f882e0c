"""Timing contenders in turn, and printing the rows of a Markdown table."""

import time
from collections.abc import Callable, Mapping
from typing import Any

_ROUNDS = 5
_LEAST_SECONDS, _MOST_SECONDS = 1, 5


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """The least of six runs (more within a second, fewer past five), and the result."""
    times: list[float] = []
    while sum(times) < (_MOST_SECONDS if len(times) <= _ROUNDS else _LEAST_SECONDS):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def header() -> None:
    print("| Job | Size | mxdask | Baselines | Ratio to the fastest |\n|---|---|---|---|---|")


def race(
    job: str,
    size: str,
    ours: Callable[[], Any],
    baselines: Mapping[str, Callable[[], Any]],
    check: Callable[[Any, Any], None],
) -> float:
    """Time every contender, check agreement, print a row, and give the best baseline time."""
    ours()  # Compiles, if need be.
    seconds, result = best_time(ours)
    others = {}
    for name, baseline in baselines.items():
        others[name], theirs = best_time(baseline)
        check(result, theirs)
    listed = ", ".join(f"{name} {taken:.3g} s" for name, taken in others.items())
    ratio = min(others.values()) / seconds
    print(f"| {job} | {size} | {seconds:.3g} s | {listed} | {ratio:.1f}× |", flush=True)
    return min(others.values())
