"""Handing the question back is paid on under 0.5% of a dataset's rows."""

from collections import Counter, defaultdict

import pytest

from rlprep.pipelines.audit.responses import formulas
from tests.real.unearned.echoes import same_as_written
from tests.real.unearned.rows import DATASETS, MATHEMATICS, listed, sample, seeded, sized

MOST_PAID = 0.005


def assert_rarely_paid(paid, count):
    """`paid` maps each way of echoing to its rewards among `count` rows."""
    print({way: f"{len(cases)} of {count}" for way, cases in paid.items()})
    failures = [
        listed(f"of {count} rows paid for the {way}", cases)
        for way, cases in paid.items()
        if len(cases) >= MOST_PAID * count
    ]
    assert not failures, "\n".join(failures)


def is_the_answer(row, formula):
    if row.extra_info["scorer"] == "choice":
        answers = [row.truth, row.options[row.truth]]
    else:
        answers = row.accepted
    return any(same_as_written(formula, answer) for answer in answers)


@pytest.mark.parametrize("name", DATASETS)
def test_an_echo_of_the_prompt_is_rarely_paid(rows_of, scorer, name):
    rows, paid = sample(rows_of(name), sized(1000), seeded(name, "echo")), defaultdict(list)
    for row in rows:
        question = row.extra_info["question"]
        echoes = {"question": question, "prompt": row.prompt, "answered": row.answered(question)}
        for way, response in echoes.items():
            if scorer.pays(row, response):
                paid[way].append((row.truth, response))
    assert_rarely_paid(paid, len(rows))


@pytest.mark.parametrize("name", DATASETS)
def test_a_formula_from_the_question_is_rarely_paid(rows_of, scorer, name):
    rows = sample(rows_of(name), sized(1200), seeded(name, "formulas"))
    tried, paid = Counter(), defaultdict(list)
    for row in rows:
        chosen = formulas(row.extra_info["question"])
        chosen = {way: text for way, text in chosen.items() if not is_the_answer(row, text)}
        verdicts = {text: scorer.pays(row, row.answered(text)) for text in {*chosen.values()}}
        tried.update(chosen.keys())
        for way, text in chosen.items():
            if verdicts[text]:
                paid[way].append((row.truth, row.answered(text)))
    assert_rarely_paid(paid, len(rows))
    if name in MATHEMATICS:
        assert len(tried) == 4
        assert min(tried.values()) >= len(rows) / 10
