from pathlib import Path

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import RowFilter


def drop_filter(member: Member, scratch: Path) -> RowFilter | None:
    return None
