import unicodedata

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlprep.pipelines.rows.identity import MAY_COMPOSE, canonical_answers, identify
from tests.pipelines import reference
from tests.pipelines.building import seeded

texts = st.text("aAe_12 \b\t\n\v\f\r\x0e\x85\xa0\u2028\u3000\u0301é中", max_size=12)


def keys(question, ground_truth="1", options=None):
    columns = {"question": [question], "ground_truth": [ground_truth]}
    choice = {"options": [list(options)]} if options else {}
    return identify(pl.DataFrame(columns | choice)).row(0, named=True)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("café", "cafe\u0301", True),
        ("x + y", " x+\ty\r\n", True),
        ("a b", "a\xa0\u2028b", True),
        ("1 2 3 4", "1\n2  3\t4", True),
        (r"\log_8 2", r"\log_82", True),
        ("1 2", "12", False),
        ("1 2 3", "1 23", False),
        ("Find X", "Find x", False),
        ("x²", "x2", False),
        ("x+y", "x-y", False),
    ],
)
def test_problems_are_compared_in_nfc_without_spacing(one, other, is_same):
    assert (keys(one)["problem"] == keys(other)["problem"]) == is_same


# `row_id` rests on each of these forms, so none may change.
CANONICAL = {
    r"\frac{1}{3}": [r"\frac13", r"\dfrac 1 3", r"\tfrac{1}3", r"\frac1{3}", r"$\frac {1} {3}$"],
    r"\frac{12}{3}": [r"\frac{12}3"],
    r"\sqrt{2}": [r"\sqrt2", r"\displaystyle\sqrt 2"],
    "x^2": ["x^{2}"],
    "x^{23}": [],
    "(1,2)": [r"\left( 1, 2 \right)"],
    r"a\rightarrowb": [r"a \rightarrow b"],
    "25": ["025", "+25", "25.0", "25.", r"\$25"],
    "1000": ["1,000", "1{,}000", r"1,\!000", r"1\,000", "1000.00"],
    "-0.5": ["-.5", "-00.50"],
    "0": ["000", "0.0"],
    "1,2": ["1, 2"],
    "1\x1c2": ["1 2"],
    "12345678901234567890123": [],
    "Yes": [],
}


@pytest.mark.parametrize("form", CANONICAL)
def test_spellings_of_one_answer_share_a_form(form):
    assert set(canonical_answers(pl.Series([form, *CANONICAL[form]]))) == {form}


def test_a_choice_is_its_options_and_its_answer_is_the_right_text():
    first = keys("Q", "A", ["1", "2", "1"])
    assert keys("Q", "C", ["1", " 2", "1 "]) == first
    other_answer, reordered = keys("Q", "B", ["1", "2", "1"]), keys("Q", "B", ["2", "1", "1"])
    assert [key for key in first if first[key] == other_answer[key]] == ["problem"]
    assert [key for key in first if first[key] == reordered[key]] == ["answer", "leak"]


def test_text_that_moves_between_fields_makes_another_row():
    assert keys("ab", "c")["row_id"] != keys("a", "bc")["row_id"]
    assert keys("Q", "A", ["a", "bc", "d"]) != keys("Q", "A", ["a", "b", "cd"])


@pytest.mark.parametrize(
    ("question", "ground_truth", "options", "answer", "golden"),
    [
        ("What is 2 + 2?", "4", (), "4", "af1ec10fa2a51645516e374a54feebe2"),
        ("Cafe\u0301 1 2 中", r"\dfrac13", (), r"\frac{1}{3}", "49b7a6b0d21f6fed060eb32a4dfce0b1"),
        ("Which?", "B", ("1 kg", "2 kg"), "2 kg", "4cd02947d4842a828ba4eaff49fa4182"),
    ],
)
def test_row_ids_stay_the_same_for_good(question, ground_truth, options, answer, golden):
    assert keys(question, ground_truth, options)["row_id"] == golden
    assert reference.row_id(question, answer, options) == golden


@seeded
@given(st.lists(st.tuples(texts, texts, texts), min_size=1, max_size=8))
def test_row_ids_agree_with_plain_python(rows):
    drafts = pl.DataFrame([{"question": q, "ground_truth": "B", "options": o} for q, *o in rows])
    assert identify(drafts)["row_id"].to_list() == [
        reference.row_id(question, b, (a, b)) for question, a, b in rows
    ]
    assert identify(drafts.drop("options"))["row_id"].to_list() == [
        reference.row_id(question, "B") for question, _, _ in rows
    ]


def test_text_that_skips_normalising_is_in_nfc_whatever_its_order():
    plane = pl.Series([chr(code) for code in range(0x10000) if not 0xD800 <= code < 0xE000])
    skipped = set(plane.filter(~plane.str.contains(MAY_COMPOSE)))
    pairs = [parts for char in plane if len(parts := unicodedata.decomposition(char).split()) == 2]
    joining = {chr(int(second, 16)) for first, second in pairs if not first.startswith("<")}
    assert not skipped & joining
    assert all(unicodedata.is_normalized("NFC", char) for char in skipped)
    assert not any(map(unicodedata.combining, skipped))
