"""An append equals reading all the data at once, or is refused with the cause."""

import pandas as pd
import pytest

import mxdask as mx
from tests.support.stores import appended, assert_same_network, daily, events, files_of

JANUARY, FEBRUARY = daily("2024-01-01", "2024-01-31"), daily("2024-02-01", "2024-02-20", seed=1)


def refused(store, data, message, **options):
    before = files_of(store)
    with pytest.raises(mx.InputError, match=message):
        appended(store, [data], **options)
    assert files_of(store) == before


@pytest.mark.parametrize(("period", "year"), [("day", 2204), ("year", 1924), (None, 2204)])
def test_a_time_far_from_the_rest(period, year, tmp_path):
    appended(tmp_path, [JANUARY], period=period)
    stray = pd.concat([FEBRUARY, FEBRUARY[:1].assign(time=pd.Timestamp(year, 2, 1))])
    refused(tmp_path, stray, f"far from the rest.*{year}-02-01.*--allow-gap", period=period)
    appended(tmp_path, [daily("2024-11-01", "2024-11-02")], period=period)
    mx.read(stray, period=period).save(tmp_path, append=True, allow_gap=True)


def test_weights_that_add_up_to_infinity(tmp_path):
    row = JANUARY[:1].assign(weight=1e308)
    appended(tmp_path, [row], period="month")
    refused(tmp_path, row.assign(time=pd.Timestamp("2024-01-02")), "infinity", period="month")
    appended(tmp_path, [row.assign(time=pd.Timestamp("2024-02-02"))], period="month")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("period", [1, None])
def test_an_interval_with_no_end_lasts_into_later_batches(step, period, tmp_path):
    ties = pd.DataFrame({"source": ["a", "b"], "target": "z", "time": [1, 2], "end": [None, 3]})
    parts = [ties, ties.assign(time=[5, 6], end=[7, None])]
    options = {"end": "end", "period": period}
    net = appended(tmp_path, parts[::step], **options)
    assert_same_network(net, mx.read(pd.concat(parts), **options))
    net.save(tmp_path, overwrite=True)
    parts.append(ties[:1].assign(source="c", time=9, end=9))
    net = appended(tmp_path, parts[2:], **options)
    assert_same_network(net, mx.read(pd.concat(parts), **options))
    if period is None:
        refused(tmp_path, ties[:1].assign(source="d", time=4, end=4), "without a period", **options)


def test_min_weight_takes_only_new_snapshots(tmp_path):
    options = {"period": "month", "min_weight": 2}
    parts = [events(0, 500), events(1, 500, "2024-02-01")]
    assert_same_network(appended(tmp_path, parts, **options), mx.read(pd.concat(parts), **options))
    refused(tmp_path, events(2, 500, "2024-02-02"), "rows at 2024-02-01, and min_weight", **options)
    refused(tmp_path, events(2, 500, "2024-03-02"), "min_weight is 2", period="month")


@pytest.mark.parametrize("role", ["weight", "layer"])
def test_a_renamed_column_must_be_named(role, tmp_path):
    appended(tmp_path, [JANUARY], period="month")
    renamed = FEBRUARY.rename(columns={role: "other"})
    refused(tmp_path, renamed, f"the {role} column is '{role}'.*absent.*--{role}", period="month")
    both, named = FEBRUARY.assign(other=1), {"period": "month", role: "other"}
    refused(tmp_path, both, f"the {role} column is '{role}' in the store and 'other'", **named)
    net = appended(tmp_path, [renamed], **named)
    assert_same_network(net, mx.read(pd.concat([JANUARY, FEBRUARY]), period="month"))
    assert mx.Store(tmp_path).read_options == named


@pytest.mark.parametrize("step", [1, -1])
def test_boolean_layers_from_a_table_and_from_text(step, tmp_path):
    first, second = (rows.assign(layer=rows.layer == "L0") for rows in (JANUARY, FEBRUARY))
    second.to_csv(tmp_path / "second.csv", index=False)
    net = appended(tmp_path / "store", [first, tmp_path / "second.csv"][::step], period="month")
    assert net.layers.str.lower().tolist() == ["false", "true"]


def nights(folder, *weights):
    for time, weight in enumerate(weights):
        file = folder / f"{time}.tsv"
        file.write_text(f"source\ttarget\ttime\tweight\na\tb\t{time}\t{weight}\n")
        yield file


def test_a_decimal_mark_that_was_assumed_is_held_to(tmp_path):
    first, second = nights(tmp_path, "1.234", "2.000,5")
    mx.read(first).save(tmp_path / "store")
    with pytest.raises(mx.InputError, match=r"2\.000,5"):
        mx.read(second, **mx.Store(tmp_path / "store").read_options)


def test_the_decimal_mark_outlasts_a_batch_of_whole_numbers(tmp_path):
    *earlier, last = nights(tmp_path, "1,5", "7", "1.234")
    appended(tmp_path / "store", earlier)
    net = mx.read(last, **mx.Store(tmp_path / "store").read_options)
    assert net.to_pandas().weight.tolist() == [1234]


def test_a_decimal_mark_binds_only_the_files_with_its_separator(tmp_path):
    def weight(separator, cell):
        (path := tmp_path / "x.csv").write_text("u,v,w\na,b,".replace(",", separator) + cell)
        return mx.read(path, **mx.Store(tmp_path / "store").read_options).to_pandas().weight[0]

    (tmp_path / "x.csv").write_text("u;v;w\na;b;1,5\n")
    mx.read(tmp_path / "x.csv").save(tmp_path / "store")
    assert [weight(";", "1.234"), weight(",", "1.234"), weight("\t", "2.5")] == [1234, 1.234, 2.5]
    with pytest.raises(mx.InputError, match="Give the decimal mark"):
        weight("\t", "1.234")
