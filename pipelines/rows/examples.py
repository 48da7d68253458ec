"""Where a row's worked examples are, so that they can be told from its problem.

They are the first turns after the system message. `meta` lists their questions, which also tells a
later build, from a release of these rows, how many turns they take.
"""

import json

import polars as pl

META_KEY = "rlprep_examples"
_TEXT = r'"(?:[^"\\]|\\.)*"'
_IS_TURN = pl.element().struct["role"].ne_missing("system")
TURN = _IS_TURN.cum_sum()
"""Within a prompt, a message's number among the turns. The opening system messages have 0."""


def texts_entry(key: str) -> str:
    """A regular expression for a list of texts in `meta`. Its group is the list, as JSON."""
    return rf'"{key}":\s*(\[\s*{_TEXT}(?:,\s*{_TEXT})*\s*\])'


def example_questions(meta: pl.Series) -> pl.Series:
    """The questions of each row's examples as a JSON list, or null if it has none."""
    return meta.str.extract(texts_entry(META_KEY))


def without_examples(prompts: pl.Series, meta: pl.Series) -> pl.Series:
    questions = example_questions(meta)
    for listed in questions.drop_nulls().unique():
        own = prompts.list.filter(~_IS_TURN | TURN.gt(2 * len(json.loads(listed))))
        prompts = own.zip_with(questions.eq_missing(listed), prompts)
    return prompts


def with_questions(meta: pl.Expr, questions: list[str]) -> pl.Expr:
    """`meta` with these questions in place of any that it lists."""
    entry = texts_entry(META_KEY)
    meta = meta.str.replace(rf",\s*{entry}|{entry},?\s*", "")
    if not questions:
        return meta
    opened = meta.str.head(-1) + pl.when(meta == "{}").then(pl.lit("")).otherwise(pl.lit(","))
    listed = json.dumps(questions, ensure_ascii=False, separators=(",", ":"))
    return opened + f'"{META_KEY}":{listed}}}'
