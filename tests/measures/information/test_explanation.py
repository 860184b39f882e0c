"""``explain_influence`` against brute force."""

from collections import Counter

import pandas as pd
import pytest

import mxdask as mx
from tests.reference import information_twins
from tests.reference.dense import Dense
from tests.support.tables import random_table

TABLE = random_table(2, nodes=20, times=4, rows=230)
CHANGES = {(0, 0): "absent", (1, 0): "formed", (0, 1): "lost", (1, 1): "kept"}


@pytest.mark.parametrize("directed", [[], ["L0"], ["L1"]])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lag": 2, "history": 2, "condition_on": ["L2"]},
        {"universe": "active"},
        {"within": "L2"},
    ],
    ids=str,
)
def test_the_table_the_parts_and_the_pairs_equal_their_twins(directed, options, chunking):
    dense, net = Dense(TABLE, directed), mx.read(TABLE, directed=directed)
    cells = [(3 - options.get("lag", 1), "L0"), (3, "L1"), (2, "L1")]
    cells += [(1, "L1"), (2, "L2")] if "history" in options else []
    active, within = (2, 3) * ("universe" in options), (2, "L2") if "within" in options else None
    by_pair = information_twins.labelled_samples(dense, cells, active, within)
    samples = list(by_pair.values())
    why = mx.explain_influence(net, "L0", "L1", 3, **options)
    value = mx.iinf(net, **options).sel(source_layer="L0", target_layer="L1", time=3)
    for name in ("iinf", "sign", "gamma_p_value", "samples"):
        assert why[name].item() == pytest.approx(value[name].item())
    for before, name in enumerate(["from_formed", "from_kept_or_lost"]):
        own = [sample for sample in samples if sample[2] == before]
        bits = information_twins.information(own)["bits"] * len(own) / len(samples) if own else 0
        assert why[name].item() == pytest.approx(bits, abs=1e-12)
    observed, expected = Counter((bool(s[0]), CHANGES[s[1:3]]) for s in samples), Counter()
    for sample in samples:
        alike = [other[0] for other in samples if other[2:] == sample[2:]]
        for present in (False, True):
            expected[present, CHANGES[sample[1:3]]] += alike.count(present) / len(alike)
    for cell, count in why.observed.to_series().items():
        assert count == observed[cell]
        assert why.expected.to_series()[cell] == pytest.approx(expected[cell])
    listed = why[["source_node", "target_node", "pair_in_source", "pair_change"]].data_vars.values()
    assert sorted(zip(*(column.values.tolist() for column in listed), strict=True)) == sorted(
        (dense.nodes[i], dense.nodes[j], bool(sample[0]), CHANGES[sample[1:3]])
        for (i, j), sample in by_pair.items()
        if any(sample[1:3])
    )


def test_max_pairs_keeps_the_first_of_each_cell(chunking):
    net, columns = mx.read(TABLE), ["pair_in_source", "pair_change", "source_node", "target_node"]
    every, few = (
        mx.explain_influence(net, "L0", "L1", max_pairs=most)[columns].to_dataframe()[columns]
        for most in (1000, 2)
    )
    assert len(few) < len(every)
    assert few.values.tolist() == every.groupby(columns[:2]).head(2).values.tolist()


@pytest.mark.parametrize(
    ("time", "message"), [(0, "later time"), (9, "No snapshot"), ([1, 2], "Name one")]
)
def test_the_time_must_end_one_transition(time, message):
    with pytest.raises(mx.OptionError, match=message):
        mx.explain_influence(mx.read(TABLE), "L0", "L1", time)


def test_the_alliances_of_1946_copied_no_tie(shared):
    wide = pd.read_csv(shared / "alliances" / "atop_alliance.csv")
    table = wide.melt(["ccode1", "ccode2", "year"], var_name="layer", value_name="weight")
    net = mx.read(table, source="ccode1", target="ccode2", time="year")
    values = mx.iinf(net).sel(time=1946)
    positive = values.gamma_log10_p.where(values.sign > 0).to_series().nsmallest(20)
    found = [mx.explain_influence(net, *pair, 1946) for pair in positive.dropna().index]
    assert any(
        why.observed.sel(change="lost").sum() == 703
        and why.observed.sel(change="formed", in_source=True) == 0
        and why.from_kept_or_lost > 0.9 * why.iinf
        and why.gamma_log10_p < -10
        for why in found
    )
