"""What several maths sources share: tidying answers, and marking those that are unfit."""

import polars as pl

from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import ANY, IfPresent, Source, Transform

_TRUTH = pl.col("ground_truth").fill_null("").str.strip_chars()
_WORDS = _TRUTH.str.replace_all(r"\\[a-zA-Z]+", "#")
_IS_PROSE = _WORDS.str.contains(r"[a-zA-Z]{2,},? +[a-zA-Z]{2,},? +[a-zA-Z]{2,}")
_HAS_UNIT = _WORDS.str.contains(r"^[-0-9., #{]+[a-z]+(?: [a-z]+)? per [a-z ]+\}?$")


def mark(condition: pl.Expr, kind: str, why: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(f"{kind}: {why}"))


def unfit_answer(*first: pl.Expr) -> pl.Expr:
    """The source's own marks, and then those for an answer that no rule can check."""
    word = _TRUTH.str.to_lowercase()
    return pl.coalesce(
        *first,
        mark(word == "proof", "proof", "upstream's answer is the word proof"),
        mark(word.is_in(["", "notfound"]), "no_answer", "upstream has no answer"),
        mark(_IS_PROSE & ~_HAS_UNIT, "prose", "the answer is a sentence"),
    )


def without_dollars(text: pl.Expr) -> pl.Expr:
    r"""An answer without the `$` around its formulas. A currency's `\$` stays."""
    return text.str.replace_all(r"(\\\$)|\$", "${1}").str.strip_chars()


def whole_number(text: pl.Expr) -> pl.Expr:
    """Upstream may store 27 as a float, and so as `27.0`."""
    return text.str.strip_chars().str.replace(r"\.0+$", "")


def matharena(name: str, about: str) -> Source:
    """One of MathArena's contests. Upstream calls its one split `train`."""
    return Source(
        name=f"MathArena/{name}",
        about=about,
        config="default",
        splits={"test": "evaluation"},
        upstream_splits={"test": "train"},
        columns={"problem": pl.String, "answer": pl.String, "problem_type": IfPresent(ANY)},
        transform=Transform(
            question=pl.col("problem"),
            ground_truth=pl.col("answer").str.strip_chars(),
            meta={"topic": pl.col("problem_type")},
        ),
        instruction=INSTRUCTIONS["boxed"],
        scorer="math",
    )
