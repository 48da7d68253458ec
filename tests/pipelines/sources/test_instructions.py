"""Each source's prompt asks for what its scorer reads. A new source inherits these tests."""

import re

import pytest

from pipelines.build import build
from pipelines.runner import ThreadRunner
from pipelines.sources import all_sources
from rlprep_verl import compute_score
from rlprep_verl.registry import BUILT_IN
from rlprep_verl.scorers.qa import targets
from schemas.recipe import Recipe
from tests.pipelines.building import published

# What a model writes when its prompt says this. Kept apart from the scorers' own templates, or
# the two would agree by construction.
OBEDIENCE = {
    r'after "####"': "#### {}",
    r"\\boxed\{\}": "So it is $\\boxed{{{}}}$.",
    r"Answer: \$Answer": "Answer: {}",
    r"<answer>": "<answer> {} </answer>",
    r"select the correct option": "The correct option is {}.",
}


@pytest.fixture(
    scope="module",
    params=[source for source in all_sources() if source.scorer in BUILT_IN],
    ids=lambda source: source.name,
)
def rows(request, tmp_path_factory):
    store = str(tmp_path_factory.mktemp("store"))
    recipe = Recipe(dataset=request.param.name, sample=True, store=store)
    release = build(recipe, ThreadRunner()).release
    assert not any("unscorable" in split.rejected for split in release.manifest.splits.values())
    return [row for split in release.manifest.splits for row in published(release, split)]


def score(row, response, *, strict):
    truth = row["reward_model"]["ground_truth"]
    return compute_score(row["data_source"], response, truth, row["extra_info"], strict=strict)


def obeying(row, answer):
    prompt = " ".join(message["content"] for message in row["prompt"])
    instruction = prompt.replace(row["extra_info"]["question"], "")
    forms = [form for words, form in OBEDIENCE.items() if re.search(words, instruction)]
    assert len(forms) == 1, f"Add to OBEDIENCE how a model answers this: {instruction!r}"
    return f"Let me work through it.\n{forms[0].format(answer)}"


def test_the_right_answer_given_as_asked_earns_one_in_strict_mode(rows):
    for row in rows:
        answer = targets(row["reward_model"]["ground_truth"])[0]
        assert score(row, obeying(row, answer), strict=True)["score"] == 1


def test_a_wrong_answer_and_an_empty_response_earn_nothing(rows):
    for row in rows:
        for response in obeying(row, "987654321"), "":
            assert score(row, response, strict=False)["score"] == 0
