"""The source that a recipe's `question`, `answer` and other column keys describe."""

import re
from string import Formatter

import polars as pl

from pipelines.errors import UsageError, first_line
from pipelines.extract import last_box, letter_at, place_of
from pipelines.prompts import CHOOSE, INSTRUCTIONS
from pipelines.source import ANY, IMAGES, ColumnType, Source, Transform
from rlprep_verl.registry import BUILT_IN, MODEL
from schemas.choice import LETTERS
from schemas.recipe import Data

_IMAGE_TAG = "<image>"
_RESERVED = ("options", "answer_format")


class _Columns(dict[str, ColumnType]):
    """Collects the columns that expressions ask for."""

    def use(self, name: str, dtype: ColumnType) -> pl.Expr:
        self.setdefault(name, dtype)
        # `pl.col` would take `^a$` and `*` for patterns.
        return pl.selectors.by_name(name).as_expr() if re.search(r"^\^|\*", name) else pl.col(name)

    def text(self, name: str) -> pl.Expr:
        """A cell without the padding and line ends that depend on how its file was saved."""
        cell = self.use(name, pl.String).str.strip_chars()
        return cell.str.replace_all("\r\n", "\n", literal=True).replace("", None)


def mapped_source(data: Data, name: str) -> Source:
    scorer = data.scorer or ("choice" if data.options else None)
    if scorer is None:
        raise UsageError("The key 'scorer' is missing. Choose choice, number, math or qa.")
    if scorer == "choice" and not data.options:
        raise UsageError("The scorer `choice` needs the key 'options'.")
    if data.options and scorer in BUILT_IN and scorer != "choice":
        raise UsageError(f"The key 'options' goes with the scorer `choice`, not `{scorer}`.")
    if not data.answer and scorer != MODEL:
        raise UsageError("The key 'answer' is missing. Name the column that holds the answer.")
    if taken := set(data.meta) & set(_RESERVED):
        raise UsageError(
            f"meta: {taken.pop()!r} is a key that scorers read, so no column may set it."
        )

    columns = _Columns()
    question, images = _question(str(data.question), columns), None
    options = _options(data, columns)
    solution = columns.text(data.solution) if data.solution else None
    answer, fault = _answer(data, scorer, columns), None
    if data.answer and data.given("answer_in_box", "answer_after", "answer_pattern"):
        solution = answer if solution is None else solution
        answer = _found_in(answer, data)
    if options is not None:
        answer, fault = _letter(answer, options, data.answer_is)
    if data.images:
        images = columns.use(data.images, IMAGES)
        tags = images.list.eval(pl.element().is_null().replace_strict({}, default=_IMAGE_TAG))
        is_untagged = ~question.str.contains(_IMAGE_TAG, literal=True) & (images.list.len() > 0)
        question = pl.when(is_untagged).then(tags.list.join("") + question).otherwise(question)
    meta = {column: columns.use(column, ANY) for column in data.meta}
    return Source(
        name=name,
        columns=columns,
        transform=Transform(
            question=question,
            ground_truth=answer,
            solution=solution,
            options=options,
            images=images,
            meta=meta,
            fault=fault,
        ),
        instruction=_instruction(data, scorer),
        scorer=scorer,
    )


def _instruction(data: Data, scorer: str) -> str | None:
    if data.answer_format:
        return INSTRUCTIONS[data.answer_format]
    if scorer == "choice":
        return CHOOSE
    usual = BUILT_IN[scorer].answer_format if scorer in BUILT_IN else None
    return next((text for asked, text in INSTRUCTIONS.items() if asked == usual), None)


def _question(template: str, columns: _Columns) -> pl.Expr:
    if "{" not in template:
        return columns.text(template)
    braces = "Write a column as {name}, and a brace of your own twice: {{ }}."
    try:
        pieces = list(Formatter().parse(template))
    except ValueError as error:
        raise UsageError(f"question: {error}. {braces}") from None
    parts, cells = [], []
    for literal, column, spec, conversion in pieces:
        parts.append(pl.lit(literal))
        if column is not None:
            name = column + f"!{conversion}" * bool(conversion) + f":{spec}" * bool(spec)
            if not name:
                raise UsageError(f"question: {{}} names no column. {braces}")
            cells.append(columns.text(name))
            parts.append(cells[-1])
    if not cells:
        raise UsageError(f"question: the template names no column. {braces}")
    # Nothing says that an empty cell is harmless: it may be the question itself.
    return pl.concat_str(parts).str.strip_chars()


def _options(data: Data, columns: _Columns) -> pl.Expr | None:
    if len(data.options) == 1:
        listed = columns.use(data.options[0], pl.List(pl.String))
        options = listed.list.eval(pl.element().str.strip_chars().replace("", None))
    elif data.options:
        options = pl.concat_list(map(columns.text, data.options))
    else:
        return None
    # A row may leave its last options empty. A gap would shift the letters, and stays a fault.
    is_followed = pl.element().is_not_null().cum_sum(reverse=True) > 0
    return options.list.eval(pl.element().filter(is_followed))


def _answer(data: Data, scorer: str, columns: _Columns) -> pl.Expr:
    if not data.answer:
        return pl.lit("")
    takes_any = scorer not in ("choice", "number", "math")
    if (
        not takes_any
        or data.answer in columns
        or data.given("answer_in_box", "answer_after", "answer_pattern")
    ):
        return columns.text(data.answer)
    value = columns.use(data.answer, ANY)
    is_text = value.str.starts_with('"')
    text = pl.coalesce(
        pl.when(is_text).then(value).str.json_decode(pl.String), value
    ).str.strip_chars()
    if scorer != "qa":
        return text
    # Several answers are a list, also where a CSV cell spells one.
    is_list = text.str.contains(r'(?s)^\[\s*".*"\s*\]$') | value.str.starts_with("[")
    return pl.when(is_list).then('{"target":' + text + "}").otherwise(text)


def _found_in(text: pl.Expr, data: Data) -> pl.Expr:
    if data.answer_in_box:
        return last_box(text)
    if data.answer_after:
        tail = text.str.split(data.answer_after).list.slice(1).list.last()
        return tail.str.extract(r"^\s*([^\n]*)").str.strip_chars()
    pattern = str(data.answer_pattern)
    try:
        groups = pl.select(pl.lit("").str.extract_groups(pattern)).to_series().struct.fields
    except pl.exceptions.PolarsError as error:
        cause = str(error).rpartition("error: ")[2]
        raise UsageError(
            f"answer_pattern is no usable pattern: {first_line(Exception(cause))}."
        ) from None
    last = text.str.extract_all(pattern).list.last()
    return last.str.extract(pattern, 1 if groups else 0).str.strip_chars()


def _letter(answer: pl.Expr, options: pl.Expr, kind: str | None) -> tuple[pl.Expr, pl.Expr | None]:
    """The right option's letter, and where it takes a guess, the reason why a row has none."""
    number = answer.str.extract(r"^([0-9]{1,3})(?:\.0)?$").cast(pl.Int64)
    typed = answer.str.extract(r"^\(?([A-Za-z])[).]?$").str.to_uppercase()
    by_text = letter_at(place_of(answer, options))
    if kind:
        readings = {"letter": typed, "index": letter_at(number), "position": letter_at(number - 1)}
        return readings.get(kind, by_text).fill_null(answer), None
    by_letter = pl.when(pl.lit(LETTERS).str.find(typed, literal=True) < options.list.len()).then(
        typed
    )
    is_unclear = (by_letter != by_text) | (number <= options.list.len())
    advice = " could name several options: set answer_is to letter, index, position or text"
    fault = pl.when(is_unclear).then("the answer '" + answer + "'" + advice)
    return pl.coalesce(by_letter, by_text, answer), fault
