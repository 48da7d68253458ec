"""Answers inside lists, and numbers whose marks can be read in two ways."""

import pytest

from rlprep.pipelines.dataset.recipe_file import recipe_for
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.stages.preview import preview
from tests.support.upstream import write_jsonl, write_parquet

EACH = pytest.mark.parametrize("scorer", ["number", "math", "qa"])


@pytest.fixture
def read(tmp_path):
    """Each answer's ground truth, or why it is rejected."""

    def call(answers, scorer, write=write_jsonl, **keys):
        rows = [{"q": f"Which is number {n}?", "a": a} for n, a in enumerate(answers)]
        path = write(tmp_path / f"own.{write.__name__.removeprefix('write_')}", rows)
        keys |= {"from": str(path), "question": "q", "answer": "a", "scorer": scorer}
        return [
            each.row["reward_model"]["ground_truth"] if each.status == "scores" else each.detail
            for each in preview(recipe_for(None, keys), 99).samples[0].rows
        ]

    return call


@EACH
@pytest.mark.parametrize("write", [write_jsonl, write_parquet])
def test_a_list_of_one_gives_its_item(read, scorer, write):
    assert read([["7"], ["8"]], scorer, write) == ["7", "8"]
    assert read([[7]], scorer, write) == ["7"]
    assert read(['["7"]', "['8']", "9"], scorer, write) == ["7", "8", "9"]


def test_an_interval_is_no_list_and_several_answers_are_not_cut_to_one(read):
    interval, *several = read(["[1, 2]", '["1", "2"]', [1, 2]], "math")
    assert interval == "[1, 2]"
    assert all("list of several" in each for each in several)


@EACH
def test_one_decimal_comma_puts_the_others_in_doubt(read, scorer):
    *unclear, bracketed, plain = read(["0,125", "3,142", "1.000", "(7)", "4"], scorer)
    assert all("set decimal to comma or point" in each for each in unclear)
    assert "negative" in bracketed
    assert plain == "4"


@EACH
def test_the_key_decimal_decides(read, scorer):
    answers = ["0,125", "3,142", "-1.234,5", "1.000", "4"]
    assert read(answers, scorer, decimal="comma") == ["0.125", "3.142", "-1234.5", "1000", "4"]
    assert read(answers, scorer, decimal="point")[1] == "3,142"
    assert all("has a point" in each for each in read(["2.5", "3.142"], scorer, decimal="comma"))


@EACH
def test_english_numbers_stay_even_beside_a_slip(read, scorer):
    answers = ["1,000", "2.5", "0.25", "3.142", "1,234,567.5"]
    assert read([*answers, "0,125"], scorer)[:-1] == answers
    assert read(["1,000", "7"], scorer) == ["1,000", "7"]


def test_pairs_and_points_are_mathematics(read):
    answers = ["1,5", "(1,5)", "(0,100)", "(1,100)", "1,000", "3,5,7"]
    assert read(answers, "math") == answers


def test_text_in_verls_format_is_read_alike():
    math = kind_for("math")
    assert [math.from_text(text) for text in ('["7"]', "['7']", "1,000")] == ["7", "7", "1,000"]
    assert math.from_text("[1, 2]") == "[1, 2]"
    assert math.from_structure({"target": '["7"]'}) == ("7", None)
    assert kind_for("qa").from_text('["a", "b"]') == {"target": ["a", "b"]}
    for text, doubt in (('["1", "2"]', "several"), ("0,125", "decimal"), ("(7)", "negative")):
        with pytest.raises(ValueError, match=doubt):
            math.from_text(text)
