"""What every ranking's iteration aims for, and what it reports."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mxdask.checks import finite_number
from mxdask.errors import ConvergenceError
from mxdask.execution.settings import setting
from mxdask.kernels.centrality.stationary import ROUNDING
from mxdask.measures.results import Variable

_HIGHEST_SINGLE_DAMPING = 0.999

# ``compare_rankings`` knows by these names that scores carry a solver's error.
PAGERANK, SCORE = Variable("PageRank"), Variable("share of importance")
ITERATIONS = Variable("passes over the edges")
ERROR_BOUND = Variable("bound on the scores' L1 error")
RESIDUAL = Variable("L1 change that one more iteration would make")


class Goal(NamedTuple):
    damping: float
    tol: float
    single_above: int  # The number of nodes from which single precision pays.

    def precisions(self, nodes: int) -> list[Any]:
        """To try in turn."""
        pays = nodes > self.single_above and self.damping <= _HIGHEST_SINGLE_DAMPING
        return [np.float32, np.float64] if pays else [np.float64]


class Convergence(NamedTuple):
    iterations: int
    error: float


def checked_goal(damping: Any, tol: Any) -> Goal:
    damping = finite_number("damping", damping, least=0, below=1)
    tol = finite_number("tol", tol, above=0)
    if ROUNDING / (1 - damping) >= tol:
        raise ConvergenceError(
            f"At damping {damping}, rounding alone may exceed tol={tol:g}. "
            f"Give a tol above {2 * ROUNDING / (1 - damping):.0e}, or a lower damping."
        )
    return Goal(damping, tol, setting("single-precision-nodes"))


def fell_short(
    name: str, reached: Convergence, tol: float, cure: str = "Raise tol, or lower the damping."
) -> ConvergenceError:
    return ConvergenceError(
        f"{name} came within {reached.error:.1e} after {reached.iterations:,} iterations, short "
        f"of tol={tol:g}. {cure}"
    )


def convergence_variables(by_time: Sequence[Convergence], *, proven: bool) -> dict[str, Any]:
    iterations, errors = map(np.array, zip(*by_time, strict=True))
    name, about = ("error_bound", ERROR_BOUND) if proven else ("residual", RESIDUAL)
    return {
        "iterations": ("time", iterations, ITERATIONS.attrs),
        name: ("time", errors, about.attrs),
    }
