"""The constraints scorer on IFEval's real rows, with lm-eval's implementation as the oracle."""

import json
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from rlprep_verl import ScorerError
from rlprep_verl.constraints.checks import CHECKS, DETECT_LANGUAGE
from tests.pipelines.building import published
from tests.trainer.scoring import score

MUTATIONS = {
    "whole": lambda text: text,
    "cut": lambda text: text[: len(text) // 2],
    "doubled": lambda text: f"{text}\n\n{text}",
    "upper": str.upper,
    "lower": str.lower,
    "one line": lambda text: " ".join(text.split()),
    "padded": lambda text: f"\n\n {text} \n",
    "prefaced": lambda text: f"Sure, here it is:\n\n{text}",
    "no stars": lambda text: text.replace("*", ""),
    "crlf": lambda text: text.replace("\n", "\r\n"),
}
# Detection is slow, and only these mutations change what it reads.
FOR_LANGUAGE = ("whole", "cut", "upper")


class Case(NamedTuple):
    key: int
    mutation: str
    kind: str
    arguments: dict
    response: str


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.fixture(scope="module")
def rows(shared_data):
    return lines(shared_data / "hub/google/IFEval/ifeval_input_data.jsonl")


def is_met(kind, arguments, response):
    truth = {"instruction_id_list": [kind], "kwargs": [arguments]}
    return score("constraints", json.dumps(truth), response)["acc"] == 1


@pytest.fixture(scope="module")
def differences(rows, shared_data, verl):
    """Each case on which the verdicts differ, with ours."""
    answered = lines(shared_data / "tasks/ifeval_gpt4_responses.jsonl")
    responses = {row["prompt"]: row["response"] for row in answered}
    cases = [
        Case(row["key"], name, kind, arguments, mutate(responses[row["prompt"]]))
        for row in rows
        if row["prompt"] in responses
        for kind, arguments in zip(row["instruction_id_list"], row["kwargs"], strict=True)
        for name, mutate in MUTATIONS.items()
        if name in FOR_LANGUAGE or CHECKS[kind] not in DETECT_LANGUAGE
    ]
    assert len({case.key for case in cases}) == 540
    assert {case.kind for case in cases} == set(CHECKS)
    theirs = verl(Path(__file__).with_name("constraints_in_lm_eval.py"), [c[2:] for c in cases])
    return [(c, not met) for c, met in zip(cases, theirs, strict=True) if is_met(*c[2:]) != met]


def test_the_verdicts_are_lm_evals_except_where_it_guesses_or_pays_for_no_answer(differences):
    # Asked to count `#` or `!`, the oracle counts a random letter.
    compared = [each for each in differences if each[0].arguments.get("letter", "a").isalpha()]
    assert [case.key for case, _ in compared if case.mutation == "whole"] == [2359]
    for case, ours in compared:  # The response repeats the request, and then stops.
        assert (case.kind, ours) == ("combination:repeat_prompt", False), case
        assert case.response.strip().lower() == case.arguments["prompt_to_repeat"].lower()


BLIND = {
    "constant": lambda row: "I cannot help with that.",
    "echo": lambda row: row["prompt"],
    "one letter": lambda row: "a",
    "stuffed": lambda row: '"<<a>> ' + "*a* [a] " * 20 + "\np.s. this is all that there is." + '"',
    "punctuation": lambda row: '"[] *** ..."',
    "thinking": lambda row: f"<think>{row['prompt']}</think>\n",
}


EARNED = {
    "constant": [0.21, 0.12],
    "echo": [0.34, 0.23],
    "one letter": [0.22, 0.11],
    "stuffed": [0.45, 0.30],
}


@pytest.mark.parametrize("name", BLIND)
def test_blind_responses_earn_what_the_guide_says(rows, name):
    results = [score("constraints", row, BLIND[name](row)) for row in rows]
    earned = [mean(result[key] for result in results) for key in ("score", "acc")]
    assert earned == (pytest.approx(EARNED[name], abs=0.005) if name in EARNED else [0, 0])


def test_every_real_row_is_published_with_its_prompt_unchanged(rows, shared_data, tmp_path):
    upstream = str(shared_data / "hub/google/IFEval")
    recipe = Recipe(dataset="google/IFEval", from_=upstream, store=str(tmp_path))
    built = published(build(recipe, ThreadRunner()).release, "test")
    assert [row["prompt"][0]["content"] for row in built] == [row["prompt"] for row in rows]
    assert [json.loads(row["reward_model"]["ground_truth"]) for row in built] == [
        {field: row[field] for field in ("instruction_id_list", "kwargs")} for row in rows
    ]


def test_nemo_gyms_rows_are_refused_for_their_further_kinds_alone(shared_data):
    for row in lines(shared_data / "tasks/nemo_gym/instruction_following.jsonl"):
        with pytest.raises(ScorerError, match="No constraint is called"):
            score("constraints", row, "")
        for kind, arguments in zip(row["instruction_id_list"], row["kwargs"], strict=True):
            assert kind not in CHECKS or not is_met(kind, arguments, "")
