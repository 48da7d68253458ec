import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rlprep_verl import ScorerError, compute_score
from rlprep_verl.reading.answers import TEMPLATES
from tests.trainer.scoring import ENDLESS, KEYS, boxed, score

REFERENCES = {"choice": "B", "number": "18", "math": r"\frac{1}{2}", "qa": "Rome"}
PIECES = [
    *"{}()[]$\\^_=,.:/-+*%# \n\t\0\ud800\u0301\ufdfa²½√09AIBx",
    *(r"\boxed{", r"\frac", r"\text{", r"\sqrt", r"\pm", r"\left(", r"\begin{pmatrix}", "\\\\"),
    *("#### ", "Answer: ", "The answer is ", "<answer>", "</answer>", "</think>", " or ", "1,000"),
    *("1 ", "1=", "1e999999", "\u0301\u0316", "A) ", "\\(", " million"),
]


@pytest.mark.parametrize("scorer", REFERENCES)
@pytest.mark.parametrize("asked", TEMPLATES)
def test_every_format_can_be_asked_of_every_scorer(scorer, asked):
    reference, meta = REFERENCES[scorer], json.dumps({"answer_format": asked})
    response = "Some working.\n" + TEMPLATES[asked].format(reference)
    assert score(scorer, reference, response, meta, strict=True)["score"] == 1
    assert score(scorer, reference, "", meta)["score"] == 0


def test_another_format_is_reported_and_earns_nothing_in_strict_mode():
    lenient, strict = (score("number", "18", boxed(18), strict=on) for on in (False, True))
    assert (lenient["score"], lenient["acc"], lenient["format_ok"]) == (1, 1, 0)
    assert (strict["score"], strict["acc"], strict["format_ok"]) == (0, 0, 0)


@pytest.mark.parametrize("answer", ["1/2", r"\frac{\sqrt{4}}{4}"])
def test_a_worker_thread_scores_as_the_main_one_does(answer):
    row = "math", "0.5", boxed(answer)
    with ThreadPoolExecutor(1) as threads:
        assert threads.submit(score, *row).result()["score"] == score(*row)["score"] == 1


def test_a_mixed_batch_has_the_same_keys_and_types_on_every_row():
    results = [
        compute_score("openai/gsm8k", "#### 18", "18", {"row_id": "abc"}),
        compute_score("aime2024", ENDLESS, "1", timeout=0.2),
        compute_score("aime2024", "Answer: 25", "025", strict=True),
    ]
    assert [(r["score"], r["timed_out"], r["row_id"]) for r in results] == [
        (1, 0, "abc"),
        (0, 1, ""),
        (1, 0, ""),
    ]
    assert all(result.keys() == KEYS for result in results)
    assert len({tuple(map(type, result.values())) for result in results}) == 1


@pytest.mark.parametrize(
    ("source", "reference", "response", "info"),
    [
        ("openai/gsm8k", 0, "#### 0", None),
        ("openai/gsm8k", np.int64(18), "#### 18", {"scorer": None, "meta": None}),
        ("lighteval/MATH", np.str_("0.5"), boxed("1/2"), {"meta": "not JSON"}),
        ("searchR1_nq", {"target": np.array(["Rome", "Roma"])}, "<answer>Roma</answer>", {}),
        ("cais/mmlu", np.str_("A"), "C", {"meta": {"options": np.array(["1", "2", "1"])}}),
        ("cais/mmlu", "AB", "The answer is AB", {"meta": {"options": list(range(30))}}),
    ],
)
def test_rows_are_taken_as_verl_passes_them(source, reference, response, info):
    assert compute_score(np.str_(source), response, reference, info, unknown=1)["score"] == 1


@pytest.mark.parametrize(
    ("scorer", "reference", "options", "message"),
    [
        ("numbre", "1", {}, "No scorer is called 'numbre'"),
        ("stock", "1", {}, "no scorer for the data_source 'any'"),
        ("model", "1", {}, "reward model"),
        ("number", None, {}, "no ground truth"),
        ("number", "many", {}, "not a number"),
        ("math", " ", {}, "empty"),
        ("qa", {"target": []}, {}, "no answer"),
        ("choice", "C", {"meta": {"options": ["1", "2"]}}, "not the letter"),
        ("number", "1", {"meta": {"answer_format": "bold"}}, "'bold' is none of"),
        ("number", "1", {"timeout": 0}, "above 0"),
        ("number", "1", {"timeout": float("inf")}, "at most"),
    ],
)
def test_a_row_that_cannot_be_scored_raises(scorer, reference, options, message):
    with pytest.raises(ScorerError, match=message):
        score(scorer, reference, "1", **options)


def hostile_responses():
    chance = random.Random(0)
    templates = [*TEMPLATES.values(), "{}"]
    for _ in range(300):
        yield chance.choice(templates).format(
            "".join(chance.choices(PIECES, k=chance.randint(1, 12)))
        )
    for piece in PIECES:
        yield chance.choice(templates).format(piece * (19_000 // len(piece)))
        yield piece * 200_000


@pytest.mark.parametrize("scorer", REFERENCES)
def test_no_response_raises_or_spoils_the_result(scorer):
    for response in hostile_responses():
        result = score(scorer, REFERENCES[scorer], response, timeout=0.3)
        assert result.keys() == KEYS
        assert result["score"] in (0, 1)
        json.dumps(result, ensure_ascii=False).encode()
