"""Puts each choice's options in an order that the seed and the row's own text decide."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from operator import add
from pathlib import Path

import polars as pl

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted, RowFilter
from rlprep.pipelines.kinds.option_order import shuffled
from rlprep.pipelines.read.formats.values import as_json, spelled
from rlprep.pipelines.rows.dialogue import last_user
from rlprep.pipelines.source import Record
from rlprep.schemas.choice import LETTERS

_CHANGED = ("options", "ground_truth", "prompt", "meta", "solution")
_LABEL = r"([\s,;]{0,9}[(\[*]{0,3}\b(?i:X)[)\].:*\uff09\uff0e\u3001]+ *)"
_STUCK = "shuffle_options.stuck"


@dataclass(frozen=True)
class ShuffleOptions(RowFilter):
    seed: int
    has_order: bool
    """False if upstream keeps the right option apart, so that no text can cite a letter."""

    def apply(self, batch: Drafted) -> Drafted:
        if "options" not in batch.drafts.columns:
            return batch
        drafts = batch.drafts.drop("images", strict=False)
        rows = [row | self._changes(row, batch.tallies) for row in drafts.iter_rows(named=True)]
        new = {k: pl.Series([row[k] for row in rows], dtype=drafts.schema[k]) for k in _CHANGED}
        return batch.correct(drafts["options"].is_not_null(), **{k: pl.lit(new[k]) for k in new})

    def _changes(self, row: Record, tallies: Counter[str]) -> Record:
        options, truth = row["options"] or [], row["ground_truth"] or ""
        letters = LETTERS[: len(options)]
        is_whole = all((*options, truth, row["question"], row["prompt"], row["meta"]))
        if not is_whole or len(options) > len(LETTERS) or not set(truth) <= set(letters):
            return {}  # It is rejected later.
        order = shuffled(row["question"], options, self.seed, has_order=self.has_order)
        if order == sorted(order):
            return {}
        moved = [options[place] for place in order]
        prompt = _reworded(row["prompt"], options, moved)
        # A tool may hold its own copy of the letter.
        if prompt is None or row.get("tools_kwargs") not in (None, "{}"):
            tallies[_STUCK] += 1
            return {}
        new_truth = "".join(sorted(LETTERS[order.index(LETTERS.index(old))] for old in truth))
        solution = row["solution"] or ""
        names_letter = rf"(?<![A-Za-z])[{letters}]+(?![A-Za-z])|(?i:\b[{letters}](?:\)|\W*$))"
        if re.search(names_letter, solution):
            solution = new_truth if solution == truth else ""
        meta = as_json(spelled.decode(row["meta"]) | {"options": moved}, "meta")
        return dict(zip(_CHANGED, (moved, new_truth, prompt, meta, solution), strict=True))

    def warnings(self, tallies: Counter[str]) -> Iterator[str]:
        if count := tallies[_STUCK]:
            yield (
                f"'shuffle_options' left {count:,} of the rows as they were, since they have tools "
                "or their prompts don't list the options by letter. Map the columns with 'options'."
            )


def _reworded(prompt: list[Record], old: list[str], new: list[str]) -> list[Record] | None:
    """The prompt with other texts after the labels of the options that the user last listed."""
    if (place := last_user(prompt)) is None:
        return None
    content = prompt[place]["content"] or ""
    labels = [f"\n{letter}) " for letter in LETTERS[: len(old)]]
    # Most prompts are our own, and compiling a pattern for each row is slow.
    before, found, after = content.rpartition("".join(map(add, labels, old)))
    if not found:
        items = (
            _LABEL.replace("X", letter) + re.escape(text)
            for letter, text in zip(LETTERS, old, strict=False)
        )
        if len(lists := list(re.finditer("".join(items) + r"(?!\w)", content))) != 1:
            return None
        before, after = content[: lists[0].start()], content[lists[0].end() :]
        labels = list(lists[0].groups())
    content = before + "".join(map(add, labels, new)) + after
    return [*prompt[:place], prompt[place] | {"content": content}, *prompt[place + 1 :]]


def shuffle_filter(member: Member, scratch: Path) -> RowFilter | None:
    data, is_asked = member.data, member.source.shuffle_options
    if not (is_asked or data.shuffle_options):
        return None
    return ShuffleOptions(data.seed, has_order=not (is_asked or data.answer in data.options))
