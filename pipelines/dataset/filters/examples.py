"""Puts worked examples before each problem, as earlier turns that are worded like it."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
from pydantic import JsonValue

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted, RowFilter
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.prompts import DAPO_CLOSING, DAPO_OPENING, asked_format
from rlprep.pipelines.read.chunks import fetch, numbered_chunks
from rlprep.pipelines.read.formats.options import ReadOptions
from rlprep.pipelines.read.repos.files import Files, local_path
from rlprep.pipelines.rows.examples import TURN, with_questions, without_examples
from rlprep.pipelines.rows.wording import facts
from rlprep.pipelines.source import Transform
from rlprep.pipelines.unfit.detect import has_images
from rlprep.schemas.manifest import InputFile
from rlprep.schemas.shaping import Example

_MAX_CHARS = 1 << 16
_COLUMNS = dict.fromkeys(("question", "response"), pl.String)
_MEDIA_TAG = r"<(image|video|audio)>"
_UP_TO_LAST_OPTION = r"(?s)^.*\n\(?[A-Z][).:][^\n]*"
_ROLE, _CONTENT = pl.element().struct["role"], pl.element().struct["content"]


@dataclass(frozen=True)
class Examples(RowFilter):
    """These replace any examples that the rows have from an earlier build."""

    examples: tuple[Example, ...]
    instruction: str | None
    """What follows each problem, or None if the rows bring their own prompts."""

    def pinned(self) -> JsonValue:
        return [[example.question, example.response] for example in self.examples]

    def apply(self, batch: Drafted) -> Drafted:
        own = without_examples(batch.drafts["prompt"], batch.drafts["meta"])
        asked = own.list.filter(_ROLE == "user").list.last().struct["content"]
        before, after = map(pl.lit, self._wording(batch, asked))
        with_images = has_images(batch.drafts)

        def turn(role: str, text: pl.Expr) -> pl.Expr:
            # Beside images verl takes each tag for a placeholder, and an example brings no image.
            untagged = text.str.replace_all(_MEDIA_TAG, "[${1}]")
            return pl.struct(
                role=pl.lit(role), content=pl.when(with_images).then(untagged).otherwise(text)
            )

        turns = []
        for example in self.examples:
            question = pl.lit(example.question).str.strip_prefix(before).str.strip_suffix(after)
            turns += [
                turn("user", before + question + after),
                turn("assistant", pl.lit(example.response)),
            ]
        opening, rest = (pl.lit(own.list.filter(part)) for part in (TURN == 0, TURN > 0))
        return batch.correct(
            asked.is_not_null(),
            prompt=pl.concat_list(opening, *turns, rest),
            meta=with_questions(pl.col("meta"), [example.question for example in self.examples]),
        )

    def _wording(self, batch: Drafted, asked: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The text that stands before and after each row's problem in its last user message."""
        has_options = pl.lit(batch.column("options").is_not_null())
        rows = batch.drafts.select("question", asked=asked)
        if self.instruction is not None:
            gap = pl.when(has_options).then(pl.lit("\n\n")).otherwise(pl.lit(" "))
            after = gap + self.instruction if self.instruction else pl.lit("")
            rows = rows.with_columns(before=pl.lit(""), after=after)
            return rows["before"], rows["after"]
        parts = pl.col("asked").str.splitn(pl.col("question"), 2).struct
        before, after = pl.when(parts[1].is_not_null()).then(parts[0]), parts[1]
        after = (
            pl.when(has_options).then(after.str.replace(_UP_TO_LAST_OPTION, "")).otherwise(after)
        )
        # A question that was mended, as some of DAPO's are, is not in its message.
        rows = rows.select(
            before=before.fill_null(pl.col("asked").str.extract(DAPO_OPENING, 0)),
            after=after.fill_null(pl.col("asked").str.extract(f"{DAPO_CLOSING}$", 0)),
        )
        rows = rows.select(pl.all().str.replace_all(_MEDIA_TAG, "").fill_null(""))
        # An opening that states facts, such as a passage, belongs to the row's own problem.
        stating = [
            text for text in rows["before"].unique() if facts(text) and not asked_format(text)
        ]
        return rows["before"].set(rows["before"].is_in(stating), ""), rows["after"]


def examples_filter(member: Member, scratch: Path) -> RowFilter | None:
    if (given := member.data.examples) is None:
        return None
    examples = _read(given, scratch) if isinstance(given, str) else given
    _check_size(sum(len(example.question) + len(example.response) for example in examples))
    transform = member.source.transform
    is_worded_here = isinstance(transform, Transform) and transform.messages is None
    return Examples(examples, (member.source.instruction or "") if is_worded_here else None)


def _check_size(chars: int) -> None:
    if chars > _MAX_CHARS:
        raise UsageError(
            f"'examples' has over {_MAX_CHARS:,} characters, which every prompt would repeat. "
            "Give fewer or shorter ones."
        )


def _read(place: str, scratch: Path) -> tuple[Example, ...]:
    if (path := local_path(place)) and not path.is_file():
        raise DataError(f"{path}, which the key 'examples' names, is not a file. Check the path.")
    repo, reading = Files({"examples": place}, scratch), ReadOptions(_COLUMNS)
    files = (
        InputFile(path=p, split="examples", bytes=n, sha256=repo.sha256(p))
        for p, n in repo.sizes.items()
    )
    chunks = numbered_chunks(fetch(repo, file, reading, scratch) for file in files)
    examples, chars = list[Example](), 0
    for batch in (batch for chunk in chunks for batch in chunk.batches(_COLUMNS)):
        for number, row in enumerate(batch.rows.iter_rows(named=True)):
            fault = None if batch.faults is None else batch.faults[number]
            if fault or not all(text and text.strip() for text in row.values()):
                cause = fault or "it needs a question and a response"
                raise DataError(f"Mend or remove example {len(examples) + 1} in {place}: {cause}.")
            examples.append(Example(**row))
            _check_size(chars := chars + sum(map(len, row.values())))
    if not examples:
        raise DataError(f"{place} has no examples. Add some, or leave out 'examples'.")
    return tuple(examples)
