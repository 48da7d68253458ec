"""The row filters that a recipe asks for, in the order in which they act."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rlprep.pipelines.dataset.filters.drop import drop_filter
from rlprep.pipelines.dataset.filters.edits import edits_filter
from rlprep.pipelines.dataset.filters.examples import examples_filter
from rlprep.pipelines.dataset.filters.several_right import several_filter
from rlprep.pipelines.dataset.filters.shuffle_options import shuffle_filter
from rlprep.pipelines.dataset.filters.where import where_filter
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import RowFilter

# Edits name rows and letters as they are published, so they follow the shuffle. The other filters
# judge a row as it was fixed.
_IN_ORDER = (
    shuffle_filter,
    edits_filter,
    where_filter,
    drop_filter,
    examples_filter,
    several_filter,
)


def filters_for(member: Member, scratch: Path) -> tuple[RowFilter, ...]:
    return tuple(found for make in _IN_ORDER if (found := make(member, scratch)))


def filter_warnings(members: Sequence[Member], tallies: Iterable[Counter[str]]) -> tuple[str, ...]:
    """The tallies are summed over all members, since those of a mix may share a table."""
    total = sum(tallies, Counter[str]())
    found = (w for member in members for each in member.filters for w in each.warnings(total))
    return tuple(dict.fromkeys(found))
