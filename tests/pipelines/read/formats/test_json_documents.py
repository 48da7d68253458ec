import json

import pytest

from rlprep.pipelines.read.formats import json_documents, json_window
from tests.pipelines.read.formats.reading import rows_of
from tests.pipelines.read.mapping import pairs, refused, saved

RECORDS = [{"q": f"Is é {n}?", "a": n, "more": [{"b": "]}"}]} for n in range(3)]
ROWS = [(f"Is é {n}?", str(n)) for n in range(3)]
LINES = [json.dumps(record) for record in RECORDS]

LAYOUTS = {
    "indented": json.dumps(RECORDS, indent=2),
    "crlf": json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
    "wrapped": json.dumps({"data": RECORDS}, indent=2),
    "a row to a line": "[\n" + ",\n".join(LINES) + "\n]\n",
    "spread objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
}


@pytest.fixture(params=[1 << 20, 48], ids=["at once", "in pieces"])
def file(request, tmp_path, monkeypatch):
    for module in json_documents, json_window:
        monkeypatch.setattr(module, "READ_CHARS", request.param)
    return tmp_path / "own.json"


@pytest.mark.parametrize("text", [json.dumps(RECORDS), *LAYOUTS.values()], ids=["flat", *LAYOUTS])
def test_every_layout_gives_the_same_rows(file, text):
    assert pairs(saved(file, text)) == ROWS


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_malformed_row_is_one_rejected_row(file, layout):
    text = LAYOUTS[layout].replace('"a": 1', '"a": one')
    line = text[: text.index("one")].count("\n") + 1
    assert pairs(saved(file, text)) == [
        ROWS[0],
        f"line {line} is not JSON: Expecting value",
        ROWS[2],
    ]


def test_the_last_row_of_a_list_may_be_the_malformed_one(file):
    text = LAYOUTS["a row to a line"].replace('"a": 2', '"a": two')
    assert pairs(saved(file, text)) == [*ROWS[:2], "line 4 is not JSON: Expecting value"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"[{LINES[0]}, {{oops]", "line 1 is not JSON: Expecting property name"),
        (f"[{LINES[0]},", "it ends before its list of rows does"),
        (f"[{LINES[0]}] [{LINES[1]}]", "more follows its list of rows"),
        ("[" * 100_000, "the row on line 1 nests too deeply"),
        (LINES[0].encode("utf-16")[:-1], "it is not utf-16"),
    ],
    ids=["no layout", "cut short", "two lists", "deep", "half a character"],
)
def test_a_file_whose_rows_cannot_be_told_apart_is_refused(file, text, cause):
    assert refused(saved(file, text)).startswith(f"Can't read FILE: {cause}")


def test_a_row_over_the_limit_is_refused_before_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(json_window, "MAX_ROW_BYTES", 100)
    assert refused(saved(tmp_path / "own.json", '[\n{"q": "' + "x" * 200)) == (
        "Can't read FILE: the row on line 2 is over the limit of 64 MiB for a row."
    )


def test_json_lines_may_start_like_a_document(tmp_path):
    file, rest = tmp_path / "own.jsonl", "\n".join(LINES)
    fault = "the line is not JSON: Expecting value at column 2"
    assert pairs(saved(file, f"[oops\n{rest}")) == [fault, *ROWS]
    assert pairs(saved(file, f'{{"data": [{{}}], "q": "Q", "a": 1}}\n{rest}')) == [
        ("Q", "1"),
        *ROWS,
    ]


@pytest.mark.parametrize("text", ['{"q": "é", "a": 1}', '[{"q": "é", "a": 1}]'])
def test_another_encoding_is_asked_for_and_then_read(file, text):
    saved(file, text.encode("cp1252"))
    assert refused(file).endswith("name its encoding in the recipe, as in `encoding: cp1252`.")
    assert pairs(file, encoding="cp1252") == [("é", "1")]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        {"note": "made up", "examples": RECORDS},
        {"quiz": RECORDS, "count": 1234567, "tags": ["a", "b"], "none": []},
        {"info": {"version": 1.5}, "all": {"train": RECORDS}},
    ],
    ids=["after a note", "before others", "deeper"],
)
def test_the_one_list_of_rows_is_found_under_any_key(file, document, indent):
    saved(file, json.dumps(document, indent=indent))
    assert pairs(file) == ROWS
    assert rows_of(file) == RECORDS


def test_the_columns_choose_among_lists_or_else_the_recipe_does(file):
    saved(file, json.dumps({"authors": [{"name": "N"}], "rows": RECORDS}))
    assert pairs(file) == ROWS
    saved(file, json.dumps({"train": RECORDS, "more": {"test": RECORDS[:1]}}))
    assert refused(file) == (
        "Can't read FILE: it has several lists of rows: train, more.test. "
        "Choose one with the key 'field'."
    )
    assert pairs(file, field="more.test") == ROWS[:1]
    assert refused(file, field="trian").endswith("Its lists are: train, more.test.")


def test_a_lone_row_is_not_taken_for_a_document(file):
    assert pairs(saved(file, LINES[0])) == ROWS[:1]
    assert rows_of(saved(file.with_suffix(".jsonl"), LINES[0])) == RECORDS[:1]
    dialogue = {"prompt": [{"role": "user", "content": "Q"}], "a": 1}
    assert rows_of(saved(file, json.dumps(dialogue))) == [dialogue]
    saved(file, json.dumps(RECORDS[0] | {"shots": RECORDS}))
    assert "both the whole object and the list under shots" in refused(file)


def test_a_malformed_last_row_does_not_lead_into_the_next_list(file):
    text = json.dumps({"train": RECORDS, "test": RECORDS[:1]}, indent=2).replace('"a": 2', '"a": x')
    *rows, fault = pairs(saved(file, text), field="train")
    assert rows == ROWS[:2]
    assert "is not JSON" in fault


def test_a_document_that_is_cut_short_is_refused(file):
    text = json.dumps({"note": "n", "examples": RECORDS})[:-2]
    assert refused(saved(file, text)) == "Can't read FILE: it ends before its list of rows does."
