import pytest

from tests.trainer.scoring import score

ROME = '{"target": ["Rome", "Roma"]}'


@pytest.mark.parametrize(
    ("reference", "answer", "expected"),
    [
        (ROME, "Rome", 1),
        (ROME, " roma. ", 1),
        (ROME, "Rome or Milan", 0),
        (ROME, "", 0),
        ("The Hague", "hague", 1),
        ("The The", "a", 0),
        ("3.5", "35", 0),
        ("-5", "5", 0),
        ("C++", "C#", 0),
        ("C++", "c++.", 1),
        ("Café", "Cafe\u0301", 1),
    ],
)
def test_case_articles_and_idle_punctuation_are_ignored(reference, answer, expected):
    assert score("qa", reference, f"<answer>{answer}</answer>")["score"] == expected


def test_an_empty_response_earns_nothing():
    assert score("qa", ROME, "")["score"] == 0
