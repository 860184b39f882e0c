"""What a case is: a call, its plain scripts, and how their results must agree."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.baselines import Run
from benchmarks.breadth.inputs import NETWORKS, Input

Outputs = Mapping[Any, Any]

EVERY = " ".join(NETWORKS)
EVERY_SERIES = " ".join(name for name in NETWORKS if name not in ("aarhus", "genetic"))


def same_values(ours: Outputs, theirs: Outputs) -> None:
    """Each of the script's outputs equals mxdask's, but for rounding."""
    assert len(theirs), "The script gave no output."
    for name in theirs:
        found, expected = np.squeeze(np.asarray(ours[name])), np.squeeze(np.asarray(theirs[name]))
        assert found.shape == expected.shape, f"{name}: shapes {found.shape} and {expected.shape}"
        if np.array_equal(found, expected):
            continue
        assert expected.dtype.kind == "f", f"{name} differs."
        floor = 1e-6 * np.abs(expected).max(where=np.isfinite(expected), initial=0)
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=floor, err_msg=str(name))


def same_means(ours: Any, theirs: Any, spread: Any, draws: int) -> None:
    """Two means of this many independent draws differ by no more than chance."""
    ours, theirs, spread = (np.ravel(values) for values in (ours, theirs, spread))
    gaps = (ours - theirs) / (spread * np.sqrt(2 / draws) + 1e-9 * np.abs(theirs) + 1e-12)
    assert np.sqrt(np.mean(gaps**2)) < 3.5, "The null means differ by more than chance."


@dataclass
class Contest:
    """One call on one input.

    Attributes:
        ours: The mxdask call, through to a computed result.
        scripts: For each plain script, a function that readies its data and returns its call,
            or None where its method is known to be far from the best, so that the run stays short.
        outputs: The arrays to compare, from either side's result. It is not timed.
        check: Raises unless the outputs of mxdask and of a script agree.
        reset: Runs before each run of ``ours``, and is not timed.
        note: What part of the input, or which option, was used.
        with_workers: A command's form that starts its own cluster.
    """

    ours: Run
    scripts: Mapping[str, Callable[[], Run | None]] = field(default_factory=dict)
    outputs: Callable[[Any], Outputs] = lambda result: result
    check: Callable[[Outputs, Outputs], None] = same_values
    reset: Run = lambda: None
    note: str = ""
    with_workers: Run | None = None


@dataclass(frozen=True)
class Case:
    """``call`` is a public name, perhaps with a variant in brackets; ``also`` names any others."""

    call: str
    inputs: list[str]
    build: Callable[[Input], Contest]
    also: list[str]
    on_cluster: bool

    @property
    def is_command(self) -> bool:
        return self.call.startswith("mxdask ")


CASES: dict[str, Case] = {}


def case(call: str, inputs: str, also: str = "", on_cluster: bool = True) -> Callable[[Any], Any]:
    """Register a function that sets up a contest, for the inputs named."""

    def register(build: Callable[[Input], Contest]) -> Callable[[Input], Contest]:
        CASES[call] = Case(call, inputs.split(), build, also.split(), on_cluster)
        return build

    return register


def nothing_to_compare(_: Any) -> Outputs:
    return {}
