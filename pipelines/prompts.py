"""Instructions, and the answer format that each asks for."""

import re

import polars as pl

from rlprep.schemas.choice import OWN_LETTER
from rlprep.schemas.dataset_spec import AnswerFormat

INSTRUCTIONS: dict[AnswerFormat, str] = {
    "hashes": 'Let\'s think step by step and output the final answer after "####".',
    "boxed": r"Let's think step by step and output the final answer within \boxed{}.",
    "answer_line": 'Think step by step, and put the final answer on its own line after "Answer:".',
    "answer_tags": "Think step by step, and put only the answer inside <answer> and </answer>.",
    "statement": 'Think step by step, and end with "The answer is X".',
}
CHOOSE = (
    'Think step by step, and end with "The answer is X", where X is the right option\'s letter.'
)

DAPO_OPENING = r"^Solve the following math problem step by step\.[^\n]*\n\n"
"""A regular expression for the paragraph that opens each of DAPO's prompts."""
DAPO_CLOSING = '\n\nRemember to put your answer on its own line after "Answer:".'

_MARKERS: dict[str, AnswerFormat] = {
    "####": "hashes",
    r"\boxed": "boxed",
    "<answer>": "answer_tags",
    "Answer:": "answer_line",
}
# In `#### <answer>` the tag is a placeholder, and a closing `Answer:` is only the model's cue.
_NO_MARKER = re.compile(
    r"(?:(?<=####)|(?<=Answer:)|(?<=\\boxed\{))\s*<answer>(?!.*</answer>)|Answer:\s*\Z"
)
_KNOWN = re.compile(
    f"{DAPO_OPENING}|{re.escape(DAPO_CLOSING)}$|"
    + "|".join(rf"\s*{re.escape(text)}$" for text in INSTRUCTIONS.values())
)


def asked_format(wording: str) -> AnswerFormat | None:
    """The format whose marker the wording names last."""
    wording = _NO_MARKER.sub("", wording)
    marker = max(_MARKERS, key=wording.rfind)
    return _MARKERS[marker] if marker in wording else None


def without_instruction(content: str) -> str:
    """A user message, less the instructions that verl's own scripts add."""
    return _KNOWN.sub("", content)


def with_options(question: pl.Expr, options: pl.Expr) -> pl.Expr:
    return (
        question
        + "\n\nOptions:\n"
        + options.list.eval(OWN_LETTER + ") " + pl.element()).list.join("\n")
    )
