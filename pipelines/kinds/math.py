"""Problems whose answer is a mathematical expression, of which a number is the simplest."""

import re

import polars as pl

from rlprep.pipelines.extract import BALANCED
from rlprep.pipelines.kinds.number import NUMBER, Number
from rlprep.pipelines.kinds.sample import MOST, Guess, Sample, mostly

_FORMULA = re.compile(
    r"\\[a-z]|\^|[0-9a-z] ?[=+] ?[0-9]|[0-9]/[0-9]|^\$.+\$$|\b[a-z] ?[-+*/=] ?(?:[0-9]|[a-z]\b)"
    r"|^(?=.*[0-9])[-+$%()\[\]0-9., ]+$|^-?[0-9.]+(?:e-?[0-9]+|[a-z])$"
)
_VERDICTS = ("yes", "no", "true", "false")
_MARKERS = r"\\boxed|\\fbox|<[/|a-z]"


class Math(Number):
    name = "math"
    rank = 30
    has_pairs = True

    def recognise(self, sample: Sample) -> Guess | None:
        texts = sample.texts
        if "answer_after" not in sample.keys and mostly(texts, lambda text: "\\boxed" in text):
            return Guess({"answer_in_box": True, "scorer": self.name})
        words = [text for text in texts if not NUMBER.fullmatch(text)]
        formulas = list(filter(_FORMULA.search, words))
        if formulas:  # A set of problems in mathematics may ask for a verdict as well.
            words = [word for word in words if word.casefold() not in _VERDICTS]
        fits = len(formulas) * 2 >= len(words) or len(words) <= (1 - MOST) * len(texts)
        return Guess({"scorer": self.name}) if sample.is_short and fits else None

    def scores_alike(self, reference: pl.Expr, asked: str) -> pl.Expr:
        if asked != "boxed":
            return super().scores_alike(reference, asked)
        # A box gives back just what was put in, if its braces balance and it holds no other marker.
        return (
            reference.str.contains(rf"^{BALANCED}$")
            & reference.str.contains(r"^[!-~](?:[ -~]*[!-~])?$")
            & reference.str.contains("[0-9]")
            & ~reference.str.contains(_MARKERS)
            & (reference.str.len_bytes() < 1000)
        )


KIND = Math()
