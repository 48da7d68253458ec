"""An upstream that keeps changing. Each row names its edition, so a reader can tell a mixture."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.stores import GSM8K
from tests.support.upstream import gsm8k_repo, gsm8k_row

_ROWS = {"train": 24, "test": 3}


def questions(edition: int, split: str) -> list[str]:
    # Only training rows change, so that an edit is one atomic rename.
    label = f"Edition {edition:06}" if split == "train" else "Test"
    return [f"{label}: what is {n} plus 1?" for n in range(_ROWS[split])]


def edition_of(train: Sequence[str]) -> int:
    return int(re.findall(r"\d+", train[0])[0])


def _rows(edition: int, split: str) -> list:
    rows = [gsm8k_row(text, n + 1) for n, text in enumerate(questions(edition, split))]
    return rows + rows[:1] if split == "train" else rows


class Upstream:
    """GSM8K's repository, in the folder of a Hub stand-in."""

    def __init__(self, hub_root: Path) -> None:
        self.repo, self._draft = hub_root / GSM8K, hub_root / "draft.parquet"
        self._numbers = count()
        self.edition = self._write(self.repo)

    def draft(self) -> tuple[Path, Path]:
        """The next edition, as the rename that brings it out. Every draft has the same size."""
        self.edition = next(self._numbers)
        rows = pa.Table.from_pylist(_rows(self.edition, "train"))
        pq.write_table(rows, self._draft, compression="none")
        return self._draft, self.repo / "main" / "train-00000-of-00001.parquet"

    def edit(self) -> None:
        Path.replace(*self.draft())

    def branch(self, name: str) -> str:
        """A revision that holds a new edition."""
        self._write(self.repo / ".standin" / "refs" / "edit" / name)
        return f"refs/edit/{name}"

    def _write(self, folder: Path) -> int:
        edition = next(self._numbers)
        gsm8k_repo(folder, **{split: _rows(edition, split) for split in _ROWS})
        return edition
