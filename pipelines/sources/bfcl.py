"""BFCL's single-turn Python categories. Questions and accepted calls are joined by their id."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from rlprep.pipelines.errors import DataError, UsageError, first_line
from rlprep.pipelines.source import Maker, Making, Record, Source, Transform
from rlprep_verl.calls.truths import expected_calls

_CATEGORIES = ("simple", "multiple", "parallel", "parallel_multiple", "irrelevance")
_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def _schema(value: Any) -> Any:
    """JSON Schema for BFCL's, which has Python's names for types, and `any` for no type."""
    if not isinstance(value, dict):
        return value
    return {
        key: _TYPES.get(each, each) if key == "type" and isinstance(each, str) else _schema(each)
        for key, each in value.items()
        if (key, each) != ("type", "any")
    }


def _calls(truth: Any) -> str | None:
    """Null, which makes the row invalid, if its calls are missing or can't be read."""
    try:
        return json.dumps(expected_calls(truth))
    except ValueError:
        return None


def _rows(making: Making, category: str, path: str) -> Iterator[Record]:
    def read(name: str) -> list[Record]:
        return [json.loads(x) for x in making.open(name).read_bytes().splitlines() if x.strip()]

    folder, slash, name = path.rpartition("/")
    answers = [] if category == "irrelevance" else read(f"{folder}{slash}possible_answer/{name}")
    truths = {row["id"]: row["ground_truth"] for row in answers}
    for row in read(path):
        [[message]] = row["question"]
        yield {
            "id": row["id"],
            "category": category,
            "question": message["content"],
            "tools": json.dumps(list(map(_schema, row["function"]))),
            "calls": "[]" if category == "irrelevance" else _calls(truths.get(row["id"])),
        }


def _joined(making: Making) -> Iterator[tuple[str, Record]]:
    if not any("BFCL_v" in path for path in making.paths):
        return
    for category in dict.fromkeys(_CATEGORIES if "all" in making.parts else making.parts):
        if category not in _CATEGORIES:
            raise UsageError(f"BFCL has no config {category!r}. Give {', '.join(_CATEGORIES)}.")
        named = re.compile(rf"(?<!possible_answer/)BFCL_v\d_{category}(_python)?\.json$")
        if not (path := max(filter(named.search, making.paths), default=None)):
            raise DataError(f"BFCL's file for {category} is missing. Copy it, or set 'config'.")
        try:
            yield from (("test", row) for row in _rows(making, category, path))
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise DataError(
                f"Can't join {path} with its file in possible_answer/: {first_line(error)}. "
                "Give --from a whole copy of BFCL's data."
            ) from error


SOURCE = Source(
    name="gorilla-llm/Berkeley-Function-Calling-Leaderboard",
    about="Function calls, and requests that no function fits",
    config="all",
    splits={"test": "evaluation"},
    maker=Maker(_joined, license="apache-2.0"),
    columns=dict.fromkeys(("id", "category", "question", "tools", "calls"), pl.String),
    transform=Transform(
        question=pl.col("question"),
        tool_schemas=pl.col("tools"),
        ground_truth=pl.col("calls"),
        meta={"id": pl.col("id"), "category": pl.col("category")},
    ),
    scorer="tool_call",
)
