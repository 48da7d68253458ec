"""The patterns find damaged text, and leave ordinary tabs, line ends and tags alone."""

import json

import polars as pl

from rlprep.schemas.text_damage import (
    CHAT_MARKER,
    LOST_BACKSLASH,
    LOST_BACKSLASH_IN_ANSWER,
    SPEAKER_CUE,
)

# Python reads these escapes just as a careless script's are read.
LOST = [
    *("\frac{1}{2}", "\boxed{1}", "\alpha", "\vec{a}", "2 \times 3", "5\text{ cm}", "\theta"),
    *("(1\right)", "\rho", "x \neq 2", "x \ne 2", "\nabla f", "\tan(x)", "x \to 0", "$\nu$"),
]
SOUND = [
    *(r"\frac{1}{2} \times \right)", "a\tb", "1\r\n2", "one\r\night", "page\f\n", "a\tan apple"),
    *("if x:\n\text = 1", "x = 1\neq = 2", "d) 4\ne) 5", "so\nequal", "race", "\n\top = 1"),
]


def matching(pattern, texts):
    return pl.Series(texts).filter(pl.Series(texts).str.contains(pattern)).to_list()


def test_every_control_character_of_a_lost_backslash_is_found():
    assert matching(LOST_BACKSLASH, LOST + SOUND) == LOST


def test_an_answer_is_found_after_trimming_and_inside_a_list():
    lost = [*LOST, "rac{1}{2}", json.dumps(["1", "\frac{1}{2}"])]
    sound = [*SOUND, json.dumps([r"\frac{1}{2}"]), json.dumps({"inputs": ["1\times"]})]
    assert matching(LOST_BACKSLASH_IN_ANSWER, lost + sound) == lost


def test_the_markers_of_common_templates_are_found():
    templated = [
        *("<|im_start|>user", "<|start_header_id|>user", "[INST] Hi [/INST]", "<|user|>\nHi"),
        *("<start_of_turn>user", "<\uff5cUser\uff5c>Hi", "<|start|>user<|message|>Hi"),
        *("User: Hi\nAssistant: <think>", "Hi\n\n### Response:\n", "USER: Hi ASSISTANT:"),
    ]
    plain = ["Use <think> and <answer>.", "<|x|> is a mean", "<s>old</s>", "A\nAssistant: No. Why?"]
    assert matching(f"{CHAT_MARKER}|{SPEAKER_CUE}", templated + plain) == templated
