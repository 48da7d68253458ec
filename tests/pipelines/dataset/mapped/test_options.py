import pytest
from pydantic import ValidationError

from rlprep.schemas.recipe import Recipe
from tests.pipelines.read.mapping import answers, mapped
from tests.support.upstream import write_jsonl, write_parquet

CHOICE = {"options": "o", "scorer": "choice"}


@pytest.mark.parametrize("write", [write_jsonl, write_parquet])
def test_options_keyed_by_letter_may_differ_in_number(tmp_path, write):
    keyed = [{"A": "oak", "B": "trout", "C": "iron"}, {"B": "trout", "A": "oak"}, None]
    file = write(tmp_path / "own", [{"q": "Q", "o": o, "a": "trout"} for o in keyed])
    three, two, none = mapped(file, **CHOICE)
    assert (three.draft["options"], three.truth, three.fault) == (
        ["oak", "trout", "iron"],
        "B",
        None,
    )
    assert (two.draft["options"], two.truth, two.fault) == (["oak", "trout"], "B", None)
    assert none.fault


def test_an_answer_names_its_option_by_the_files_own_label(tmp_path):
    cases = [
        (["A oak", "(B)trout", "(C)iron"], "(B)trout"),
        ("A) oak B) trout", "trout"),
        ({"1": "oak", "2": "trout"}, 2),
        ({"0": "oak", "1": "trout"}, 1),
        ({"1": "2", "2": "1"}, 2),
        ({"A": "oak", "B": "trout"}, 1),
        ("A) oak B) trout", "A) trout"),
    ]
    file = write_jsonl(tmp_path / "own", [{"q": "Q", "o": o, "a": a} for o, a in cases])
    unclear = "could name several options: set answer_is to letter, index, position or text"
    assert answers(file, **CHOICE) == [
        *"BBBB",
        f"the answer '2' {unclear}",
        f"the answer '1' {unclear}",
        "the answer 'A) trout' is neither the letter nor the text of an option",
    ]


def test_options_in_the_question_are_shown_once(tmp_path):
    questions = ["Which?\nA: oak\nB: trout", "Which?", "Which? A) trout B) oak"]
    file = write_jsonl(
        tmp_path / "own", [{"q": q, "o": ["oak", "trout"], "a": "B"} for q in questions]
    )
    both = mapped(file, options_in_question=True, **CHOICE)
    alone = mapped(file, options_in_question=True, scorer=None)
    for row in (*both[:2], alone[0]):
        assert row.draft["prompt"][0]["content"].startswith("Which?\n\nOptions:\nA) oak\nB) trout")
        assert row.fault is None
    assert "differ from those of the key 'options'" in both[2].fault
    assert "doesn't end in options" in alone[1].fault


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"dataset": "openai/gsm8k", "options_in_question": True}, "can't go with 'dataset'"),
        ({"dataset": "openai/gsm8k", "decimal": "comma"}, "can't go with 'dataset'"),
        ({"options_in_question": True}, "needs the key 'question'"),
        ({"question": "q", "several_answers": "last"}, "'several_answers' needs"),
        ({"question": "q", "options": "o", "decimal": "comma"}, "not for a choice"),
    ],
)
def test_a_key_that_would_do_nothing_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        Recipe.model_validate({"from": "own.csv", **keys})
