"""The limits on comparing questions and on repeating rows."""

import random
import re

import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.likeness.edits import is_typo
from tests.pipelines.building import rejected
from tests.pipelines.curate.mixing import dataset, mixed, outcome, shares, sums
from tests.support.upstream import write_jsonl


def story(words, seed=0):
    dice = random.Random(seed)
    return [f"{''.join(dice.choices('bcdfghk', k=4))}o" for _ in range(words)]


def asked(words):
    return {"q": f"Add 2 + 3 in {' '.join(words)}?", "a": "5"}


def reworded(words):
    return [*words[:50], "indeed", *words[50:]]


def exam(folder, row):
    return str(write_jsonl(folder / "exam.yaml", [dataset(folder, "exam", [row])]))


def test_long_near_duplicates_are_refused_with_the_value_that_allows_them(tmp_path):
    words = story(11_000)
    keys = dataset(tmp_path, "long", [asked(words), asked(reworded(words))], near_dedup=True)
    with pytest.raises(
        DataError, match=r"train row 1 resembles train row 0.*'max_compared_chars'"
    ) as caught:
        outcome(tmp_path, **keys)
    chars = int(re.findall(r"count as ([\d,]+)", str(caught.value))[0].replace(",", ""))
    release = outcome(tmp_path, **keys, max_compared_chars=chars).release
    assert rejected(release) == [(1, "near_duplicate", "nearly repeats train row 0")]


def test_a_row_that_is_too_long_to_compare_does_not_pass_decontamination(tmp_path):
    words = story(100)
    rows = [*sums(0, 2), asked(reworded(words))]
    keys = dataset(tmp_path, "long", rows, decontaminate=exam(tmp_path, asked(words)))
    with pytest.raises(
        DataError, match=r"train row 2 resembles acme/exam train row 0.*limit is 400"
    ):
        outcome(tmp_path, **keys, max_compared_chars=400)
    assert [row[:2] for row in rejected(outcome(tmp_path, **keys).release)] == [(2, "contaminated")]


def test_long_rows_that_need_no_alignment_are_not_refused(tmp_path):
    known, other = asked(story(100)), asked(story(100, seed=1))
    rows = [known, other, other | {"q": other["q"].upper()}, asked(story(100, seed=2))]
    keys = dataset(tmp_path, "long", rows, decontaminate=exam(tmp_path, known), near_dedup=True)
    release = outcome(tmp_path, **keys, max_compared_chars=10).release
    assert [row[:2] for row in rejected(release)] == [(0, "contaminated"), (2, "near_duplicate")]


def test_endless_words_are_compared_in_linear_time():
    word = "ab" * 1_000_000
    assert not is_typo(f"x{word}y", f"y{word}x")
    assert is_typo(f"{word}xy{word}", f"{word}yx{word}")


@pytest.mark.parametrize(
    ("member", "keys"),
    [
        ({"rows": 10**10}, {}),
        ({}, {"rows": 10**30}),
        ({"rows": 7}, {"max_repeats": 2}),
    ],
)
def test_too_many_repeats_are_refused(tmp_path, member, keys):
    with pytest.raises(DataError, match=r"A row would appear [\d,]+ times.*raise 'max_repeats'"):
        mixed(tmp_path, dataset(tmp_path, "a", sums(0, 3), repeat=True, **member), **keys)


def test_weights_cannot_repeat_a_member_without_end(tmp_path):
    small = dataset(tmp_path, "a", sums(0, 3), repeat=True, weight=1e-12)
    with pytest.raises(DataError, match="'max_repeats'"):
        mixed(tmp_path, small, dataset(tmp_path, "b", sums(9, 3), repeat=True, weight=1))


def test_a_raised_limit_still_cannot_overfill_a_split(tmp_path):
    with pytest.raises(DataError, match="a split can hold"):
        mixed(
            tmp_path,
            dataset(tmp_path, "a", sums(0, 3), repeat=True),
            rows=10**10,
            max_repeats=10**10,
        )


@pytest.mark.parametrize("keys", [{"rows": 2048}, {"rows": 2, "max_repeats": 2}])
def test_one_row_may_be_repeated_up_to_the_limit(tmp_path, keys):
    release = mixed(tmp_path, dataset(tmp_path, "a", sums(0, 1), repeat=True), **keys)
    assert shares(release).total() == keys["rows"]
