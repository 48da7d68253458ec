import pytest
from pydantic import ValidationError

from rlprep.schemas.recipe import Recipe


def test_a_recipe_survives_json():
    recipe = Recipe.model_validate({"dataset": "a/b", "from": "copy", "split": ["test"]})
    assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe


@pytest.mark.parametrize(
    "options",
    [
        {"max_invalid": 5},
        {"max_invalid": -0.1},
        {"max_invalid": float("nan")},
        {"from": " "},
        {"name": "../x"},
        {"splits": ["train"]},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(ValidationError) as caught:
        Recipe(dataset="a/b", **options)
    assert [error["loc"] for error in caught.value.errors()] == [tuple(options)]


def test_two_inputs_are_refused():
    with pytest.raises(ValidationError, match="'from' and 'revision' each choose the input"):
        Recipe(dataset="a/b", from_="copy", revision="main")


@pytest.mark.parametrize("url", ["s3://key:hunter2@bucket/x", "s3://bucket/x?token=hunter2"])
def test_a_secret_in_a_url_is_refused_without_being_quoted(url):
    with pytest.raises(ValidationError, match="no password and no query") as caught:
        Recipe(dataset="a/b", store=url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("places", [[], [["a"]], {"train": None}, {"../x": "a"}, {"test": [" "]}])
def test_a_bad_from_is_one_fault_whatever_its_shape(places):
    with pytest.raises(ValidationError) as caught:
        Recipe.model_validate({"from": places})
    assert [error["loc"] for error in caught.value.errors()] == [("from",)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"answer": "a"}, "'answer' needs the key 'question'"),
        ({"question": "q", "answer_is": "index"}, "'answer_is' needs the key 'options'"),
        ({"question": "q", "dataset": "a/b"}, "'question' maps your own columns"),
        ({"question": "q", "answer_in_box": True, "answer_after": "="}, "each find the answer"),
    ],
)
def test_a_key_that_would_have_no_effect_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        Recipe(from_="own.csv", **keys)
