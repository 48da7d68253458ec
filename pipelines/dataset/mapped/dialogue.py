"""The expressions for a recipe's `messages`."""

import re
from functools import partial

import polars as pl
import pyarrow as pa

from rlprep.pipelines.dataset.mapped.columns import MappedColumns
from rlprep.pipelines.rows.dialogue import last_user, read_dialogue
from rlprep.pipelines.source import ANY, IMAGES, MESSAGES, Record
from rlprep.schemas.dataset_spec import DatasetSpec

_READ = pl.Struct(
    {"messages": MESSAGES, "images": IMAGES, "question": pl.String, "fault": pl.String}
)
_ARROW = pl.Series(dtype=_READ).to_arrow().type
_PLAIN_TEXT = re.compile(r'"\s*[^\s\[{"\\]')
"""A JSON string that spells no JSON itself. The Responses API takes one for a user's turn."""


def mapped_dialogue(data: DatasetSpec, columns: MappedColumns) -> pl.Expr:
    """A struct of `messages`, `images`, `question` and `fault`."""
    name = str(data.messages)
    answers = " ".join([data.answer or "", data.solution or "", *data.answer_fields.values()])
    places = re.findall(rf"(?i)(?<![\w.]){re.escape(name)}\.(-?[0-9]{{1,9}})\b", answers)
    read = partial(_read, name=name, taken=list(map(int, places)), has_images=bool(data.images))
    system_text = pl.lit(None, pl.String)
    if _is_responses_input(name):  # The Responses API keeps the system message beside it.
        system_text = columns.text(
            "messages", name.removesuffix("input") + "instructions", is_optional=True
        )
    cells = pl.struct(turns=columns.use("messages", name, ANY), system_text=system_text)
    return columns.once("dialogue", cells.map_batches(partial(_read_batch, read=read), _READ))


def _is_responses_input(name: str) -> bool:
    return name.rpartition(".")[2] == "input"


def _read_batch(cells: pl.Series, *, read: partial[Record]) -> pl.Series:
    def attempt(cell: str | None, system_text: str | None) -> Record:
        try:
            return read(cell, system_text)
        except (ValueError, RecursionError) as error:
            return {"fault": str(error).encode(errors="replace").decode()}

    return pl.Series(pa.array(map(attempt, *cells.struct.unnest()), _ARROW, size=len(cells)))


def _read(
    cell: str | None, system_text: str | None, *, name: str, taken: list[int], has_images: bool
) -> Record:
    """`taken` has the places of the items from which the recipe takes its answer or solution."""
    if _is_responses_input(name) and _PLAIN_TEXT.match(cell or ""):
        cell = f'[{{"role": "user", "content": {cell}}}]'
    messages, images, places = read_dialogue(cell, name, has_images=has_images)
    if (asked := last_user(messages)) is None:
        raise ValueError(f"{name} has no user message")
    last = max(n for n, message in enumerate(messages) if message["role"] != "system")
    is_answered = messages[last]["role"] == "assistant"
    reply = last if is_answered else None
    fault = None
    if any(not -len(places) <= n < len(places) or places[n] != reply for n in taken):
        fault = f"the answer is taken from {name}, but not from a closing reply of the assistant"
    elif is_answered and not taken:
        fault = (
            f"{name} ends with the assistant's reply, which would give the answer away. Name "
            f"that turn as `answer` or `solution`, as in {name}.-1.content, and it is left out"
        )
    question = messages[asked]["content"].replace("\r\n", "\n").strip()
    system = {"role": "system", "content": system_text}
    prompt = [system] * (bool(system_text) and system not in messages) + messages[:reply]
    return {"messages": prompt, "images": images, "question": question, "fault": fault}
