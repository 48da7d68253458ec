import polars as pl
import pytest

from rlprep.pipelines.likeness.wrappers import Wrappers

LANDS = ("Peru", "Chad", "Laos", "Fiji", "Oman", "Mali")
QUESTIONS = [f"What is the capital of {land}?" for land in LANDS]


def unwrapped(texts):
    frame = pl.DataFrame({"question": texts})
    return Wrappers.shared_by([frame["question"]]).removed(frame)["question"].to_list()


@pytest.mark.parametrize(
    "wrapper",
    [
        "{}",
        "A conversation between User and Assistant. User: {} Assistant: <think>",
        "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant",
        "You have 10 minutes.\n{} Use at most 200 words.",
        "题目。{}请逐步推理。",
    ],
)
def test_a_wrapper_goes_and_the_questions_own_shared_words_stay(wrapper):
    assert unwrapped([wrapper.format(text) for text in QUESTIONS]) == QUESTIONS


def test_each_of_two_wrappers_goes():
    texts = [form.format(text) for form in ("Quiz: {}", "Test: {} Be brief.") for text in QUESTIONS]
    assert unwrapped(texts) == QUESTIONS * 2


@pytest.mark.parametrize("closing", ["", " Put the answer in a box."])
def test_a_template_keeps_its_fixed_sentences(closing):
    family = [f"A tank holds 90 litres. It loses {n} a day. And after 3 days?" for n in range(9)]
    assert unwrapped([text + closing for text in family]) == family
