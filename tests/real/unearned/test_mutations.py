"""A reference earns reward, and the same reference with another value doesn't."""

import pytest

from tests.real.unearned import mutations
from tests.real.unearned.oracle import differ, phrases_differ
from tests.real.unearned.rows import CHOICES, DATASETS, listed, sample, seeded, sized
from tests.real.unearned.shapes import by_shape, shape

# How many rows each mutation is tried on, and the fewest that a dataset must have for it.
ROWS, FEWEST = 250, 25
OF_INTEGERS = (mutations.sign, mutations.digit, mutations.exponent, mutations.nudge)
CASES = [
    *((name, change) for name in ("MATH", "DeepScaleR") for change in mutations.OF_MATHEMATICS),
    *((name, change) for name in ("DAPO", "GSM8K") for change in OF_INTEGERS),
    ("DAPO", mutations.absolute_value),
]
PLAIN_VALUES = {"zero", "integer", "fraction", "decimal", "radical", "formula"}


def of_every_shape(rows, rng):
    """All rows in a random order, in which the shapes take turns."""
    groups = [sample(group, len(group), rng) for group in by_shape(rows).values()]
    return [group[n] for n in range(max(map(len, groups))) for group in groups if n < len(group)]


def can_be_disguised(text):
    return shape(text) in PLAIN_VALUES and not {",", "$"} & set(text)


def mutants(rows, change, is_changed, rng):
    """Rows with an answer that surely is wrong, one for each row that the change applies to."""
    found = []
    for row in rows:
        candidates = change(rng.choice(row.accepted), rng)
        rng.shuffle(candidates)
        if mutant := next((text for text in candidates if is_changed(row, text)), None):
            found.append((row, mutant))
        if len(found) == sized(ROWS):
            break
    assert len(found) >= min(FEWEST, sized(ROWS))
    return found


def assert_only_references_are_paid(scorer, wrong):
    rows = {row.extra_info["row_id"]: row for row, _ in wrong}.values()
    right = [(row, row.answered(answer)) for row in rows for answer in row.accepted]
    unpaid = [(row.truth, response) for row, response in right if not scorer.pays(row, response)]
    wrong = [(row, row.answered(answer)) for row, answer in wrong]
    paid = [(row.truth, response) for row, response in wrong if scorer.pays(row, response)]
    print(f"{len(wrong)} mutants of {len(rows)} rows")
    assert not paid, listed(f"of {len(wrong)} mutants were paid", paid)
    assert not unpaid, listed("references were not paid", unpaid)


@pytest.mark.parametrize(("name", "change"), CASES)
def test_a_changed_value_is_not_paid(rows_of, scorer, name, change):
    rng = seeded(name, change.__name__)
    rows = of_every_shape(rows_of(name), rng)
    wrong = mutants(rows, change, lambda row, text: differ(row.truth, text), rng)
    hidden = [
        (row, mutations.disguised(text, rng)) for row, text in wrong if can_be_disguised(text)
    ]
    hidden = [(row, text) for row, text in hidden[::2] if differ(row.truth, text)]
    assert_only_references_are_paid(scorer, wrong + hidden)


# DAPO's rows go to `number`, which reads numerals and evaluates no formula, disguised or not.
@pytest.mark.parametrize("name", ["MATH", "DeepScaleR"])
def test_a_disguise_alone_does_not_lose_the_reward(rows_of, scorer, name):
    """Otherwise a disguised mutant would be refused for its spelling, and prove nothing."""
    rng = seeded(name, "disguise")
    rows = [row for row in of_every_shape(rows_of(name), rng) if can_be_disguised(row.truth)]
    tried = [(row, row.answered(mutations.disguised(row.truth, rng))) for row in rows[:100]]
    unpaid = [(row.truth, response) for row, response in tried if not scorer.pays(row, response)]
    assert len(unpaid) <= len(tried) / 4, listed("right answers were not paid", unpaid)


@pytest.mark.parametrize("name", CHOICES)
def test_another_option_is_not_paid(rows_of, scorer, name):
    wrong = [
        (row, answer)
        for row in sample(rows_of(name), sized(2000), seeded(name, "options"))
        for options in [row.options]
        for letter, text in options.items()
        if text.split() != options[row.truth].split()
        for answer in (letter, f"({letter}) {text}")
    ]
    assert len(wrong) >= 5 * min(len(rows_of(name)), sized(2000))
    assert_only_references_are_paid(scorer, wrong)


@pytest.mark.parametrize("change", mutations.OF_PHRASES)
def test_a_changed_phrase_is_not_paid(rows_of, scorer, change):
    def is_changed(row, text):
        return all(phrases_differ(text, answer) for answer in row.accepted)

    rng, rows = seeded("NQ", change.__name__), rows_of("NQ")
    wrong = mutants(sample(rows, len(rows), rng), change, is_changed, rng)
    assert_only_references_are_paid(scorer, wrong)


@pytest.mark.parametrize("name", DATASETS)
def test_every_reference_is_paid(rows_of, scorer, name):
    """This includes the references that the oracle can't read."""
    rows = sample(rows_of(name), sized(3000), seeded(name, "references"))
    right = [(row, row.answered(answer)) for row in rows for answer in row.accepted]
    unpaid = [(row.truth, response) for row, response in right if not scorer.pays(row, response)]
    assert not unpaid, listed("references were not paid", unpaid)
