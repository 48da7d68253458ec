import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from rlprep.pipelines.columnar.slices import bounded_slices, rows_where
from tests.pipelines.building import seeded


@seeded
@given(st.lists(st.integers(0, 12)), st.integers(1, 10))
def test_runs_are_the_longest_within_the_limit_and_leave_nothing_out(sizes, limit):
    runs = list(bounded_slices(sizes, limit))
    assert [size for run in runs for size in sizes[run]] == sizes
    assert all(sum(sizes[run]) <= limit or len(sizes[run]) == 1 for run in runs)
    assert all(sum(sizes[run.start : run.stop + 1]) > limit for run in runs[:-1])


@seeded
@given(st.lists(st.sampled_from([True, False, None])), st.sampled_from([1, 300]))
def test_rows_where_gives_what_filter_gives(wanted, times):
    rows = pl.DataFrame({"wanted": wanted * times}, {"wanted": pl.Boolean}).with_row_index()
    assert rows_where(rows, pl.col("wanted")).equals(rows.filter("wanted"))
