"""Which scorer grades a row, and in which format its prompt asked for the answer."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.reading.answers import TEMPLATES
from rlprep_verl.scorers import choice, code, constraints, gym, judge, math, number, qa, tool_call
from rlprep_verl.stock import is_dapo

ENTRY_POINTS = "rlprep_verl.scorers"
STOCK, MODEL = "stock", "model"


class BuiltIn(NamedTuple):
    grade: Callable[[str, Task], Grade]
    answer_format: str
    reads_all: bool = False
    """Whether it judges all that follows the thinking, and not just a short final answer."""


BUILT_IN = {
    "choice": BuiltIn(choice.grade, "statement"),
    "number": BuiltIn(number.grade, "hashes"),
    "math": BuiltIn(math.grade, "boxed"),
    "qa": BuiltIn(qa.grade, "answer_tags"),
    "code": BuiltIn(code.grade, "statement", reads_all=True),
    "constraints": BuiltIn(constraints.grade, "statement", reads_all=True),
    "tool_call": BuiltIn(tool_call.grade, "statement", reads_all=True),
    "gym": BuiltIn(gym.grade, "answer_tags", reads_all=True),
    "judge": BuiltIn(judge.grade, "statement", reads_all=True),
}

_SOURCES = {
    "choice": (
        "openai/aqua_rat",
        "deepmind/aqua_rat",
        "cais/mmlu",
        "TIGER-Lab/MMLU-Pro",
        "allenai/ai2_arc",
        "Rowan/hellaswag",
    ),
    "number": ("openai/gsm8k",),
    "math": (
        "lighteval/MATH",
        "DigitalLearningGmbH/MATH-lighteval",
        "HuggingFaceH4/MATH-500",
        "agentica-org/DeepScaleR-Preview-Dataset",
        "AI-MO/NuminaMath-CoT",
        "zhangchenxu/HardVerify-Math",
        "hiyouga/geometry3k",
    ),
}
_BY_SOURCE = {source: scorer for scorer, sources in _SOURCES.items() for source in sources}


def scorer_for(data_source: str) -> str:
    """For a row that names no scorer, such as one from verl's own scripts."""
    if is_dapo(data_source) or data_source.startswith("numina_"):
        return "math"
    return "qa" if data_source.startswith("searchR1_") else _BY_SOURCE.get(data_source, STOCK)


def answer_format(data_source: str, scorer: str, meta: object = None) -> str:
    """`meta.answer_format`, or else what is usual for this source and scorer."""
    if asked := read_meta(meta).get("answer_format"):
        if not isinstance(asked, str) or asked not in TEMPLATES:
            raise ScorerError(f"meta.answer_format {asked!r} is none of {', '.join(TEMPLATES)}.")
        return asked
    return "answer_line" if is_dapo(data_source) else BUILT_IN[scorer].answer_format


def read_meta(meta: object) -> dict[str, Any]:
    if isinstance(meta, str) and meta != "{}":
        with suppress(ValueError):  # Someone else's file may use this key for anything.
            meta = json.loads(meta)
    return meta if isinstance(meta, dict) else {}


def is_path(scorer: str) -> bool:
    """Whether it looks like `path/to/file.py:function`, which no row may give as its scorer."""
    return re.search(r"\.py:|^[.~]*/", scorer) is not None


def path_in_row(scorer: str) -> str:
    return (
        f"the row's scorer {scorer[:200]!r} is a path, and a path in a row is never run. "
        "If you trust the file, name it with `scorer` in a recipe, or with --scorer, and build"
    )
