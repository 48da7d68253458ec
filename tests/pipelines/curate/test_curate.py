from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pipelines import reference
from tests.pipelines.building import AQUA, GSM8K, aqua_row, built, indexes, rejected, seeded
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows, write_parquet


class Case(NamedTuple):
    """An upstream row, and what it means. An invalid row has no answer."""

    upstream: dict
    problem: object
    answer: object
    leak: object


def plain(question, answer):
    text = reference.without_whitespace(question)
    return Case(gsm8k_row(question, answer), text, None if answer == "?" else float(answer), text)


def choice(question, options, letter):
    text, right = (
        reference.without_whitespace(question),
        dict(zip("ABC", options, strict=True)).get(letter),
    )
    return Case(aqua_row(question, options, letter), (text, *options), right, (text, right))


def verdicts(train, test):
    """Each training row's fate, by comparing it with every other row."""
    valid = [(number, row) for number, row in enumerate(train) if row.answer is not None]
    for number, row in enumerate(train):
        same = [(n, other) for n, other in valid if other.problem == row.problem]
        if row.answer is None:
            yield number, "invalid", None
        elif rivals := [n for n, other in same if other.answer != row.answer]:
            yield number, "conflict", f"train row {rivals[0]} has another answer to it"
        elif held := [n for n, other in enumerate(test) if other.leak == row.leak]:
            yield number, "contaminated", f"leaks from test row {held[0]}"
        elif same[0][0] != number:
            yield number, "duplicate", f"repeats train row {same[0][0]}"


questions = st.sampled_from(["a b", "ab", "A b", "1 2", "12", "é", "e\u0301"])
plains = st.builds(plain, questions, st.sampled_from(["1", "01", "1.0", "1", "2", "3", "?"]))
choices = st.builds(
    choice,
    st.sampled_from(["a b", "ab", "c"]),
    st.sampled_from([["1", "2", "1"], ["2", "1", "1"], ["3", "1", "2"]]),
    st.sampled_from("AACCBD"),
)


@pytest.mark.parametrize(
    ("dataset", "cases", "safe"),
    [
        (GSM8K, plains, lambda question: plain(question, "1")),
        (AQUA, choices, lambda question: choice(question, ["1", "2", "3"], "A")),
    ],
    ids=["plain", "choice"],
)
@settings(seeded, max_examples=20)
@given(data=st.data())
@pytest.mark.slow
def test_curation_agrees_with_a_naive_model(tmp_path_factory, dataset, cases, safe, data):
    # One row that always stays keeps each split from being empty.
    train = [*data.draw(st.lists(cases, min_size=6, max_size=16)), safe("train")]
    test = [*data.draw(st.lists(cases, max_size=3)), safe("test")]
    repo = tmp_path_factory.mktemp("curate") / "repo"
    for name, rows in {"train-0": train[:3], "train-1": train[3:], "test": test}.items():
        write_parquet(repo / f"{name}.parquet", [row.upstream for row in rows])

    release = built(repo, dataset, max_invalid=1)

    gone = [(n, why, None if why == "invalid" else detail) for n, why, detail in rejected(release)]
    assert gone == list(verdicts(train, test))
    assert sorted(indexes(release) + [n for n, _, _ in gone]) == list(range(len(train)))
    assert indexes(release, "test") == [n for n, row in enumerate(test) if row.answer is not None]
    for name, rows in {"train": train, "test": test}.items():
        split = release.manifest.splits[name]
        assert len(rows) == split.read == split.published + sum(split.rejected.values())


def test_one_problem_a_hundred_times_is_one_row(repo):
    release = built(gsm8k_repo(repo, train=gsm8k_rows(1) * 100))
    assert indexes(release) == [0]
    assert release.manifest.splits["train"].rejected == {"duplicate": 99}


def test_an_evaluation_split_loses_only_invalid_rows(repo):
    test = [gsm8k_row("Q", answer) for answer in (1, 1, "?", 2)]
    release = built(gsm8k_repo(repo, train=gsm8k_rows(1), test=test), max_invalid=1)
    assert indexes(release, "test") == [0, 1, 3]
    assert release.manifest.splits["test"].rejected == {"invalid": 1}


def test_publishing_only_the_training_split_still_finds_leaks(repo):
    gsm8k_repo(repo, train=gsm8k_rows(3), test=[gsm8k_row("?", "?"), *gsm8k_rows(1, start=2)])
    release = built(repo, split=["train"])
    assert list(release.manifest.splits) == ["train"]
    assert rejected(release) == [(2, "contaminated", "leaks from test row 1")]
