"""Problems as they are compared."""

import re
from dataclasses import dataclass
from functools import cached_property

import polars as pl
from polars_hash import NonCryptographicHashingNameSpace as Hash

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.likeness.spelling import asides, respelled, tokens
from rlprep.pipelines.likeness.words import STOPS, is_content, is_maths
from rlprep.pipelines.rows.identity import canonical_answers
from rlprep.schemas.choice import option_under

_POINTING_STEM = frozenset(("following", "these", "statement", "statements", "below", "列"))
_POINTING_ANSWER = re.compile(
    r".*of(?:theabove|these|them).*|(?:both|neither).*|none|all|(?:only|and|[iv]+)+|[a-e]and[a-e]"
)


@dataclass(frozen=True)
class Problem:
    text: str
    """Respelled."""
    tokens: list[str]
    answer: str
    """For a choice, the right option's text."""
    options: frozenset[str]
    drawing: str | None
    """Its digits."""
    answer_form: str | None
    """The numbers in a sentence such as `Give your answer in base 8`."""
    images: int

    @cached_property
    def words(self) -> list[str]:
        """Its tokens without the stops."""
        return [token for token in self.tokens if token not in STOPS]

    @cached_property
    def content(self) -> list[str]:
        return list(filter(is_content, self.tokens))

    @cached_property
    def has_maths(self) -> bool:
        """One number alone may be just a year or a name."""
        return sum(map(is_maths, self.tokens)) > 1

    @property
    def is_calculation(self) -> bool:
        """With the same numbers and result, other names or things make no other calculation.

        Anywhere else, one word may be all that the problem is about.
        """
        return self.has_maths and any(map(str.isdigit, self.answer))

    def has_the_answer_of(self, other: "Problem") -> bool:
        return bool(self.answer) and self.answer == other.answer

    def shows_the_same_as(self, other: "Problem") -> bool:
        """A copy may leave out a drawing or the form of the answer, but not change its digits."""
        pairs = (self.drawing, other.drawing), (self.answer_form, other.answer_form)
        return self.images == other.images and all(
            ours is None or theirs is None or ours == theirs for ours, theirs in pairs
        )

    def hinges_on_other_options(self, other: "Problem") -> bool:
        """As `Which of these is true?` does, or any question whose answer is `All of the above`."""
        if self.has_maths or not (self.options and other.options) or self.options == other.options:
            return False
        return bool(_POINTING_STEM.intersection(self.tokens)) or bool(
            _POINTING_ANSWER.fullmatch(self.answer)
        )


def problems(drafts: pl.DataFrame) -> list[Problem]:
    """From `question` and `ground_truth`, with `options` and `images` where there are any."""
    texts, answers = respelled(drafts["question"]), drafts["ground_truth"]
    options = drafts.get_column("options", default=None)
    offered: list[frozenset[str]] = [frozenset()] * drafts.height
    if options is not None and options.null_count() < drafts.height:
        right = pl.select(option_under(pl.lit(answers), pl.lit(options))).to_series()
        answers = right.fill_null(answers)
        offered = [frozenset(map(_squeezed, each or ())) for each in options.to_list()]
    columns = (
        texts.to_list(),
        tokens(texts).to_list(),
        tokens(respelled(canonical_answers(answers))).list.join("").str.strip_chars(".").to_list(),
        offered,
        *asides(drafts["question"]).to_dict(as_series=False).values(),
        image_digests(drafts).to_list(),
    )
    return [Problem(*values) for values in zip(*columns, strict=True)]


def image_digests(drafts: pl.DataFrame) -> pl.Series:
    """One number for each row's images, in their order, which is 0 if it has none."""
    if "images" not in drafts.columns:
        return pl.zeros(drafts.height, pl.UInt64, eager=True)
    each = drafts["images"].list.eval(Hash(pl.element().struct["bytes"]).xxh3_64())
    return pl.Series(measure(each)[0]) * (each.list.len().fill_null(0) > 0).cast(pl.UInt64)


def _squeezed(option: str | None) -> str:
    return "".join((option or "").lower().split())
