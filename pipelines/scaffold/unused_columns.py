"""What becomes of the columns that a guess doesn't use."""

import re
from collections.abc import Iterator
from statistics import median

from rlprep.pipelines.dataset.mapped.columns import is_pattern
from rlprep.pipelines.kinds.base import SCORER_META_KEYS
from rlprep.pipelines.kinds.sample import Guess, columns_in, mostly
from rlprep.pipelines.scaffold.columns import fields, is_image, is_text, plain
from rlprep.pipelines.scaffold.look import Look
from rlprep.pipelines.scaffold.question import Question, repeats

# Columns that tell about a problem or its solving, and are no part of what is asked.
_ASIDE = re.compile(
    "alias|solution|rationale|expla|reasoning|^cot|^exp$|answer|respons|generat|completion|output"
    "|equation|formula|source|ur[il]$|id$|title|topic|subject|categor|domain|type|tags?$|field"
    "|wrong|note|comment|meta|licen|author|feedback|hint|label|skill|^messages$|^conversations?$"
    "|testlist$|^toolchoice$|revis|validator|writer"
)
_ASKED = re.compile("option|choice|^system|^text$|^sentence|^hypothesis|image|^code$|history$")
_DISTRACTOR = re.compile("incorrect|distractor|wrong")
_PROSE_WORDS = 4


def account_for_columns(look: Look, question: Question, result: Guess) -> None:
    """Keep each unused column in `meta`, and ask about any that may be part of the problem."""
    keys = result.keys
    asked = keys.get("question", "")
    used = [*question.parts, asked, *columns_in(asked)]
    used += [*keys.get("options", ()), *keys.get("answer_fields", {}).values()]
    used += [
        keys[k] for k in ("messages", "tool_schemas", "images", "answer", "solution") if k in keys
    ]
    left = list(_unused(look, look.columns, used))
    unusable = [c for c in left if not c or is_pattern(c) or c in SCORER_META_KEYS]
    images = [c for c in left if any(map(is_image, look.values(c)))]
    if meta := [column for column in left if column not in (*unusable, *images)]:
        keys["meta"] = meta
    wrong = [c for c in left if _DISTRACTOR.search(plain(c)) and look.values(c)]
    if "options" not in keys and (
        len(wrong) > 1 or any(isinstance(look.values(c)[0], list) for c in wrong)
    ):
        result.open["question"] = (
            f"Can the questions be answered without the wrong answers in {wrong[0]!r}? To offer "
            "them, give each a column, name those and the answer in `options`, and set "
            "`shuffle_options`."
        )
    parts = [c for c in left if c in images or _may_be_asked(look, c, question)]
    if parts := [column for column in parts if column not in wrong]:
        result.open.setdefault(
            "question",
            f"Is {' or '.join(map(repr, parts))} part of the problem? If so, name it in a "
            'template, as in "{a} {b}", or in `options` or `images`.',
        )


def _unused(look: Look, columns: list[str], used: list[str]) -> Iterator[str]:
    """The columns that no key names, and the other fields of those that a key reaches into."""
    for column in columns:
        if any(name.startswith(f"{column}.") for name in used):
            yield from _unused(look, fields(look, column), used)
        elif column not in used:
            yield column


def _may_be_asked(look: Look, column: str, question: Question) -> bool:
    """Whether a column holds prose or options that the prompt lacks."""
    values = look.values(column)
    if not values or _ASIDE.search(plain(column)) or repeats(look, column, question.parts):
        return False
    if _ASKED.search(plain(column)):
        return True
    texts = [" ".join(map(str, v)) if isinstance(v, list) and is_text(v[0]) else v for v in values]
    if not mostly(texts, is_text):
        return False
    # A script without spaces is measured by its letters.
    words = median(
        len(re.findall(r"[\u3040-\u9fff]{2}|[^\s\u3040-\u9fff]+", str(t))) for t in texts
    )
    is_label = len(values) >= 10 and 4 * len(set(map(str, texts))) <= len(values)
    return words >= (3 * _PROSE_WORDS if is_label else _PROSE_WORDS)
