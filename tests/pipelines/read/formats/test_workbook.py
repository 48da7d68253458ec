from datetime import date

import pytest

from tests.pipelines.read.mapping import pairs, refused, write_xlsx

HEADER = ["q", "a"]
RECALCULATE = "Open the file in a spreadsheet, and save it"
ADVICE = "Format the column as text, and type the value again"


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        ("007", "@", "007"),
        (7, "000", "007"),
        (42, "General", "42"),
        (1, "0.0", "1.0"),
        (-1.256, "0.00", "-1.256"),
        (0.1 + 0.2, "General", "0.3"),
        (0.25, "0%", "25%"),
        (True, "General", "TRUE"),
    ],
)
def test_a_cell_gives_what_it_shows_but_is_never_rounded(tmp_path, value, number_format, text):
    file = write_xlsx(tmp_path / "own.xlsx", {"B2": number_format}, Quiz=[HEADER, ["Q", value]])
    assert pairs(file, scorer="math") == [("Q", text)]


@pytest.mark.parametrize(
    ("value", "number_format", "fault"),
    [
        ("#DIV/0!", "General", "holds the error #DIV/0!"),
        (date(2024, 1, 2), "d-mmm", f"is a date or time, as 1/2 or 3:4 becomes. {ADVICE}"),
        ("=1+2", "General", f"is a formula with no value. {RECALCULATE}"),
        (10**17, "General", f"has lost digits beyond the 15th. {ADVICE}"),
        (1 / 3, "# ?/?", f"is a decimal shown as a fraction. {ADVICE}"),
    ],
)
def test_a_cell_that_was_retyped_is_one_rejected_row(tmp_path, value, number_format, fault):
    rows = [HEADER, ["Q", value], ["Two", 2]]
    file = write_xlsx(tmp_path / "own.xlsx", {"B2": number_format}, Quiz=rows)
    assert pairs(file, scorer="math") == [f"cell B2 {fault}", ("Two", "2")]


def test_the_table_is_found_below_a_title_on_a_later_sheet(tmp_path):
    table = [["My quiz"], [], [None, "Q ", "A"], [None, "One", 1], [], [None, "Two", 2]]
    file = write_xlsx(tmp_path / "own.xlsx", Notes=[["Read me"]], Quiz=table)
    assert pairs(file) == [("One", "1"), ("Two", "2")]


def test_among_sheets_that_fit_the_recipe_chooses(tmp_path):
    file = write_xlsx(tmp_path / "own.xlsx", Easy=[HEADER, ["One", 1]], Hard=[HEADER, ["Two", 2]])
    assert refused(file) == (
        "Can't read FILE: the sheets Easy, Hard all fit. Choose one with the key 'sheet'."
    )
    assert refused(file, sheet="Hardd") == (
        "Can't read FILE: it has no sheet 'Hardd'. Did you mean Hard? It has: Easy, Hard."
    )
    assert pairs(file, sheet="Hard") == [("Two", "2")]
