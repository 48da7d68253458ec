import polars as pl
import pyarrow as pa
import pytest

from rlprep.pipelines.columnar.repeated import row_hashes

DISTINCT = {
    "texts": ["", None, "a", "A", "a ", "x" * 40, "x" * 39 + "y"],
    "floats": [0.0, -0.0, None, float("nan"), 1.0, 1.0000000000000002],
    "lists": [None, [], [None], [""], ["a", "b"], ["b", "a"], ["ab"], ["a", "b", None]],
    "nested lists": [None, [], [[]], [None], [[1], [2]], [[1, 2]], [[1, 2], []], [[], [1, 2]]],
    "structs": [None, {"a": None, "b": None}, {"a": "x", "b": None}, {"a": None, "b": "x"}],
    "messages": [[{"role": "a", "content": "b"}], [{"role": "b", "content": "a"}], [None], []],
}


@pytest.mark.parametrize("values", DISTINCT.values(), ids=DISTINCT)
def test_rows_have_one_hash_only_if_they_are_equal(values):
    rows = pl.DataFrame(pa.table({"value": values}))
    hashes = row_hashes(rows, 0).to_list()
    assert len(set(hashes)) == len(values)
    assert row_hashes(pl.concat([rows.reverse(), rows])[1:], 0).to_list() == [
        *hashes[-2::-1],
        *hashes,
    ]


def test_a_value_counts_with_its_column_and_the_salt():
    rows = pl.DataFrame({"a": ["x", "y", "x", "y"], "b": ["y", "x", "x", "y"]})
    assert len({*row_hashes(rows, 0), *row_hashes(rows, 1)}) == 8
