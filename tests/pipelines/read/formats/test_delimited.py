import pytest

from rlprep.pipelines.read.formats import delimited
from tests.pipelines.read.mapping import as_csv, pairs, refused, saved

ROWS = [("Café, or; not?", "007"), ('Two\n"lines"', "N/A")]
TABLE = [["q", "a"], *ROWS]
CLEAN = as_csv(TABLE)
ADVICE = "Save it as UTF-8, or name its encoding in the recipe, as in `encoding: cp1252`"

SAVED_AS = {
    "clean": CLEAN,
    "semicolons": as_csv(TABLE, ";"),
    "tabs": as_csv(TABLE, "\t"),
    "bars": as_csv(TABLE, "|"),
    "sep line": "sep=;\n" + as_csv(TABLE, ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "header case and spacing": as_csv([[" Q", "A "], *ROWS]),
    "title": "My quiz, 2024\n\n" + CLEAN,
    "title with a quote": '"My quiz\n' + CLEAN,
    "wrapped header": as_csv([["q", "a long\nnote", "a"], *([q, "", a] for q, a in ROWS)]),
    "blank rows": as_csv([TABLE[0], [], ROWS[0], ["", ""], ROWS[1], []]),
    "empty columns": as_csv([["", *row, ""] for row in TABLE]),
    "kept as text": CLEAN.replace("007", '="007"'),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_ways_to_save_a_table_give_the_same_rows(tmp_path, way):
    assert pairs(saved(tmp_path / "own.csv", SAVED_AS[way])) == ROWS


def test_another_encoding_is_asked_for_and_then_read(tmp_path):
    file = saved(tmp_path / "own.csv", "q,a\nCafé?,1\nZürich?,2\n".encode("cp1252"))
    assert refused(file) == f"Can't read FILE: it is not UTF-8, from line 2 on. {ADVICE}."
    assert pairs(file, encoding="cp1252") == [("Café?", "1"), ("Zürich?", "2")]


@pytest.mark.parametrize("way", ["bom", "utf-16"])
def test_a_byte_order_mark_outranks_the_recipes_encoding(tmp_path, way):
    assert pairs(saved(tmp_path / "own.csv", SAVED_AS[way]), encoding="cp1252") == ROWS


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b"Q,1,2", "line 3 has 3 cells, and the header 2"),
        (b"Q", "line 3 has 1 cells, and the header 2"),
        (b'"Q,1', "line 3 has a quote that is not closed, or text after a closing one"),
        (b"q,a", "line 3 repeats the header"),
        (b"\xff,1", f"line 3 is not UTF-8. {ADVICE}"),
    ],
)
def test_a_malformed_line_is_one_rejected_row(tmp_path, line, fault):
    file = saved(tmp_path / "own.csv", b"q,a\nOne,1\n" + line + b'\nTwo,2\n"Three",3\n')
    assert pairs(file) == [("One", "1"), fault, ("Two", "2"), ("Three", "3")]


def test_tabs_need_no_quoting(tmp_path):
    file = saved(tmp_path / "own.tsv", 'q\ta\n"Hi" is what?\tA word\nLong?\t5"\n')
    assert pairs(file) == [('"Hi" is what?', "A word"), ("Long?", '5"')]


def test_a_nul_in_a_cell_does_not_make_the_file_binary(tmp_path):
    assert pairs(saved(tmp_path / "own.csv", "q,a\nQ\0?,1\n")) == [("Q\0?", "1")]


def test_a_wanted_column_may_not_stand_twice(tmp_path):
    assert refused(saved(tmp_path / "own.csv", "q,a,a\nQ,1,2\n")) == (
        "Can't read FILE: it has several columns called 'a'."
    )


def test_a_line_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 100)
    assert refused(saved(tmp_path / "own.csv", f"q,a\n{'x' * 101},1\n")) == (
        "Can't read FILE: line 2 is over the limit of 64 MiB for a row."
    )
