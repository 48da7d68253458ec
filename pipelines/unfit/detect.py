"""Applies each rule to the rows that it suits."""

from collections.abc import Collection

import polars as pl

from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.kinds.short import ShortKind
from rlprep.pipelines.unfit import form, text
from rlprep.pipelines.unfit.signs import IS_WRITTEN, QUESTION, Rule, bare
from rlprep.schemas.shaping import UNFIT_KINDS, UnfitKind

_RULES: dict[UnfitKind, Rule] = {
    "yes_no": form.YES_NO,
    "embedded_choice": form.EMBEDDED_CHOICE,
    "proof": form.PROOF,
    "multi_part": form.MULTI_PART,
    "missing_figure": text.MISSING_FIGURE,
    "answer_given": text.ANSWER_GIVEN,
    "broken_text": text.BROKEN_TEXT,
}
_WITH_OPTIONS: tuple[UnfitKind, ...] = ("missing_figure", "broken_text")
_QUOTED_END = 45


def named_kinds(drop: Collection[str]) -> tuple[UnfitKind, ...]:
    """The kinds that a recipe's `drop` names, in the order in which they are tried."""
    return tuple(kind for kind in UNFIT_KINDS if kind in drop or "all" in drop)


def unfit_kinds(rows: pl.DataFrame, kinds: Collection[UnfitKind] = UNFIT_KINDS) -> pl.DataFrame:
    """For each row, a column for each kind, with the words that show it or else null.

    `rows` has `question`, `ground_truth`, `scorer` and `has_images`. If it has `ability` too,
    the rows that call themselves maths are judged even under verl's or a user's scorer.
    """
    scorers = {name: kind_for(name) for name in rows["scorer"].drop_nulls().unique()}
    written = [name for name, kind in scorers.items() if isinstance(kind, ShortKind)]
    unknown = [name for name, kind in scorers.items() if kind.is_stock or kind.is_own]
    chosen = [name for name, kind in scorers.items() if kind.has_options]
    scorer = pl.col("scorer").cast(pl.String)
    is_written = scorer.is_in(written)
    if "ability" in rows.columns:
        is_written |= scorer.is_in(unknown) & (pl.col("ability").str.to_lowercase() == "math")
    prepared = rows.select(
        question=pl.when(is_written | scorer.is_in(chosen)).then(QUESTION.cast(pl.String)),
        ground_truth=pl.when(is_written).then(pl.col("ground_truth").cast(pl.String)),
        has_images=pl.col("has_images").fill_null(False),
        is_written=is_written,
    ).with_columns(
        prose=QUESTION.str.replace_all(r"(?s)\[asy\].*?\[/asy\]", "[asy]"),
        answer=bare(pl.col("ground_truth")).fill_null(""),
    )
    return pl.DataFrame([_applied(kind, prepared) for kind in kinds])


def first_unfit_kind(rows: pl.DataFrame, kinds: Collection[UnfitKind] = UNFIT_KINDS) -> pl.Series:
    """For each row, the kind under which `drop` would count it, or null."""
    names = (pl.when(pl.col(kind).is_not_null()).then(pl.lit(kind)) for kind in kinds)
    return unfit_kinds(rows, kinds).select(pl.coalesce(names)).to_series()


def _applied(kind: UnfitKind, rows: pl.DataFrame) -> pl.Series:
    rule, quotes = _RULES[kind], pl.Series(kind, dtype=pl.String).clear(rows.height)
    suits = QUESTION.is_not_null() if kind in _WITH_OPTIONS else IS_WRITTEN
    places = rows.select(suits & rule.cue).to_series().arg_true()
    if places.is_empty():
        return quotes
    found = rows[places].select(quote=rule.quote()).select(_shortened(pl.col("quote")))
    return quotes.scatter(places, found.to_series())


def has_images(rows: pl.DataFrame) -> pl.Expr:
    """For drafts, staged rows or published rows, any of which may lack the column."""
    return pl.col("images").list.len() > 0 if "images" in rows.columns else pl.lit(False)


def _shortened(quote: pl.Expr) -> pl.Expr:
    """One line with both ends of the quote, in which stray control characters can be seen."""
    line = quote.str.replace_all(r"[ \n]+|\r\n", " ").str.replace_all(r"[\x00-\x1f]", "<control>")
    line = line.str.strip_chars_start(" .:;?!。：；？，").str.strip_chars_end()  # noqa: RUF001
    ends = line.str.head(_QUOTED_END) + " ... " + line.str.tail(_QUOTED_END)
    return pl.when(line.str.len_chars() > 2 * _QUOTED_END).then(ends).otherwise(line)
