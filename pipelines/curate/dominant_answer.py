"""Warns of an answer that a policy could give to every problem and mostly be right."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.kinds import scorer_names
from rlprep.pipelines.staging import Part, take
from rlprep.pipelines.unfit.skew import FEWEST_ROWS, even_guess, exceeds
from rlprep.schemas.choice import LETTERS

# Every build warns, so it asks for a wider margin than an audit: 75% of a set of yes and no.
_MARGIN = 0.25
_NO_LETTER = len(LETTERS)


def letter_key(drafts: pl.DataFrame) -> pl.Series:
    """The place of a choice's right letter. It is null for a row without a reference answer."""
    scorer, truth = pl.col("scorer"), pl.col("ground_truth")
    letter = pl.when(scorer.is_in(scorer_names(lambda kind: kind.has_options))).then(truth)
    place = letter.cast(pl.Enum(list(LETTERS)), strict=False).to_physical().fill_null(_NO_LETTER)
    has_answer = ~scorer.is_in(scorer_names(lambda kind: kind.needs_reward_model)) & (truth != "")
    return drafts.select(pl.when(has_answer).then(place.cast(pl.UInt8))).to_series()


def dominant_answers(
    parts: Sequence[Part], split: str, kept: pl.DataFrame, labels: Sequence[str]
) -> Iterator[str]:
    """`labels` name the members of a mix. Each is judged apart, so that none can hide another."""
    kept = kept.drop_nulls("letter")
    for member, label in enumerate(labels or [""]):
        rows = kept.filter(member=member) if labels else kept
        # The `answer` of a choice is its option's text, which says nothing about its letter.
        for key, among in ("letter", rows.filter(pl.col("letter") != _NO_LETTER)), ("answer", rows):
            if (having := _dominant(among[key])) is not None:
                text = _text(parts, among.row(having.arg_max() or 0, named=True), key)
                yield (
                    f"One answer dominates split {split!r}{label and f' of {label}'}: {text!r} is "
                    f"right in {having.sum():,} of {among.height:,} rows "
                    f"({having.sum() / among.height:.0%}). A policy can score by always giving "
                    "it, so check the answers"
                    + ", or shuffle the options" * (key == "letter")
                    + "."
                )
                break


def _dominant(values: pl.Series) -> pl.Series | None:
    """Which values are the dominant one, if there is one. Only the median can be in over half."""
    if len(values) < FEWEST_ROWS:
        return None
    middle = len(values) // 2
    having = values == int(np.partition(values.to_numpy(), middle)[middle])
    if (count := int(having.sum())) <= middle or count < FEWEST_ROWS:
        return None
    chance = even_guess(values.n_unique())
    return having if exceeds(count / len(values), chance, len(values), _MARGIN) else None


def _text(parts: Sequence[Part], keys: dict[str, int], key: str) -> str:
    [row] = take(parts, np.array([keys["position"]])).to_pylist()
    if key == "answer" and keys["letter"] != _NO_LETTER:
        return excerpt(json.loads(row["extra_info"]["meta"])["options"][keys["letter"]])
    return excerpt(row["reward_model"]["ground_truth"])
