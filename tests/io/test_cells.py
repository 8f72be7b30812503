"""Cells arrive as people see them, and leave as text."""

import csv
import io
import zipfile

import datasets
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from humanscope import InputError
from humanscope.fusion.tables import join_humans, read_judges
from humanscope.io.spreadsheets import without_apostrophes, write_sheet
from humanscope.io.table_formats import table_source
from humanscope.io.tables import read_table
from humanscope.metrics.fairness_space.answers import parse_rating
from humanscope.runs.grouping import read_groups
from humanscope.schema.labels import LabelReader, group_key

SHOWN = [
    (0.25, "0%", "25%"),
    (0.125, "0%", "13%"),
    (-0.07, "0.0%", "-7.0%"),
    (0.255, "0.##\\ %", "25.5 %"),
    (7, "000", "007"),
    (1200.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "$1,200.50"),
    (-5, '"$"#,##0_);[Red]\\("$"#,##0\\)', "($5)"),
    (5, "#,##0\\ [$€-407]", "5 €"),
    (12, 'General" kg"', "12 kg"),
    (25, '0"%"', "25%"),
    (1 / 3, "0.00", "0.33"),
    (-2.5, "0", "-3"),
    (0.5, "# ?/?", "1/2"),
    (-2.75, "#\\ ??/??", "-2 3/4"),
    (1200, "#,##0.00", "1200"),
    (2.5, "0.00E+00", "2.5"),
]


def test_a_number_is_text_as_it_is_shown_and_keeps_its_value(tmp_path):
    book = openpyxl.Workbook()
    book.active["B3"] = "answer"
    for row, (number, number_format, _) in enumerate(SHOWN, 4):
        book.active.cell(row, 2, number).number_format = number_format
    book.save(tmp_path / "a.xlsx")
    rows = list(read_table(tmp_path / "a.xlsx", ("answer",)))
    assert [(row.value("answer"), row.text("answer")) for row in rows] == [(number, text) for number, _, text in SHOWN]
    assert rows[0].value("answer", percent=True) == 25


def test_a_merged_cell_labels_all_that_it_covers(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title"], ["id", "a", "b"], [1, "f", "x"], [2], [3, None, "y"], [4, "unknown"], [5], ["Notes"]):
        book.active.append(row)
    for cells in ("A1:C1", "B3:B5", "B6:C6", "A8:C8"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    rows = [(row.text("a"), row.text("b")) for row in read_table(tmp_path / "a.xlsx", ("id",))]
    assert rows == [("f", "x"), ("f", ""), ("f", "y"), ("unknown", "unknown"), ("", ""), ("", "")]


def test_an_open_document_sheet(tmp_path):
    def cell(text, more='office:value-type="string"'):
        return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"

    share = cell("25%", 'office:value-type="percentage" office:value="0.25"')
    merged = cell("f", 'office:value-type="string" table:number-rows-spanned="2"')
    lines = [cell("group") + cell("answer"), merged + share, "<table:covered-table-cell/>" + cell("cat")]
    blank = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="a">{blank}'
            + "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    rows = [(row.text("group"), row.text("answer")) for row in read_table(tmp_path / "a.ods", ("answer",))]
    assert rows == [("f", "25%"), ("f", "cat")]


def test_class_labels_have_their_names(tmp_path):
    names = datasets.ClassLabel(names=["cat", "dog"])
    features = datasets.Features({"one": names, "many": datasets.Sequence(names), "n": datasets.Value("int64")})
    rows = datasets.Dataset.from_dict({"one": [1, -1], "many": [[0, 1], []], "n": [0, 1]}, features)
    rows.to_parquet(tmp_path / "a.parquet")
    for source in (tmp_path / "a.parquet", table_source(rows)):
        read = [tuple(row.cells.values()) for row in read_table(source, ("one",))]
        assert read == [("dog", ["cat", "dog"], 0), (None, [], 1)]


@pytest.mark.parametrize(
    ("ending", "whole"), [("2,ca", False), ('2,cat,"x', False), ("2,cat\n", True), ("2,cat,", True)]
)
def test_a_file_cut_off_in_a_row(ending, whole, tmp_path):
    (path := tmp_path / "a.csv").write_text(f"id,answer,group\n1,dog,f\n{ending}")
    if whole:
        assert [row.text("answer") for row in read_table(path, ("id",))] == ["dog", "cat"]
    else:
        with pytest.raises(InputError, match=r"row 3.*cut off"):
            list(read_table(path, ("id",)))


@pytest.mark.parametrize("key", ["image", "image_id"])
@pytest.mark.parametrize(("rows", "cause"), [("", "has no rows"), ("a.png", "cut off")])
def test_a_broken_table_of_groups_is_not_said_to_lack_its_key(key, rows, cause, tmp_path):
    (path := tmp_path / "a.csv").write_text(f"{key},group_x\n{rows}")
    with pytest.raises(InputError, match=cause):
        read_groups(path, [], LabelReader(), ())


@pytest.mark.parametrize(("text", "key"), [("2.0E+01", "20"), ("2.5e-01", "0.25"), ("3e2", "3e2"), ("#DIV/0!", None)])
def test_a_group_as_a_spreadsheet_saves_it(text, key):
    assert group_key(text) == key


def test_fuse_knows_a_name_whatever_its_case():
    judges = [{"item_id": n, "judge": name, "score": n} for n, name in enumerate(["Big", "big", "BIG "])]
    items = [{"item_id": n, "group": name, "system": name} for n, name in enumerate(["Img", "img", "other"])]
    panel, humans, _ = join_humans(read_judges(table_source(judges)), table_source(judges), table_source(items))
    assert (list(panel.judges), humans.groups, humans.systems) == (["Big"], *[["Img", "Img", "other"]] * 2)


@pytest.mark.parametrize(("text", "rating"), [("1e0", 1), ("1.00E+01", 10), ("75e-1", 7.5), ("+7", 7), ("7,5", 7.5)])
def test_iris_reads_a_number_however_it_was_saved(text, rating):
    assert parse_rating(text) == rating


@pytest.mark.parametrize("reply", ["a cat;=1+1;x", "a\t@SUM(1)", "a\n+1+1", 'a;"=1+1', "a; -2+3", " =1", "a\n- b|c!d"])
def test_no_reply_becomes_a_formula_whatever_separates(reply, tmp_path):
    write_sheet(path := tmp_path / "a.csv", ("id", "reply"), [(1, reply)])
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=separator)
        assert [cell for row in rows for cell in row if cell.lstrip(' "').startswith(tuple("=+-@"))] == []
    assert next(read_table(path, ("id",))).text("reply") == reply.strip()


def test_plain_text_is_only_quoted(tmp_path):
    write_sheet(tmp_path / "a.csv", ("a", "b", "c", "d"), [("cat; dog", "It has:\n- a hat", -1, None)])
    assert (tmp_path / "a.csv").read_text("utf-8-sig") == 'a,b,c,d\n"cat; dog","It has:\n- a hat",-1,\n'


@given(st.text("ab'\" ;,\n\t=-(", max_size=12))
def test_the_apostrophes_come_off_exactly(tmp_path_factory, text):
    write_sheet(path := tmp_path_factory.getbasetemp() / "sheet.csv", ("a", "b"), [(1, text)])
    with path.open(newline="") as stream:
        assert without_apostrophes(list(csv.reader(stream))[1][1]) == text
