"""Rows in verl's format become ours, and lose nothing on the way."""

import json

import numpy as np
import pytest
from PIL import Image

from rlprep.pipelines.dataset.verl.rows import draft_rows, passthrough
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.prompts import CHOOSE, INSTRUCTIONS
from rlprep.pipelines.rows.optional_columns import for_rules
from rlprep.pipelines.source import Source
from rlprep_verl import compute_score
from tests.pipelines.building import GSM8K, built, published, rejected
from tests.support.upstream import write_jsonl, write_parquet


def row(content="1 + 1?", truth="2", **fields):
    return {
        "data_source": GSM8K,
        "prompt": [{"role": "user", "content": content}],
        "reward_model": {"style": "rule", "ground_truth": truth},
    } | fields


def drafts(given, **keys):
    return draft_rows(
        Source(name="mine", transform=passthrough, **keys), passthrough, [given], 0, "train"
    )


def draft(given, **keys):
    [found] = drafts(given, **keys).to_dicts()
    return found | {"meta": json.loads(found["meta"] or "{}")}


def converted(file, **keys):
    return built(file, None, name="acme/mine", **keys)


def test_what_has_no_place_is_kept_in_meta():
    info = {"index": "x7", "split": "old", "level": 3, "answer": "So 2.", "options": "none"}
    found = draft(row(extra_info=info, level="hard", trace=None))
    assert (found["solution"], found["scorer"], found["ability"]) == ("So 2.", "number", "math")
    assert found["meta"] == {
        "index": "x7",
        "level": 3,
        "extra_info.options": "none",
        "row.level": "hard",
    }


def test_columns_that_were_saved_as_json_text_are_read():
    given = row(extra_info={"level": 3})
    assert draft(given | {key: json.dumps(given[key]) for key in list(given)[1:]}) == draft(given)


@pytest.mark.parametrize(
    ("content", "stated", "question"),
    [
        (f"Why? {INSTRUCTIONS['hashes']}", None, "Why?"),
        ("Answer briefly.\nQuestion: Why?", "Why?", "Why?"),
        ("<image>\nWhy? Think step by step.", "Why?", "Why?"),
        ("The cat left.\nWhy?", "Why?", "The cat left.\nWhy?"),
        ("Why? Answer for n = 3.", "Why?", "Why? Answer for n = 3."),
        ("Why?", "Something else", "Why?"),
    ],
)
def test_the_question_loses_instructions_but_never_a_passage(content, stated, question):
    assert draft(row(content, extra_info={"question": stated}))["question"] == question


@pytest.mark.parametrize(
    ("content", "question", "options"),
    [
        (f"Which?\n\nOptions:\nA) x\nB) y\n\n{CHOOSE}", "Which?", ["x", "y"]),
        ("I. Cats purr.\nTrue?\nA. yes\nB. no", "I. Cats purr.\nTrue?", ["yes", "no"]),
        ("Look.\n(A) x\nand z\n(B) y\nWhich is red?", "Look.\nWhich is red?", ["x\nand z", "y"]),
    ],
)
def test_a_choices_options_are_read_from_its_prompt(content, question, options):
    found = draft(row(content, "B"), scorer="choice")
    assert (found["question"], found["meta"]["options"]) == (question, options)


@pytest.mark.parametrize(
    ("scorer", "truth", "text"),
    [
        ("number", 42, "42"),
        ("number", "007", "007"),
        ("math", {"target": "1.0", "note": "x"}, "1.0"),
        ("math", ["5"], "5"),
        ("qa", {"target": np.array(["Rome", "Roma"])}, '{"target":["Rome","Roma"]}'),
        ("mine", {"numbers": [1, 2], "target": 3}, '{"numbers":[1,2],"target":3}'),
    ],
)
def test_a_ground_truth_becomes_the_text_that_its_scorer_reads(scorer, truth, text):
    assert draft(row(truth=truth), scorer=scorer)["ground_truth"] == text


def test_a_structured_ground_truth_needs_a_named_scorer():
    with pytest.raises(DataError, match="Name the scorer"):
        draft(row(truth={"target": 3}))


def test_a_new_data_source_keeps_the_scorer():
    found = draft(row("Why?\nEnd with Answer: N", data_source="math_dapo"), data_source="mine")
    assert (found["data_source"], found["scorer"]) == ("mine", "math")


@pytest.mark.parametrize(
    ("instruction", "asked"),
    [
        *((INSTRUCTIONS[asked], asked) for asked in ("hashes", "boxed", "answer_line")),
        ("End with `#### <answer>`.", "hashes"),
        (r"End with \boxed{<answer>}.", "boxed"),
        ("End with Answer: <answer>", "answer_line"),
        ("End with Answer: <answer> X </answer>", "answer_tags"),
        ("Use \\boxed{}.\nAnswer:", "boxed"),
    ],
)
def test_the_format_is_read_from_the_prompt(instruction, asked):
    assert draft(row(f"Why? {instruction}"))["meta"].get("answer_format", "hashes") == asked


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"prompt": None}, "prompt is missing"),
        ({"prompt": [{"role": "user", "content": "a", "name": "Al"}]}, "'name', which would be"),
        ({"extra_info": "{no"}, "extra_info is text that is not JSON"),
        ({"reward_model": 3}, "reward_model is int"),
        ({"videos": ["a.mp4"]}, "video or audio"),
        ({"reward_model": {"ground_truth": ["1", "2"]}}, "several answers"),
        ({"reward_model": {"ground_truth": {"n": 1}}}, "no `target`"),
        ({"prompt": "\ud800"}, "surrogate"),
    ],
    ids=ascii,
)
def test_a_row_that_does_not_fit_says_why(fields, fault):
    assert fault in draft(row(**fields), scorer="number")["fault"]


def test_a_pillow_image_is_taken_and_a_path_is_not():
    def fault(image):
        return for_rules(drafts(row("<image>", images=[image])))[0][0][0]

    assert fault(Image.new("L", (2, 2))) is None
    assert fault("a.png") == "has no bytes; a path alone would not reach the trainer"


def test_a_null_in_a_second_message_or_an_answer_names_row_and_field(repo):
    prompt = [{"role": "system", "content": "Hm."}, {"role": "user", "content": None}]
    prompt += [{"role": "user", "content": "Well?"}]
    rows = [row(), row(prompt=prompt), row("Two?", None), row("Three?", "")]
    assert rejected(converted(write_parquet(repo / "a.parquet", rows), max_invalid=1)) == [
        (1, "invalid", "prompt has a message whose content is missing or empty"),
        (2, "invalid", "reward_model.ground_truth was not found"),
        (3, "invalid", "reward_model.ground_truth was not found"),
    ]


def test_a_parquet_struct_lends_no_row_anothers_tools(repo):
    tools = [{"A": {"create_kwargs": {"x": 1}}}, {"B": {"create_kwargs": {"y": "z"}}}, None]
    rows = [row(f"{n}?", extra_info={"tools_kwargs": each}) for n, each in enumerate(tools)]
    found = published(converted(write_parquet(repo / "a.parquet", rows)))
    assert [json.loads(r["extra_info"]["tools_kwargs"]) for r in found] == [*tools[:2], {}]
    assert [r["agent_name"] for r in found] == ["tool_agent", "tool_agent", "single_turn_agent"]


def test_our_own_rows_convert_to_themselves(repo):
    given = row("Why?", data_source="math_dapo", extra_info={"level": 3})
    [first] = published(converted(write_jsonl(repo / "a.jsonl", [given])))
    [second] = published(converted(write_parquet(repo / "b.parquet", [first])))
    assert second == first
    renamed = draft(first, data_source="mine")
    assert renamed["meta"] == {"level": 3, "answer_format": "answer_line"}


def test_a_list_spelled_as_text_reaches_the_kind():
    found = draft(row(truth='["7"]'), scorer="math")
    info = {"scorer": "math", "meta": json.dumps(found["meta"])}
    assert found["ground_truth"] == "7"
    response = r"\boxed{7}"
    assert compute_score("mine", response, found["ground_truth"], info)["score"] == 1
    assert draft(row(truth="[1, 2]"), scorer="math")["ground_truth"] == "[1, 2]"
    assert draft(row(truth='["7"]'), scorer="stock")["ground_truth"] == '["7"]'
    assert "several answers" in draft(row(truth='["7", "8"]'), scorer="math")["fault"]


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": '[{"role": "user", "content": "Q?", "name": "ann"}]'},
        {"prompt": {"role": "user", "content": "Q?", "name": "ann"}},
        {"images": [{"bytes": b"x", "max_pixels": 100}]},
    ],
)
def test_a_field_is_not_dropped_without_a_word(fields):
    assert "would be lost" in draft(row(**fields))["fault"]
