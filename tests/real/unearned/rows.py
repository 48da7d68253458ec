"""Published rows, the size of a run, and a scorer that keeps count of its timeouts.

`UNEARNED_SEED` gives other samples. `UNEARNED_SCALE` multiplies their sizes, and 200 takes in
every row.
"""

import json
import os
import random
from typing import NamedTuple

from rlprep.pipelines.audit.grammar import written
from rlprep_verl import compute_score

SEED = int(os.environ.get("UNEARNED_SEED", "0"))
SCALE = float(os.environ.get("UNEARNED_SCALE", "1"))

# Each dataset's source, and the format that its prompt asks for.
DATASETS = {
    "MATH": ("DigitalLearningGmbH/MATH-lighteval", "boxed"),
    "DeepScaleR": ("agentica-org/DeepScaleR-Preview-Dataset", "boxed"),
    "DAPO": ("BytedTsinghua-SIA/DAPO-Math-17k", "answer_line"),
    "GSM8K": ("openai/gsm8k", "hashes"),
    "MMLU": ("cais/mmlu", "statement"),
    "AQuA": ("openai/aqua_rat", "statement"),
    "NQ": ("PeterJinGo/nq_hotpotqa_train", "answer_tags"),
}
MATHEMATICS, CHOICES = ("MATH", "DeepScaleR", "DAPO"), ("MMLU", "AQuA")
_MOST_TIMEOUTS = 0.02
_MOST_SHOWN = 25


class Row(NamedTuple):
    data_source: str
    truth: str
    extra_info: dict
    prompt: str
    answer_format: str

    @property
    def options(self):
        texts = json.loads(self.extra_info["meta"])["options"]
        return dict(zip("ABCDE", texts, strict=False))

    @property
    def accepted(self):
        """The right answers, as a response would write them."""
        return (
            json.loads(self.truth)["target"] if self.extra_info["scorer"] == "qa" else [self.truth]
        )

    def answered(self, answer):
        return written(answer, self.answer_format)


class Scorer:
    """A timeout scores 0 and so proves nothing. `check` fails if there were many."""

    def __init__(self, timeout=2):
        self.timeout, self.calls, self.late = timeout, 0, []

    def pays(self, row, response):
        arguments = row.data_source, response, row.truth, row.extra_info
        result = compute_score(*arguments, timeout=self.timeout)
        self.calls += 1
        if result["timed_out"]:
            self.late.append((row.truth, response))
        return result["score"] > 0

    def check(self):
        print(f"{self.calls} responses scored, {len(self.late)} timed out")
        assert len(self.late) <= _MOST_TIMEOUTS * self.calls, listed("timed out", self.late)


def seeded(*purpose):
    return random.Random(repr((SEED, *purpose)))


def sized(count):
    return max(1, round(count * SCALE))


def sample(rows, count, rng):
    return rng.sample(rows, min(len(rows), count))


def listed(what, cases):
    """A failure's message, with a reference and a response on each line."""
    lines = ["  " + "  |  ".join(part[-160:] for part in case) for case in cases[:_MOST_SHOWN]]
    return "\n".join([f"{len(cases)} {what}:", *(line.replace("\n", " ⏎ ") for line in lines)])
