"""Problems whose answer is one number."""

import re

import polars as pl

from rlprep.pipelines.kinds.base import Answer, AnswerColumn
from rlprep.pipelines.kinds.sample import Guess, Sample, mostly
from rlprep.pipelines.kinds.short import ShortKind
from rlprep.pipelines.kinds.written import short_answer
from rlprep.pipelines.read.formats.labels import LABEL

NUMBER = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?")
WITH_UNIT = re.compile(rf"({NUMBER.pattern}) (?:\([^\d()]+\)|(?!pi$|[xyzni]$)[a-z]+(?: [a-z]+)?)")
"""As in `2 (jars)` or `5 kg`. A word with a capital may be part of a name or a date."""


class Number(ShortKind):
    name = "number"
    rank = 20
    ability = "math"
    has_pairs = False

    def answer(self, column: AnswerColumn) -> Answer:
        return short_answer(column.text(LABEL), column.decimal, has_pairs=self.has_pairs)

    def recognise(self, sample: Sample) -> Guess | None:
        words = [text for text in sample.texts if not NUMBER.fullmatch(text)]
        fits = not words or mostly(words, WITH_UNIT.fullmatch)
        return Guess({"scorer": self.name}) if sample.is_short and fits else None

    def scores_alike(self, reference: pl.Expr, asked: str) -> pl.Expr:
        return reference.str.contains(r"^-?[0-9]{1,100}(?:\.[0-9]{1,100})?$")


KIND = Number()
