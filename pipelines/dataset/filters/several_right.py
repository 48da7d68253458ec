"""Rejects a row with several right options if its prompt asks for one.

Rewording that row alone would tell the model which rows have several.
"""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted, RowFilter
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.source import Transform


@dataclass(frozen=True)
class OneRight(RowFilter):
    treats_repeats_alike = True

    remedy: str

    def apply(self, batch: Drafted) -> Drafted:
        is_several = batch.drafts["ground_truth"].str.contains("^[A-Z]{2,}$")
        if not is_several.any():
            return batch
        fault = f"it has several right options, but the prompt asks for one: {self.remedy}"
        return batch.correct(is_several & batch.column("fault").is_null(), fault=pl.lit(fault))


def several_filter(member: Member, scratch: Path) -> RowFilter | None:
    data, source = member.data, member.source
    if not isinstance(source.transform, Transform) or source.transform.options is None:
        return None
    if data.several_right or data.instruction is not None or not source.instruction:
        return None
    if data.has_options:
        return OneRight("set `several_right: true`")
    return OneRight("give an `instruction`") if source.instruction == CHOOSE else None
