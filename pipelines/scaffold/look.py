"""A first look at a dataset whose columns nobody has named yet."""

import re
from dataclasses import dataclass
from pathlib import Path

from rlprep.pipelines.dataset.define import hub_id
from rlprep.pipelines.dataset.member import open_member
from rlprep.pipelines.dataset.verl_rows import passthrough
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.source import Record, Source
from rlprep.pipelines.staging import scratch_folder
from rlprep.schemas.dataset_spec import DatasetSpec

_ROWS = 200


@dataclass(frozen=True)
class Look:
    data: DatasetSpec
    name: str
    """The Hub id, or one word made from the file's name."""
    splits: tuple[str, ...]
    rows: list[Record]
    """The first rows of one split."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    @property
    def is_on_hub(self) -> bool:
        return hub_id(self.data) is not None


def look_at(data: DatasetSpec) -> Look:
    source = Source(name=hub_id(data) or _name_in(str(data.from_)), transform=passthrough)
    with scratch_folder() as scratch:
        member = open_member(source, data, scratch)
        splits = sorted(member.splits, key=lambda split: member.role(split) != "training")
        for chunk in member.chunks(scratch, splits[:1]):
            for batch in chunk.records():
                if rows := [row for row in batch if isinstance(row, dict) and row][:_ROWS]:
                    return Look(data, source.name, tuple(splits), rows)
    raise DataError(
        f"{data.from_} has no row that can be read. If it isn't UTF-8, give --encoding."
    )


def _name_in(place: str) -> str:
    stem = Path(place).name.partition(".")[0]
    return re.sub(r"[^A-Za-z0-9_-]+", "-", stem).strip("-")[:100] or "dataset"
