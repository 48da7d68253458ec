"""Several right options, shuffled options, and the sources that are choices."""

import json

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.kinds.choice import CHOOSE_SEVERAL
from rlprep.pipelines.kinds.option_order import shuffled
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import published, rejected
from tests.support.upstream import write_parquet

OPTIONS = ["cat", "oak", "dog", "elm"]


@pytest.fixture
def quiz(tmp_path):
    def call(rows, **keys):
        file = write_parquet(tmp_path / "rows.parquet", rows)
        keys = {"question": "q", "options": ["o"], "answer": "a", "max_invalid": 1} | keys
        recipe = Recipe(name="quiz", from_=str(file), store=str(tmp_path / "store"), **keys)
        return build(recipe, ThreadRunner()).release

    return call


def answered(*answers):
    return [{"q": f"Which, {n}?", "o": OPTIONS, "a": a} for n, a in enumerate(answers)]


def truths(release):
    return [row["reward_model"]["ground_truth"] for row in published(release)]


def right_texts(row):
    options = json.loads(row["extra_info"]["meta"])["options"]
    lines = [f"{letter}) {text}" for letter, text in zip("ABCD", options, strict=True)]
    assert "\n".join(lines) in row["prompt"][-1]["content"]
    return {options["ABCD".index(letter)] for letter in row["reward_model"]["ground_truth"]}


def test_several_letters_are_read_in_each_spelling(quiz):
    good = ["A, C", "AC", "c and a", '["A", "C"]', "['C', 'A']", '["B"]', "B"]
    release = quiz(answered(*good, "A or C", "A, E", "[]", "[0, 2]", "BAD"), several_right=True)
    assert truths(release) == [*["AC"] * 5, "B", "B"]
    assert len(rejected(release)) == 5
    endings = [row["prompt"][0]["content"].rpartition("\n")[2] for row in published(release)]
    assert endings == [CHOOSE_SEVERAL] * 7


def test_no_row_is_worded_by_its_answer(quiz):
    release = quiz(answered("B", '["B"]', "A, C"))
    assert [row["prompt"][0]["content"].endswith(CHOOSE) for row in published(release)] == [
        True
    ] * 2
    ((_, _, detail),) = rejected(release)
    assert "set `several_right: true`" in detail


def test_an_edit_fixes_a_row_to_several_letters(quiz, tmp_path):
    (row,) = published(quiz(answered("B"), several_right=True))
    edits = tmp_path / "edits.csv"
    edits.write_text(f'row_id,action,answer\n{row["extra_info"]["row_id"]},fix,"c, a"\n')
    assert truths(quiz(answered("B"), several_right=True, edits=str(edits))) == ["AC"]


@pytest.mark.parametrize(
    ("reading", "answer"),
    [(None, ["A", "C"]), ("index", [0, 2]), ("position", [3, 1]), ("text", ["dog", "cat"])],
)
def test_answer_is_applies_to_each_item(quiz, reading, answer):
    assert truths(quiz(answered(answer), answer_is=reading, several_right=True)) == ["AC"]


def test_letters_follow_their_options_and_duplicates_stay_duplicates(quiz):
    rows = answered(*["A, C"] * 12)
    release = quiz([*rows, rows[0] | {"q": "Which,  0?"}], shuffle_options=True, several_right=True)
    assert all(right_texts(row) == {"cat", "dog"} for row in published(release))
    assert len(set(truths(release))) > 2
    assert [reason for _, reason, _ in rejected(release)] == ["duplicate"]


def test_the_right_option_may_have_a_column_of_its_own(quiz):
    rows = [
        {"q": f"Which, {n}?", "a": "A and B", "x": "oak", "y": "elm", "z": "fir"} for n in range(24)
    ]
    release = quiz(rows, options=["a", "x", "y", "z"], answer_is="text", shuffle_options=True)
    assert all(right_texts(row) == {"A and B"} for row in published(release))
    assert set(truths(release)) == set("ABCD")


def orders(options, question="Which?"):
    return {tuple(shuffled(question, options, seed, has_order=True)) for seed in range(40)}


@pytest.mark.parametrize(
    "text", ["Both A and B", "(a) and (c)", "A, B", "Only B", "A和B", "The first two", "<image>"]
)
def test_an_option_that_cites_others_keeps_the_order(text):
    assert orders([*OPTIONS[:3], text]) == {(0, 1, 2, 3)}


def test_what_stood_above_stays_above():
    assert orders(["cat", "oak", "All of the above", "elm"]) == {(0, 1, 2, 3), (1, 0, 2, 3)}
    assert len(orders([*OPTIONS[:3], "None of these"])) == 6


def test_gpqa_is_shuffled_without_being_asked(tmp_path):
    recipe = Recipe(dataset="Idavidrein/gpqa", sample=True, store=str(tmp_path))
    rows = published(build(recipe, ThreadRunner()).release, "test")
    assert right_texts(rows[0]) == {"The photon"}
    assert len({row["reward_model"]["ground_truth"] for row in rows}) > 1


def test_mmlu_pro_loses_its_padding(tmp_path):
    recipe = Recipe(dataset="TIGER-Lab/MMLU-Pro", sample=True, store=str(tmp_path))
    rows = published(build(recipe, ThreadRunner()).release, "test")
    assert right_texts(rows[1]) == {"The mitochondrion"}
