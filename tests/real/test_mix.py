"""Mixes in real verl: one with tools and images, which gives pass rates, and the example recipe."""

import json
import shlex
from pathlib import Path

import pytest

from rlprep import build
from rlprep.pipelines.export.verl.overrides import plan_launch
from tests.pipelines.curate.mixing import infos, outcome
from tests.support.command import Rlprep
from tests.support.parts import CHECKOUT
from tests.support.sandbox import bwrap_env

TOOLS, IMAGES = "openai/gsm8k.tool", "hiyouga/geometry3k"
SOURCES = ("DigitalLearningGmbH/MATH-lighteval", "allenai/ai2_arc", TOOLS, IMAGES)
MIX = {"mix": [{"dataset": source} for source in SOURCES], "sample": True}
EXAMPLE = CHECKOUT / "recipes" / "task_mix.yaml"


def call(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def forms(form, *answers):
    return [form.format(answer) for answer in answers]


NUMBER, LETTER, TAGS = "So:\n#### {}", "The answer is {}.", "<answer>{}</answer>"
CODE = "Here it is.\n```python\ndef legs(n):\n    {}\n```"
LAMPS = call("set_lamp", lamp=5, on=False), call("set_lamp", lamp=2, on=True)
# For words of each training question of the example: a right response, and then wrong ones.
RESPONSES = {
    "A ferry": forms(NUMBER, 84, 20),
    "A print shop": forms(NUMBER, "3,600", 360),
    "At dusk": forms(NUMBER, -8, 8),
    "A beekeeper": forms(NUMBER, 24, 72),
    "a magnet": forms(LETTER, "C", "A"),
    "a puddle": forms(LETTER, "B", "B or C"),
    "n spiders": forms(CODE, "return n * 8", "return 16", "raise SystemExit(0)"),
    "word lantern": forms(TAGS, "nretnal", "lantern"),
    "word harbour": forms(TAGS, "ruobrah", "ruobra"),
    "to make 22": forms(TAGS, "7 + 5*3", "22"),
    "to make 28": forms(TAGS, "4*(9 - 2)", "9 + 2 + 4"),
    "harbour at dawn": ["One gull circles the quiet boats.", "It is grey, cold and still."],
    "a hill walk": ["* Water\n* A map", "* Water\n* A map\n* A hat"],
    "a parcel": ["I have your parcel. See you soon.", "See you soon. I have your parcel."],
    "of a fruit": ['{"name": "lime", "colour": "green"}', "A lime is green."],
    "high water": [call("tide_times", port="Hull", days=days) for days in (3, "3")],
    "room Cedar": [call("book_room", room="Cedar", people=6), "I have reserved it."],
    "Switch lamp": ["\n".join(LAMPS), LAMPS[0]],
    "a taxi": ["None of my tools can do that.", call("set_lamp", lamp=1, on=True)],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mix")


@pytest.fixture(scope="module")
def release(folder):
    return outcome(folder, **MIX).release


@pytest.fixture(scope="module")
def example(folder, tokenizer):
    return build(EXAMPLE, sample=True, tokenizer=str(tokenizer), store=folder / "example")


@pytest.fixture(scope="module")
def in_verl(verl, tokenizer, folder, release, example):
    """Starting verl is slow, so one run serves every test."""
    with Rlprep(folder) as rlprep:
        printed = rlprep("verl-args", example.name, "--store", folder / "example")
    assert printed.code == 0, printed.stderr
    request = {
        "tokenizer": tokenizer,
        "overrides": plan_launch([release]).overrides,
        "dumps": folder,
        "example": {
            "overrides": shlex.split(printed.stdout),
            "responses": {words: [*texts, ""] for words, texts in RESPONSES.items()},
        },
    }
    env = bwrap_env() | {"PYTHONPATH": str(CHECKOUT / "trainer")}
    return verl(Path(__file__).with_name("mix_in_verl.py"), request, env=env)


def test_the_example_loads_whole_and_has_verls_token_counts(example, in_verl):
    rows, findings = in_verl["example"]["rows"], example.manifest.findings
    assert len(rows) == sum(example.scan(s).collect().height for s in example.manifest.splits)
    assert [row["nones"] for row in rows] == [[]] * len(rows)
    lengths = {split: [] for split in example.manifest.splits}
    for row in rows:
        lengths[row["split"]].append(row["tokens"])
    assert findings.longest_prompts == {split: max(each) for split, each in lengths.items()}
    # Lengths are counted before duplicates are removed, and the samples repeat one question
    # with a doubled space, which is one more token.
    lengths["train"] += [row["tokens"] + 1 for row in rows if "A ferry" in row["prompt"]]
    for split, each in lengths.items():
        ours = findings.curation.length.lengths[split]
        assert (ours.counted, ours.min, ours.max) == (len(each), min(each), max(each))
        assert ours.mean == pytest.approx(sum(each) / len(each), abs=0.051)


def test_each_row_of_the_example_shows_its_own_tools_to_the_model(in_verl):
    lines = (EXAMPLE.parent / "data" / "tool_calls.jsonl").read_text().splitlines()
    offered = {row["request"]: row["tools"] for row in map(json.loads, lines)}
    shown = {
        row["question"]: list(map(json.loads, tools.strip().splitlines()))
        for row in in_verl["example"]["rows"]
        if (tools := row["prompt"].partition("<tools>")[2].partition("</tools>")[0])
    }
    assert shown == offered


def test_verl_scores_six_kinds_of_the_example_in_one_batch(in_verl):
    rewards = in_verl["example"]["rewards"]
    kinds = {"number", "choice", "code", "constraints", "tool_call", "gym"}
    assert {reward["scorer"] for reward in rewards} == kinds
    scores = {}
    for reward in rewards:
        scores.setdefault(reward["words"], []).append(reward["reward_score"])
    # The last response to each row is empty.
    assert scores == {words: [1] + [0] * len(texts) for words, texts in RESPONSES.items()}
    # verl stacks each key over the batch, so every kind must give the same ones.
    assert len({tuple(reward["reward_extra_info"]) for reward in rewards}) == 1


def test_a_mix_loads_in_verl_and_its_dumps_give_pass_rates(release, in_verl, folder):
    loaded = in_verl["mix"]
    assert [row["index"] for row in loaded["train"]] == list(
        range(release.manifest.rows("training"))
    )
    for rows in loaded.values():
        assert len({row["data_source"] for row in rows}) == len(SOURCES)
        for row in rows:
            has_tools = row["data_source"] == "openai/gsm8k"
            assert row["nones"] == []
            assert row["agent_name"] == ("tool_agent" if has_tools else "single_turn_agent")
            assert bool(row["tools_kwargs"]) == has_tools
            assert all(tool["create_kwargs"] for tool in row["tools_kwargs"].values())
            assert bool(row["images"]) == (row["data_source"] == IMAGES)

    ids = infos(release, "row_id")
    easy_first = [row_id for passes in (3, 2, 1) for row_id in ids[passes::5]]
    band = {"min_pass_rate": 0.1, "max_pass_rate": 0.9, "easy_first": True}
    for trainer in "v0", "v1":
        result = outcome(folder, **MIX, **band, rollouts=str(folder / trainer))
        fates = result.release.manifest.findings.curation.difficulty.rollouts
        assert fates["matched"] == sum(fates.values()) == 4 * len(ids)
        assert infos(result.release, "row_id") == easy_first
