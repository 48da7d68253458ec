"""The build-time proof that a row's own answer earns 1, and an empty response 0."""

import json
import random
from dataclasses import replace

import polars as pl
import pytest

from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.rows.scorability import unscorable
from rlprep.pipelines.sources import find_source
from rlprep_verl.reading.answers import TEMPLATES
from tests.pipelines.building import GSM8K, MATH, built, indexes, refusal, rejected
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows, write_jsonl

WORDS = (
    r"0 1 25 007 - . , x A e ^ _ $ % ( ) [ ] { } \{ \} \ \\ \frac \sqrt \text \left \right \pi \! "
    r"\boxed \fbox </think> <answer> </answer> #### Answer: ** ~ = or \mathbf <sup> π ²"
)
PIECES = [*WORDS.split(), *" \n\t"]


def verdicts(scorer, references, metas=None, is_valid=None, data_source="acme/quiz"):
    rows = pl.DataFrame(
        {
            "data_source": data_source,
            "reward_model": [{"ground_truth": reference} for reference in references],
            "extra_info": [
                {"scorer": scorer, "meta": json.dumps(meta)}
                for meta in metas or [{}] * len(references)
            ],
        }
    )
    return unscorable(rows, pl.Series(is_valid or [True] * len(references))).to_list()


def why_unscorable(data_source, scorer, meta, reference):
    return kind_for(scorer).why_unscorable(data_source, meta, reference)


def maths(repo, *answers):
    rows = [
        {"problem": f"Find {n}.", "solution": f"$\\boxed{{{answer}}}$", "level": "1", "type": "A"}
        for n, answer in enumerate(answers)
    ]
    return write_jsonl(repo / "train.jsonl", rows).parent


def test_an_unscorable_row_is_rejected_with_the_scorers_reason(repo):
    release = built(maths(repo, "1", r"\quad", "x"), MATH, max_invalid=0.5)
    ((row, reason, detail),) = rejected(release)
    assert (indexes(release), row, reason) == ([0, 2], 1, "unscorable")
    assert detail.startswith("the math scorer refuses it: ")


def test_unscorable_and_invalid_rows_count_toward_one_limit(repo):
    maths(repo, *range(8), r"\quad", "")
    assert "unscorable" in refusal(repo, MATH, max_invalid=0.15)
    assert len(indexes(built(repo, MATH, max_invalid=0.2))) == 8


def test_evaluation_rows_are_checked_too(repo, monkeypatch):
    source = find_source(GSM8K)
    raw = replace(source.transform, ground_truth=pl.col("answer").str.split("#### ").list.last())
    monkeypatch.setattr(
        "rlprep.pipelines.sources._by_module", lambda: {"gsm8k": replace(source, transform=raw)}
    )
    gsm8k_repo(repo, train=gsm8k_rows(1), test=[gsm8k_row("A?", "many"), gsm8k_row("B?", 2)])
    ((row, reason, detail),) = rejected(built(repo, max_invalid=0.5), "test")
    assert (row, reason) == (0, "unscorable")
    assert "'many' is not a number" in detail


def test_a_reference_that_its_format_cannot_carry_is_quoted():
    assert verdicts("qa", ["Rome", "a<answer>b"]) == [
        None,
        "the qa scorer gives the right response 0: '<answer>a<answer>b</answer>'",
    ]


def test_a_scorer_that_rewards_silence_is_caught(monkeypatch):
    monkeypatch.setattr(
        "rlprep.pipelines.kinds.base.compute_score", lambda *_, **__: {"score": 1.0}
    )
    assert verdicts("number", ["1"]) == ["the number scorer rewards an empty response"]


def test_invalid_rows_and_other_peoples_scorers_are_not_tried():
    assert verdicts("number", ["many", "3"], is_valid=[False, True]) == [None, None]
    assert verdicts("stock", ["many"], data_source=GSM8K) == [None]
    assert verdicts("my_own", ["many"]) == verdicts("model", [""]) == [None]


def test_a_data_source_that_reaches_no_scorer_is_caught():
    assert verdicts("stock", ["1"]) == [
        "neither rlprep nor verl has a scorer for 'acme/quiz'; name one with `scorer`"
    ]


@pytest.mark.parametrize("tests", ['{"inputs": [ ], "outputs": []}', "{}", "print(1)"])
def test_a_code_problem_needs_a_test(tests):
    sound, fault = verdicts("stock", ['{"inputs":[""],"outputs":["1"]}', tests], data_source="taco")
    assert sound is None
    assert "has no tests" in fault


@pytest.mark.parametrize("order", [1, -1])
def test_a_rows_own_format_decides_wherever_it_stands(order):
    metas = [{}, {"answer_format": "sonnet"}, {"answer_format": "boxed"}][::order]
    usual, unknown, boxed = verdicts("number", ["1"] * 3, metas)[::order]
    assert (usual, boxed) == (None, None)
    assert "'sonnet'" in unknown


def references(seed):
    draw = random.Random(seed)

    def digits():
        return "".join(draw.choices("0123456789", k=draw.choice([1, 1, 2, 3, 4, 20, 100])))

    def formula(depth):
        return "".join(
            f"{{{formula(depth - 1)}}}" if depth and draw.random() < 0.2 else draw.choice(PIECES)
            for _ in range(draw.randint(1, 5))
        )

    numbers = [draw.choice(["", "-"]) + digits() for _ in range(300)]
    decimals = [f"{number}.{digits()}" for number in numbers]
    return [*numbers, *decimals, *(formula(3) for _ in range(6000))]


@pytest.mark.parametrize("scorer", ["number", "math"])
@pytest.mark.parametrize("asked", TEMPLATES)
def test_references_of_one_kind_have_their_representatives_verdict(scorer, asked):
    meta = json.dumps({"answer_format": asked})
    reference = pl.col("reference")
    is_alike = kind_for(scorer).scores_alike(reference, asked)
    kinds = (
        pl.DataFrame({"reference": references(seed=0)})
        .unique(maintain_order=True)
        .group_by(kind=pl.when(~is_alike).then(reference), maintain_order=True)
        .agg("reference")
    )
    shared = [group for group in kinds["reference"].to_list() if len(group) > 1]
    assert sum(map(len, shared)) > 400
    for first, *rest in shared:
        verdict = why_unscorable("acme/quiz", scorer, meta, first)
        assert [r for r in rest if why_unscorable("acme/quiz", scorer, meta, r) != verdict] == []


def test_a_letter_is_scorable_whatever_the_options_say():
    draw = random.Random(0)
    for _ in range(500):
        texts = [*WORDS.split(), "B", "A or B", "The answer is C"]
        meta = json.dumps({"options": draw.choices(texts, k=10)})
        assert why_unscorable("acme/quiz", "choice", meta, draw.choice("ABCDEFGHIJ")) is None
