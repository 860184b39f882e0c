"""Text files that are longer than one block, and so are cut."""

import csv
import io
from unittest.mock import patch

import dask
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mxdask as mx
from mxdask.io.sources import delimited
from tests.support.reading import added_up, edges, refusal, saved


@pytest.mark.parametrize("ending", [",,\n", "\n  \n", ",\r\n\r\n"])
def test_cuts_avoid_quoted_line_breaks_among_ragged_rows(tmp_path, tiny_chunks, ending):
    table = [(f"n{i * i % 997}", f"x\ny\nz\nw\n{i % 7}", "edges", 1) for i in range(900)]
    text = "u,v\n" + "".join(f'{u},"{v}"{ending}' for u, v, *_ in table)
    assert edges(mx.read(saved(tmp_path, text))) == added_up(table)


@pytest.mark.parametrize("odd", [",", " , ", "long source name,v"])
def test_an_odd_row_is_found_among_many(tmp_path, odd):
    rows = [f"n{i % 300},m{i % 7}\n" for i in range(80_000)]
    path = saved(tmp_path, "".join(["long source name,v\n", *rows[:-9], f"{odd}\n", *rows[-9:]]))
    if "name" in odd:
        assert "line 79993 repeats the header" in refusal(
            path, source="long source name", target="v"
        )
    else:
        assert mx.read(path, source="long source name", target="v").to_pandas().weight.sum() == len(
            rows
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_file_longer_than_its_sample(tmp_path, tiny_chunks, encoding):
    text = "from,to\n" + "".join(f'"é{i}\nè",à\n' for i in range(500))
    expected = added_up(("à", f"é{i}\nè", "edges", 1) for i in range(500))
    assert edges(mx.read(saved(tmp_path, text.encode(encoding)))) == expected


LABELS = st.text("ab07,;\t\"'\n#=é拣 ", min_size=1, max_size=6).map(lambda text: f"{text}x".strip())


@settings(max_examples=40)
@given(
    st.lists(st.tuples(LABELS, LABELS, LABELS, st.integers(0, 3)), min_size=1, max_size=30),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([1, 3, 1000]),
)
def test_awkward_labels_survive_any_cut(tmp_path_factory, rows, separator, ending, size):
    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending)
    writer.writerows([("source", "target", "layer", "weight"), *rows])
    with dask.config.set({"mxdask.partition-rows": size}), patch.object(delimited, "BLOCK", 100):
        net = mx.read(saved(tmp_path_factory.mktemp("cut"), text.getvalue()), directed=True)
    assert edges(net) == added_up(rows, directed=True)
    assert set(net.nodes) == {node for row in rows for node in row[:2]}


@pytest.mark.parametrize(
    "last", ["7", "0", "99999999", "123456789", "-5", "007", "1:", "/1", "1e3", "0x1F", "٣"]
)
def test_many_integer_labels_are_read_as_few_are(tmp_path, last):
    rng = np.random.default_rng(0)
    ends = [*(rng.random((40000, 2)) ** 4 * 90000).astype(int).astype(str).tolist(), ["1", last]]
    rows = [(u, v, "edges", weight % 7 + 1) for weight, (u, v) in enumerate(ends)]
    net = mx.read(saved(tmp_path, "u,v,w\n" + "".join(f"{u},{v},{w}\n" for u, v, _, w in rows)))
    if last in ("7", "0", "99999999", "123456789", "-5"):
        rows = [(int(u), int(v), *rest) for u, v, *rest in rows]
    assert edges(net) == added_up(rows)


@pytest.mark.parametrize("cell", ["x" * 2500, '"' + "x" * 2500 + '"'])
@pytest.mark.parametrize("above", [0, 300])
def test_a_row_longer_than_a_block_is_read(tmp_path, tiny_chunks, monkeypatch, cell, above):
    path = saved(tmp_path, "u,v,note\n" + "c,d,\n" * above + f"a,b,{cell}\n" + "c,d,\n" * 600)
    assert edges(mx.read(path)) == {("a", "b", "edges"): 1, ("c", "d", "edges"): above + 600}
    monkeypatch.setattr(delimited, "MAX_ROW", 1000)
    assert "Is it a table?" in refusal(saved(tmp_path, path.read_text().replace("x", "xx")))


def test_a_quoted_line_break_at_a_mebibyte_stays_whole(tmp_path):
    row = b'"a\r\nb",c\r\n'
    count, spare = divmod((1 << 20) - len(b'"a\r') - len(b"x,y\r\n"), len(row))
    for above in (0, len(b"u,v\r\n")):  # From the start of the rows, and of the file.
        padded = b"x" * (1 + len(row) + spare - above) + b",y\r\n"
        net = mx.read(saved(tmp_path, b"u,v\r\n" + padded + row * (count + 9)))
        assert edges(net)["a\r\nb", "c", "edges"] == count + 9
