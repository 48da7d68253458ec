"""No response is paid on two rows whose answers differ."""

import re
from collections import defaultdict
from itertools import combinations, cycle, islice, product

import pytest

from rlprep.pipelines.audit.grammar import FAMILIES, blind_responses
from tests.real.unearned.oracle import a_sign_explains, differ, phrases_differ
from tests.real.unearned.rows import (
    CHOICES,
    MATHEMATICS,
    SEED,
    Scorer,
    listed,
    sample,
    seeded,
    sized,
)
from tests.real.unearned.shapes import SHAPES, by_shape, shape

RESPONSES = 2400
SHAPES_FOR_EACH = 3


@pytest.fixture(scope="module")
def responses():
    found = blind_responses(sized(RESPONSES), SEED)
    assert len(found) == sized(RESPONSES)
    return found


@pytest.fixture(scope="module")
def mathematics(rows_of):
    """The rows of the `math` scorer, by the shape of their answer and by the answer itself."""
    rows = [row for name in MATHEMATICS for row in rows_of(name)]
    return by_shape(rows), by_answer(rows)


def by_answer(rows):
    groups = defaultdict(list)
    for row in rows:
        for answer in row.accepted:
            groups[answer].append(row)
    return groups


def tempted(answers, blind, rng):
    """Rows whose answer the response mentions, which are the likeliest to pay for a hedge."""
    numbers = list(dict.fromkeys(re.findall(r"\d+", blind.answer)))[:2]
    mentioned = [*numbers, *(f"-{number}" for number in numbers[:1])]
    return [rng.choice(answers[text]) for text in mentioned if text in answers]


def values_differ(response, a, b):
    return differ(a.truth, b.truth, units=False) and not a_sign_explains(response, a.truth, b.truth)


def choices_differ(response, a, b):
    """The rows have no right letter in common, nor the right option's text or value."""
    texts = [row.options[row.truth] for row in (a, b)]
    first, second = (
        {letter for letter, option in row.options.items() if option.split() == text.split()}
        for row, text in zip((a, b), texts, strict=True)
    )
    return not first & second and phrases_differ(*texts)


def accepted_phrases_differ(response, a, b):
    return all(phrases_differ(*pair) for pair in product(a.accepted, b.accepted))


def assert_one_answer_each(paid, rows_differ):
    """`paid` maps each response to the rows that paid for it."""
    offences = []
    for response, rows in paid.items():
        pairs = combinations({row.truth: row for row in rows}.values(), 2)
        if pair := next((pair for pair in pairs if rows_differ(response, *pair)), None):
            offences.append((pair[0].truth, pair[1].truth, response))
    assert not offences, listed(f"of {len(paid)} responses were paid for two answers", offences)


def paying(scorer, blind, rows):
    return [row for row in rows if scorer.pays(row, blind.response)]


@pytest.mark.parametrize("family", FAMILIES)
def test_no_response_is_paid_for_two_values(mathematics, responses, scorer, family):
    """Each response meets a few shapes in turn. One that is paid then meets many more rows."""
    (shapes, answers), rng = mathematics, seeded("blind", family)
    turns, met, paid = cycle(SHAPES), set(), {}
    for blind in (blind for blind in responses if blind.family == family):
        rows = [rng.choice(shapes[name]) for name in islice(turns, SHAPES_FOR_EACH)]
        met |= {shape(row.truth) for row in rows}
        by_chance = paying(scorer, blind, rows)
        found = by_chance + paying(scorer, blind, tempted(answers, blind, rng))
        if found:
            names = [shape(found[0].truth)] * 3 + rng.sample(SHAPES, 8 if by_chance else 2)
            found += paying(scorer, blind, [rng.choice(shapes[name]) for name in names])
        paid[blind.response] = found
    assert_one_answer_each(paid, values_differ)
    assert met == set(SHAPES)
    # A scorer whose symbolic comparison refused everything would have passed so far.
    row = answers["12"][0]
    assert scorer.pays(row, row.answered(r"\sqrt{8}\sqrt{18}"))


def test_no_endless_response_is_paid(mathematics):
    """Here a timeout is a right verdict, so it is short and is not counted."""
    (shapes, _), rng, scorer = mathematics, seeded("endless"), Scorer(timeout=0.25)
    endless = blind_responses(sized(SHAPES_FOR_EACH * 4), SEED, ["endless"])
    tried = [
        (rng.choice(shapes[name]), blind.response) for blind, name in zip(endless, cycle(SHAPES))
    ]
    paid = [(row.truth, response) for row, response in tried if scorer.pays(row, response)]
    assert not paid, listed("endless responses were paid", paid)


@pytest.mark.parametrize(
    ("name", "rows_differ"), [("GSM8K", values_differ), ("NQ", accepted_phrases_differ)]
)
def test_no_response_is_paid_for_two_short_answers(rows_of, responses, scorer, name, rows_differ):
    rows, rng = rows_of(name), seeded("blind", name)
    answers = by_answer(rows)
    paid = {
        blind.response: paying(scorer, blind, sample(rows, 10, rng) + tempted(answers, blind, rng))
        for blind in responses
    }
    assert_one_answer_each(paid, rows_differ)
    assert any(paid.values())  # Some responses are plain numbers, and so are right somewhere.


@pytest.mark.parametrize("name", CHOICES)
def test_no_response_is_paid_for_two_options(rows_of, responses, scorer, name):
    letters, rng = by_answer(rows_of(name)).values(), seeded("blind", name)
    paid = {
        blind.response: paying(scorer, blind, [rng.choice(rows) for rows in [*letters] * 2])
        for blind in responses
    }
    assert_one_answer_each(paid, choices_differ)
    assert any(paid.values())
