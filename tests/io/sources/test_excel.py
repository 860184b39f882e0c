"""Workbooks."""

import datetime
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mxdask as mx
from mxdask.cli.values import series_file_or_text
from tests.support.reading import edges, refusal, saved


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["About this workbook"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["B4"].number_format = "000"
    book.save(path)
    return path


def test_excel(tmp_path):
    day = datetime.date(2020, 3, 4)
    rows = [["Contacts"], [], [None, "From", "To", "Date", "Weight"], [None, 7, 8.0, day, 1.234]]
    path = workbook(tmp_path / "a.xlsx", talk=rows)
    assert edges(mx.read(path)) == {("007", "8", "edges", "2020-03-04"): 1.234}
    workbook(path, talk=rows, work=[*rows, [], [None, "a", "b", day, "#DIV/0!"]])
    assert "sheet=" in refusal(path)
    assert "sheet 'work', row 6" in refusal(path, sheet="work")
    both = mx.read(path, sheet=["work", "talk"], missing=["#DIV/0!"])
    assert both.layers.tolist() == ["work", "talk"]
    assert "as a workbook" in refusal(saved(tmp_path, path.read_bytes()[:900], "b.xlsx"))


def spreadsheet(path, rows):
    if path.suffix == ".xls":
        sheet = (book := pytest.importorskip("xlwt").Workbook()).add_sheet("ties")
        for (row, column), value in np.ndenumerate(np.array(rows, object)):
            sheet.write(row, column, value)
        book.save(path)
    else:
        pytest.importorskip("odf")
        pd.DataFrame(rows).to_excel(str(path), header=False, index=False)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_each_kind_of_workbook(tmp_path, suffix):
    rows = [[None] * 4, [None, "u", "v", "w"], [None, "-", "-", "kg"], [None, 7, "Zoë", 1.5]]
    path = spreadsheet(tmp_path / f"a.{suffix}", [*rows, [None, "Total", None, 1.5]])
    for net in (mx.read(path), mx.read(path, source=1, target=2, weight=3)):
        assert edges(net) == {("7", "Zoë", "edges"): 1.5}
        assert "below the table: 1" in repr(net)
    assert "row 5" in refusal(spreadsheet(path, [*rows, [None, "a", "b", "many"]]))
    assert "as a workbook" in refusal(saved(tmp_path, path.read_bytes()[:900], f"b.{suffix}"))


def rewritten(path, change):
    """The workbook, with a change to the part that holds LABEL."""
    with (
        zipfile.ZipFile(path) as old,
        zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, change(part) if b"LABEL" in part else part)
    return saved(path.parent, buffer.getvalue(), f"changed{path.suffix}")


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_expands_neither_entities_nor_too_far(tmp_path, monkeypatch, suffix):
    def with_entity(part):
        body = re.sub(rb"^<\?xml.*?>", b"", part).replace(b"LABEL", b"&e;")
        return b'<!DOCTYPE x [<!ENTITY e "b">]>' + body

    path = spreadsheet(tmp_path / f"a.{suffix}", [["from", "to"], ["a", "LABEL"]])
    cause = "entity" if suffix == "xlsx" else "as a workbook"
    assert cause in refusal(rewritten(path, with_entity)).replace(str(tmp_path), "")
    monkeypatch.setattr("mxdask.io.files.ALWAYS_UNPACKED", 1 << 20)
    assert "unpacks to more" in refusal(rewritten(path, lambda part: part + b" " * 10**7))


def test_features_on_the_command_line_need_no_header(tmp_path):
    expected = {"007": "x", "b": "y"}
    for text in (
        "007,x\nb,y\n",
        "Clubs\nclub;node\nx;007\ny;b\n",
        "node,Remarks,club\n007,new,x\nb,,y\n",
        "note,node\nx,007\ny,b\n",
    ):
        assert series_file_or_text(str(saved(tmp_path, text))).to_dict() == expected
    path = workbook(tmp_path / "a.xlsx", clubs=[["node", "club"], *expected.items()])
    assert series_file_or_text(str(path)).to_dict() == expected


def merged_workbook(path, rows, *ranges):
    sheet = (book := openpyxl.Workbook()).active
    for row in rows:
        sheet.append(row)
    for cells in ranges:
        sheet.merge_cells(cells)
    book.save(path)
    return path


def test_a_merged_cell_stands_in_each_of_its_rows(tmp_path):
    rows = [["Our ties"], ["u", "v", "w"], [], ["a", "b", 5], [None, "c"], ["c", "d"], ["d", "e"]]
    ranges = "A1:C1", "A2:A3", "B2:B3", "A4:A5", "C4:C6", "A8:B8"
    net = mx.read(merged_workbook(tmp_path / "a.xlsx", [*rows, ["Total", None, 16]], *ranges))
    assert edges(net) == {
        (*pair, "edges"): 1 if pair == "de" else 5 for pair in ("ab", "ac", "cd", "de")
    }


def test_merged_cells_that_cannot_be_placed_are_refused(tmp_path):
    path = spreadsheet(tmp_path / "a.ods", [["u", "v", "w"], ["a", "LABEL", 5], ["c", "d", None]])
    assert edges(mx.read(path))["c", "d", "edges"] == 1
    spanned = b'table:number-rows-spanned="2" office:value='
    assert "Unmerge" in refusal(rewritten(path, lambda p: p.replace(b"office:value=", spanned)))


@pytest.mark.parametrize("options", [{"period": "day"}, {"time_format": "excel"}])
def test_day_numbers_count_from_the_workbooks_own_start(tmp_path, options):
    rows = [["u", "v", "date"], ["a", "b", 42369]]
    book = openpyxl.load_workbook(merged_workbook(tmp_path / "a.xlsx", rows))
    book.epoch = datetime.datetime(1904, 1, 1)
    book.save(tmp_path / "b.xlsx")
    sheet = (old := pytest.importorskip("xlwt").Workbook()).add_sheet("ties")
    for (row, column), value in np.ndenumerate(np.array(rows, object)):
        sheet.write(row, column, value)
    for name, old.dates_1904 in (("a.xls", False), ("b.xls", True)):
        old.save(tmp_path / name)
    for path in tmp_path.iterdir():
        day = "2020-01-01" if path.stem == "b" else "2015-12-31"
        assert edges(mx.read(path, **options)) == {("a", "b", "edges", day): 1}


def test_a_stray_cell_is_refused_with_no_room_made_for_the_cells_before(tmp_path, monkeypatch):
    book = openpyxl.load_workbook(merged_workbook(tmp_path / "a.xlsx", [["u", "v"], ["a", "b"]]))
    book.active["Z104857"] = "stray"
    book.save(tmp_path / "a.xlsx")
    monkeypatch.delattr("mxdask.io.sources.excel._rows")  # It would hold 2.7 million cells.
    assert "row 104857" in refusal(tmp_path / "a.xlsx")
