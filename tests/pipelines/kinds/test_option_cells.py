import pytest

from rlprep.pipelines.kinds.choice import KIND
from rlprep.pipelines.kinds.option_cells import options_ending, options_in
from rlprep.pipelines.kinds.sample import Sample

THREE = ["oak", "trout", "iron"]
FULL_WIDTH_DOT = "\uff0e"


@pytest.mark.parametrize(
    "cell",
    [
        {"c": "iron", "A": "oak", "B": "trout", "D": None},
        {"0": None, "2": "trout", "1": "oak", "3": "iron"},
        [
            {"label": "B", "text": "trout"},
            {"label": "A", "text": "oak"},
            {"label": "C", "text": "iron"},
        ],
        [{"A": "oak", "B": None}, {"B": "trout"}, {"C": "iron"}],
        {"label": ["3", "2", "1"], "text": THREE[::-1]},
        "{'A': 'oak', 'B': 'trout', 'C': 'iron'}",
        "('oak', 'trout', 'iron')",
        '["A. oak", "B. trout", "C. iron"]',
        ["A oak", "(B)trout", "(C)iron"],
        ["A)(a) oak", "B)(b) trout", "C)(c) iron"],
        ["1. oak", "2. trout", "3. iron"],
        ["A: oak", "[B] trout", "\uff08\uff23\uff09iron"],
        "A) oak B) trout C) iron",
        "a ) oak , b ) trout , c ) iron",
        "a ) a ) oak , b ) b ) trout , c ) c ) iron",
        "[A] oak [B] trout [C] iron",
        "A. oak\r\nB. trout\r\n\r\nC. iron",
        "A. oak B. trout\nC. iron",
        "(1) oak; (2) trout; (3) iron",
    ],
)
def test_every_form_gives_the_same_options(cell):
    found = options_in(cell, "o")
    assert (found.texts, found.fault) == (THREE, None)


@pytest.mark.parametrize(
    "texts",
    [
        ["A major", "B minor", "C major"],
        ["A dog", "B. Franklin"],
        ["A. oak", "trout", "C. iron"],
        ["(A) and (B)", "(B) and (C)", "(C) and (D)"],
        ["(a) only", "(b) only"],
        ["(A)", "(B)"],
        ["A.D. 100", "B.C. 100"],
        ["A:B", "B:C", "C:A"],
        ["1.5", "2.5", "3.5"],
        ["1:30", "2:30"],
        ["1 apple", "2 apples"],
        ["(R)-carvone", "(S)-carvone"],
        ["(1, 2)", "(2, 3)"],
    ],
)
def test_an_option_that_only_begins_like_a_label_is_kept_whole(texts):
    assert options_in(texts, "o")[:3] == (texts, None, None)


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ("A) x B) y C) both A) and B)", ["x", "y", "both A) and B)"]),
        ("A. Vitamin B.\nB. Vitamin C.", ["Vitamin B.", "Vitamin C."]),
        ("A. x\nB. C. elegans", ["x", "C. elegans"]),
        ("a) f(b) b) (a+c)", ["f(b)", "(a+c)"]),
        ("A.12B.13C.1.5", ["12", "13", "1.5"]),
        (f"A{FULL_WIDTH_DOT}甲B{FULL_WIDTH_DOT}乙 C、丙", ["甲", "乙", "丙"]),
    ],
)
def test_a_text_is_split_only_at_its_labels(text, texts):
    assert options_in(text, "o").texts == texts


@pytest.mark.parametrize(
    ("cell", "doubt"),
    [
        ("A. vitamin B. x B. y", "the label B stands twice"),
        ("A. Vitamin B. B. Iron", "the label B stands twice"),
        ("A) x B) y D) z", "D may be a label that is out of order"),
        ("A) x C) y B) z", "C may be a label that is out of order"),
        ("A) x B) y C. z", "C may be a label that is out of order"),
        ("A) x B) C) y", "the label B has no text"),
        ("A) x\nB) y\nPick one.", "the lines after the last option"),
        ("B) x C) y", "nor a text with options"),
        ("oak, trout", "nor a text with options"),
        ("A) x " * 1000, "over 200 places"),
        (["B) x", "A) y"], "labels that don't run in order"),
        ({"A": "x", "C": "y"}, "the labels A, C, which don't run in order"),
        ({"A": "x", "a": "y"}, "the labels A, a, which don't run in order"),
        ({"A": "x", "B": "y", "note": "z"}, "the key 'note'"),
        ({"A": ["x"], "B": "y"}, "is not text"),
        ({"label": ["A"], "text": ["x", "y"]}, "one label for each text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_doubt_is_named(cell, doubt):
    assert doubt in options_in(cell, "o").fault


@pytest.mark.parametrize(
    ("question", "ending"),
    [
        ("Which?", " A) oak B) trout C) iron"),
        ("Which?", "\nOptions:\n(A) oak\n(B) trout\n(C) iron\nAnswer:"),
        ("Take point A. Go to B. Which?", "\nA. oak\nB. trout\nC. iron"),
        ("Which?\n1. x\n2. y", "\nA: oak\nB: trout\nC: iron"),
    ],
)
def test_options_are_taken_off_the_end_of_a_question(question, ending):
    assert options_ending(question + ending) == (THREE, "A", None, question)


@pytest.mark.parametrize(
    "question", ["Which?", "Take point A. Which? A. x B. y", "Q\na) x\nb) y\nSo?\nA. a\nB. b", None]
)
def test_a_question_with_no_clear_options_has_a_fault(question):
    assert options_ending(question).fault.startswith("options_in_question: ")


@pytest.mark.parametrize(
    ("row", "keys"),
    [
        ({"o": {"A": "x", "B": "y"}, "a": "y"}, {"options": ["o"], "answer_is": "text"}),
        ({"o": "a ) 3 , b ) 4", "a": "b"}, {"options": ["o"], "answer_is": "letter"}),
        (
            {"choices": {"1": "x", "2": "y"}, "a": 1},
            {"options": ["choices"], "answer_is": "letter"},
        ),
        ({"q": "Q? A. x B. y", "a": "(B)"}, {"options_in_question": True, "answer_is": "letter"}),
        (
            {"q": "Q?\nA: x\nB: y", "o": [{"A": "x"}, {"B": "y"}], "a": "B"},
            {"options": ["o"], "options_in_question": True, "answer_is": "letter"},
        ),
        ({"q": "Let x be 3. (a) Find 2x. (b) Find 3x.", "a": "9"}, None),
        ({"q": "Let x be 1. (a) Find 3x. (b) Find 2x.", "a": "2"}, None),
        ({"steps": "1. Add. 2. Halve.", "a": "2"}, None),
    ],
)
def test_a_choice_is_recognised_in_each_form(row, keys):
    sample = Sample([{"q": "Q?"} | row], {"question": "q", "answer": "a"}, [row["a"]])
    guess = KIND.recognise(sample)
    assert (guess and guess.keys) == (keys and keys | {"scorer": "choice"})
