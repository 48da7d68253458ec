"""A source's known dirt is unfit, so the source builds without a flag."""

import json

import polars as pl
import pytest

from rlprep.pipelines.rows.identity import identify
from tests.pipelines.building import built, published, refusal, rejected
from tests.support.upstream import write_jsonl

NUMINA, OMNI = "AI-MO/NuminaMath-1.5", "KbsdJames/Omni-MATH"
PROSE = "The first player always wins"


def kinds(release, split="train"):
    return [(reason, detail.partition(":")[0]) for _, reason, detail in rejected(release, split)]


def truths(release, split="train"):
    return [row["reward_model"]["ground_truth"] for row in published(release, split)]


def omni(repo, *answers):
    rows = [{"problem": f"Solve case {n}.", "answer": a} for n, a in enumerate(answers)]
    return write_jsonl(repo / "test.jsonl", rows)


def test_numinas_dirt_is_unfit_by_kind(sampled):
    found = kinds(sampled(NUMINA))
    assert found == [("unfit", kind) for kind in ("proof", "no_answer", "marked_invalid")]


def test_a_solution_without_a_box_is_unfit(repo):
    solutions = ["So it holds.", r"$\boxed{}$", r"$\boxed{4}$"]
    rows = [{"source": "cn_k12", "problem": f"Case {s}", "solution": s} for s in solutions]
    release = built(write_jsonl(repo / "train.jsonl", rows), "AI-MO/NuminaMath-CoT")
    assert kinds(release) == [("unfit", "no_answer")] * 2


def test_a_benchmark_loses_prose_and_keeps_formulas_and_units(repo):
    kept = [r"\sin x \cos y \tan z", r"12 \text{ miles per hour}", r"\$5"]
    mended = {"$\frac{1}{2}$": r"\frac{1}{2}", r"$\boxed{7} .$": "7"}
    release = built(omni(repo, PROSE, *kept, *mended), OMNI)
    assert kinds(release, "test") == [("unfit", "prose")]
    assert truths(release, "test") == [*kept, *mended.values()]


@pytest.mark.parametrize("scorer", ["judge", "model"])
def test_a_model_may_judge_prose(repo, scorer):
    assert truths(built(omni(repo, PROSE), OMNI, scorer=scorer), "test") == [PROSE]


def test_a_fixed_answer_is_no_longer_unfit(repo):
    file = omni(repo, PROSE)
    draft = pl.DataFrame({"question": "Solve case 0.", "ground_truth": PROSE})
    [row_id] = identify(draft)["row_id"]
    fixes = repo / "fixes.csv"
    fixes.write_text(f"row_id,action,answer\n{row_id},fix,1\n")
    assert truths(built(file, OMNI, edits=str(fixes)), "test") == ["1"]


def test_nothing_is_published_if_every_row_is_unfit(repo):
    assert "prose: the answer is a sentence" in refusal(omni(repo, PROSE), OMNI)


def test_several_answers_are_not_one_number(sampled):
    assert truths(sampled("Hothan/OlympiadBench"), "test") == ["150, 200", "2^{n-1}"]


def test_difficulty_is_kept_as_numbers_to_filter_on(sampled):
    [row] = published(sampled("Skywork/Skywork-OR1-RL-Data", where="difficulty_1_5b > 5"))
    meta = json.loads(row["extra_info"]["meta"])
    assert [meta[f"difficulty_{size}"] for size in ("1_5b", "7b", "32b")] == [9, 4, 2]
    assert row["reward_model"]["ground_truth"] == r"\frac{7}{3}"
    easy = sampled("POLARIS-Project/Polaris-Dataset-53K", where="solve_rate = 0.75")
    assert truths(easy) == ["8"]
