import pytest

from rlprep.flows.service import form
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.stages.resolve import target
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


def test_what_the_form_shows_is_what_happens(tmp_path):
    assert not [name for name, field in FIELDS.items() if "default" in field]
    assert FIELDS["promote"]["enum"] == [True, False]
    (path := tmp_path / "a.yaml").write_text(f"dataset: {GSM8K}\npromote: false\nsystem: Be brief.")
    recipe = form.recipe_from(str(path), {"promote": True, "system": "", "instruction": '""'})
    assert (recipe.promote, recipe.system, recipe.instruction) == (True, "Be brief.", "")
    assert FIELDS["instruction"]["description"].endswith('"" removes it.')


def test_a_remedy_names_fields_but_leaves_commands_alone():
    message = "Raise --max-invalid, or run `rlprep show --store x` with --json."
    assert form.BUILD.reworded(message) == (
        "Raise the field 'max_invalid', or run `rlprep show --store x` with --json."
    )


def test_a_data_file_is_not_taken_for_a_misspelt_source():
    with pytest.raises(UsageError, match=r"names a data file.*rlprep new dataset"):
        target(form.recipe_from("data/quiz.csv", {}))


def test_a_field_can_supply_what_a_recipes_keys_need(tmp_path):
    (path := tmp_path / "a.yaml").write_text(f"dataset: {GSM8K}\nmin_pass_rate: 0.1")
    assert form.recipe_from(str(path), {"rollouts": ["run"]}).rollouts == ("run",)
    with pytest.raises(UsageError, match="needs 'rollouts'"):
        form.recipe_from(str(path), {})
