"""Rows that were removed on purpose, beside the limit on invalid rows and the curation steps."""

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import GSM8K, built, indexes, refusal, rejected
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

KEPT = "question LIKE 'Keep%'"


def kept_rows(count):
    return [gsm8k_row(f"Keep {n}", n) for n in range(count)]


def test_filtered_rows_neither_count_as_invalid_nor_hide_invalid_ones(repo):
    gsm8k_repo(
        repo, train=[*gsm8k_rows(99), gsm8k_row("Bad", "?"), *kept_rows(3), gsm8k_row("Keep", "?")]
    )
    cause = "1 of 4 rows in split 'train' are invalid or unscorable, not counting 100 removed on"
    assert cause in refusal(repo, where=KEPT)
    assert len(indexes(built(repo, where=KEPT, max_invalid=0.25))) == 3


def test_a_split_that_a_filter_empties_names_the_key(repo):
    message = refusal(gsm8k_repo(repo, train=kept_rows(1), test=gsm8k_rows(2)), where=KEPT)
    assert "all 2 rows of split 'test' were rejected, 2 by 'where'.\n" in message
    assert message.endswith("\nChange the expression, or leave this split out with --split.")


@pytest.mark.parametrize(
    ("key", "share", "split"),
    [("validation_share", 1e-9, "validation"), ("validation_share", 1 - 1e-9, "train")],
)
def test_a_split_that_no_row_falls_to_names_the_share(repo, key, share, split):
    message = refusal(gsm8k_repo(repo, train=gsm8k_rows(3)), **{key: share})
    assert message.endswith(f"no row falls to split {split!r}. Change {key!r}.")


def test_a_filtered_row_is_still_a_leak_but_never_a_twin(repo):
    train = [gsm8k_row("Q", 0), gsm8k_row("Q", 1), gsm8k_row("R", "02"), gsm8k_row("R", 2)]
    test = [gsm8k_row("S", 0), gsm8k_row("T", 1)]
    gsm8k_repo(repo, train=[*train, gsm8k_row("S", 5)], test=test)
    release = built(repo, where="ground_truth NOT LIKE '0%'")
    assert [row[:2] for row in rejected(release)] == [
        (0, "filtered"),
        (2, "filtered"),
        (4, "contaminated"),
    ]


def mixed(repo, store, **keys):
    member = {"dataset": GSM8K, "from": str(repo)}
    return build(
        Recipe(name="acme/mix", mix=[member | keys, member], store=str(store)), ThreadRunner()
    )


@pytest.mark.slow
def test_a_member_that_a_filter_empties_is_named(repo, store):
    with pytest.raises(DataError, match=f"3 training rows of {GSM8K} were rejected, 3 by 'where'"):
        mixed(gsm8k_repo(repo, train=gsm8k_rows(3)), store, where=KEPT)


@pytest.mark.slow
def test_no_member_trains_on_what_another_held_out_and_filtered(repo, store):
    gsm8k_repo(repo, train=kept_rows(20) + gsm8k_rows(20))
    leaks = [
        [
            row
            for row in rejected(mixed(repo, store, test_share=0.5, **keys).release)
            if "leaks" in row[2]
        ]
        for keys in ({"where": KEPT}, {"where": "question LIKE 'What%'"})
    ]
    assert leaks[0] == leaks[1]
    assert any(row >= 20 for row, *_ in leaks[0])
