"""Each input has one notation, however it is cut into partitions."""

import csv
import gzip
import io
import random
from collections import Counter
from datetime import date

import dask
import dask.dataframe
import pandas as pd
import pytest

import mxdask as mx
from tests.support.reading import added_up, edges, refusal, saved

# How a weight or a day may be written. Small ones read differently in the others' notation.
NUMBERS = {
    "point": lambda value: f"{value:g}",
    "comma": lambda value: f"{value:g}".replace(".", ","),
    "three decimals": lambda value: f"{value:.3f}",
    "grouped point": lambda value: f"{value:,}".removesuffix(".0"),
    "grouped comma": lambda value: NUMBERS["grouped point"](value).translate({44: 46, 46: 44}),
}
DATES = {
    "iso": date.isoformat,
    "day first": lambda day: f"{day.day}/{day.month}/{day.year}",
    "month first": lambda day: f"{day:%m-%d-%Y}",
    "digits": lambda day: f"{day:%Y%m%d}",
    "unix": lambda day: str((day - date(1970, 1, 1)).days * 86_400),
}
LABELS = ["a", "Zoë", "b, c", "d;e", 'f "g"', "h\ni", "j\r\nk\nl"]


def drawn_table(draw):
    """Rows whose telling cells are rare, their cells, and whether one is in another notation."""
    number, day = draw.choice([*NUMBERS.values()]), draw.choice([*DATES.values()])
    rows, cells, slips = [], [], draw.random() < 0.3
    for _ in range(40):
        when = date(2020, draw.randint(1, 3), draw.choices([1, 2, 25], [20, 20, 1])[0])
        weight = draw.choices([1, 2, 1234, 1200, 1.125, 12.5], [20, 20, 1, 1, 2, 1])[0]
        rows.append((*draw.choices(LABELS, k=2), "edges", str(when), weight))
        if slips and draw.random() < 0.05:
            number, day = draw.choice([*NUMBERS.values()]), draw.choice([*DATES.values()])
        cells.append((*rows[-1][:2], day(when), number(weight)))
    return rows, cells, slips


def drawn_file(draw, folder, cells):
    quoting, ending = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), draw.choice(["\n", "\r\n"])
    separator = draw.choice(",;\t| ")
    writer = csv.writer(
        text := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator=ending
    )
    footer = draw.choice([[], [("Total", "", "", 9)]])
    # The encoding is settled by the first block, which the test makes small.
    writer.writerows([("Zoë's ties",), ("u", "v", "date", "w"), *cells, *footer])
    data = text.getvalue().encode(draw.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))
    packed = draw.random() < 0.3
    return saved(folder, gzip.compress(data), "a.csv.gz") if packed else saved(folder, data)


def outcome(data, size, **options):
    with dask.config.set({"mxdask.partition-rows": size}):
        try:
            return edges(mx.read(data, period="day", **options))
        except mx.InputError:
            return None


def test_the_partition_size_changes_neither_the_network_nor_a_refusal(tmp_path, monkeypatch):
    draw, seen = random.Random(0), Counter()
    for _ in range(60):
        rows, cells, slips = drawn_table(draw)
        data = pd.DataFrame(cells, columns=["u", "v", "date", "w"])
        if draw.random() < 0.6:
            data = drawn_file(draw, tmp_path, cells)
        where = draw.choice([None, None, "w > 1.5", "date >= '2020-02-01'"])
        whole = outcome(data, 10**6, where=where)
        with monkeypatch.context() as patched:
            patched.setattr("mxdask.io.sources.delimited.BLOCK", 200)
            assert outcome(data, draw.choice([5, 13]), where=where) == whole
        seen["refused" if whole is None else "read"] += 1
        # With no 12.5 to tell, 1.234 is a fraction.
        if whole and not slips and not where and any(row[4] == 12.5 for row in rows):
            assert whole == added_up(rows)
            seen["checked"] += 1
    assert min(seen["refused"], seen["read"], seen["checked"]) >= 5


@pytest.mark.parametrize("lazy", [False, True])
def test_a_late_cell_settles_the_earlier_partitions(lazy):
    weights = ["1.234", "2.500", "1.234,5", "12,5"]
    days = ["01/02/2020", "03/02/2020", "04/02/2020", "13/02/2020"]
    table = pd.DataFrame({"u": list("abcd"), "v": "z", "date": days, "w": weights})
    with dask.config.set({"mxdask.partition-rows": 2}):
        net = mx.read(dask.dataframe.from_pandas(table, npartitions=2) if lazy else table)
    assert net.to_pandas().weight.tolist() == [1234, 2500, 1234.5, 12.5]
    assert net.times.day.tolist() == [1, 3, 4, 13]
    assert "decimal mark ',', day before month" in repr(net)


def test_workers_read_again_by_a_late_cell(tmp_path, client, tiny_chunks):
    net = mx.read(saved(tmp_path, "u;v;t\n" + "a;b;01/02/2020\n" * 300 + "a;b;13/02/2020\n"))
    assert [(key[3], w) for key, w in edges(net).items()] == [
        ("2020-02-01", 300),
        ("2020-02-13", 1),
    ]
    assert "Read as: text, utf-8, separator ';', day before month." in repr(net)


@pytest.mark.parametrize(
    ("early", "late", "option"),
    [
        ("2020-01-01;1,5", "2020-01-01;2.5", "decimal='.'"),
        ("2020-01-01;1.5", "2020-01-01;2,5", "decimal=','"),
        ("13/01/2020;1", "01/13/2020;1", "day_first=False"),
        ("20200101;1", "1577836800;1", "time_format="),
    ],
)
def test_a_contradiction_is_refused_with_its_line(tmp_path, chunking, early, late, option):
    path = saved(tmp_path, "u;v;t;w\n" + f"a;b;{early}\n" * 300 + f"a;b;{late}\n")
    message = refusal(path, period="day")
    assert message.startswith(f"{path}, line 302")
    assert option in message


def test_the_files_of_a_glob_are_one_input_and_those_of_a_dict_are_not(tmp_path):
    days = {"a": "01/02/2020", "b": "13/02/2020", "other": "02/14/2020"}
    paths = {
        name: saved(tmp_path, f"u,v,t\na,b,{day}\n", f"{name}.csv") for name, day in days.items()
    }
    assert mx.read(tmp_path / "?.csv").times.day.tolist() == [1, 13]
    assert "day_first" in refusal([paths["a"], paths["b"]])
    assert mx.read({"x": paths["b"], "y": paths["other"]}).times.day.tolist() == [13, 14]


@pytest.mark.parametrize(("unit", "digits"), [("unix-us", 6), ("unix-ns", 9)])
def test_unix_microseconds_and_nanoseconds(unit, digits):
    midnight = 1_577_836_800 * 10**digits
    table = pd.DataFrame({"u": 1, "v": 2, "t": [midnight - 1, midnight]})
    for net in (mx.read(table.astype(str), period="day"), mx.read(table, time_format=unit)):
        assert net.times.year.tolist() == [2019, 2020]
        assert f"times as {unit}" in repr(net)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("frame", {"separator": ";"}),
        ("frame", {"header": False}),
        ("frame", {"layer_per_file": True}),
        ("parquet", {"encoding": "cp1250"}),
        ("csv", {"sheet": "ties"}),
        ("csv", {"decimal": ","}),
        ("csv", {"day_first": True}),
        ("csv", {"timezone": "Asia/Tokyo"}),
        ("csv", {"time_format": "unix"}),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(tmp_path, kind, options):
    data = table = pd.DataFrame({"u": [1], "v": 2})
    if kind != "frame":
        getattr(table, f"to_{kind}")(data := tmp_path / f"a.{kind}", index=False)
    assert next(iter(options)) in refusal(data, **options).split()[0]


def test_an_option_need_only_suit_one_of_several_inputs(tmp_path):
    inputs = [saved(tmp_path, "u:v\n1:2\n"), pd.DataFrame({"u": [1], "v": 2})]
    assert edges(mx.read(inputs, separator=":")) == {(1, 2, "edges"): 2}


def test_a_point_that_may_mark_thousands_is_pointed_out(tmp_path):
    net = mx.read(saved(tmp_path, "u,v,w\na,b,1.200\n"))
    assert edges(net) == {("a", "b", "edges"): 1.2}
    assert "1.200 are taken as fractions" in repr(net)
    assert "fractions" not in repr(mx.read(saved(tmp_path, "u,v,w\na,b,1.200\na,b,0.5\n")))


@pytest.mark.parametrize("separator", ",\t|")
def test_points_beside_whole_numbers_are_not_taken_for_fractions(tmp_path, chunking, separator):
    def column(*cells):
        rows = ["u,v,w", *(f"a,b,{cell}" for cell in cells)]
        return saved(tmp_path, "\n".join(rows).replace(",", separator))

    for cells in ([*["35"] * 400, "1.200"], [*["1.200"] * 400, "35"]):
        assert "'1.200' may be 1.2 or 1200. Give the decimal mark" in refusal(column(*cells))
    assert edges(mx.read(column("35", "1.200"), decimal=",")) == {("a", "b", "edges"): 1235}
    for cells in (["35.000", "1.250"], ["35", "1.125"], [*["35"] * 400, "1.250", "0.5"]):
        assert edges(mx.read(column(*cells))) == {("a", "b", "edges"): sum(map(float, cells))}


def test_running_out_of_memory_is_a_refusal(tmp_path, monkeypatch):
    monkeypatch.setattr("mxdask.io.ingest.settling.parse", lambda *_: bytearray(1 << 60))
    assert "memory ran out" in refusal(saved(tmp_path, "u,v\na,b\n"))
