import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats import parquet
from rlprep.pipelines.read.formats.batch import BATCH_BYTES
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.support.upstream import gsm8k_rows, write_parquet


def test_large_rows_that_the_file_stores_once_still_come_in_bounded_batches(tmp_path):
    row_bytes = 500_000
    path = write_parquet(tmp_path / "train.parquet", [{"text": "x" * row_bytes}] * 200)
    columns = {"text": pl.String}
    (span,) = parquet.cut(path, columns)
    heights = [batch.rows.height for batch in parquet.read(path, span, columns)]
    assert sum(heights) == 200
    assert max(heights) * row_bytes <= 1.5 * BATCH_BYTES


def test_a_copy_that_lacks_a_shard_is_refused(tmp_path):
    for number in 0, 2:
        write_parquet(tmp_path / f"in/train-0000{number}-of-00003.parquet", gsm8k_rows(2, number))
    recipe = Recipe(dataset="openai/gsm8k", from_=str(tmp_path / "in"), store=str(tmp_path / "out"))
    with pytest.raises(DataError, match=r"has only 2 of the 3 files train-\*-of-00003"):
        build(recipe, ThreadRunner())


def test_large_rows_after_small_ones_still_come_in_bounded_batches(tmp_path):
    rows = [{"text": "x"}] * 4000 + [{"text": "x" * 200_000}] * 300
    path, columns = write_parquet(tmp_path / "train.parquet", rows), {"text": pl.String}
    batches = (b for span in parquet.cut(path, columns) for b in parquet.read(path, span, columns))
    sizes = [batch.rows["text"].str.len_bytes().sum() for batch in batches]
    assert sum(sizes) == 4000 + 300 * 200_000
    assert max(sizes) <= 1.5 * BATCH_BYTES


@pytest.mark.parametrize(
    ("last", "keys", "is_long"),
    [
        ("x", {}, True),
        ("x", {"use_dictionary": False}, True),
        ("x" * 200_000, {}, False),
        ("x", {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}, False),
    ],
    ids=["dictionary", "plain", "large value", "shared prefixes"],
)
def test_reads_are_long_only_where_no_value_can_be_large(tmp_path, last, keys, is_long):
    path = tmp_path / "train.parquet"
    pq.write_table(pa.table({"text": ["x"] * 60_000 + [last] * 2}), path, **keys)
    (span,) = parquet.cut(path, {"text": pl.String})
    sizes = [len(piece) for piece in parquet._pieces(path, pq.ParquetFile(path), span, ["text"])]
    assert sum(sizes) == 60_002
    assert (max(sizes) > 128) == is_long
