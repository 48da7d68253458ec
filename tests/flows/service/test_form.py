import pytest

from rlprep.flows.remedies import with_fields
from rlprep.flows.service import form
from rlprep.pipelines.errors import UsageError
from rlprep.schemas.recipe import BuildOptions
from tests.support.stores import GSM8K

FIELDS = form.BUILD.schema()["properties"]
UNTOUCHED = {name: field.get("default") for name, field in FIELDS.items() if name != "dataset"}


def test_every_option_is_one_described_field_after_the_dataset():
    assert list(FIELDS) == ["dataset", *BuildOptions.model_fields]
    assert all(field["description"] for field in FIELDS.values())
    assert (FIELDS["from_"]["title"], FIELDS["from_"]["type"]) == ("from", "string")


def test_only_the_fields_that_were_filled_in_override_a_recipe(tmp_path):
    (path := tmp_path / "a.yaml").write_text(f"dataset: {GSM8K}\npromote: false\nname: a/b")
    recipe = form.recipe_from(f" {path}\n", UNTOUCHED | {"name": "", "from_": "/copy"})
    assert (recipe.promote, recipe.name, recipe.from_) == (False, "a/b", "/copy")


def test_the_form_shows_no_value_of_its_own_and_a_chosen_default_overrides_a_recipe(tmp_path):
    assert set(UNTOUCHED.values()) == {None}
    assert FIELDS["promote"]["enum"] == [True, False]
    text = f"dataset: {GSM8K}\nfrom: /copy\npromote: false\nnear_dedup: true\nseed: 3"
    (path := tmp_path / "a.yaml").write_text(text)
    chosen = {"promote": True, "near_dedup": False, "seed": 0, "sample": False}
    recipe = form.recipe_from(str(path), UNTOUCHED | chosen)
    assert ({key: getattr(recipe, key) for key in chosen}, recipe.from_) == (chosen, "/copy")


@pytest.mark.parametrize("name", ["system", "instruction"])
def test_a_text_is_removed_as_its_field_says(name):
    assert 'Type "" to remove it' in FIELDS[name]["description"]
    found = [getattr(form.recipe_from(GSM8K, {name: typed}), name) for typed in ('""', "", None)]
    assert found == ["", "", None]


def test_an_option_completes_a_recipe_and_keeps_its_own_folder(tmp_path):
    text = f"dataset: {GSM8K}\nmin_pass_rate: 0.1\nmax_prompt_tokens: 9\nedits: e.csv"
    (path := tmp_path / "a.yaml").write_text(text)
    recipe = form.recipe_from(str(path), {"rollouts": ["runs"], "tokenizer": "words"})
    assert (recipe.rollouts, recipe.tokenizer) == (("runs",), "words")
    assert recipe.edits == str(tmp_path / "e.csv")
    with pytest.raises(UsageError, match="needs 'rollouts'"):
        form.recipe_from(str(path), {"tokenizer": "words"})


def test_remedies_name_fields_and_leave_rows_and_commands_alone():
    kept = "\n  row 1: ls --limit\n'a --name' `rlprep show --store x` --ray"
    assert with_fields(f"Use --max-invalid, --no-promote or `--drop all`.{kept}") == (
        f"Use `max_invalid`, `promote: false` or `drop: all`.{kept}"
    )
    assert not [name for name, field in FIELDS.items() if "--" in field["description"]]


def test_zero_and_false_are_values():
    recipe = form.recipe_from(GSM8K, UNTOUCHED | {"max_invalid": 0, "promote": False})
    assert (recipe.max_invalid, recipe.promote) == (0, False)


def test_a_wrong_value_is_named_and_not_echoed():
    with pytest.raises(UsageError, match="store: a URL may hold no password") as caught:
        form.recipe_from(GSM8K, {"store": "s3://key:hunter2@bucket"})
    assert "hunter2" not in str(caught.value)


def test_a_pair_is_a_list_that_may_stay_empty():
    """The UI sends an untouched list as `[]`, and refuses to submit if the schema forbids that."""
    field = form.BUILD.schema()["properties"]["score_range"]
    assert (field["items"], field.keys() & {"minItems", "prefixItems"}) == (
        {"type": "number"},
        set(),
    )
    assert form.recipe_from("openai/gsm8k", {"score_range": []}).score_range is None


def test_no_field_is_a_choice_of_types_and_an_untouched_form_gives_no_key():
    assert not [name for name, field in FIELDS.items() if "anyOf" in field]
    assert FIELDS["examples"]["type"] == "string"
    assert form.recipe_from(GSM8K, UNTOUCHED | {"drop": []}).model_fields_set == {"dataset"}
