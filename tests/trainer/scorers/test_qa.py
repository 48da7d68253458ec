# ruff: noqa: RUF001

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


def both_ways(one, other):
    pairs = ((one, other), (other, one))
    return {score("qa", right, f"<answer>{given}</answer>")["score"] for right, given in pairs}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("A minor", "minor"),
        ("Vitamin A", "Vitamin"),
        ("1/2", "12"),
        ("3:30", "330"),
        (".5", "5"),
        ("x>3", "x<3"),
        ("Vitamin A deficiency", "Vitamin deficiency"),
        ("A. Smith", "Smith"),
        ("$n-1$", "n+1"),
        ("n-1", "n1"),
        ("n - 1", "n/1"),
        ("(a+b)c", "a+bc"),
        ("[0, 1)", "(0, 1)"),
        ("-x", "x"),
        ("−5", "5"),
        ("-$5", "$5"),
        ("$5", "£5"),
        ("$5", "5"),
        ("5%", "5"),
        ("5°", "5"),
        ("5!", "5"),
        ("6'", '6"'),
        ("1,5", "15"),
        ("1,5", "1 5"),
        ("2³", "23"),
        ("1½", "11/2"),
        ("B♭", "B"),
        ("AB-", "AB"),
        ("a = b", "a ≠ b"),
        ("काल", "कल"),
        ("がく", "かく"),
        ("ไม้", "ไม่"),
        ("мой", "мои"),
        ("?", "!"),
        ("...", "-"),
        ("The", "A"),
    ],
)
def test_a_mark_or_word_that_carries_meaning_is_kept(one, other):
    assert both_ways(one, other) == {0}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Röntgen", "Rontgen"),
        ("Łódź", "Lodz"),
        ("İstanbul", "istanbul"),
        ("$n-1$", "n − 1"),
        ("1,000", "1000"),
        ("May 5, 2001", "may 5 2001"),
        ("U.S.", "US"),
        ("New York", "New-York"),
        ("1914–1918", "1914-1918"),
        ("#4", "4"),
        ("O’Neil", "O'Neil"),
        ("Spider-Man", "**Spiderman**"),
        ("a dog", '"The dog."'),
        ("Apollo 11", '"Apollo 11"'),
        ("東京。", "東京"),
        ("!!!", "!!!"),
    ],
)
def test_other_spellings_of_one_answer_match(one, other):
    assert both_ways(one, other) == {1}
