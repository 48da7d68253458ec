"""Which splits are trained on, which validate, and the licence that is recorded."""

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from rlprep.schemas.split_names import role_of, validating
from tests.pipelines.read.mapping import QA
from tests.support.upstream import write_jsonl


@pytest.fixture
def file(tmp_path):
    def write(name):
        rows = [{"q": f"Which word is {name}?", "a": name}]
        return str(write_jsonl(tmp_path / f"{name}.jsonl", rows))

    return write


@pytest.fixture
def built(tmp_path, file):
    def run(splits="", **keys):
        own = {"from": {s: file(s) for s in splits.split()}, **QA} if splits else {}
        recipe = {"name": "acme/own", "store": str(tmp_path / "store"), **own, **keys}
        return build(Recipe.model_validate(recipe), ThreadRunner())

    return run


@pytest.mark.parametrize(
    ("names", "role"),
    [
        ("train Training train_sft auxiliary_train train2 trainSet traindata", "training"),
        ("test_constraints val DEV valid.v2 mathEval testset", "evaluation"),
        ("math constraints testmini pretrain interval train_eval test-from-train", None),
    ],
)
def test_whole_words_decide_a_role(names, role):
    assert {role_of(name) for name in names.split()} == {role}


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        ("val test", "val"),
        ("dev test", "dev"),
        ("dev validation test", "validation"),
        ("val_math aime test_math", "val_math aime"),
        ("test aime", "test aime"),
        ("interval test", "interval test"),
    ],
)
def test_a_test_split_is_held_back_beside_a_validation_split(held, expected):
    assert validating(held.split()) == expected.split()


def test_a_release_trains_and_validates_by_those_words(built):
    outcome = built("train test_constraints val test")
    release = outcome.release
    assert (release.train_splits, release.val_splits, outcome.warnings) == (["train"], ["val"], ())


def test_a_name_that_does_not_tell_gets_a_warning_until_roles_does(built):
    first = built("math")
    assert "`roles: {math: training}`" in first.warnings[0]
    assert first.release.train_splits == []
    assert built("math", roles={"math": "evaluation"}).warnings == ()
    assert built("math", roles={"math": "training"}).release.train_splits == ["math"]


@pytest.mark.parametrize(
    "keys", [{"decontaminate": ["openai/gsm8k"]}, {"near_dedup": True}, {"test_share": 0.5}]
)
def test_curation_needs_a_training_split(built, keys):
    with pytest.raises(UsageError, match=r"Name one with `roles: \{math: training\}`"):
        built("math", **keys)


def test_a_known_evaluation_split_is_still_published_with_a_warning(built):
    assert "acts on training rows" in built("test", near_dedup=True).warnings[0]


def test_roles_outranks_a_source_and_a_release(built):
    sample = built(dataset="openai/gsm8k", sample=True, roles={"test": "training"})
    assert sample.release.train_splits == ["train", "test"]
    again = built(dataset="acme/own@latest", name="acme/again", roles={"test": "evaluation"})
    assert again.release.val_splits == ["test"]


def test_roles_that_cannot_hold_are_refused(built, file):
    with pytest.raises(UsageError, match=r"names the split 'maths'.*Did you mean math\?"):
        built("math", roles={"maths": "training"})
    member = {"from": {"train": file("a"), "b": file("b")}, "name": "acme/a", **QA}
    with pytest.raises(UsageError, match="can't be for evaluation"):
        built(mix=[member | {"roles": {"train": "evaluation", "b": "training"}}])


@pytest.mark.parametrize(
    ("name", "split"), [("test", "test"), ("quiz_dev", "validation"), ("contest", None)]
)
def test_a_lone_file_for_evaluation_is_not_trained_on_without_a_word(built, file, name, split):
    warnings = built(**QA, **{"from": file(name)}).warnings
    advice = [f"`from: {{{split}: {name}.jsonl}}`."] if split else []
    assert [warning.partition("as in ")[2] for warning in warnings] == advice
    assert built(**QA, **{"from": {"train": file(name)}}).warnings == ()


def test_a_licence_is_recorded_only_where_none_is_stated(built, gsm8k_copy):
    assert built("train", license="cc0-1.0").release.manifest.inputs[0].license == "cc0-1.0"
    copy = {"dataset": "openai/gsm8k", "from": str(gsm8k_copy), "name": "acme/copy"}
    stated = built(**copy, license="cc0-1.0")
    assert stated.release.manifest.inputs[0].license == "mit"
    assert "states the licence mit" in stated.warnings[0]
