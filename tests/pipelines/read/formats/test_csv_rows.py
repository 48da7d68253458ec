import pytest

from rlprep.pipelines.errors import DataError
from tests.pipelines.read.formats.reading import read, rows_of
from tests.pipelines.read.mapping import saved

BAD_QUOTE = "a quote that is not closed, or text after a closing one"


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ('"Sales:\nJan,120\nFeb,880\nTotal?",1,000', "3 cells, and the header 2"),
        ('"Sales:\nJan,120\nFeb,880\nTotal?"', "1 cells, and the header 2"),
        ('"Sales, all:\nJan,120\nFeb,880\nThe "total"?",1', BAD_QUOTE),
        ('"The "sales":\nJan,120\nFeb,880\nTotal?",1', BAD_QUOTE),
        ('Q,"Sales:\nJan,120\nthe "rest",880\nTotal"', BAD_QUOTE),
        ('"Sales:\nJan,120\nFeb,880\nTotal?,1', BAD_QUOTE),
    ],
)
@pytest.mark.parametrize("after", [[], [("Two", "2")]], ids=["last", "not last"])
def test_the_lines_of_a_cell_never_become_rows(tmp_path, row, fault, after):
    text = f"q,a\nOne,1\n{row}\n" + '"Two",2\n' * len(after)
    rows, (warning,) = read(saved(tmp_path / "own.csv", text), "q", "a")
    assert rows == [("One", "1"), f"the row on lines 3 to 6 has {fault}", *after]
    assert warning.startswith("Lines 3 to 6 were rejected as one row")


def test_a_stray_quote_costs_one_row_however_many_follow(tmp_path):
    file = saved(tmp_path / "own.csv", 'q,a\n"One,1\n' + "Two,2\n" * 500 + '"Three,\nfour",3\n')
    assert rows_of(file, "q", "a") == [
        f"line 2 has {BAD_QUOTE}",
        *[("Two", "2")] * 500,
        ("Three,\nfour", "3"),
    ]


@pytest.mark.parametrize("lines", ['q","a\n' * 16_000, '"One\n' + "Two,2\n" * 300], ids=len)
def test_many_lines_are_never_counted_as_one_rejected_row(tmp_path, lines):
    with pytest.raises(DataError, match="so its rows can't be told apart"):
        rows_of(saved(tmp_path / "own.csv", f"q,a\n{lines}"), "q", "a")


def test_lines_are_not_read_again_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr("rlprep.pipelines.read.formats.csv_rows._MOST_LINES", 1000)
    with pytest.raises(DataError, match="and many before it have a quote"):
        rows_of(saved(tmp_path / "own.tsv", "q\ta\n" + 'q"\t"a\n' * 900), "q", "a")


def test_an_empty_cell_too_many_rejects_its_row(tmp_path):
    file = saved(tmp_path / "own.csv", "q,a,note\nBig?,1,000,\nTwo?,2,easy\nSix?,6,\n")
    assert rows_of(file, "q", "a") == [
        "line 2 has 4 cells, and the header 3",
        ("Two?", "2"),
        ("Six?", "6"),
    ]


def test_a_separator_may_end_every_row(tmp_path):
    file = saved(tmp_path / "own.csv", "q,a,note\n" + "Two?,2,,\n" * 20 + "Big?,1,000,,\n")
    rows, (warning,) = read(file, "q", "a")
    assert rows == [*[("Two?", "2")] * 20, "line 22 has 5 cells, and the header 3"]
    assert warning.startswith("Its rows have 4 cells, and its header 3.")
