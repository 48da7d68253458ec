import json
import warnings
from pathlib import Path

import polars as pl
import pytest

import rlprep
from rlprep.pipelines.dataset.filters.edits_table import read_edits, write_edits
from tests.support.chunking import cut_small

ID, OTHER = "ab" * 16, "cd" * 16
SUMS = {"from": "sums.csv", "question": "q", "answer": "a", "solution": "work", "scorer": "number"}


@pytest.fixture(autouse=True)
def sums(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ["1+1?,2,So 2", "2+2?,5,So 5", "3+3?,6,So 6", "1+1?,2,Again", "2+2?,5,So 5"]
    (tmp_path / "sums.csv").write_text("\n".join(["q,a,work", *rows]))


def built(recipe, *lines, **options):
    """The release, and the `extra_info` and ground truth of its training rows."""
    if lines:
        keys = ("row_id", "action", "answer", "note")
        write_edits(path := Path("fixes.csv"), [dict(zip(keys, x, strict=False)) for x in lines])
        options["edits"] = path
    with warnings.catch_warnings(action="ignore"):
        release = rlprep.build(recipe, **{"name": "acme/sums"} | options)
    rows = release.scan("train").select(pl.col("extra_info", "reward_model").struct.unnest())
    return release, rows.collect().to_dicts()


def ids(rows):
    return [row["row_id"] for row in rows]


def truths(rows):
    return [row["ground_truth"] for row in rows]


def in_contexts(path, *systems):
    rows = [
        {
            "prompt": [{"role": "system", "content": system}] * bool(system)
            + [{"role": "user", "content": "How many?"}],
            "reward_model": {"ground_truth": "3"},
        }
        for system in systems
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return {"from": path, "scorer": "number"}


def test_a_ban_and_a_fix_reach_every_repeat(monkeypatch):
    first, second, third = ids(built(SUMS)[1])
    cut_small(monkeypatch, 2, 20)
    lines = (first, "ban", "", "too easy"), (second, "fix", "4", "typo"), (ID, "ban")
    release, rows = built(SUMS, *lines)

    rejected = release.rejected().collect()
    assert rejected["reason"].to_list() == ["banned", "banned", "duplicate"]
    assert rejected["detail"][0] == "too easy"
    assert truths(rows) == ["4", "6"]
    assert ids(rows)[0] != second
    assert ids(rows)[1] == third
    assert rows[0]["answer"] == ""
    assert json.loads(rows[0]["meta"])["fixed_from"] == [
        {"answer": "5", "row_id": second, "note": "typo", "solution": "So 5"}
    ]
    [warning] = [w for w in release.warnings if "no row matches" in w]
    assert f"the edit of {ID} (line 4)." in warning


@pytest.mark.slow
def test_either_id_of_a_fixed_row_works_also_from_its_release():
    old = ids(built(SUMS)[1])[1]
    fix = old, "fix", "4"
    first, before = built(SUMS, fix, license="mit")
    new, start = ids(before)[1], f"acme/sums@{first.version}"

    release, rows = built(start, fix, name="acme/next")
    assert not [w for w in release.warnings if "no row" in w]
    kept = ("row_id", "origin", "meta")
    assert [[r[k] for k in kept] for r in rows] == [[r[k] for k in kept] for r in before]
    inputs = [(each.kind, each.license) for each in release.manifest.inputs]
    assert inputs == [("release", None), ("local", "mit")]
    for recipe in SUMS, start:
        for lines, expected in (
            ([(new, "fix", "7"), fix], ["2", "7", "6"]),
            ([fix, (new, "fix", "5")], ["2", "5", "6"]),
            ([fix, (new, "ban")], ["2", "6"]),
            ([(old, "fix", "8")], ["2", "8", "6"]),
            ([(old, "ban")], ["2", "6"]),
        ):
            assert truths(built(recipe, *lines, name="acme/next")[1]) == expected


@pytest.mark.slow
def test_an_extended_id_names_one_row(tmp_path):
    recipe = in_contexts(tmp_path / "rows.jsonl", "Ada has 3 pens.", "Bo has 3 cats.")
    first, second = ids(built(recipe)[1])
    assert ids(built(recipe, (first, "ban"))[1]) == [second]
    rows = built(recipe, (second, "fix", "4"))[1]
    assert truths(rows) == ["3", "4"]
    assert ids(rows)[0] == first


@pytest.mark.slow
@pytest.mark.parametrize("source", ["openai/gsm8k.tool", "PeterJinGo/nq_hotpotqa_train"])
def test_a_fix_reaches_the_tools(source):
    row_id = ids(built(source, sample=True)[1])[0]
    row = built(source, (row_id, "fix", "-5"), sample=True)[1][0]
    [tool] = json.loads(row["tools_kwargs"]).values()
    truth = tool["create_kwargs"]["ground_truth"]
    assert truth in ("-5", {"target": ["-5"]})
    assert row["ground_truth"] in (truth, json.dumps(truth, separators=(",", ":")))


@pytest.mark.slow
def test_a_choice_is_fixed_by_letter_or_text(tmp_path):
    (tmp_path / "quiz.csv").write_text("q,A,B,C,a\nNorway?,Bern,Oslo,1,A\n")
    quiz = {"from": "quiz.csv", "question": "q", "options": ["A", "B", "C"], "answer": "a"}
    [row_id] = ids(built(quiz)[1])
    for answer in "b", "Oslo":
        assert truths(built(quiz, (row_id, "fix", answer))[1]) == ["B"]
    for answer in "D", "1":
        with pytest.raises(rlprep.Error, match=r"line 2: .* Write one of A, B, C"):
            built(quiz, (row_id, "fix", answer))


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "cause"), [("four", "number scorer"), ("4,5", "decimal comma")])
def test_a_fix_that_cannot_be_scored_stops_the_build(answer, cause):
    row_id = ids(built(SUMS)[1])[0]
    with pytest.raises(rlprep.Error, match=f"line 2: '{answer}' can't be the answer.*{cause}"):
        built(SUMS, (row_id, "fix", answer))


@pytest.mark.slow
def test_a_members_table_is_beside_its_recipe_and_applies_with_the_mixs(tmp_path):
    first, second, _ = ids(built(SUMS)[1])
    (folder := tmp_path / "team").mkdir()
    write_edits(folder / "own.csv", [{"row_id": second, "action": "fix", "answer": 4}])
    (folder / "sums.yaml").write_text("dataset: acme/sums@latest\nname: acme/own\nedits: own.csv")
    mix = {"mix": [{"dataset": "team/sums.yaml"}]}
    assert sorted(truths(built(mix, (first, "ban"), name="acme/mix")[1])) == ["4", "6"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{ID},fix,3,", "line 4: it contradicts line 2"),
        (f"{OTHER},drop,,", "line 4: the action 'drop' is unknown"),
        (f"{OTHER},,,", "line 4: the action '' is unknown"),
        (f"{OTHER},fix, ,", "line 4: the fix of .* has no answer"),
        (f"{OTHER},fix,#NAME?,", "line 4: the answer is a spreadsheet's error"),
        ("1.23457E+31,ban,,", "line 4: the row_id .* is a number"),
        (f"123456789012345{'0' * 17},ban,,", "line 4: the row_id .* is a number"),
        ("abc,ban,,", "line 4: the row_id 'abc' is not 32 hex digits"),
        (f"{OTHER},fix,1,000,why", "line 4 has 5 cells"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, line, message):
    (path := tmp_path / "fixes.csv").write_text(f"row_id,action,answer,note\n{ID},ban,,\n\n{line}")
    with pytest.raises(rlprep.Error, match=message):
        read_edits(str(path), tmp_path)


def test_written_cells_are_no_formulas_and_read_back_unchanged(tmp_path):
    cells = ["-5", "=1+1", "+x", "@a", "'-5", "'tis", '="007"', 'a "b",\nc', "é", "1" * 32]
    lines = [
        {"row_id": f"{n + 1:032}", "action": "fix", "answer": cell, "note": cell, "why": "=x"}
        for n, cell in enumerate(cells)
    ]
    write_edits(path := tmp_path / "fixes.csv", lines)
    stored = pl.read_csv(path, infer_schema=False)
    assert not any(column.str.contains(r"^[-=+@0-9]").any() for column in stored)
    edits = read_edits(str(path), tmp_path).edits.values()
    assert [(edit.answer, edit.note) for edit in edits] == [(cell, cell) for cell in cells]

    path.write_text(f"Row ID;Action;Answer\n{ID.upper()};Fix;-5\n{ID};fix;-5\n")
    assert read_edits(str(path), tmp_path).edits[ID].answer == "-5"


@pytest.mark.slow
def test_a_plain_id_spares_the_rows_with_extended_ones(tmp_path):
    recipe = in_contexts(tmp_path / "rows.jsonl", "Ada has 3 pens.", "", "Bo has 3 cats.")
    first, plain, third = ids(built(recipe)[1])
    assert ids(built(recipe, (plain, "ban"))[1]) == [first, third]
    assert truths(built(recipe, (plain, "fix", "4"))[1]) == ["3", "4", "3"]
    assert truths(built(recipe, (first, "fix", "4"))[1]) == ["4", "3", "3"]
