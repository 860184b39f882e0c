"""Lazy calls that form a Dask graph.

``dask.delayed`` does the same, but searches its arguments and optimises its graph on every
compute. That is four times the overhead, which an iteration of a few milliseconds cannot afford.
"""

import math
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

from dask import task_spec

_FAN_IN = 8
_DIRECT_RECEIVERS = 32


@dataclass(frozen=True, eq=False)
class Task:
    """A value that a Dask scheduler can compute."""

    reference: Any  # What stands for the value among a task's arguments.
    nodes: Mapping[Any, Any]
    needs: tuple["Task", ...] = ()

    @property
    def key(self) -> Any:
        return self.reference.key


def _new_key(name: str) -> str:
    # The dashboard shows the part before the hexadecimal token.
    return f"{name}-{uuid.uuid4().hex}"


def _node(
    key: str | None, function: Callable[..., Any], arguments: tuple[Any, ...]
) -> tuple[task_spec.Task, tuple[Task, ...]]:
    needs: list[Task] = []
    return task_spec.Task(key, function, *(_refer(each, needs) for each in arguments)), tuple(needs)


def _refer(argument: Any, needs: list[Task]) -> Any:
    # As a closure this would be a reference cycle, and keep a cluster's blocks alive.
    if isinstance(argument, Task):
        needs.append(argument)
        return argument.reference
    if isinstance(argument, list) and any(isinstance(item, Task) for item in argument):
        return task_spec.List(*(_refer(item, needs) for item in argument))
    return argument


def task(name: str, function: Callable[..., Any], *arguments: Any) -> Task:
    """A task. Tasks among the arguments, or in a list there, are replaced by their values.

    A task may run twice, so it must not change its arguments.
    """
    key = _new_key(name)
    node, needs = _node(key, function, arguments)
    return Task(task_spec.TaskRef(key), {key: node}, needs)


def inline(function: Callable[..., Any], *arguments: Any) -> Task:
    """A call made inside each task that uses it, so that its value is never stored or sent."""
    node, needs = _node(None, function, arguments)
    return Task(node, {}, needs)


def constant(name: str, value: Any) -> Task:
    """A value from the client, sent once however many tasks use it."""
    key = _new_key(name)
    return Task(task_spec.TaskRef(key), {key: task_spec.DataNode(key, value)})


def combine(name: str, function: Callable[[list[Any]], Any], tasks: Sequence[Task]) -> Task:
    """Reduce tasks to one through a tree of calls, each on a short list of values in order."""
    while len(tasks) > 1:
        groups = (tasks[start : start + _FAN_IN] for start in range(0, len(tasks), _FAN_IN))
        tasks = [task(name, function, list(group)) for group in groups]
    return tasks[0]


def add(arrays: list[Any]) -> Any:
    """The sum of arrays, for ``combine``."""
    if len(arrays) == 1:
        return arrays[0]
    total = arrays[0] + arrays[1]
    for array in arrays[2:]:
        total += array
    return total


def exchange(
    name: str, senders: Sequence[Task], receivers: int, join: Callable[[Sequence[Any]], Any]
) -> list[list[Task]]:
    """A shuffle. Each sender gives a list with an item for each receiver; each gets tasks for its.

    Many receivers are reached through groups, in which ``join`` makes one item of several. So the
    tasks for each sender grow with the logarithm of the receivers, not with their number.
    """
    select = partial(task, f"select-{name}")
    if receivers <= _DIRECT_RECEIVERS:
        return [[select(itemgetter(i), sent) for sent in senders] for i in range(receivers)]
    groups = min(math.isqrt(receivers), _DIRECT_RECEIVERS)
    size, incoming = -(-receivers // groups), []
    for first in range(0, receivers, size):
        group = [select(itemgetter(slice(first, first + size)), sent) for sent in senders]
        joined = [
            task(f"join-{name}", _join_each, join, group[i : i + groups])
            for i in range(0, len(group), groups)
        ]
        incoming += exchange(name, joined, min(size, receivers - first), join)
    return incoming


def _join_each(join: Callable[[Sequence[Any]], Any], lists: list[list[Any]]) -> list[Any]:
    return [join(items) for items in zip(*lists, strict=True)]


def graph_of(tasks: Iterable[Task]) -> dict[Any, Any]:
    graph: dict[Any, Any] = {}
    seen: set[Task] = set()
    waiting = list(tasks)
    while waiting:
        current = waiting.pop()
        if current not in seen:
            seen.add(current)
            graph.update(current.nodes)
            waiting.extend(current.needs)
    return graph


def partitions_of(collection: Any) -> list[Task]:
    """The partitions of a Dask DataFrame."""
    optimised = collection.optimize()
    shared = Task(None, dict(optimised.__dask_graph__()))
    return [Task(task_spec.TaskRef(key), {}, (shared,)) for key in optimised.__dask_keys__()]
