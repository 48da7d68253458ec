"""Rows with constraints, through a build."""

import json
import sys

import polars as pl
import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds.constraints import KIND
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from rlprep_verl.constraints import language
from tests.pipelines.building import published, rejected
from tests.support.parts import CHECKOUT
from tests.support.upstream import write_jsonl

COMMA, BULLETS = "punctuation:no_comma", "detectable_format:number_bullet_lists"
TRUTH = f'{{"instruction_id_list":["{COMMA}","{BULLETS}"],"kwargs":[{{}},{{"num_bullets":2}}]}}'


def row(prompt="List two birds.", kinds=(COMMA, BULLETS), kwargs=(None, {"num_bullets": 2})):
    return {"prompt": prompt, "instruction_id_list": kinds, "kwargs": kwargs}


def built(tmp_path, rows):
    file = str(write_jsonl(tmp_path / "rows.jsonl", rows))
    keys = {"from": file, "name": "acme/rules", "question": "prompt", "scorer": "constraints"}
    recipe = Recipe.model_validate(keys | {"store": str(tmp_path / "store"), "max_invalid": 1})
    return build(recipe, ThreadRunner()).release


@pytest.mark.parametrize(
    "given",
    [
        row(kwargs=[{"num_bullets": None}, {"num_bullets": 2.0, "keywords": None}]),
        row(kinds=str([COMMA, BULLETS]), kwargs=str([None, {"num_bullets": 2}])),
        row(kwargs=["{}", '{"num_bullets": 2}']),
    ],
)
def test_every_spelling_gives_one_ground_truth(given):
    text = json.dumps(given)
    assert KIND.from_structure(given) == (TRUTH, {"prompt": given["prompt"]})
    assert KIND.from_text(text) == KIND.from_text(json.dumps(text)) == TRUTH


def test_a_build_keeps_the_prompt_and_accounts_for_each_bad_row(tmp_path):
    rows = [
        row(),
        row(kinds=[BULLETS, COMMA], kwargs=[{"num_bullets": 2}, {}]),
        row("List some fish."),
        row("List some fish.", kwargs=[{}, {"num_bullets": 3}]),
        row("Hum.", ["punctuation:no_commas"], [{}]),
        row("Sing.", kwargs=[{}]),
    ]
    release = built(tmp_path, rows)
    (kept,) = published(release)
    assert kept["prompt"] == [{"role": "user", "content": "List two birds."}]
    assert kept["reward_model"]["ground_truth"] == TRUTH
    _, reasons, details = zip(*sorted(rejected(release)), strict=True)
    assert reasons == ("duplicate", "conflict", "conflict", "unscorable", "unscorable")
    assert f"Did you mean {COMMA}?" in details[3]


def test_a_missing_extra_stops_the_build(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "langdetect.detector_factory", None)
    language._profiles.cache_clear()
    with pytest.raises(UsageError, match=r"rlprep\[constraints\]"):
        built(tmp_path, [row(), row("Shout.", ["change_case:english_capital"], [{}])])


@pytest.mark.slow
def test_ifeval_is_a_benchmark_and_reads_the_same_from_parquet(tmp_path):
    sample = CHECKOUT / "pipelines/sources/samples/ifeval"
    (folder := tmp_path / "parquet").mkdir()
    pl.read_ndjson(sample / "train.jsonl").write_parquet(folder / "train.parquet")
    recipes = (
        Recipe(dataset="google/IFEval", from_=str(upstream), store=str(tmp_path / "store"))
        for upstream in (sample, folder)
    )
    first, second = (build(recipe, ThreadRunner()).release for recipe in recipes)
    assert not first.train_files
    assert len(published(first, "test")) == 3
    assert published(first, "test") == published(second, "test")
