"""A first look at a dataset whose columns nobody has named yet."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rlprep.pipelines.dataset.define import hub_id
from rlprep.pipelines.dataset.member import Member, open_member
from rlprep.pipelines.dataset.verl.rows import passthrough
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.kinds.sample import Sample, cell
from rlprep.pipelines.kinds.written import LISTED, items
from rlprep.pipelines.read.repos.files import local_path
from rlprep.pipelines.read.repos.names import stem_of
from rlprep.pipelines.source import Record, Source
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.split_names import role_of, usual_splits

ROWS = 200
# An object with one of these fields is a turn, an option or an image, and not a row.
_NO_ROW = {"role", "from", "text", "bytes"}


@dataclass(frozen=True)
class Look:
    data: DatasetSpec
    name: str
    """The Hub id, or one word made from the file's name."""
    splits: tuple[str, ...]
    rows: list[Record]
    """The first rows of one split."""
    member: Member = field(repr=False)
    lone_split: str | None = None
    """The evaluation split that the name of a lone file gives it."""
    warnings: tuple[str, ...] = ()
    """What the readers noticed in the files from which `rows` came."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    @property
    def is_on_hub(self) -> bool:
        return hub_id(self.data) is not None

    @property
    def unclear_splits(self) -> list[str]:
        """The splits whose names don't tell what they are for."""
        return [name for name in self.splits if not role_of(name)]

    @property
    def is_all_training(self) -> bool:
        return self.splits == ("train",) and not self.lone_split

    @property
    def role_warnings(self) -> list[str]:
        """Rows that nothing sorts into splits are called `train`, also those of a benchmark."""
        names = (name for file in self.member.input.files for name in Path(file.path).parts[-2:])
        if not self.is_all_training or "training" in map(role_of, names):
            return []
        return [
            "All rows will be published for training, as the split 'train', though no file's name "
            "says that they are for it. For a benchmark, give the recipe "
            "`roles: {train: evaluation}`."
        ]

    def values(self, column: str) -> list[Any]:
        return [value for row in self.rows if not _is_empty(value := cell(row, column))]

    def sample(self, keys: dict[str, Any]) -> Sample:
        """The rows as a kind sees them under these recipe keys."""
        answers = self.values(keys["answer"]) if "answer" in keys else []
        return Sample(self.rows, keys, list(map(_parsed_if_list, answers)))


def _parsed_if_list(answer: object) -> object:
    if isinstance(answer, str) and re.search(LISTED, answer.strip()):
        return items(answer) or answer
    return answer


def _is_empty(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})


def look_in(data: DatasetSpec, scratch: Path) -> Look:
    """The look's member can read its files for as long as `scratch` lasts."""
    source = Source(name=hub_id(data) or _name_in(str(data.from_)), transform=passthrough)
    member = open_member(source, data, scratch)
    splits = sorted(member.splits, key=lambda split: member.role(split) != "training")
    cause = "If it isn't UTF-8, give --encoding"
    for chunk in member.chunks(scratch, splits[:1]):
        for batch in chunk.records():
            if not (rows := [row for row in batch if isinstance(row, dict) and row][:ROWS]):
                cause = next((f"In the first, {r}" for r in batch if isinstance(r, str)), cause)
                continue
            if not data.field and (key := _key_of_rows(member, rows)):
                # The one row may itself come from a list, and then the key is not the document's.
                with suppress(DataError):
                    return look_in(data.model_copy(update={"field": key}), scratch)
            warnings = tuple(dict.fromkeys(chunk.warnings))
            return Look(data, source.name, tuple(splits), rows, member, _lone_split(data), warnings)
    raise DataError(f"{data.from_} has no row that can be read. {cause}.")


def _key_of_rows(member: Member, rows: list[Record]) -> str | None:
    """Where a JSON document that was read as one row holds its one list of rows."""
    if len(rows) > 1 or not all(".json" in Path(f.path).suffixes for f in member.input.files):
        return None
    keys = [
        key
        for key, value in rows[0].items()
        if isinstance(value, list)
        and value
        and all(isinstance(each, dict) and not each.keys() & _NO_ROW for each in value)
    ]
    return keys[0] if len(keys) == 1 else None


def _lone_split(data: DatasetSpec) -> str | None:
    path = None if hub_id(data) else local_path(str(data.from_))
    if hub_id(data) or (path and not path.is_file()):
        return None
    stem = stem_of(Path(str(data.from_)).name)
    return max(usual_splits(stem), default="test") if role_of(stem) == "evaluation" else None


def _name_in(place: str) -> str:
    stem = Path(place).name.partition(".")[0]
    return re.sub(r"[^A-Za-z0-9_-]+", "-", stem).strip("-")[:100] or "dataset"
