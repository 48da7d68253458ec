"""The source that a recipe's `question`, `answer` and other column keys describe."""

import re
from string import Formatter

import polars as pl

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.extract import given_options, last_box, without_labels
from rlprep.pipelines.kinds import all_kinds, choices, kind_for
from rlprep.pipelines.kinds.base import Answer, AnswerColumn, Kind
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.read.formats.columns import RecipeColumns
from rlprep.pipelines.source import ANY, IMAGES, ColumnType, Source, Transform
from rlprep.schemas.dataset_spec import DatasetSpec

_IMAGE_TAG = "<image>"
_RESERVED = ("options", "answer_format")


class _Columns(RecipeColumns):
    """Collects the columns that expressions ask for. The first use of one decides its type."""

    def use(self, key: str, name: str, dtype: ColumnType) -> pl.Expr:
        self.setdefault(name, dtype)
        self.named_by.setdefault(name, key)
        if re.fullmatch(r"\^.*\$|\*", name):
            raise UsageError(f"{key}: {name!r} looks like a pattern. Name each column in full.")
        return pl.col(name)

    def text(self, key: str, name: str, dtype: ColumnType = pl.String) -> pl.Expr:
        """A cell without the padding and line ends that depend on how its file was saved."""
        cell = self.use(key, name, dtype).str.strip_chars()
        return cell.str.replace_all("\r\n", "\n", literal=True).replace("", None)


def mapped_source(data: DatasetSpec, name: str) -> Source:
    kind = _kind(data)
    if taken := sorted(set(data.meta) & set(_RESERVED)):
        raise UsageError(f"meta: {taken[0]!r} is a key that scorers read, so no column may set it.")

    columns = _Columns()
    question = _question(str(data.question), columns)
    options = _options(data, columns)
    solution = _solution(data, columns)
    answer = _answer(data, kind, options, columns)
    images, faults = None, [] if answer.fault is None else [answer.fault]
    if data.images:
        images = columns.use("images", data.images, IMAGES)
        question, fault = _with_image_tags(question, images)
        faults.append(fault)
    transform = Transform(
        question=question,
        ground_truth=answer.ground_truth,
        solution=solution,
        options=None if options is None else _unlabelled(options),
        images=images,
        meta={column: columns.use("meta", column, ANY) for column in data.meta},
        fault=pl.coalesce(faults) if faults else None,
    )
    return Source(
        name=name,
        columns=columns,
        transform=transform,
        instruction=INSTRUCTIONS[data.answer_format] if data.answer_format else kind.instruction,
        scorer=kind.name,
    )


def _kind(data: DatasetSpec) -> Kind:
    if not (data.scorer or data.options):
        raise UsageError(f"The key 'scorer' is missing. Choose {choices()}.")
    kind = kind_for(data.scorer) if data.scorer else _kind_with_options()
    if kind.has_options and not data.options:
        raise UsageError(f"The scorer `{kind.name}` needs the key 'options'.")
    if data.options and kind.is_built_in and not kind.has_options:
        raise UsageError(
            f"The key 'options' goes with the scorer `{_kind_with_options().name}`, "
            f"not `{kind.name}`."
        )
    if not data.answer and not kind.needs_reward_model:
        raise UsageError("The key 'answer' is missing. Name the column that holds the answer.")
    return kind


def _kind_with_options() -> Kind:
    return next(kind for kind in all_kinds() if kind.has_options)


def _question(template: str, columns: _Columns) -> pl.Expr:
    if "{" not in template:
        return columns.text("question", template)
    braces = "Write a column as {name}, and a brace of your own twice: {{ }}."
    try:
        pieces = list(Formatter().parse(template))
    except ValueError as error:
        raise UsageError(f"question: {error}. {braces}") from None
    parts, cells = [], []
    for literal, column, spec, conversion in pieces:
        parts.append(pl.lit(literal))
        if column is not None:
            # Python would format with `!` and `:`. Here they are part of a column's name.
            name = column + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
            if not name:
                raise UsageError(f"question: {{}} names no column. {braces}")
            cells.append(columns.text("question", name))
            parts.append(cells[-1])
    if not cells:
        raise UsageError(f"question: the template names no column. {braces}")
    # An empty cell makes the whole question null, because that cell may be the question itself.
    return pl.concat_str(parts).str.strip_chars()


def _with_image_tags(question: pl.Expr, images: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Return the question, with image tags in front unless it has its own, and any fault."""
    count = images.list.len().fill_null(0)
    has_tags = question.str.contains(_IMAGE_TAG, literal=True)
    tags = pl.lit(_IMAGE_TAG).repeat_by(count).list.join("")
    fault = pl.lit(f"images: none, but the question has an {_IMAGE_TAG} tag")
    return (
        pl.when(has_tags).then(question).otherwise(tags + question),
        pl.when(has_tags & (count == 0)).then(fault),
    )


def _options(data: DatasetSpec, columns: _Columns) -> pl.Expr | None:
    if not data.options:
        return None
    if len(set(data.options)) < len(data.options):
        raise UsageError("options: one column stands twice.")
    if len(data.options) == 1:
        return given_options(columns.use("options", data.options[0], pl.List(pl.String)))
    return given_options(pl.concat_list(columns.text("options", name) for name in data.options))


def _unlabelled(options: pl.Expr) -> pl.Expr:
    """Strip labels such as `A)`, since the prompt adds its own. `A.` may be an initial."""
    bare = without_labels(options)
    has_labels = options.list.eval(pl.element().str.contains(r"^\(?[A-Za-z]\)")).list.all()
    is_whole = bare.list.drop_nulls().list.len() == options.list.len()
    return pl.when(has_labels & is_whole).then(bare).otherwise(options)


def _is_worked(data: DatasetSpec) -> bool:
    return bool(data.answer_in_box or data.answer_after or data.answer_pattern)


def _solution(data: DatasetSpec, columns: _Columns) -> pl.Expr | None:
    if data.solution:
        return columns.text("solution", data.solution)
    return columns.text("answer", data.answer) if data.answer and _is_worked(data) else None


def _answer(data: DatasetSpec, kind: Kind, options: pl.Expr | None, columns: _Columns) -> Answer:
    if not (name := data.answer):
        return Answer(pl.lit(""))

    def text(dtype: ColumnType) -> pl.Expr:
        # A class label is an index already, whatever its name.
        cell = columns.text("answer", name, pl.String if data.answer_is == "index" else dtype)
        return _found_in(cell, data) if _is_worked(data) else cell

    is_text = _is_worked(data) or name in columns
    json = None if is_text else lambda: columns.use("answer", name, ANY)
    # A user's own scorer may have options too, and then gets the letter as its ground truth.
    reader = kind if options is None or kind.has_options else _kind_with_options()
    return reader.answer(AnswerColumn(text, json, options, data.answer_is))


def _found_in(text: pl.Expr, data: DatasetSpec) -> pl.Expr:
    """The answer inside a worked one: in its last box, after a marker, or by a pattern."""
    if data.answer_in_box:
        return last_box(text)
    if data.answer_after:
        tail = text.str.split(data.answer_after).list.slice(1).list.last()
        return tail.str.extract(r"^\s*([^\n]*)").str.strip_chars()
    pattern = str(data.answer_pattern)
    try:
        groups = pl.Series([""]).str.extract_groups(pattern).struct.fields
    except pl.exceptions.PolarsError as error:
        cause = str(error).rpartition("error: ")[2].partition("\n")[0]
        raise UsageError(f"answer_pattern is no usable pattern: {cause}.") from None
    last = text.str.extract_all(pattern).list.last()
    return last.str.extract(pattern, 1 if groups else 0).str.strip_chars()
