"""`latest` stays when too many of its problems would get another answer."""

from pathlib import Path

import pytest

from rlprep.api.building import publish
from rlprep.pipelines.releases import changed_answers
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.support.stores import GSM8K
from tests.support.upstream import gsm8k_row, gsm8k_rows, write_jsonl

pytestmark = pytest.mark.slow


def sums(numbers, answer=lambda n: n + 1):
    return [{"q": f"What is {n} plus 1?", "a": str(answer(n))} for n in numbers]


def colours(options, letter):
    return [{"q": f"What colour is box {n}?", "a": letter, "o": options} for n in range(4)]


@pytest.fixture
def build(tmp_path, store):
    def built(train, test=(), **keys):
        for split, rows in ("train", train), ("test", test):
            if rows:
                write_jsonl(tmp_path / "quiz" / f"{split}.jsonl", rows)
        own = {"name": "acme/quiz", "question": "q", "answer": "a", "scorer": "number"}
        recipe = Recipe(from_=str(tmp_path / "quiz"), store=str(store), **(own | keys))
        return publish(recipe, ThreadRunner()).summary

    return built


def test_replaced_labels_are_held_back_on_every_run_until_promoted_by_hand(operator):
    (good,) = operator.versions(6)
    zeros = [gsm8k_row(row["question"], 0) for row in gsm8k_rows(6)]
    for status in "published", "unchanged":
        held = operator.build(zeros)
        assert (held["status"], held["promoted"], operator.latest) == (status, False, good)
        bad = f"{GSM8K}@{held['version']}"
        assert held["warnings"][-1] == (
            "Not promoted: 6 of the 8 problems that both versions hold have another answer, which "
            "is over `max_changed` (0.5). For example: "
            + "; ".join(f"\"What is {n} plus 1?\" was '{n + 1}' and is '0'" for n in range(3))
            + f". To see more: `rlprep diff {GSM8K}@{good} {bad}`. `latest` stays at {good}. "
            f"To move it anyway: rlprep tag {bad} latest"
        )
    operator("tag", bad, "latest")
    assert operator.build(zeros)["promoted"]


def test_the_share_is_of_shared_problems_and_may_be_reached(build):
    build(sums(range(4)))
    one_of_four = sums(range(4), lambda n: n and n + 1) + sums(range(50, 60))
    assert not build(one_of_four, max_changed=0.24).promoted
    assert build(one_of_four, max_changed=0.25).promoted


def test_a_subset_that_is_held_back_for_its_size_tells_of_its_changed_answers_too(build):
    build(sums(range(10)))
    warning = build(sums(range(10), lambda n: n + 2), limit=3).warnings[-1]
    assert "it has 3 rows, under half of 10, because its recipe leaves out 7 more" in warning
    assert ". Also, 3 of the 3 problems that both versions hold have another answer" in warning


def test_problems_are_followed_across_splits_and_shards(build):
    build(sums(range(10)), sums(range(10, 20)), shard_bytes=1024)
    swapped = build(sums(range(10, 20), lambda n: -n), sums(range(10), lambda n: n + 1 + (n > 7)))
    assert "12 of the 20 problems" in swapped.warnings[-1]
    assert "\"What is 12 plus 1?\" was '13' and is '-12'" in swapped.warnings[-1]


def test_other_problems_and_other_spellings_are_no_change(build):
    build(sums(range(4)))
    assert build(sums(range(4), lambda n: f"{n + 1}.0"), max_changed=0).promoted
    assert build(sums(range(4, 8)), max_changed=0).promoted


def test_a_choice_is_compared_by_its_right_text(build):
    keys = {"scorer": "choice", "options": ["o"]}
    build(colours(["red", "blue"], "A"), **keys)
    assert build(colours(["blue", "red"], "B"), max_changed=0, **keys).promoted
    held = build(colours(["red", "blue"], "B"), **keys)
    assert not held.promoted
    assert "was 'red' and is 'blue'" in held.warnings[-1]


def test_no_shard_is_read_without_another_latest_and_no_question_for_added_rows(build, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(changed_answers, "row_groups")
        assert build(sums(range(4))).promoted
        assert build(sums(range(4))).promoted
        assert build(sums(range(5)), max_changed=1).promoted
    monkeypatch.delattr(changed_answers, "_identities")
    assert build(sums(range(1, 20))).promoted


def test_a_sound_version_replaces_a_damaged_latest(build):
    Path(build(sums(range(4))).train_files[0]).unlink()
    healed = build(sums(range(5)))
    assert healed.promoted
    assert healed.warnings[-1].startswith("`max_changed` could not be checked. acme/quiz@")


def test_a_recipe_that_halves_the_rows_is_told_to_take_another_name(build):
    build(sums(range(10)))
    part = build(sums(range(10)), limit=3)
    assert not part.promoted
    assert "under half of 10, because its recipe leaves out 7 more" in part.warnings[-1]
    assert "--name" in part.warnings[-1]
