import polars as pl
import pyarrow as pa
from hypothesis import example, given
from hypothesis import strategies as st

from rlprep.pipelines.columnar.digest import measure
from rlprep.schemas.row import MESSAGE
from tests.pipelines import reference
from tests.pipelines.building import seeded

SHAPE = pa.struct([("name", pa.string()), ("index", pa.int64()), ("prompt", pa.list_(MESSAGE))])

texts = st.text("aé中😀\0", max_size=40)
messages = st.lists(st.tuples(texts, texts), max_size=3)
rows = st.lists(st.tuples(texts, st.integers(-(2**63), 2**63 - 1), messages), min_size=1)


@seeded
@given(rows)
@example([("", 0, [])])
def test_digests_agree_with_plain_python_in_any_slice(rows):
    values = pa.array(rows, SHAPE)
    expected = [reference.digest(row) for row in values.to_pylist()]
    assert measure(pl.Series(values))[0].tolist() == expected
    chunked = pl.concat([pl.Series(values)] * 2, rechunk=False)
    assert measure(chunked[1:])[0].tolist() == (expected * 2)[1:]


@seeded
@given(rows)
def test_a_size_is_never_less_than_the_uncompressed_bytes(rows):
    _, sizes = measure(pl.Series(pa.array(rows, SHAPE)))
    for row, size in zip(rows, sizes, strict=True):
        assert size >= pa.array([row], SHAPE).nbytes


def test_null_counts_as_empty():
    digests, _ = measure(pl.Series(pa.array([(None, 1, None), ("", 1, [])], SHAPE)))
    assert digests[0] == digests[1]
