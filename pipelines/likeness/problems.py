"""Turns draft rows into `Problem`s, the normalized form in which they are compared."""

import re
from dataclasses import dataclass
from functools import cached_property

import polars as pl
from polars_hash import NonCryptographicHashingNameSpace as Hash

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.likeness.spelling import normalized, omitted_digits, tokens
from rlprep.pipelines.likeness.words import PUNCTUATION, is_content, is_maths, is_number
from rlprep.pipelines.rows.identity import canonical_answers
from rlprep.schemas.choice import option_under

# One mathematical token alone may be a year or a name.
MIN_MATHS = 2

_REFERS_TO_OPTIONS = frozenset(("following", "these", "statement", "statements", "below", "列"))
_COMBINES_OPTIONS = re.compile(
    r".*of(?:theabove|these|them).*|(?:both|neither).*|none|all|(?:only|and|[iv])+|[a-e]and[a-e]"
)


@dataclass(frozen=True)
class Problem:
    text: str
    """The question, as `spelling.normalized` returns it."""
    tokens: list[str]
    answer: str
    """The normalized answer. For a multiple-choice question, it is the right option's text."""
    options: frozenset[str]
    drawing: str | None
    """The digits of the Asymptote drawing, if the question has one."""
    answer_form: str | None
    """The numbers in a sentence such as `Give your answer in base 8`."""
    images: int
    truth: str | None
    """The answer as it was written."""

    @cached_property
    def words(self) -> list[str]:
        """The tokens without punctuation."""
        return [token for token in self.tokens if token not in PUNCTUATION]

    @cached_property
    def content(self) -> list[str]:
        return list(filter(is_content, self.tokens))

    @cached_property
    def numbers(self) -> list[str]:
        return list(filter(is_number, self.tokens))

    @cached_property
    def has_maths(self) -> bool:
        return sum(map(is_maths, self.tokens)) >= MIN_MATHS

    @property
    def is_calculation(self) -> bool:
        """Whether it has mathematics and a numeric answer, so that names in it don't matter.

        In any other problem, a single word may be what the question is about.
        """
        return self.has_maths and any(map(str.isdigit, self.answer))

    def has_the_answer_of(self, other: "Problem") -> bool:
        return bool(self.answer) and self.answer == other.answer

    def has_the_figures_of(self, other: "Problem") -> bool:
        """Tell whether images, drawing and answer form agree. The last two may be omitted."""
        pairs = (self.drawing, other.drawing), (self.answer_form, other.answer_form)
        return self.images == other.images and all(
            ours is None or theirs is None or ours == theirs for ours, theirs in pairs
        )

    def differs_by_options(self, other: "Problem") -> bool:
        """Tell whether the options differ and matter, as they do in `Which of these is true?`."""
        if self.has_maths or not (self.options and other.options) or self.options == other.options:
            return False
        asks_about_options = not _REFERS_TO_OPTIONS.isdisjoint(self.tokens)
        return asks_about_options or bool(_COMBINES_OPTIONS.fullmatch(self.answer))


def problems(drafts: pl.DataFrame) -> list[Problem]:
    """Build problems from `question` and `ground_truth`, and any `options` and `images`."""
    texts, answers = normalized(drafts["question"]), right_answers(drafts)
    options = drafts.get_column("options", default=None)
    offered: list[frozenset[str]] = [frozenset()] * drafts.height
    if options is not None and options.null_count() < drafts.height:
        offered = [frozenset(map(_without_whitespace, each or ())) for each in options.to_list()]
    columns = (
        texts.to_list(),
        tokens(texts).to_list(),
        plain_answers(answers).to_list(),
        offered,
        *omitted_digits(drafts["question"]).to_dict(as_series=False).values(),
        image_digests(drafts).to_list(),
        answers.to_list(),
    )
    return [Problem(*values) for values in zip(*columns, strict=True)]


def right_answers(drafts: pl.DataFrame) -> pl.Series:
    """Return each row's answer as it was written, which for a choice is the right option's text."""
    answers, options = drafts["ground_truth"], drafts.get_column("options", default=None)
    if options is None or options.null_count() == drafts.height:
        return answers
    return pl.select(option_under(pl.lit(answers), pl.lit(options))).to_series().fill_null(answers)


def plain_answers(answers: pl.Series) -> pl.Series:
    return tokens(normalized(canonical_answers(answers))).list.join("").str.strip_chars(".")


def image_digests(drafts: pl.DataFrame) -> pl.Series:
    """Return one digest of each row's images, in their order, or 0 for a row that has none."""
    if "images" not in drafts.columns:
        return pl.zeros(drafts.height, pl.UInt64, eager=True)
    each = drafts["images"].list.eval(Hash(pl.element().struct["bytes"]).xxh3_64())
    return pl.Series(measure(each)[0]) * (each.list.len().fill_null(0) > 0).cast(pl.UInt64)


def _without_whitespace(option: str | None) -> str:
    return "".join((option or "").lower().split())
