"""What an expert would write without mxdask, on two cores. None of it calls mxdask.

A function that gives a ``Run`` readies its data, which is not timed, and returns the call that is.
Where a measure has several methods, each is the fastest on some shape of input.
"""

from collections.abc import Callable
from typing import Any

Run = Callable[[], Any]
