import zipfile

import openpyxl
import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats import sheets
from tests.pipelines.read.formats.reading import read, rows_of
from tests.pipelines.read.mapping import write_xlsx

TABLE = [["q", "b", "a"], ["One", "x", "1"], ["Two", None, "2"], ["Three", "z", "3"]]


def edited(path, table=TABLE, old="", new=""):
    """Save the table, and replace a part of its sheet's XML."""
    with zipfile.ZipFile(write_xlsx(path, Quiz=table)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert old.encode() in parts[sheet]
    parts[sheet] = parts[sheet].replace(old.encode(), new.encode())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def merged(path, cells, table=TABLE):
    merges = f'</sheetData><mergeCells><mergeCell ref="{cells}"/></mergeCells>'
    return edited(path, table, "</sheetData>", merges)


@pytest.mark.parametrize(
    ("cells", "values"),
    [("B2:B3", ["x", "x", "z"]), ("B2:B1048576", ["x", "x", "x"]), ("B3:B4", ["x", None, None])],
)
def test_a_merged_cell_gives_its_value_to_each_of_its_rows(tmp_path, cells, values):
    assert [row["b"] for row in rows_of(merged(tmp_path / "own.xlsx", cells))] == values


def test_a_heading_across_the_table_is_not_its_own_answer(tmp_path):
    file = merged(tmp_path / "own.xlsx", "A2:C2", [TABLE[0], ["Part 1"], TABLE[1]])
    assert rows_of(file, "q", "a") == [("Part 1", None), ("One", "1")]


def test_a_merged_header_does_not_reach_into_the_rows(tmp_path):
    file = merged(tmp_path / "own.xlsx", "A1:A2", [TABLE[0], [None, None, "unit"]])
    assert rows_of(file, "q", "a") == [(None, "unit")]


def test_what_is_hidden_is_remarked_if_it_matters(tmp_path):
    file = write_xlsx(tmp_path / "own.xlsx", Quiz=TABLE, Old=TABLE, Lists=[["other"]])
    book = openpyxl.load_workbook(file)
    book["Old"].sheet_state = book["Lists"].sheet_state = "hidden"
    book["Quiz"].row_dimensions[3].hidden = True
    book["Quiz"].column_dimensions.group("B", "C", hidden=True)
    book.save(file)
    rows, warnings = read(file, "q", "a")
    assert len(rows) == 3
    assert [warning.split(". ")[0] for warning in warnings] == [
        "Hidden sheets that also fit were not read: Old",
        "The sheet Quiz has hidden rows, which were read like the others: 3 (1 in all)",
        "The sheet Quiz has hidden columns, which were read like the others: a",
    ]
    assert read(file, "q", "a", sheet="Old") == (rows, [])
    with pytest.raises(DataError, match="only hidden sheets fit: Lists"):
        read(file, "other")


def test_the_gap_before_a_far_row_is_not_walked(tmp_path):
    far = '<row r="2000000000"><c r="A2000000000"><v>7</v></c></row></sheetData>'
    file = edited(tmp_path / "own.xlsx", TABLE, "</sheetData>", far)
    assert rows_of(file, "q") == [("One",), ("Two",), ("Three",), ("7",)]


def test_sizes_are_checked_before_parsing(tmp_path, monkeypatch):
    file = edited(tmp_path / "own.xlsx", TABLE, "</sheetData>", "x" * (3 << 20))
    with pytest.raises(DataError, match="raise 'max_unpacked_bytes'"):
        read(file, max_unpacked_bytes=1 << 20)
    monkeypatch.setattr(sheets, "MAX_ROW_BYTES", 1 << 20)
    with pytest.raises(DataError, match=r"a row in its part .*sheet1\.xml is over the limit"):
        read(file)
