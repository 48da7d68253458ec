import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlprep.pipelines.rows.code_layout import CODE_CLUE, MAY_HOLD_CODE
from rlprep.schemas.rare_patterns import contains_rare
from rlprep.schemas.text_damage import LOST_BACKSLASH, LOST_BACKSLASH_CLUE
from tests.pipelines.building import seeded


@pytest.mark.parametrize(
    ("clue", "pattern"),
    [(CODE_CLUE, MAY_HOLD_CODE), (LOST_BACKSLASH_CLUE, LOST_BACKSLASH)],
    ids=["code", "lost backslash"],
)
@seeded
@given(data=st.data())
def test_a_clue_hides_no_match(clue, pattern, data):
    matches = st.from_regex(pattern.replace(r"(?-u:\b)", ""), fullmatch=True)
    texts = pl.Series([*data.draw(st.lists(matches, min_size=4, max_size=4)), None, "'.\t", ""])
    assert contains_rare(texts, clue, pattern).equals(texts.str.contains(pattern))
