import re

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from rlprep.pipelines.columnar.text import without_ascii_spaces
from tests.pipelines.building import seeded

columns = st.lists(st.none() | st.text("a \b\t\n\v\f\r\x0e\x1f!\xa0é中", max_size=20), max_size=8)


@seeded
@given(columns, columns, st.integers(0, 3))
def test_spaces_go_from_a_column_however_it_is_cut(first, second, skip):
    texts = pl.concat([pl.Series(part, dtype=pl.String) for part in (first, second)])[skip:]
    expected = [text and re.sub(r"(?a)\s", "", text) for text in texts]
    assert without_ascii_spaces(texts).to_list() == expected
