"""What the tests of the nulls share."""

import mxdask as mx
from tests.reference import information_twins
from tests.support.tables import random_table

# Few rows for the nodes, so that some are inactive in each snapshot.
TABLE = random_table(3, nodes=22, times=4, rows=170)
CROWDED = random_table(4, nodes=12, times=4, rows=420)
DIRECTIONS = [[], ["L1"]]


def at(result, u, v):
    return result.sel(dict(zip(result.gamma_p_value.dims[-2:], (u, v), strict=True)))


SCOPES = [{}, {"universe": "active"}, {"within": "L0"}, {"universe": "active", "within": "L1"}]


def twin_steps(dense, measure, u, v, scope, shift=0):
    """Each step's samples."""
    times, steps = dense.times[measure is mx.iinf :], []
    for step, time in enumerate(times):
        now = time - (measure is mx.iinf)
        cells = [(now - step + (step - shift) % len(times), u), (time, v), (now, v)]
        active = {now, time} if "universe" in scope else ()
        within = (now, scope["within"]) if "within" in scope else None
        found = information_twins.labelled_samples(dense, cells[: 2 + (now < time)], active, within)
        steps.append(list(found.values()))
    return steps
