"""Rows that are rejected or corrected as they are read."""

from dataclasses import replace

import polars as pl
import pytest

from rlprep.pipelines.dataset.row_filter import RowFilter
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.stages import resolve
from rlprep.schemas.manifest import Reason
from tests.pipelines.building import published, rejected
from tests.pipelines.curate.mixing import dataset, outcome, sums
from tests.support.upstream import gsm8k_repo, gsm8k_row, write_jsonl

ROW_FUNCTION = """
def process_fn(example, idx):
    example.pop("level")
    return {"prompt": example["q"], "reward_model": {"ground_truth": example["a"]}}
"""


class DropAndFix(RowFilter):
    """Removes the rows whose upstream column has a value, and corrects the answer 3 to 33."""

    def __init__(self, column="level", value="easy"):
        self.column, self.condition = column, pl.col(column).is_in([value])

    @property
    def columns(self):
        return {self.column: pl.String}

    def apply(self, batch):
        details = batch.upstream.select(pl.when(self.condition).then(pl.lit("too easy")))
        batch = batch.reject(Reason.NOT_SAMPLED, details.to_series())
        return batch.correct(batch.drafts["ground_truth"] == "3", ground_truth=pl.lit("33"))


@pytest.fixture
def filtered(tmp_path, monkeypatch):
    def call(keys, row_filter=None):
        opened, filters = resolve.open_members, (row_filter or DropAndFix(),)
        monkeypatch.setattr(
            resolve, "open_members", lambda *a: [replace(m, filters=filters) for m in opened(*a)]
        )
        return outcome(tmp_path, **keys).release

    return call


def levelled(count=3):
    return [row | {"level": "hard" if n else "easy"} for n, row in enumerate(sums(0, count))]


def inputs(kind, folder):
    """A recipe's keys for three rows, and the filter that removes the first."""
    keys = dataset(folder, "sums", levelled())
    verl = [
        {"prompt": r["q"], "reward_model": {"ground_truth": r["a"]}, "level": r["level"]}
        for r in levelled()
    ]
    match kind:
        case "built-in":
            train = [gsm8k_row(row["q"], int(row["a"])) for row in levelled()]
            gsm8k_repo(folder / "repo", train=train, test=[gsm8k_row("Why?", 9)])
            keys = {"dataset": "openai/gsm8k", "from": str(folder / "repo")}
            return keys, DropAndFix("question", train[0]["question"])
        case "row function":
            (folder / "own.py").write_text(ROW_FUNCTION)
            keys = {"dataset": str(folder / "own.py"), "from": keys["from"], "scorer": "number"}
        case "verl file":
            keys = {"from": str(write_jsonl(folder / "train.jsonl", verl)), "scorer": "number"}
        case "release":
            store = str(folder / "store")
            outcome(folder, **dataset(folder, "sums", levelled(), store=store))
            first_row = DropAndFix("ability")
            first_row.condition = pl.col("ability").is_first_distinct()
            return {"dataset": "acme/sums@latest", "store": store}, first_row
        case "mix":
            keys = {"mix": [keys]}
    return keys, DropAndFix()


@pytest.mark.parametrize(
    "kind", ["built-in", "recipe", "row function", "verl file", "release", "mix"]
)
def test_every_kind_of_input_is_filtered_and_corrected(filtered, tmp_path, kind):
    release = filtered(*inputs(kind, tmp_path))
    assert rejected(release) == [(0, "not_sampled", "too easy")]
    assert sorted(row["reward_model"]["ground_truth"] for row in published(release)) == ["2", "33"]
    assert release.manifest.splits["train"].read == 3


def test_a_broken_row_that_is_removed_on_purpose_is_not_invalid(filtered, tmp_path):
    rows = [row | {"a": f"#### {row['a']}"} if n else row for n, row in enumerate(levelled())]
    release = filtered(dataset(tmp_path, "sums", rows, answer_after="####", max_invalid=0))
    assert rejected(release) == [(0, "not_sampled", "too easy")]


def test_a_filter_does_not_hide_a_row_that_could_not_be_read(filtered, tmp_path):
    keys, greedy = dataset(tmp_path, "sums", levelled()), DropAndFix()
    greedy.condition = pl.col("level").ne_missing("hard")
    with (tmp_path / "sums" / "train.jsonl").open("a") as file:
        file.write("{broken\n")
    with pytest.raises(DataError, match=r"(?s)1 of 4 rows.*row 3: the line is not JSON"):
        filtered(keys, greedy)


def test_a_removed_evaluation_row_still_shows_a_leak(filtered, tmp_path):
    test = [levelled()[1] | {"level": "easy"}, sums(50, 1)[0] | {"level": "hard"}]
    release = filtered(dataset(tmp_path, "sums", levelled(), test=test))
    assert [reason for _, reason, _ in rejected(release)] == ["not_sampled", "contaminated"]


def test_a_corrected_row_is_identified_and_validated_as_corrected(filtered, tmp_path):
    rows = [*levelled(), levelled()[2] | {"a": "33"}]
    release = filtered(dataset(tmp_path, "sums", rows))
    assert [reason for _, reason, _ in rejected(release)] == ["not_sampled", "duplicate"]
