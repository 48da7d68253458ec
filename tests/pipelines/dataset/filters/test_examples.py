"""Worked examples."""

import io
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from rlprep.pipelines.errors import DataError
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import published, rejected
from tests.pipelines.curate.mixing import dataset, infos, mixed, outcome, sums
from tests.support.upstream import write_jsonl

TWO = [{"question": 'Two and "two" \\ $1?', "response": "#### 4"}]
THREE = [{"question": "Three and <image> three?", "response": "#### 6"}]
APPLES = "Tom has 12 apples and gives 5 of them to his sister. How many apples does he have left?"


def solved(question):
    return [{"question": question, "response": "#### 7"}]


def turns(release, split="train"):
    return [(m["role"], m["content"]) for m in published(release, split)[0]["prompt"]]


def test_examples_follow_the_system_message_and_are_worded_like_the_problem(tmp_path):
    data = dataset(tmp_path, "a", sums(0, 1), test=sums(5, 1), system="Hi.", instruction="Go.")
    release = outcome(tmp_path, **data, examples=TWO).release
    opening = [("system", "Hi."), ("user", TWO[0]["question"] + " Go."), ("assistant", "#### 4")]
    assert turns(release) == [*opening, ("user", "What is 0 plus 1? Go.")]
    assert turns(release, "test") == [*opening, ("user", "What is 5 plus 1? Go.")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "wording"),
    [
        ("openai/aqua_rat", "{}"),
        ("BytedTsinghua-SIA/DAPO-Math-17k", "Solve .*\n\n{}\n\nRemember .*"),
    ],
)
def test_a_release_takes_examples_as_its_source_does_and_gives_them_up(tmp_path, source, wording):
    def build(name, **keys):
        return outcome(tmp_path, name=name, store=str(tmp_path / "store"), **keys).release

    plain = build("a/plain", dataset=source, sample=True)
    direct = build("a/direct", dataset=source, sample=True, examples=TWO)
    build("a/other", dataset=source, sample=True, examples=THREE * 2)
    replaced = build("a/replaced", dataset="a/other@latest", examples=TWO)
    removed = build("a/removed", dataset="a/other@latest", examples=[])
    assert turns(replaced) == turns(direct) != turns(plain) == turns(removed)
    (asked,) = {row["prompt"][-3]["content"] for row in published(direct)}
    assert re.fullmatch(wording.format(re.escape(TWO[0]["question"])), asked)
    assert infos(replaced, "row_id") == infos(direct, "row_id") == infos(plain, "row_id")
    assert json.loads(infos(removed, "meta")[0]) == json.loads(infos(plain, "meta")[0])


@pytest.mark.slow
def test_other_examples_hide_no_duplicate_and_no_leak_even_in_a_release(tmp_path):
    store = str(tmp_path / "store")
    a = dataset(tmp_path, "a", sums(0, 3), examples=TWO)
    b = dataset(tmp_path, "b", sums(1, 3), test=sums(0, 1), examples=THREE)
    expected = mixed(tmp_path, a | {"examples": None}, b | {"examples": None})
    outcome(tmp_path, **a, store=store)
    for first in a, {"dataset": "acme/a@latest"}:
        release = mixed(tmp_path, first, b, store=store)
        assert infos(release, "row_id") == infos(expected, "row_id")
        assert rejected(release) == rejected(expected)
    c = dataset(tmp_path, "c", sums(9, 1), test=[{"q": TWO[0]["question"], "a": "4"}])
    with pytest.raises(DataError, match="is a copy of acme/c test row 0"):
        mixed(tmp_path, {"dataset": "acme/a@latest"}, c, store=store)


def test_a_training_row_that_is_an_example_is_rejected_but_not_its_look_alike(tmp_path):
    rows = [{"q": APPLES, "a": "7"}, {"q": APPLES.replace("12", "13"), "a": "8"}]
    data = dataset(tmp_path, "a", rows, examples=solved(APPLES.lower()))
    assert rejected(outcome(tmp_path, **data).release) == [
        (0, "contaminated", "is one of the 'examples', which gives its answer away")
    ]


@pytest.mark.slow
def test_an_example_that_is_an_evaluation_problem_is_refused(tmp_path):
    def refused(message, **keys):
        with pytest.raises(DataError, match=message):
            outcome(tmp_path, **keys)

    bench = dataset(tmp_path, "bench", sums(0, 1), test=[{"q": APPLES, "a": "7"}])
    copy = solved("Problem: " + APPLES.replace("12", "$12$"))
    refused("test row 0, which is in the evaluation split", **bench, examples=copy)
    refused("test row 0", **bench, examples=copy, split=["train"])
    (recipe := tmp_path / "bench.yaml").write_text(json.dumps(bench))
    data = dataset(tmp_path, "a", sums(0, 20), validation_share=0.5)
    refused("under 'decontaminate'", **data, examples=copy, decontaminate=[str(recipe)])
    held = infos(outcome(tmp_path, **data).release, "question", "validation")[0]
    refused("is held out for 'validation'", **data, examples=solved(held))


@pytest.mark.slow
def test_a_tag_in_an_example_is_no_placeholder_in_a_row_with_images(tmp_path):

    Image.new("RGB", (32, 32)).save(png := io.BytesIO(), "PNG")
    rows = [{"q": "<image>How many?", "a": "1", "i": [{"bytes": png.getvalue()}]}]
    pq.write_table(pa.Table.from_pylist(rows), path := tmp_path / "i.parquet")
    keys = {"from": str(path), "question": "q", "answer": "a", "images": "i", "scorer": "number"}
    release = outcome(tmp_path, **keys, examples=THREE, instruction="").release
    assert turns(release)[::2] == [("user", "Three and [image] three?"), ("user", rows[0]["q"])]


@pytest.mark.slow
def test_a_file_of_examples_is_pinned_by_its_content(tmp_path):
    path = tmp_path / "examples.csv"
    data = dataset(tmp_path, "a", sums(0, 1), examples=str(path), store=str(tmp_path / "store"))
    for response in "004", "5":
        path.write_text(f"question,response\nSo?,{response}\n")
        assert turns(outcome(tmp_path, **data).release)[1] == ("assistant", response)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (None, "'examples' names, is not a file"),
        ([*TWO, {"question": "So?", "response": " "}], "example 2 .* a question and a response"),
        ([{"question": "So?", "answer": "4"}], "response"),
    ],
)
def test_a_bad_file_of_examples_is_refused(tmp_path, rows, message):
    path = write_jsonl(tmp_path / "e.jsonl", rows) if rows else tmp_path / "e.jsonl"
    with pytest.raises(DataError, match=message):
        outcome(tmp_path, **dataset(tmp_path, "a", sums(0, 1)), examples=str(path))


def test_a_bad_example_gives_one_error():
    with pytest.raises(ValueError, match=r"(?s)1 validation error.*example 1 must be two texts"):
        Recipe(dataset="a/b", examples=[{"question": "So?", "answer": "4"}])
