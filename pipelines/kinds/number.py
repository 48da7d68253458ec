"""Problems whose answer is one number."""

import re

import polars as pl

from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind
from rlprep.pipelines.kinds.sample import Guess, Sample
from rlprep.pipelines.read.formats.labels import LABEL

NUMBER = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?")


class Number(Kind):
    name = "number"
    rank = 20
    ability = "math"

    def answer(self, column: AnswerColumn) -> Answer:
        return Answer(column.text(LABEL))

    def recognise(self, sample: Sample) -> Guess | None:
        fits = sample.is_short and all(map(NUMBER.fullmatch, sample.texts))
        return Guess({"scorer": self.name}) if fits else None

    def scores_alike(self, reference: pl.Expr, asked: str) -> pl.Expr:
        return reference.str.contains(r"^-?[0-9]{1,100}(?:\.[0-9]{1,100})?$")


KIND = Number()
