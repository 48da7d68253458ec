"""`rlprep diff`."""

from tests.support.stores import GSM8K
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows


def counts(diff, split="train"):
    return [diff["splits"][split][kind] for kind in ("added", "removed", "changed", "unchanged")]


def test_rows_that_only_shifted_are_unchanged_and_the_input_file_is_named(operator):
    rows = gsm8k_rows(6)
    operator.build(rows)
    operator.build([gsm8k_row(rows[1]["question"], 99), *rows[2:], *gsm8k_rows(2, start=50)])
    diff = operator.json("diff", GSM8K)
    assert (counts(diff), counts(diff, "test")) == ([2, 1, 1, 4], [0, 0, 0, 2])
    assert [cause["what"] for cause in diff["causes"]] == [
        f"input {GSM8K} file main/train-00000-of-00001.parquet"
    ]
    assert "changed train 0  [2 -> 99] What is 1 plus 1?" in operator("diff", GSM8K).stdout


def test_a_reworded_question_is_a_change_and_cannot_drive_the_terminal(operator):
    operator.build(3)
    operator.build([*gsm8k_rows(2), gsm8k_row("Add\x1b[2J 2 and 1.", 3)])
    assert counts(operator.json("diff", GSM8K)) == [0, 0, 1, 2]
    assert "Add\\x1b[2J 2 and 1." in operator("diff", GSM8K).stdout


def test_a_dropped_split_and_the_settings_behind_it_are_named(operator):
    before = operator.build(6, "--max-invalid", "0")["version"]
    after = operator.build(6, "--split", "train")["version"]
    diff = operator.json("diff", f"{GSM8K}@{before}", f"{GSM8K}@{after}")
    assert counts(diff, "test") == [0, 2, 0, 0]
    assert diff["causes"] == [
        {"what": "setting split", "before": [], "after": ["train"]},
        {"what": "setting max_invalid", "before": 0, "after": 0.05},
    ]


def test_each_copy_of_an_evaluation_row_counts(operator):
    for copies in 1, 3:
        gsm8k_repo(operator.copy, train=gsm8k_rows(3), test=gsm8k_rows(1, start=9) * copies)
        operator("build", GSM8K, "--from", operator.copy)
    assert counts(operator.json("diff", GSM8K), "test") == [2, 0, 0, 1]


def test_after_a_rollback_it_shows_what_was_undone(operator):
    operator.versions(6, 7)
    operator("rollback", GSM8K)
    assert counts(operator.json("diff", GSM8K)) == [0, 1, 0, 6]
