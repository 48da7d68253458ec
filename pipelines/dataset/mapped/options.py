"""The expressions for a recipe's `options` and `options_in_question`."""

from functools import partial
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from rlprep.pipelines.dataset.mapped.columns import MappedColumns
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.extract import letter_at, place_of
from rlprep.pipelines.kinds.option_answers import as_letter
from rlprep.pipelines.kinds.option_cells import Options, options_ending, options_in
from rlprep.pipelines.read.formats.values import spelled
from rlprep.pipelines.source import ANY
from rlprep.schemas.dataset_spec import DatasetSpec

_READ = pl.Struct(dict.fromkeys(Options._fields, pl.String) | {"texts": pl.List(pl.String)})
_ARROW = pl.Series(dtype=_READ).to_arrow().type


class MappedOptions(NamedTuple):
    question: pl.Expr
    texts: pl.Expr
    first: pl.Expr
    """The first option's label in the file."""
    fault: pl.Expr

    def lettered(self, answer: pl.Expr, *, may_be_text: bool) -> pl.Expr:
        """The answer as a letter if it is a numeric label, and no other option's text."""
        letter = as_letter(answer, self.texts, self.first)
        if not may_be_text:
            return letter
        is_unclear = letter_at(place_of(answer, self.texts)) != letter
        return pl.when(is_unclear).then(answer).otherwise(letter)


def mapped_options(
    data: DatasetSpec, question: pl.Expr, columns: MappedColumns
) -> MappedOptions | None:
    if not data.has_options:
        return None
    if len(set(data.options)) < len(data.options):
        raise UsageError("options: one column stands twice.")
    inputs, name, is_json = {}, "options", False
    if len(data.options) == 1:
        inputs["cell"] = columns.use("options", name := data.options[0], ANY)
        is_json = columns.is_json(name)
    elif data.options:
        inputs["cell"] = pl.concat_list(columns.text("options", each) for each in data.options)
    if data.options_in_question:
        inputs["question"] = question
    reader = partial(_read, name=name, is_json=is_json)
    cells = pl.struct(value.alias(key) for key, value in inputs.items())
    read = columns.once("options", cells.map_batches(reader, _READ)).struct
    question = read["question"] if data.options_in_question else question
    return MappedOptions(question, read["texts"], read["first"], read["fault"])


def _read(inputs: pl.Series, *, name: str, is_json: bool) -> pl.Series:
    frame = inputs.struct.unnest()
    found: list[Options] = []
    if "cell" in frame.columns:
        cells = frame["cell"].to_list()
        found = [options_in(spelled.decode(c) if is_json and c else c, name) for c in cells]
    if "question" in frame.columns:
        asked = frame["question"]
        found = list(map(options_ending, asked, found) if found else map(options_ending, asked))
    # Arrow builds a column of lists many times faster than polars does.
    return pl.Series(pa.array(found, _ARROW))
