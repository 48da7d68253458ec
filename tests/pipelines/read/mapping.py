"""A recipe's rows, read and checked as a build does, but not published."""

import csv
import io
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openpyxl
import pytest

from rlprep.pipelines.dataset.open import open_dataset
from rlprep.pipelines.errors import RlprepError
from rlprep.pipelines.stages.validate import finish
from rlprep.schemas.recipe import Recipe

QA = {"question": "q", "answer": "a", "scorer": "qa"}


@dataclass(frozen=True)
class Mapped:
    question: str
    truth: str
    draft: dict[str, Any]
    fault: str | None


def mapped(place: object, *, checked: bool = True, **keys: object) -> list[Mapped]:
    """Without `checked`, only the reader's and the recipe's own faults are found."""
    location = str(place) if isinstance(place, Path) else place
    recipe = Recipe.model_validate({"name": "acme/own", "from": location, **QA, **keys})
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        member = open_dataset(recipe, recipe.name, None, Path(folder))
        for chunk in member.chunks(Path(folder), ["train"]):
            for batch in member.drafts(chunk):
                keyed = finish(member, batch, "train", "train").keys if checked else batch.drafts
                for draft, key in zip(batch.drafts.to_dicts(), keyed.to_dicts(), strict=True):
                    rows.append(
                        Mapped(draft["question"], draft["ground_truth"], draft, key.get("fault"))
                    )
    return rows


def answers(place: object, **keys: object) -> list[str]:
    """Each row's ground truth, or else its fault."""
    return [row.fault or row.truth for row in mapped(place, **keys)]


def pairs(place: object, **keys: object) -> list[tuple[str, str] | str]:
    """Each row's question and answer as read, or else why it is unreadable."""
    return [row.fault or (row.question, row.truth) for row in mapped(place, checked=False, **keys)]


def refused(place: object, **keys: object) -> str:
    with pytest.raises(RlprepError) as caught:
        mapped(place, checked=False, **keys)
    return str(caught.value).replace(str(place), "FILE")


def as_csv(rows: list[list[Any]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def saved(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_xlsx(path: Path, formats: dict[str, str] | None = None, **sheets: list[Any]) -> Path:
    """`formats` gives cells their number formats."""
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    book.save(path)
    return path
