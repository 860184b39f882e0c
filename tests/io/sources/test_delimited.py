"""Delimited text: as people save it, and as it goes wrong."""

import bz2
import gzip
import io
import lzma
import random
import threading
import zipfile
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import dask
import pytest

import mxdask as mx
from tests.support.reading import added_up, edges, refusal, saved

CLEAN = """source,target,layer,date,weight
Zoë,Bob,talk,2020-01-15,1.5
Bob,"Chloé, Jr",talk,2020-02-03,2
Zoë,Dan,work,2021-03-24,1250.25
"""
EDGES = {
    ("Bob", "Zoë", "talk", "2020-01-15"): 1.5,
    ("Bob", "Chloé, Jr", "talk", "2020-02-03"): 2,
    ("Dan", "Zoë", "work", "2021-03-24"): 1250.25,
}
HEADER, BODY = CLEAN.split("\n", 1)


def separated(mark):
    return CLEAN.replace(",", mark).replace(f"é{mark} Jr", "é, Jr")


def dated(*dates):
    text = separated(";")
    for old, new in zip(("2020-01-15", "2020-02-03", "2021-03-24"), dates, strict=True):
        text = text.replace(old, new)
    return text


SAVED = {
    "clean": CLEAN,
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "spaces": separated("  "),
    "padded": separated(", "),
    "decimal commas": separated(";").replace(".", ","),
    "thousands": separated(";").replace(".", ",").replace("1250", "1.250"),
    "thousands spaces": separated(";").replace(".", ",").replace("1250", "1\xa0250"),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decomposed": CLEAN.replace("Zoë", "Zoe\u0308", 1),
    "blank rows": f"\n{HEADER}\n,,,,\n  \n{BODY}\n,,,,\n",
    "title": f"Contacts, by day\n,,,,\n{CLEAN}",
    "excel hint": "sep=;\n" + separated(";"),
    "comments": f"# Made in 2021, by a, b, c, d\n# {CLEAN}",
    "header case": " SOURCE ,Target,Layer,Date,WEIGHT\n" + BODY,
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "totals": CLEAN + "Total,,,,1253.75\n,,,,\n",
    "footnote": CLEAN + "\nSource: a survey, 2021\n",
    "units": f"{HEADER}\n,,,-,hours\n{BODY}",
    "fence": f"```csv\n{CLEAN}```\n",
    "day first": dated("15/01/2020", "03/02/2020", "24.03.2021"),
    "month first": dated("1/15/2020", "2/3/2020", "3/24/2021 12:00 AM"),
    "month names": dated("15 Jan 2020", "February 3, 2020", "2021/3/24"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_is_the_same_however_it_was_saved(tmp_path, form):
    assert edges(mx.read(saved(tmp_path, SAVED[form], "saved.csv"))) == EDGES


def test_rows_around_the_data_are_counted_and_edges_never_taken_for_them(tmp_path, chunking):
    body = "a,b,1\n" * 900 + "Total,#,2\n"
    net = mx.read(saved(tmp_path, f"Title\nu,v,w\n-,-,kg\n{body}Total,,902\n# The end\n"))
    assert edges(net) == {("a", "b", "edges"): 900, ("#", "Total", "edges"): 2}
    for note in ("above the table: 1 row", "1 row of units", "below the table: 2"):
        assert note in repr(net)
    assert "line 2" in refusal(saved(tmp_path, f"u,v,w\n,,5\n{body}"))
    assert "line 2" in refusal(saved(tmp_path, f"u,v,w\nTotal,,902\n{body}"))
    assert "line 903" in refusal(saved(tmp_path, f"u,v,w\n{body}Ann Lee\n"))
    assert "b\n# c" in mx.read(saved(tmp_path, 'u,v\na,"b\n# c"\n')).nodes


@pytest.mark.parametrize(
    ("body", "nodes"),
    [
        ("1,2.0\n2,30.0\n", [1, 2, 30]),
        ("1.000e+00,2.000e+00\n2.000e+00,3.000e+01\n", [1, 2, 30]),
        ("250,250.0\n250.0,250.1\n", ["250", "250.0", "250.1"]),
        ("1.23457E+11,1.23458E+11\n", ["1.23457E+11", "1.23458E+11"]),
    ],
)
def test_ids_that_were_written_as_floats(tmp_path, body, nodes):
    assert mx.read(saved(tmp_path, "u,v\n" + body)).nodes.tolist() == nodes


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._edges.csv", "x")
        archive.writestr("edges.csv", data)
    return buffer.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_are_read_and_cut_ones_refused(tmp_path, suffix):
    packed = PACKERS[suffix](CLEAN.encode())
    assert edges(mx.read(saved(tmp_path, packed, f"a.csv.{suffix}"))) == EDGES
    assert f"b.csv.{suffix}" in refusal(saved(tmp_path, packed[:-30], f"b.csv.{suffix}"))


@pytest.mark.parametrize("rows", [20, 300])
@pytest.mark.parametrize("block", [700, 1500, 10**6])
@pytest.mark.parametrize(("suffix", "pack"), [("csv", bytes), ("csv.gz", gzip.compress)])
def test_a_large_file_is_cut_into_pieces(tmp_path, monkeypatch, rows, block, suffix, pack):
    monkeypatch.setattr("mxdask.io.sources.delimited.BLOCK", block)
    table = [(f"n{i * i % 997}", f"x\n{i % 7}", "edges", i % 5) for i in range(500)]
    text = "u,v,w\n" + "".join(f'{u},"{v}",{w}\n' for u, v, _, w in table)
    with dask.config.set({"mxdask.partition-rows": rows}):
        net = mx.read(saved(tmp_path, pack(f"{text}Total,,1000".encode()), f"a.{suffix}"))
        message = refusal(saved(tmp_path, pack(f"{text}a,b,-1".encode()), f"b.{suffix}"))
    assert edges(net) == added_up(table)
    assert "line 1002" in message


def test_an_archive_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("mxdask.io.files.ALWAYS_UNPACKED", 1 << 20)
    packed = gzip.compress(b"source,target\n" + b"a,b\n" * 10**6)
    assert "unpack it first" in refusal(saved(tmp_path, packed, "a.csv.gz"))


def test_a_url_is_read_and_its_token_stays_out_of_messages(tmp_path):
    saved(tmp_path, gzip.compress(CLEAN.encode()), "a.csv.gz")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            root = f"http://127.0.0.1:{server.server_port}"
            assert edges(mx.read(f"{root}/a.csv.gz?token=secret")) == EDGES
            message = refusal(f"{root}/b.csv?token=secret")
        finally:
            server.shutdown()
    assert "b.csv" in message
    assert "secret" not in message


def test_globs_and_lists_are_parts_of_one_table(tmp_path):
    first = saved(tmp_path, "source,target\n1,2\n", "a[1].csv")
    second = saved(tmp_path, "to;from\n1;02\n2;1\n", "b.csv")
    expected = {("1", "2", "edges"): 2, ("02", "1", "edges"): 1}
    assert edges(mx.read([first, second], directed=True)) == expected
    assert edges(mx.read(tmp_path / "*.csv", directed=True)) == expected
    assert mx.read(first).nodes.tolist() == [1, 2]
    assert mx.read(tmp_path / "*.csv", layer_per_file=True).layers.tolist() == ["a[1]", "b"]
    assert "twice" in refusal([second, tmp_path / "b*"])
    assert "No file matches" in refusal(tmp_path / "*.tsv")
    assert "is a folder" in refusal(tmp_path)
    assert "has a layer column" in refusal([first, saved(tmp_path, "u,v,layer\n1,2,3", "c.csv")])


@pytest.mark.parametrize(
    ("text", "options", "count"),
    [
        ("a,b,2020\nb,c,2021\n", {"time": 2}, 2),
        ("x,y,when\nb,c,2021\n", {"time": 2}, 1),
        ("x,y,size\nb,c,0.5\n", {"weight": "2"}, 1),
        ("a,b\nb,c\n", {"header": False}, 2),
        ("a,b\nb,c\n", {"header": True}, 1),
        ("# A graph, 2 edges\n# From\tTo\n1\t2\n3\t4\n", {"header": False}, 2),
        ("# x y\n1 2\n3 4\n", {"header": True}, 2),
        ("# By us, 2020\nfrom,to\n3,4\n", {"header": True}, 1),
        ("a,b,w\n1,2,0\n", {"header": True, "weight": ""}, 1),
        ("#a #b\n#b #c\n", {"header": False}, 2),
    ],
)
def test_the_first_row_with_positions(tmp_path, text, options, count):
    assert len(edges(mx.read(saved(tmp_path, text), source=0, target=1, **options))) == count


def test_na_is_refused_until_the_user_says_what_it_is(tmp_path):
    path = saved(tmp_path, "source,target\nZA,BW\nZA,NA\nNA,BW\n")
    message = refusal(path)
    assert all(part in message for part in ("line 3", "2 rows", "missing=['NA']", "missing=[]"))
    assert mx.read(path, missing=[]).nodes.tolist() == ["BW", "NA", "ZA"]
    skipping = mx.read(path, missing=["NA"])
    assert skipping.nodes.tolist() == ["BW", "ZA"]
    assert "missing value: 2" in repr(skipping)


def test_missing_skips_times_and_weights_but_an_empty_weight_is_one(tmp_path):
    path = saved(tmp_path, "u,v,t,w\na,b,1,\nc,d,,2\ne,f,1,NA\n")
    assert edges(mx.read(path, missing=["", "NA"])) == {("a", "b", "edges", "1"): 1}


def test_quotes_that_tabs_leave_bare_stay_in_the_label(tmp_path):
    path = saved(tmp_path, 'from\tto\n"Tony" W\tJo "J" K\nA\t"B\nC\tD\n')
    assert mx.read(path).nodes.tolist() == ['"B', '"Tony" W', "A", "C", "D", 'Jo "J" K']


ROWS = "source,target,date,weight\n" + "".join(f"a{i},b,2020-01-13,1\n" for i in range(400))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,b,2020-01-01", "3 cells"),
        ("a,b,2020-01-01,1,1", "5 cells"),
        ("a,b,2020-13-01,1", "'2020-13-01'"),
        ("a,b,2020-02-30,1", "'2020-02-30'"),
        ("a,b,today,1", "'today'"),
        ("a,b,5 March,1", "'5 March'"),
        ("a,b,2020-01-01 10:00 EST,1", "EST"),
        ("a,b,,1", "time is empty"),
        ("a,b,2020-01-01,-1", "negative"),
        ("a,b,2020-01-01,inf", "'inf'"),
        ("a,b,2020-01-01,many", "'many'"),
        (",b,2020-01-01,1", "source is empty (1 row"),
        ('a,b,2020-01-01,"1', "quote"),
        ("\udce9,b,2020-01-01,1", "encoding="),
    ],
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, chunking, row, cause):
    text = f"Title\r\n\r\n{ROWS}\n{row}\nc,d,2020-01-01,1\n".encode(errors="surrogateescape")
    message = refusal(saved(tmp_path, text), encoding="utf-8")
    assert "edges.csv, line 405" in message
    assert cause in message


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "no rows"),
        ("source,target\n", {}, "no rows"),
        ("source,tagret\na,b\n", {}, "no target column"),
        (CLEAN, {"layer": "laier"}, "Did you mean 'layer'"),
        (CLEAN, {"source": 0, "target": 9}, "no column 9"),
        ("a,b\nb,c\n", {"source": 0, "target": 1}, "header=False"),
        ("a,b\nb,c\n", {"header": False}, "positions"),
        ("a,b\ni,j\nb,c\n", {}, "look like data"),
        ("from,to\na,b\nfrom,to\nb,c\n", {}, "line 3 repeats the header"),
        ("u,v,date\na,b,03/04/2020\n", {}, "day_first=True"),
        ("u,v,date\na,b,03/04/20\n", {}, "time_format="),
        ("u,v,date\na,b,13/04/2020\na,b,04/13/2020\n", {}, "as a time"),
        ("u;v;w\na;b;1.234\n", {}, "decimal="),
        ("u;v;w\na;b;1,234\n", {}, "decimal="),
        ("u;v;w\na;b;1,5\na;b;2.5\n", {}, "'1,5'"),
        ("u,v,t\na,b,2020-01-01\na,b,9020-01-01\n", {"period": "day"}, "mistyped"),
        ("u,v,t\na,b,2020-01-01\na,c,\n", {}, "the time is empty. To skip"),
        ("u,v,t\na,b,43831\n", {"period": "hour"}, "'excel'"),
        ("u,v\n".encode("utf-16-le"), {}, "encoding="),
        (CLEAN, {"encoding": "klingon"}, "encoding"),
        (CLEAN, {"time_format": "dd/mm"}, "time_format"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, options, cause):
    assert cause in refusal(saved(tmp_path, text), **options)


@pytest.mark.parametrize(
    ("cells", "options", "time", "weight"),
    [
        ("03/04/2020;1.234", {"day_first": True, "decimal": ","}, "2020-04-03", 1234),
        ("03/04/2020;1.234", {"day_first": False, "decimal": "."}, "2020-03-04", 1.234),
        ("03/04/20;1,234", {"time_format": "%d/%m/%y", "decimal": ","}, "2020-04-03", 1.234),
        ("24.08.68;1", {"time_format": "%d.%m.%y"}, "1968-08-24", 1),
        ("24.08.68 +0200;1", {"time_format": "%d.%m.%y %z"}, "1968-08-23 22:00:00", 1),
        ("1585956600;1", {"period": "day"}, "2020-04-03", 1),
        ("1585956600000;1", {"period": "day", "timezone": "Europe/Rome"}, "2020-04-04", 1),
        ("1\xa0585\xa0956\xa0600;1", {"period": "day"}, "2020-04-03", 1),
        ("86400;1", {"time_format": "unix"}, "1970-01-02", 1),
        ("43924.5;1", {"time_format": "excel"}, "2020-04-03 12:00:00", 1),
        ("43924.5;1", {"period": "day"}, "2020-04-03", 1),
        ("20200403;TRUE", {"period": "month"}, "2020-04-01", 1),
        ("1815;1", {"period": "year"}, "1815-01-01", 1),
    ],
)
def test_options_settle_times_and_numbers(tmp_path, cells, options, time, weight):
    net = mx.read(saved(tmp_path, f"u;v;t;w\na;b;{cells}\n"), **options)
    assert edges(net) == {("a", "b", "edges", time): weight}


def test_a_timestamp_taken_as_the_layer_is_refused(tmp_path):
    text = "u,v,stamp\n" + "".join(f"a,b,{10**9 + i}\n" for i in range(60_000))
    assert "really a time" in refusal(saved(tmp_path, text), layer="stamp")


def test_timestamps_that_seldom_repeat(tmp_path, monkeypatch):
    monkeypatch.setattr("mxdask.io.ingest.dictionary_encoding._SAMPLE", 10)
    text = "u,v,t\n" + "".join(f"a,b,2020-01-0{1 + i % 2} 10:{i:02}\n" for i in [*range(30), 0])
    days = {("a", "b", "edges", "2020-01-01"): 16, ("a", "b", "edges", "2020-01-02"): 15}
    for written in (text, text.replace("2020-01-02", " 2 Jan 2020")):
        assert edges(mx.read(saved(tmp_path, written), period="day")) == days
        assert len(mx.read(saved(tmp_path, written)).times) == 30
    assert "line 33" in refusal(saved(tmp_path, text + "a,b,soon\n"))
    for module in ("io.ingest.partitions", "network.timeline"):
        monkeypatch.setattr(f"mxdask.{module}.MAX_SNAPSHOTS", 12)
    assert "make 24 snapshots" in refusal(saved(tmp_path, text))


def test_mangled_files_give_only_our_errors(tmp_path):
    draw, outcomes = random.Random(0), []
    for _ in range(120):
        data = bytearray(CLEAN.encode())
        for _ in range(draw.randint(1, 4)):
            at = draw.randrange(len(data))
            data[at : at + draw.randint(0, 9)] = bytes(draw.choices(b'\0\xff",;\n\r-9e/: ', k=2))
        with suppress(mx.MxdaskError):
            outcomes.append(mx.read(saved(tmp_path, bytes(data))))
    assert 0 < len(outcomes) < 120


@pytest.mark.parametrize("header", ["\ufefffrom,to", '"from","to"'])
def test_a_second_header_is_found_however_it_is_written(tmp_path, header):
    assert "line 3 repeats" in refusal(saved(tmp_path, f"from,to\na,b\n{header}\nb,c\n"))


@pytest.mark.parametrize(
    "text",
    [
        "A, Jr;B;1,5\nC;D;2\nE;F;3\n",
        "A, Jr\tB\t1,5\nC, Sr\tD\t2,0\nE, Jr\tF\t3,0\n",
        '"A, Jr" B 1.5\n"C, Sr" D 2\nE F 3\n',
        "A, Jr|B|1.5\nC;x|D|2\nE|F|3\n",
    ],
)
def test_the_separator_is_found_without_a_header(tmp_path, text):
    net = mx.read(saved(tmp_path, text), source=0, target=1, weight=2)
    assert edges(net)["A, Jr", "B", "edges"] == 1.5


def test_a_stated_encoding_is_never_replaced_by_a_guess(tmp_path):
    text = '*Vertices 2\n1 "Łódź"\n2 "b"\n*Edges\n1 2\n'
    path = saved(tmp_path, text.encode("cp1250"), "a.net")
    assert "line 2 is not in utf-8" in refusal(path, encoding="utf-8")
    assert "Łódź" in mx.read(path, encoding="cp1250").nodes


def test_a_sentence_in_a_grid_is_no_header(tmp_path):
    rows = ["year,title,pages", "1990,Maps,4", "1991,A path from maps to graphs,9", "1992,Trees,2"]
    (tmp_path / "papers.csv").write_text("\n".join(rows))
    with pytest.raises(mx.InputError, match=r"no source column.*'title'"):
        mx.read(tmp_path / "papers.csv")


def test_large_files_are_built_on_the_workers(tmp_path, client, tiny_chunks):
    draw = random.Random(1)
    rows = [(f"n{draw.randrange(90)}", f"n{draw.randrange(9)}", i % 3, i % 4) for i in range(900)]
    text = "source,target,layer,weight\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    small = mx.read(saved(tmp_path, CLEAN, "small.csv"))
    assert not client.futures
    large = mx.read(saved(tmp_path, text))
    assert len(client.futures) >= len(large.layout.chunks) > 1
    assert edges(large) == added_up(rows)
    assert edges(small) == EDGES
    assert edges(mx.read(saved(tmp_path, gzip.compress(text.encode()), "a.gz"))) == added_up(rows)
    assert "line 902" in refusal(saved(tmp_path, text + "a,,1,1\n"))
