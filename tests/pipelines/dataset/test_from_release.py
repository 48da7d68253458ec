"""A recipe, or a member of a mix, may start from a release."""

import json

import pytest

from rlprep.pipelines.errors import UsageError
from tests.pipelines.curate.mixing import dataset, infos, outcome, sums


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    outcome(folder, **dataset(folder, "sums", sums(0, 4)), store=str(folder / "store"))
    return str(folder / "store")


def test_an_answer_format_needs_a_message_that_asks_for_it(tmp_path, store):
    keys = {"dataset": "acme/sums@latest", "store": store, "answer_format": "boxed"}
    with pytest.raises(UsageError, match="can't reword the prompts"):
        outcome(tmp_path, **keys)
    release = outcome(tmp_path, **keys, system="Box your answer.").release
    assert json.loads(infos(release, "meta")[0])["answer_format"] == "boxed"


def test_a_refused_key_is_not_taken_for_a_missing_release(tmp_path, store):
    with pytest.raises(UsageError, match="'instruction' doesn't apply"):
        outcome(tmp_path, mix=[{"dataset": "acme/sums"}], store=store, instruction="Go.")


def test_a_members_recipe_may_name_a_release(tmp_path, store):
    path = tmp_path / "part.yaml"
    path.write_text("name: acme/part\ndataset: acme/sums@latest\nwhere: ground_truth > 1\n")
    shared = {"where": "ground_truth < 4", "instruction": "Go."}
    release = outcome(tmp_path, mix=[{"dataset": str(path)}], store=store, **shared).release
    assert sorted(infos(release, "origin")) == [f"acme/sums:default:train:{n}" for n in (1, 2)]
