"""A row's context: its other messages, its tool arguments, and the whitespace in its code.

A context can make two rows with one question different problems. `stages/tell_apart.py` decides
when it does. Some `row_id`s rest on `extended_ids`, so its result must never change. Worked
examples are no part of a context. A dialogue's turns and its tools always count, by `setting_of`.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import polars as pl
from polars_hash import NonCryptographicHashingNameSpace as Hash

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.rows import wording
from rlprep.pipelines.rows.code_layout import CODE_CLUE, MAY_HOLD_CODE, spacing, structure
from rlprep.pipelines.rows.examples import without_examples
from rlprep.pipelines.rows.identity import hex_digest
from rlprep.schemas.rare_patterns import contains_rare

PARTS = ("messages", "tools", "code")
_QUESTION_NAMES = frozenset(("question", "problem", "prompt", "query"))
_COPIED_NAMES = frozenset(
    ("ground_truth", "gt", "answer", "answers", "expected_answer", "solution", "data_source")
)


@dataclass(frozen=True)
class Context:
    """Each field is text, which is empty if the row has nothing of the kind."""

    messages: str
    """The facts in the messages other than the user's last."""
    tools: str
    """The tool arguments, except those that only copy the row's own fields."""
    code: str
    message_details: str
    """All of those messages that isn't surely wording. It can explain a different answer."""
    code_details: str


def context_of(
    prompt: Sequence[Mapping[str, Any]], question: str, tools: object, copied: Sequence[object]
) -> Context:
    """`copied` holds the row's ground truth and `data_source`, which tools are often given."""
    last = max((n for n, message in enumerate(prompt) if message["role"] == "user"), default=-1)
    others = [_said(m["role"], m["content"]) for n, m in enumerate(prompt) if n != last]
    own = [text for _, text in _leaves([*copied, *map(_decoded, copied)])]
    arguments = [leaf for leaf in _leaves(tools) if not _is_copy(*leaf, question, own)]
    return Context(
        messages="".join(facts for facts, _ in others),
        tools=_text(sorted(arguments)),
        code=_text(structure(question)),
        message_details="".join(details for _, details in others),
        code_details=_text(spacing(question)),
    )


def setting_of(prompt: Sequence[Mapping[str, Any]], tools: Sequence[object]) -> str | None:
    """A digest of the turns around the user's last message and of the tools, if there are any.

    `row_id`s rest on it, so it must never change. The order of the tools makes no difference.
    """
    turns = [[m["role"], (m["content"] or "").split()] for m in prompt if m["role"] != "system"]
    if len(turns) < 2 and not tools:
        return None
    for turn in [turn for turn in turns if turn[0] == "user"][-1:]:
        turn.pop()  # This is the question, which may be shown with any instruction.
    offered = sorted(json.dumps(tool, sort_keys=True) for tool in tools)
    return hashlib.blake2b(json.dumps([turns, offered]).encode(), digest_size=12).hexdigest()


def contexts(rows: pl.DataFrame) -> list[Context]:
    """The contexts of sound rows in the staged shape."""
    columns = rows.select(
        without_examples(rows["prompt"], rows["extra_info"].struct["meta"]),
        pl.col("extra_info").struct["question"],
        pl.col("tools_kwargs") if "tools_kwargs" in rows.columns else pl.lit(None),
        pl.col("reward_model").struct["ground_truth"],
        "data_source",
    )
    return [
        context_of(prompt, question, _decoded(tools), copied)
        for prompt, question, tools, *copied in columns.iter_rows()
    ]


def extended_ids(keys: pl.DataFrame, found: Sequence[Context]) -> pl.Series:
    """The `row_id`s that take in the contexts. `keys` has each row's `problem` and `answer`."""
    texts = [
        json.dumps([problem, answer, context.messages, context.tools, context.code])
        for (problem, answer), context in zip(
            keys.select("problem", "answer").iter_rows(), found, strict=True
        )
    ]
    return pl.select(row_id=hex_digest(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series()


def raw_digests(drafts: pl.DataFrame) -> pl.DataFrame:
    """A cheap digest of each of `PARTS` as it is written, or 0 where a row has none.

    Rows with one question and the same digests have the same context.
    """
    none = pl.zeros(drafts.height, pl.UInt64, eager=True)
    digests = dict.fromkeys(PARTS, none)
    prompt, question = drafts["prompt"], drafts["question"]
    if (prompt.list.len() > 2).any():
        prompt = without_examples(prompt, drafts["meta"])
    if (has_others := (prompt.list.len() > 1).fill_null(False)).any():
        is_user = pl.element().struct["role"] == "user"
        others = prompt.list.filter(~is_user | (is_user.cum_sum() != is_user.sum()))
        digests["messages"] = pl.Series(measure(others)[0]).zip_with(has_others, none)
    if "tools_kwargs" in drafts.columns:
        tools = drafts["tools_kwargs"]
        digests["tools"] = _digests(tools, tools != "{}")
    if (has_code := contains_rare(question, CODE_CLUE, MAY_HOLD_CODE)).any():
        digests["code"] = _digests(question, has_code)
    return pl.DataFrame(digests)


def _digests(texts: pl.Series, counts: pl.Series) -> pl.Series:
    return pl.select(Hash(pl.when(counts).then(texts)).xxh3_64().fill_null(0)).to_series()


@lru_cache(maxsize=64)
def _said(role: str, content: str) -> tuple[str, str]:
    """A message's facts and details. A direction in an earlier turn is part of the task."""
    details = wording.details(content)
    facts = wording.facts(content) if role == "system" else details
    return facts + _text(structure(content)) if facts else "", details + _text(spacing(content))


def _leaves(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    """Each value inside nested JSON, as text and with its path. A null is as good as absent."""
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(item, f"{path}/{key}")
    elif value is not None:
        # Parquet makes floats of a column's integers if one of its values is a float.
        yield path, str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_copy(path: str, text: str, question: str, copied: Sequence[str]) -> bool:
    """Whether an argument is named like one of the row's fields, and holds what the row does."""
    names = path.lower().split("/")[2:]  # The first is the tool's own name.
    if not _QUESTION_NAMES.isdisjoint(names):
        return text.strip() in question
    return not _COPIED_NAMES.isdisjoint(names) and text in copied


def _decoded(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else None
    except (ValueError, RecursionError):
        return None


def _text(items: Sequence[object]) -> str:
    return json.dumps(items) if items else ""
