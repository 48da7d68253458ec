"""Open questions, whose responses a model judges against a reference answer or a rubric."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from rlprep.pipelines.kinds.base import Kind


class Judged(Kind):
    name = "judge"
    reads_structures = True
    calls_model = True
    training_note = (
        "The judge scorer asks a model. On every node, set RLPREP_JUDGE_ENDPOINT and "
        "RLPREP_JUDGE_MODEL, and RLPREP_JUDGE_API_KEY if the server needs a key."
    )

    @property
    def instruction(self) -> None:
        return None

    def from_structure(self, truth: Mapping[str, Any] | list[Any]) -> tuple[object, object]:
        return truth, None

    def scores_alike(self, reference: pl.Expr, asked: str) -> pl.Expr:
        return reference.str.contains(r"[A-Za-z0-9]")

    def why_unscorable(self, data_source: str, meta: str, reference: str) -> str | None:
        return self.why_refused(data_source, meta, reference)


KIND = Judged()
