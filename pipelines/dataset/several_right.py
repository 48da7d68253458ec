"""Tells the model that several options may be right, in the rows where that holds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted, RowFilter
from rlprep.pipelines.kinds.choice import for_several
from rlprep.pipelines.source import Transform

_LIST_OF_ONE = r"""^\[\s*(?:".*"|'.*'|[0-9]+)\s*\]$"""


@dataclass(frozen=True)
class SeveralRight(RowFilter):
    label: str
    instruction: str
    answer: str | None
    """The recipe's answer column. A list there may have had more items, even if it has one."""

    def apply(self, batch: Drafted) -> Drafted:
        is_several = (batch.drafts["ground_truth"].str.len_bytes() > 1).fill_null(False)
        cells = batch.upstream.get_column(self.answer or "", default=None)
        if cells is not None and cells.dtype == pl.String:
            is_list = cells.str.contains(_LIST_OF_ONE).fill_null(False)
            if is_list.any():
                is_text = pl.col("options").list.contains(pl.lit(cells))
                is_several |= is_list & ~batch.drafts.select(is_text.fill_null(False)).to_series()
        several = int(is_several.sum())
        batch.tallies[f"several {self.label}"] += several
        batch.tallies[f"one {self.label}"] += batch.drafts["ground_truth"].count() - several
        if not several:
            return batch
        role, content = pl.element().struct["role"], pl.element().struct["content"]
        reworded = content.str.strip_suffix(self.instruction) + for_several(self.instruction)
        content = pl.when(content.str.ends_with(self.instruction)).then(reworded).otherwise(content)
        return batch.correct(
            is_several, prompt=pl.col("prompt").list.eval(pl.struct(role, content))
        )

    def warnings(self, tallies: Counter[str]) -> Iterator[str]:
        if tallies[f"several {self.label}"] and tallies[f"one {self.label}"] > 0:
            yield (
                f"In {self.label}, only the rows with several right options say that there may be "
                "several, which is a hint. To word all rows alike, set 'instruction' to: "
                f"{for_several(self.instruction)}"
            )


def several_filter(member: Member, scratch: Path) -> RowFilter | None:
    transform, instruction = member.source.transform, member.source.instruction
    if not isinstance(transform, Transform) or transform.options is None:
        return None
    # A user's own instruction stays as it is, and built-in sources have one right option.
    if not (instruction and member.data.has_options) or member.data.instruction is not None:
        return None
    return SeveralRight(member.label, instruction, member.data.answer)
