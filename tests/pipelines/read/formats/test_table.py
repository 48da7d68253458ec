import pytest

from rlprep.pipelines.errors import DataError
from tests.pipelines.read.formats.reading import read, rows_of
from tests.pipelines.read.mapping import as_csv, saved, write_xlsx

TABLES = {
    "plain": [["q", "a"], ["Is it, or not?", "1,5"], ["Is it, too?", "2,5"]],
    "index": [["", "q", "a"], ["0", "Fish", "trout"], ["1", "Tree", "elm"]],
    "two indexes": [["", "", "q", "a"], ["x", "y", "Fish", "trout"], ["x", "z", "Tree", "elm"]],
    "lists in cells": [
        ["q", "a", "wrong"],
        ["Peru", "Lima", "a; b; c; d"],
        ["It", "Rome", "e; f; g; h"],
    ],
    "bars in cells": [["q", "a"], ["Find |x| + |y|", "b"], ["Find |z| + |y|", "c"]],
    "unnamed notes": [["q", "a", ""], ["One?", "1", "easy"], ["Two?", "2", "hard"]],
    "empty column": [["q", "a", "note"], ["One?", "1", ""], ["Two?", "2", ""]],
    "long cells": [["q", "a"], ["x, y, z\n" * 60 + "?", "1"], ["Two?", "2"]],
    "title": [["My quiz, 2024"], [], ["q", "a"], ["One?", "1,5"], ["Two?", "2,5"]],
    "titles": [["Quiz", "", ""], ["By", "me", ""], ["q", "a", "n"], ["One", "b", "c"]],
}


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "xlsx"])
@pytest.mark.parametrize("table", TABLES)
def test_a_table_is_read_alike_with_and_without_named_columns(tmp_path, table, separator):
    rows = TABLES[table]
    if separator == "xlsx":
        file = write_xlsx(tmp_path / "own.xlsx", Notes=[["Read me"]], Quiz=rows)
    else:
        file = saved(tmp_path / "own.csv", as_csv(rows, separator))
    place, header = next((place, row) for place, row in enumerate(rows) if "q" in row)
    expected = [(row[header.index("q")], row[header.index("a")]) for row in rows[place + 1 :]]
    assert rows_of(file, "q", "a") == expected
    assert [(row["q"], row["a"]) for row in rows_of(file)] == expected


@pytest.mark.parametrize("separator", [None, "\t", "\\t"])
def test_a_card_may_name_the_columns_and_skip_lines(tmp_path, separator):
    table = [["note"], ["One, two", "1"], ["Three", "3"]]
    keys = {"column_names": ("q", "a"), "skip_rows": 1, "separator": separator}
    text = saved(tmp_path / "own.csv", as_csv(table, "\t"))
    for file in text, write_xlsx(tmp_path / "own.xlsx", Quiz=table):
        assert rows_of(file, "q", "a", **keys) == [("One, two", "1"), ("Three", "3")]


def test_a_given_separator_is_the_only_one_tried(tmp_path):
    file = saved(tmp_path / "own.csv", "q:a\nx,y,z:1\n")
    assert rows_of(file, separator=":") == [{"q": "x,y,z", "a": "1"}]
    with pytest.raises(DataError, match="'::' can't separate cells"):
        rows_of(file, separator="::")


def test_a_repeated_name_in_whole_rows_is_remarked(tmp_path):
    assert read(saved(tmp_path / "own.csv", "q,a,a\nQ,1,2\n"))[1] == [
        "2 columns are called 'a', and only the last was read. Rename them."
    ]
