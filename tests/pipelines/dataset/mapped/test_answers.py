import json

import pyarrow as pa
import pytest

from tests.pipelines.read.mapping import answers, as_csv, mapped, pairs, saved
from tests.support.upstream import write_jsonl, write_parquet

CHOICE = {"options": "o", "scorer": "choice"}
CITIES = ["Oslo", "Paris", "Rome"]
UNCLEAR = "could name several options: set answer_is to letter, index, position or text"
NEITHER = "is neither the letter nor the text of an option"


@pytest.fixture
def holding(tmp_path):
    def write(*values, **columns):
        return write_jsonl(tmp_path / "own.jsonl", [{"q": "Q", "a": a, **columns} for a in values])

    return write


@pytest.mark.parametrize("scorer", ["qa", "math", "own"])
def test_types_are_never_guessed(tmp_path, scorer):
    texts = ["007", "1.0", "2", "None", "N/A", "null", "1e3"]
    table = saved(tmp_path / "own.csv", as_csv([["q", "a"], *(["Q", text] for text in texts)]))
    assert pairs(table, scorer=scorer) == [("Q", text) for text in texts]
    lines = saved(tmp_path / "own.jsonl", '{"q": "Q", "a": 42}\n{"q": "Q", "a": 1.50}')
    assert pairs(lines, scorer=scorer) == [("Q", "42"), ("Q", "1.50")]
    parquet = write_parquet(tmp_path / "own.parquet", [{"q": "Q", "a": 42}])
    assert pairs(parquet, scorer=scorer) == [("Q", "42")]


@pytest.mark.parametrize("scorer", ["qa", "number"])
def test_a_null_or_empty_answer_is_rejected_by_field_and_column(holding, scorer):
    *faults, sound = answers(holding(None, "", " ", "1"), scorer=scorer)
    assert sound == "1"
    assert {fault.partition(" is ")[0] for fault in faults} == {
        "reward_model.ground_truth was not found; upstream's a"
    }


@pytest.mark.parametrize(
    ("keys", "worked"),
    [
        ({"answer_in_box": True}, r"It is \boxed{\frac{1}{2}}."),
        ({"answer_in_box": True, "several_answers": "last"}, r"\boxed{1}? \boxed{\frac{1}{2}}."),
        ({"answer_after": "=>"}, "a => 1\nb => \\frac{1}{2} \nDone."),
        ({"answer_pattern": r"is (\S+)\."}, r"It is 1. No, it is \frac{1}{2}."),
        ({"answer_pattern": r"\\frac\S+"}, r"So \frac{1}{2} it is"),
    ],
)
def test_the_last_answer_is_found_in_a_worked_one_which_is_kept(holding, keys, worked):
    found, lacking = mapped(holding(worked, "Who knows?"), scorer="math", **keys)
    assert (found.truth, found.draft["solution"], found.fault) == (r"\frac{1}{2}", worked, None)
    assert lacking.fault == "reward_model.ground_truth was not found; upstream's a is 'Who knows?'"


def test_a_choice_is_read_by_its_letter_or_its_text(holding):
    file = holding("B", "b", "(B)", "B.", "Paris", "B) Paris", "B) Rome", "Bern", o=CITIES)
    assert answers(file, **CHOICE) == [
        *"BBBBBB",
        f"the answer 'B) Rome' {NEITHER}",
        f"the answer 'Bern' {NEITHER}",
    ]


def test_answer_c_of_two_options_is_rejected(holding):
    assert answers(holding("C", o=CITIES[:2]), **CHOICE) == [f"the answer 'C' {NEITHER}"]


def test_an_answer_with_two_readings_is_not_guessed(holding):
    assert answers(holding(1, "A", "70", o=["1", "A", "70"]), **CHOICE) == [
        f"the answer '1' {UNCLEAR}",
        f"the answer 'A' {UNCLEAR}",
        "C",
    ]


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [("letter", "B", "Paris"), ("index", 1, 3), ("position", 2.0, 0), ("text", "Paris", "C")],
)
def test_answer_is_allows_only_its_own_reading(holding, kind, right, wrong):
    assert answers(holding(right, wrong, o=CITIES), answer_is=kind, **CHOICE) == [
        "B",
        f"the answer '{wrong}' is not the {kind} of an option, which answer_is says it is",
    ]


def class_labels(tmp_path, names):
    features = {"a": {"_type": "ClassLabel", "names": names}}
    table = pa.Table.from_pylist([{"q": "Q", "o": CITIES, "a": label} for label in (1, -1)])
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return write_parquet(tmp_path / "own.parquet", table.replace_schema_metadata(metadata))


@pytest.mark.parametrize(
    ("names", "keys", "expected"),
    [
        ("A B C", CHOICE, "B"),
        ("0 1 2", CHOICE, "B"),
        ("1 2 3", CHOICE, "B"),
        ("choice1 choice2 choice3", CHOICE, "B"),
        ("Oslo Rome Paris", CHOICE, "C"),
        ("1 2 3", CHOICE | {"answer_is": "position"}, "B"),
        ("x y z", CHOICE | {"answer_is": "index"}, "B"),
        ("no yes", {"scorer": "qa"}, "yes"),
        ("5 10", {"scorer": "number"}, "10"),
    ],
)
def test_a_class_label_is_read_by_its_name(tmp_path, names, keys, expected):
    labelled, unlabelled = mapped(class_labels(tmp_path, names.split()), **keys)
    assert (labelled.truth, labelled.fault) == (expected, None)
    assert unlabelled.fault


def test_qa_takes_several_answers_however_the_list_is_spelled(holding):
    file = holding(["Rome", "Roma"], '["Rome", "Roma"]', "['Rome', 'Roma']", ["Rome", None], "[1]")
    assert answers(file) == [*['{"target":["Rome","Roma"]}'] * 3, "Rome", "[1]"]


def test_qa_takes_no_structure_for_an_answer(holding):
    file = holding({"text": ["Rome"]}, [{"text": "Rome"}], "['Rome' 'Roma']")
    assert answers(file) == [
        "the answer is an object: name its field in 'answer', as in answers.text",
        *["the answer is a list, but not one of texts with commas between them"] * 2,
    ]
    assert answers(file, answer="a.text")[0] == "Rome"


def test_a_scorer_of_ones_own_gets_a_structure_as_json(holding):
    assert answers(holding({"tests": [1, "é"]}), scorer="own") == ['{"tests":[1,"é"]}']


def test_a_reward_model_needs_no_answer(holding):
    (row,) = mapped(holding(None), answer=None, scorer="model")
    assert (row.truth, row.draft["style"], row.fault) == ("", "model", None)


def test_a_narrow_float_gains_no_digits(tmp_path):
    table = pa.table({"q": ["Q"], "a": pa.array([0.1], pa.float32())})
    assert pairs(write_parquet(tmp_path / "own.parquet", table)) == [("Q", "0.1")]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (["A)21", "(b) 22"], ["21", "22"]),
        (["A. Lincoln", "B. Franklin"], ["A. Lincoln", "B. Franklin"]),
        (["B) first", "A) second"], ["B) first", "A) second"]),
    ],
)
def test_options_that_bring_their_letters_are_not_lettered_twice(holding, given, kept):
    (row,) = mapped(holding("B", o=given), **CHOICE)
    assert (row.draft["options"], row.truth) == (kept, "B")


@pytest.mark.parametrize(
    ("keys", "one", "several"),
    [
        (
            {"answer_in_box": True},
            [
                r"\boxed{5}, so \boxed{ 5 }.",
                r"\boxed{\frac{10}{2}} = \boxed{5}",
                r"Use \boxed{}. \boxed{\boxed{5}}",
            ],
            [r"They are \boxed{2} and \boxed{5}.", r"$\boxed 2$, \fbox{5}, so \boxed{5}"],
        ),
        (
            {"answer_after": "####"},
            ["#### Work\n2 + 3\n#### 5", "#### 5\n#### 5"],
            ["#### 2\n#### 5", "(a) #### 2\n(b) #### 5"],
        ),
        ({"answer_after": "="}, ["x = 2 + 3 = 5"], ["x = 2 or x = 5", "x = 2, y = 5"]),
        ({"answer_pattern": "[0-9]+"}, ["2 + 3 = 5", "2 and 3 make 5"], ["2 and 5", "2, 5"]),
    ],
)
def test_one_of_several_answers_is_never_taken_unasked(holding, keys, one, several):
    doubt = (
        "the worked answer gives several answers (2; 5). "
        "If the last one is the whole answer, set several_answers to last"
    )
    found = answers(holding(*one, *several), scorer="math", **keys)
    assert found == ["5"] * len(one) + [doubt] * len(several)


def test_an_answer_may_be_a_template(tmp_path):
    file = saved(tmp_path / "own.csv", "q,value,unit\nQ,2,m\nQ,3,\n")
    assert answers(file, answer="{value} {unit?}") == ["2 m", "3"]
