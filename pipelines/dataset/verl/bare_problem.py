"""Extracts the problem from a finished prompt, so that duplicates and leaks can be found.

Text that may belong to it is kept, because without a passage two problems could look equal.
"""

import re

from rlprep.pipelines.prompts import without_instruction
from rlprep.schemas.choice import LETTERS

_OPTION_LINE = re.compile(r"^\(?([A-Z])[).:][ \t]*(.*)$", re.MULTILINE)
_LABEL = re.compile(r"(?:<image>|\s)*(?:question|problem|options|choices|q)?:?\s*", re.IGNORECASE)
_INSTRUCTION = re.compile(r"\banswer|\bstep.by.step|\breason|\\boxed|<think>", re.IGNORECASE)
_INSTRUCTION_CHARS = 1000


def bare_question(text: str, stated: object) -> str:
    """`stated` is the row's own `extra_info.question`. It is used if the text adds only wording."""
    text = without_instruction(text)
    if isinstance(stated, str) and stated.strip() and stated in text:
        around = text.replace(stated, "\n", 1).splitlines()
        if all(map(_is_wording, around)):
            return str(stated)
    return text


def split_options(text: str) -> tuple[str, list[str] | None]:
    """Split the lettered options off the text. The options are None if there are none."""
    lines = list(_OPTION_LINE.finditer(text))
    # Earlier lines, such as `I. All cats purr`, are the question's.
    lines = lines[max((n for n, line in enumerate(lines) if line[1] == "A"), default=0) :]
    if len(lines) < 2 or "".join(line[1] for line in lines) != LETTERS[: len(lines)]:
        return text, None
    # An option runs on to the next one. The last ends with its line.
    ends = [line.start() for line in lines[1:]] + [lines[-1].end()]
    options = [text[line.start(2) : end].strip() for line, end in zip(lines, ends, strict=True)]
    before = text[: lines[0].start()].rstrip().removesuffix("Options:").rstrip()
    after = [line for line in text[ends[-1] :].splitlines() if not _is_wording(line)]
    return "\n".join([before, *after]).strip(), options


def _is_wording(line: str) -> bool:
    """Whether a line is empty, a label or an instruction. One with a number may hold data."""
    if len(line) > _INSTRUCTION_CHARS or re.search(r"[0-9]", line):
        return False
    return bool(_INSTRUCTION.search(line) or _LABEL.fullmatch(line))
