"""What an ensemble is asked to do."""

from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from mxdask.checks import MAX_PERMUTATIONS, one_of, whole_number
from mxdask.network.layout import Layout

DegreeClasses: TypeAlias = Literal["exact", "log2", "none"]
Method: TypeAlias = Literal["default", "paper"]


class Ensemble(NamedTuple):
    method: str
    permutations: int
    stop_early: bool
    seed: int
    degree_classes: str

    @property
    def is_uniform(self) -> bool:
        """Whether a feature is permuted among all nodes."""
        return self.method == "paper"


def check_ensemble(
    layout: Layout,
    method: str = "default",
    permutations: int = 350,
    stop_early: bool = True,
    seed: int = 0,
    degree_classes: str | None = None,
    **_: Any,
) -> Ensemble:
    is_paper = one_of("method", method, get_args(Method)) == "paper"
    if degree_classes is None:
        degree_classes = "exact" if is_paper else "log2"
    return Ensemble(
        method,
        whole_number("permutations", permutations, least=2, limit=MAX_PERMUTATIONS),
        bool(stop_early) and not is_paper,
        whole_number("seed", seed, least=0),
        one_of("degree_classes", degree_classes, get_args(DegreeClasses)),
    )
