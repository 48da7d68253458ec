"""The source that a recipe's `question`, `answer` and other column keys describe."""

import polars as pl

from rlprep.pipelines.dataset.mapped.columns import MappedColumns
from rlprep.pipelines.dataset.mapped.dialogue import mapped_dialogue
from rlprep.pipelines.dataset.mapped.options import MappedOptions, mapped_options
from rlprep.pipelines.dataset.mapped.worked_answers import found_in
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds import kind_for, kind_with, scorer_list
from rlprep.pipelines.kinds.base import SCORER_META_KEYS, Answer, AnswerColumn, Kind
from rlprep.pipelines.kinds.choice import for_several
from rlprep.pipelines.prompts import CHOOSE, INSTRUCTIONS
from rlprep.pipelines.read.formats.labels import INDEX
from rlprep.pipelines.rows.draft import PreparedTransform, json_object
from rlprep.pipelines.source import ANY, IMAGES, ColumnType, Source
from rlprep.schemas.dataset_spec import DatasetSpec

_IMAGE_TAG = "<image>"


def mapped_source(data: DatasetSpec, name: str) -> Source:
    kind = _kind(data)
    if taken := sorted(set(data.meta) & set(SCORER_META_KEYS)):
        raise UsageError(f"meta: {taken[0]!r} is a key that scorers read, so no column may set it.")
    if data.tool_schemas and "tools" in data.meta:
        raise UsageError("meta: 'tools' is set by 'tool_schemas'. Leave it out of 'meta'.")

    columns = MappedColumns()
    faults: list[pl.Expr] = []
    dialogue = images = dialogue_text = None
    if data.messages:
        read = mapped_dialogue(data, columns).struct
        question, dialogue, images = read["question"], read["messages"], read["images"]
        dialogue_text = dialogue.list.eval(pl.element().struct["content"]).list.join("")
        faults.append(read["fault"])
    else:
        question = columns.filled("question", str(data.question))
    tools = columns.use("tool_schemas", data.tool_schemas, ANY) if data.tool_schemas else None
    if options := mapped_options(data, question, columns):
        question = options.question
        faults.append(options.fault)
    solution = _solution(data, columns)
    answer = _answer(data, kind, options, columns, faults)
    faults += [] if answer.fault is None else [answer.fault]
    if data.images:
        images = columns.use("images", data.images, IMAGES)
        question, fault = _with_image_tags(question, images, dialogue_text)
        faults.append(fault)
    transform = PreparedTransform(
        prepared=columns.prepared,
        question=question,
        ground_truth=answer.ground_truth,
        solution=solution,
        options=options.texts if options else None,
        images=images,
        dialogue=dialogue,
        tool_schemas=tools,
        meta={column: columns.use("meta", column, ANY) for column in data.meta},
        fault=pl.coalesce(faults) if faults else None,
    )
    return Source(
        name=name,
        columns=columns.wanted,
        transform=transform,
        instruction=_instruction(data, kind),
        scorer=kind.name,
    )


def _instruction(data: DatasetSpec, kind: Kind) -> str | None:
    asked = INSTRUCTIONS[data.answer_format] if data.answer_format else None
    if data.several_right:
        return for_several(asked or CHOOSE)
    # A dialogue is a finished prompt, so it gets an instruction only if the recipe asks for one.
    return asked or (None if data.messages else kind.instruction)


def _kind(data: DatasetSpec) -> Kind:
    if not (data.scorer or data.has_options):
        raise UsageError(f"The key 'scorer' is missing. Choose {scorer_list()}.")
    kind = kind_for(data.scorer) if data.scorer else _kind_with_options()
    if kind.has_options and not data.has_options:
        raise UsageError(f"The scorer `{kind.name}` needs the key 'options'.")
    if data.has_options and kind.is_built_in and not kind.has_options:
        key = "options" if data.options else "options_in_question"
        raise UsageError(
            f"The key {key!r} goes with the scorer `{_kind_with_options().name}`, "
            f"not `{kind.name}`."
        )
    if data.answer_fields and kind.reads_short_answer:
        raise UsageError(f"The scorer `{kind.name}` takes 'answer', and not 'answer_fields'.")
    if kind.needs_answer and not (data.answer or data.answer_fields or kind.answer_fields):
        raise UsageError("The key 'answer' is missing. Name the column that holds the answer.")
    return kind


def _kind_with_options() -> Kind:
    return kind_with(lambda kind: kind.has_options)


def _with_image_tags(
    question: pl.Expr, images: pl.Expr, dialogue_text: pl.Expr | None
) -> tuple[pl.Expr, pl.Expr]:
    """Return the question, with image tags in front unless the prompt has some, and any fault."""
    count = images.list.len().fill_null(0)
    prompt = question if dialogue_text is None else dialogue_text
    has_tags = prompt.str.contains(_IMAGE_TAG, literal=True)
    tags = pl.lit(_IMAGE_TAG).repeat_by(count).list.join("")
    fault = pl.lit(f"images: none, but the question has an {_IMAGE_TAG} tag")
    return (
        pl.when(has_tags).then(question).otherwise(tags + question),
        pl.when(has_tags & (count == 0)).then(fault),
    )


def _is_worked(data: DatasetSpec) -> bool:
    return bool(data.answer_in_box or data.answer_after or data.answer_pattern)


def _solution(data: DatasetSpec, columns: MappedColumns) -> pl.Expr | None:
    if data.solution:
        return columns.text("solution", data.solution)
    return columns.filled("answer", data.answer) if data.answer and _is_worked(data) else None


def _answer(
    data: DatasetSpec,
    kind: Kind,
    options: MappedOptions | None,
    columns: MappedColumns,
    faults: list[pl.Expr],
) -> Answer:
    """What the kind makes of the answer's text. A fault in finding that text joins `faults`."""
    if not (name := data.answer):
        if not (fields := data.answer_fields or {field: field for field in kind.answer_fields}):
            return Answer(pl.lit(""))
        cells = {key: columns.use("answer_fields", column, ANY) for key, column in fields.items()}
        whole = columns.once("answer", json_object(columns.wanted, cells))
        return kind.answer(AnswerColumn(lambda _: whole, lambda: whole, None, None))

    def text(dtype: ColumnType) -> pl.Expr:
        # A class label is an index already, whatever its name.
        cell = columns.filled("answer", name, INDEX if data.answer_is == "index" else dtype)
        if _is_worked(data):
            cell, fault = found_in(cell, data, kind)
            faults.extend([] if fault is None else [fault])
        if options and data.answer_is in (None, "letter"):
            cell = options.lettered(columns.once("found", cell), may_be_text=not data.answer_is)
        return columns.once("answer", cell)

    is_text = _is_worked(data) or "{" in name or name in columns.wanted
    json = None if is_text else lambda: columns.use("answer", name, ANY)
    # A user's own scorer may have options too, and then gets the letter as its ground truth.
    reader = kind if options is None or kind.has_options else _kind_with_options()
    texts = options.texts if options else None
    answer = reader.answer(AnswerColumn(text, json, texts, data.answer_is, data.decimal))
    if kind.is_own:  # It needs no answer, but where the recipe names one, an empty cell is a fault.
        return answer._replace(ground_truth=answer.ground_truth.replace("", None))
    return answer
