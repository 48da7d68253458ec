"""The keys that describe one dataset: where it is, and how its columns make a problem."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from rlprep.schemas.dataset_ref import DatasetRef, RecipeFile, SourceFile, parse_dataset
from rlprep.schemas.manifest import Role
from rlprep.schemas.recipe_model import RecipeModel
from rlprep.schemas.shaping import Shaping
from rlprep.schemas.values import (
    Location,
    Places,
    Texts,
    anchored,
    encoding_name,
    is_hub_id,
    rising,
    scorer_text,
    without_secrets,
)

AnswerFormat = Literal["hashes", "boxed", "answer_line", "answer_tags", "statement"]


class _Reading(RecipeModel):
    from_: Location | None = Field(default=None, alias="from")
    """Read this folder, file, glob or URL, not the dataset's Hub repository."""

    revision: str | None = Field(default=None, min_length=1)
    """The Hub branch, tag or commit to read. By default, the newest commit."""

    config: str | None = Field(default=None, min_length=1)
    """The dataset's config. One other than the source's default becomes part of the name."""

    split: Texts = ()
    """Publish only this split. Repeat it for several."""

    roles: dict[str, Role] = Field(default={})
    """The role of a split whose name doesn't tell, as in --roles.math=training."""

    license: str | None = Field(default=None, min_length=1)
    """The licence to record, for an input that states none."""

    max_unpacked_bytes: int | None = Field(default=None, gt=0)
    """Raise the limit on what one compressed, xlsx or Arrow file may unpack to."""

    sample: bool = False
    """Read the source's bundled sample rows, and publish them as NAME.sample."""

    shuffle_options: bool = False
    """Put each choice's options in an order that the seed decides."""

    system: str | None = None
    """Replace the system prompt. An empty one removes it."""

    instruction: str | None = None
    """Replace the instruction that follows each problem. An empty one removes it."""

    scorer: Annotated[str, AfterValidator(scorer_text)] | None = None
    """choice, number, math, qa, code, constraints, tool_call, gym, judge, stock (verl's),
    model (a reward model), or FILE.py:FUNCTION."""

    score_range: Annotated[tuple[float, float], AfterValidator(rising)] | None = None
    """The lowest and the highest score of your own scorer. By default, 0 and 1."""

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        given = self.given("from_", "revision", "sample")
        is_on_hub = isinstance(self.from_, str) and is_hub_id(self.from_)
        if len(given) > 1 and not (is_on_hub and not self.sample):
            raise ValueError(f"'{given[0]}' and '{given[1]}' each choose the input: give one")
        return self


class InputOptions(Shaping, _Reading):
    """Where to read a dataset, how to word its prompts, and which of its rows to take."""


class DatasetSpec(InputOptions):
    """One dataset: a source, or files with the columns that make a problem."""

    dataset: Annotated[str, AfterValidator(without_secrets)] | None = None
    """A built-in source, such as openai/gsm8k, or the path of a source file."""

    from_: Places | None = Field(default=None, alias="from")  # type: ignore[assignment]
    """A Hub id, folder, file, glob or URL; or those of each split."""

    question: str | None = Field(default=None, min_length=1)
    """A column, or a template such as "{question} {hint?}". Without it, rows are verl's."""

    messages: str | None = Field(default=None, min_length=1)
    """A column that holds the dialogue so far, in place of `question`."""

    tool_schemas: str | None = Field(default=None, min_length=1)
    """A column that lists the tools which the prompt offers."""

    options: Texts = ()
    """A choice's columns, or one that holds them all: listed, keyed by letter or in one text."""

    options_in_question: bool = False
    """Take a choice's options from the end of the question, where they are labelled A, B, C."""

    images: str | None = None
    """A column of images."""

    answer: str | None = None
    """The column that holds the answer, or a template such as "{value} {unit?}"."""

    answer_fields: dict[str, str] = Field(default={})
    """For a ground truth that is an object, the column of each of its fields."""

    answer_is: Literal["letter", "index", "position", "text"] | None = None
    """How the answer names an option. An index counts from 0, a position from 1."""

    several_right: bool = False
    """Say in every row's instruction that one or more options may be right."""

    answer_in_box: bool = False
    """Take the answer from the last \\boxed{} in that column."""

    answer_after: str | None = Field(default=None, min_length=1)
    """Take the answer from what follows the last such marker, on its line."""

    answer_pattern: str | None = Field(default=None, min_length=1)
    """Take the answer from the first group of this regular expression's last match."""

    several_answers: Literal["reject", "last"] | None = None
    """What to do where a worked answer gives several that differ. By default, reject the row."""

    decimal: Literal["point", "comma"] | None = None
    """The decimal mark in answers, which settles whether 3,142 is a little over 3."""

    answer_format: AnswerFormat | None = None
    """The format that the instruction asks for. By default, it is read from the instruction."""

    solution: str | None = None
    """A column with a worked answer."""

    meta: Texts = ()
    """Columns to keep in `extra_info.meta`."""

    data_source: str | None = Field(default=None, min_length=1)
    """The key that verl groups metrics by. By default, the Hub id or the name."""

    ability: str | None = Field(default=None, min_length=1)

    encoding: Annotated[str, AfterValidator(encoding_name)] | None = None
    """The encoding of text files that are neither UTF-8 nor UTF-16, such as cp1252."""

    field: str | None = Field(default=None, min_length=1)
    """The key of a JSON document that holds the list of rows. Dots reach deeper."""

    sheet: str | None = None
    """The sheet of an xlsx file, where several have the columns."""

    @model_validator(mode="after")
    def _maps_columns_once(self) -> Self:
        finders = self.given("answer_in_box", "answer_after", "answer_pattern")
        if len(finders) > 1:
            raise ValueError(f"'{finders[0]}' and '{finders[1]}' each find the answer: give one")
        mapping = self.given("options", "options_in_question", "images", "answer", "answer_is")
        mapping += self.given("several_answers", "decimal", "solution", "meta")
        mapping += self.given("tool_schemas", "answer_fields", "several_right")
        if self.question and self.messages:
            raise ValueError("'question' and 'messages' each give the problem: give one")
        if self.answer_fields and (keys := self.given("answer", "options") + finders):
            raise ValueError(f"'answer_fields' makes the whole answer, so leave out {keys[0]!r}")
        if self.dataset and (keys := self.given("question", "messages") + mapping + finders):
            raise ValueError(f"{keys[0]!r} maps your own columns, so it can't go with 'dataset'")
        if not self.maps_columns and (keys := mapping + finders):
            raise ValueError(f"{keys[0]!r} needs the key 'question' or 'messages'")
        if (keys := self.given("answer_is", "several_right")) and not self.has_options:
            raise ValueError(f"{keys[0]!r} needs the key 'options' or 'options_in_question'")
        if self.given("several_answers") and not finders:
            raise ValueError(
                "'several_answers' needs 'answer_in_box', 'answer_after' or 'answer_pattern'"
            )
        if self.decimal and self.has_options:
            raise ValueError("'decimal' is for answers that are numbers, not for a choice")
        return self

    @property
    def maps_columns(self) -> bool:
        """Whether the keys say which columns make a problem. Otherwise, rows are verl's."""
        return bool(self.question or self.messages)

    @property
    def has_options(self) -> bool:
        return bool(self.options or self.options_in_question)

    @property
    def ref(self) -> DatasetRef:
        return parse_dataset(self.dataset, self.from_)

    def anchored(self, folder: Path) -> Self:
        """A copy whose relative paths start from this folder."""
        paths = self.anchored_tables(folder)
        if self.from_:
            paths["from_"] = anchored(self.from_, folder)
        if isinstance(self.ref, SourceFile | RecipeFile):
            paths["dataset"] = anchored(self.dataset, folder)
        file, _, function = (self.scorer or "").rpartition(":")
        if file:
            paths["scorer"] = f"{anchored(file, folder)}:{function}"
        return self.model_copy(update=paths)
