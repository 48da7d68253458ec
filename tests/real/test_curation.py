"""Decontamination and near duplicates on real rows, which come through the Hub stand-in."""

import json
import re

import polars as pl
import pytest

from benchmarks.decontamination import judged, planted, real_problems
from rlprep.pipelines.build import build
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.store.rejected import read_rejected
from rlprep.schemas.recipe import Recipe

DAPO, GSM8K = "BytedTsinghua-SIA/DAPO-Math-17k", "openai/gsm8k"
MATH, MATH_500 = "DigitalLearningGmbH/MATH-lighteval", "HuggingFaceH4/MATH-500"
DAPO_ROWS_IN_MATH_500 = {5742, 5840, 6090, 6170, 6216, 16667, 17762}
ONE_SIGN_APART = 9454


@pytest.fixture
def built(hub, shared_data, store):
    for name in DAPO, GSM8K, MATH, MATH_500:
        (hub.root / name).parent.mkdir(exist_ok=True)
        (hub.root / name).symlink_to(shared_data / "hub" / name)
    return lambda name, **keys: (
        build(Recipe(dataset=name, store=str(store), **keys), ThreadRunner()).release
    )


def details(release, reason="contaminated"):
    rows = read_rejected(release)[1]
    return {row["row"]: row["detail"] for row in rows if row["reason"] == reason}


def dapo_questions(shared_data):
    prompts = pl.read_parquet(shared_data / "hub" / DAPO / "data/*")["prompt"]
    text = prompts.list.first().struct["content"]
    return text.str.replace_all(r"^Solve.*\n\n|\n\nRemember.*$", "").to_list()


def bare(text):
    """A cruder likeness than the step's, and so a check on it."""
    return re.sub(r"[^\w+-]+", "", text.lower())


def test_dapo_loses_the_math_test_problems_that_it_holds(built, shared_data):
    release = built(DAPO, decontaminate=[MATH])
    found = details(release)
    test = pl.read_parquet(shared_data / "hub" / MATH / "data/test*")["problem"]
    numbers = {bare(text): number for number, text in enumerate(test)}
    known = {
        row: f"is a copy of {MATH} test row {numbers[bare(text)]}"
        for row, text in enumerate(dapo_questions(shared_data))
        if bare(text) in numbers
    }
    assert len(set(known.values())) >= 972
    assert {row: found.get(row) for row in known} == known
    assert ONE_SIGN_APART not in found
    assert release.manifest.findings.curation.decontaminate.copies == len(found)


@pytest.mark.parametrize("kind", ["source", "release", "recipe"])
def test_dapo_loses_its_math_500_rows_but_not_the_look_alike(built, tmp_path, kind):
    (recipe := tmp_path / "benchmark.yaml").write_text(f"dataset: {MATH_500}\n")
    names = {"source": MATH_500, "release": f"{MATH_500}@latest", "recipe": str(recipe)}
    if kind == "release":
        built(MATH_500)
    release = built(DAPO, decontaminate=[names[kind]])
    found = details(release)
    assert found.keys() >= DAPO_ROWS_IN_MATH_500
    assert ONE_SIGN_APART not in found
    assert all(re.fullmatch(rf"is a copy of {MATH_500} test row \d+", d) for d in found.values())
    facts = release.manifest.findings.curation.decontaminate
    assert (facts.problems, facts.copies) == (500, 17)
    assert facts.look_alikes > 0


def test_gsm8k_loses_nothing_to_math_500(built):
    train = built(GSM8K, decontaminate=[MATH_500]).manifest.splits["train"]
    assert (train.published, train.rejected) == (7473, {})


def test_dapos_near_duplicates_name_a_row_that_stays_and_has_their_answer(built, shared_data):
    release = built(DAPO, near_dedup=True)
    gone = {row["row"] for row in read_rejected(release)[1]}
    keepers = {row: int(d.split()[-1]) for row, d in details(release, "near_duplicate").items()}
    rewards = pl.read_parquet(shared_data / "hub" / DAPO / "data/*")["reward_model"]
    answers = rewards.struct["ground_truth"].to_list()
    assert len(keepers) > 1500
    assert gone.isdisjoint(keepers.values())
    assert all(int(answers[row]) == int(answers[keeper]) for row, keeper in keepers.items())


def test_planted_copies_go_and_planted_look_alikes_stay(shared_data):
    originals = real_problems(shared_data / "hub")
    rows = judged(originals, planted(originals, each=100, seed=7))
    assert rows.filter(is_copy=True)["rlprep"].mean() >= 0.98
    assert rows.filter(is_copy=False)["rlprep"].mean() <= 0.01


def test_nine_in_ten_natural_copies_of_omni_math_go(built, shared_data):
    file = shared_data / "wild/omni_math_slice.jsonl"
    lines = file.read_text().splitlines()
    named = {row for line in lines for row in json.loads(line)["missed_dapo_rows"]}
    assert len(named & details(built(DAPO, decontaminate=[str(file)])).keys()) >= 0.9 * len(named)
