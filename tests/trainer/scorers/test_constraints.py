"""What the constraints scorer pays for, and which rows it refuses."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from rlprep_verl import ScorerError
from rlprep_verl.constraints import language, own, truth
from rlprep_verl.constraints.checks import CHECKS, DETECT_LANGUAGE
from rlprep_verl.constraints.counting import count_sentences
from tests.trainer.scoring import score

ENGLISH = "the weather was fine and we walked along the river until the evening. "
GERMAN = "das wetter war schön und wir sind bis zum abend am fluss entlang gegangen. "
KIND = {name.partition(":")[2]: name for name in CHECKS}
OPENS = {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "Then"}
# A kind, its arguments, a response that meets it, and responses that don't.
CASES = [
    ("capital_word_frequency", {"capital_frequency": 2, "capital_relation": "at least"},
     "NASA's X-RAY", ["An X-RAY"]),
    ("english_capital", {}, ENGLISH.upper(), [ENGLISH, GERMAN.upper() * 4, "ⒶⒷ 1"]),
    ("english_lowercase", {}, ENGLISH, [ENGLISH.title(), GERMAN, "ⓐⓑ 1"]),
    ("repeat_prompt", {"prompt_to_repeat": "Hum."}, "hum. La", ["Hum.", "Hum. ...", "So: Hum. La"]),
    ("two_responses", {}, "a******b", ["a******a", "a****** ******b", "a"]),
    ("number_placeholders", {"num_placeholders": 2}, "[a] [b]", ["[[a]]", "[a] [b\n]"]),
    ("postscript", {"postscript_marker": "P.S."}, "Hi\np. s. bye", ["pass it"]),
    ("postscript", {"postscript_marker": "N.B."}, "N.B. this", ["noble"]),
    ("constrained_response", {}, "My answer is no.", ["My answer is no. My answer is yes.", "No"]),
    ("json_format", {}, '```json\n{"a": 1}\n```', ['{"a": 1', "NaN", 'So {"a": 1}']),
    ("multiple_sections", {"section_spliter": "Q.", "num_sections": 2}, "Q. 1 Q.2", ["Qa 1 Qb 2"]),
    ("number_bullet_lists", {"num_bullets": 2}, "* a\n - b\n**c**", ["* a", "- a\n- b\n- c"]),
    ("number_highlighted_sections", {"num_highlights": 2}, "*a* **b**", ["**a**", "*a* * *"]),
    ("title", {}, "<<a>>", ["<< >> a", "<<a\n>>"]),
    ("existence", {"keywords": ["a.c", "C++"]}, "A.C c++", ["abc C++", "a.c"]),
    ("forbidden_words", {"forbidden_words": ["C++", "cat"]}, "cats", ["a c++ b", "Cat."]),
    ("frequency", {"keyword": "a.", "frequency": 2, "relation": "at least"}, "a. A.", ["a. ab"]),
    ("letter_frequency", {"letter": "#", "let_frequency": 2, "let_relation": "less than"},
     "#a", ["#a #b"]),
    ("response_language", {"language": "de"}, GERMAN,
     [ENGLISH, "123", GERMAN * 140 + ENGLISH * 1000]),
    ("nth_paragraph_first_word", OPENS, 'a\n\n"then, b', ["a\n\nthence", "a", "a\n\nthen\n\nb"]),
    ("number_paragraphs", {"num_paragraphs": 2}, "a\n***\nb", ["a *** *** b", "a"]),
    ("number_sentences", {"num_sentences": 2, "relation": "at least"}, "Go. Now", ["Go. . . !"]),
    ("number_words", {"num_words": 3, "relation": "less than"}, "a b", ["a b c"]),
    ("no_comma", {}, "a", ["a, b"]),
    ("end_checker", {"end_phrase": "Bye."}, '"So bye."', ["Bye. Now"]),
    ("quotation", {}, ' "a" ', ['"a', 'a"']),
]  # fmt: skip
SILENT = ["", " \n", '"..."', "{}", "_", "\u3164\u200b", "<think>a</think> .", "<think>a", "</s>"]


def scored(response, *constraints, **options):
    kinds = [KIND.get(kind, kind) for kind, _ in constraints]
    reference = {"instruction_id_list": kinds, "kwargs": [each for _, each in constraints]}
    return score("constraints", json.dumps(reference), response, **options)


def test_every_kind_has_a_case():
    assert {case[0] for case in CASES} == set(KIND)


@pytest.mark.parametrize(("kind", "arguments", "right", "wrong"), CASES)
def test_only_a_response_that_meets_the_constraint_is_paid(kind, arguments, right, wrong):
    assert scored(f"<think>A, b.</think>{right}<|im_end|>", (kind, arguments))["score"] == 1
    assert [text for text in wrong + SILENT if scored(text, (kind, arguments))["score"]] == []


def test_the_score_is_the_share_met_and_acc_needs_all():
    result = scored("a", ("no_comma", None), ("title", {"num_words": None}))
    assert (result["score"], result["acc"]) == (0.5, 0)
    assert result["pred"] == "missed detectable_format:title"


def test_abbreviations_and_decimals_end_no_sentence():
    assert count_sentences('Dr. J. Lee paid 1.50 at 9 a.m. now... and left. "Why?" Who knows') == 3


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("no_commas", {}, "Did you mean punctuation:no_comma?"),
        ("number_words", {"num_word": 3, "relation": "at least"}, "Did you mean num_words?"),
        ("number_words", {"num_words": 3}, "takes num_words, relation, but the row has num_words"),
        ("number_words", {"num_words": 3, "relation": "around"}, "one of at least, less than"),
        ("number_words", {"num_words": 0, "relation": "at least"}, "a whole number from 1"),
        ("number_paragraphs", {"num_paragraphs": True}, "a whole number"),
        ("existence", {"keywords": "cat"}, "a list"),
        ("existence", {"keywords": [""]}, "a list"),
        ("end_checker", {"end_phrase": " "}, "must be text"),
        ("response_language", {"language": "German"}, "one of af, ar"),
        ("nth_paragraph_first_word", OPENS | {"nth_paragraph": 3}, "at most num_paragraphs"),
        ("title", [], "one object for each"),
    ],
)
def test_a_broken_row_is_refused_even_for_an_empty_response(kind, arguments, message):
    with pytest.raises(ScorerError) as caught:
        scored("", (kind, arguments))
    assert message in str(caught.value)


@pytest.mark.parametrize("text", ["", "3", "[]", '{"instruction_id_list": [], "kwargs": []}'])
def test_a_ground_truth_without_constraints_is_refused(text):
    with pytest.raises(ScorerError, match="instruction_id_list"):
        score("constraints", text, "a")


def test_a_missing_extra_is_an_error_only_for_rows_that_need_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "langdetect.detector_factory", None)
    language._profiles.cache_clear()
    assert scored("a", ("no_comma", {}))["score"] == 1
    with pytest.raises(ScorerError, match=r"rlprep-verl\[constraints\]"):
        scored("", ("english_capital", {}))


def test_threads_agree_on_a_doubtful_language():
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(language.language_of, ["hotel taxi"] * 8))) == 1


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["[", "<", "*", " ", "\n", ".", "1", "A", "p. ", "\ud800"])
def test_a_huge_response_is_scored(unit):
    """A check that took quadratic time would need many minutes."""
    quick = [case[:2] for case in CASES if CHECKS[KIND[case[0]]] not in DETECT_LANGUAGE]
    response = unit * (300_000 // len(unit)) + "a"
    assert scored(response, *quick, ("response_language", {"language": "de"}))["acc"] == 0


PLUGIN = """
def last_word(response, last_word):
    while "forever" in response:
        pass
    return "yes" if "vague" in response else response.split()[-1] == last_word
"""


@pytest.mark.slow
def test_a_package_adds_a_kind_that_runs_under_the_deadline(tmp_path, monkeypatch, request):
    (tmp_path / "acme_checks.py").write_text(PLUGIN)
    (info := tmp_path / "acme_checks-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme-checks\nVersion: 1\n")
    entry = f"[{own.ENTRY_POINTS}]\nacme:last_word = acme_checks:last_word\n"
    (info / "entry_points.txt").write_text(entry)
    monkeypatch.syspath_prepend(tmp_path)
    own.installed.cache_clear()
    request.addfinalizer(own.installed.cache_clear)
    request.addfinalizer(truth._signature.cache_clear)
    mine = ("acme:last_word", {"last_word": "end"})
    assert [scored(text, mine, timeout=60)["score"] for text in ("the end", "no", "")] == [1, 0, 0]
    assert scored("forever", mine, timeout=0.2)["timed_out"] == 1
    with pytest.raises(ScorerError, match="True or False"):
        scored("vague", mine, timeout=60)
    with pytest.raises(ScorerError, match="takes last_word"):
        scored("", ("acme:last_word", {}))
