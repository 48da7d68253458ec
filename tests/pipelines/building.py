"""Builds in this process, and what they published."""

import tempfile
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import pytest
from hypothesis import settings

from rlprep.pipelines.build import build
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.store.rejected import read_rejected
from rlprep.pipelines.store.release import Release
from rlprep.schemas.recipe import Recipe

GSM8K, AQUA, MATH = "openai/gsm8k", "openai/aqua_rat", "DigitalLearningGmbH/MATH-lighteval"

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)


def built(upstream: Path, dataset: str = GSM8K, **options: Any) -> Release:
    """Each build has a new store beside its input, so none is answered from an earlier one."""
    store = tempfile.mkdtemp(prefix="store-", dir=upstream.parent)
    recipe = Recipe(dataset=dataset, from_=str(upstream), store=store, **options)
    return build(recipe, ThreadRunner()).release


def refusal(upstream: Path, dataset: str = GSM8K, **options: Any) -> str:
    """The message of a build that must fail, with `REPO` for the input's path."""
    before = set(upstream.parent.rglob("manifest.json"))
    with pytest.raises(DataError) as caught:
        built(upstream, dataset, **options)
    assert set(upstream.parent.rglob("manifest.json")) == before
    return str(caught.value).replace(str(upstream), "REPO")


def published(release: Release, split: str = "train") -> list[dict[str, Any]]:
    return [row for file in release.files(split) for row in pq.read_table(file).to_pylist()]


def indexes(release: Release, split: str = "train") -> list[int]:
    return [row["extra_info"]["index"] for row in published(release, split)]


def rejected(release: Release, split: str = "train") -> list[tuple[Any, ...]]:
    _, rows = read_rejected(release, [split])
    return [(row["row"], row["reason"], row["detail"]) for row in rows]


def aqua_row(question: str, options: list[str], correct: str) -> dict[str, object]:
    labelled = [f"{letter}){text}" for letter, text in zip("ABCDE", options, strict=False)]
    return {"question": question, "options": labelled, "rationale": "So.", "correct": correct}
