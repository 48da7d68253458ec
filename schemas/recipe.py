"""What to build. The options of `rlprep build` and a recipe's keys are one model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from rlprep.schemas.curation import Curation
from rlprep.schemas.dataset_ref import DatasetRef, RecipeFile, SourceFile, parse_dataset
from rlprep.schemas.names import release_name
from rlprep.schemas.recipe_model import RecipeModel
from rlprep.schemas.values import (
    Location,
    Places,
    Texts,
    anchored,
    encoding_name,
    is_hub_id,
    rising,
    scorer_text,
    time_zone,
)

AnswerFormat = Literal["hashes", "boxed", "answer_line", "answer_tags", "statement"]

_INPUT_KEYS = {"from", "revision", "sample"}
_NO_DATA = "give 'dataset', for a built-in source, or 'from', for your own data"


class InputOptions(RecipeModel):
    """Where to read a dataset, and how to word its prompts."""

    from_: Location | None = Field(default=None, alias="from")
    """Read this folder, file, glob or URL, not the dataset's Hub repository."""

    revision: str | None = Field(default=None, min_length=1)
    """The Hub branch, tag or commit to read. By default, the newest commit."""

    config: str | None = Field(default=None, min_length=1)
    """The dataset's config. One other than the source's default becomes part of the name."""

    split: Texts = ()
    """Publish only this split. Repeat it for several."""

    sample: bool = False
    """Read the source's bundled sample rows, and publish them as NAME.sample."""

    system: str | None = None
    """Replace the system prompt. An empty one removes it."""

    instruction: str | None = None
    """Replace the instruction that follows each problem. An empty one removes it."""

    scorer: Annotated[str, AfterValidator(scorer_text)] | None = None
    """choice, number, math, qa, stock (verl's), model (a reward model), or FILE.py:FUNCTION."""

    score_range: Annotated[tuple[float, float], AfterValidator(rising)] | None = None
    """The lowest and the highest score of your own scorer. By default, 0 and 1."""

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        given = self.given("from_", "revision", "sample")
        is_on_hub = isinstance(self.from_, str) and is_hub_id(self.from_)
        if len(given) > 1 and not (is_on_hub and not self.sample):
            raise ValueError(f"'{given[0]}' and '{given[1]}' each choose the input: give one")
        return self


class BuildOptions(Curation, InputOptions):
    """How to read a dataset, curate it and publish it."""

    store: Location | None = None
    """A folder or fsspec URL. By default $RLPREP_STORE, or else ./rlprep-store."""

    name: Annotated[str, AfterValidator(release_name)] | None = None
    """The name to publish under, as OWNER/NAME. By default, the source's."""

    promote: bool = True
    """Move `latest` to this version."""

    max_invalid: float = Field(default=0.05, ge=0, le=1)
    """Publish nothing if more than this share of a split is invalid or unscorable."""

    shard_bytes: int = Field(default=128 << 20, ge=1 << 10, le=1 << 30)
    """The most uncompressed bytes in one shard."""


class DatasetSpec(InputOptions):
    """One dataset: a source, or files with the columns that make a problem."""

    dataset: str | None = None
    """A built-in source, such as openai/gsm8k, or the path of a source file."""

    from_: Places | None = Field(default=None, alias="from")  # type: ignore[assignment]
    """A Hub id, folder, file, glob or URL; or those of each split."""

    question: str | None = Field(default=None, min_length=1)
    """A column, or a template such as "{context} {question}". Without it, rows are verl's."""

    options: Texts = ()
    """A choice's columns, or one column that holds a list."""

    images: str | None = None
    """A column of images."""

    answer: str | None = None
    """The column that holds the answer."""

    answer_is: Literal["letter", "index", "position", "text"] | None = None
    """How the answer names an option. An index counts from 0, a position from 1."""

    answer_in_box: bool = False
    """Take the answer from the last \\boxed{} in that column."""

    answer_after: str | None = Field(default=None, min_length=1)
    """Take the answer from what follows the last such marker, on its line."""

    answer_pattern: str | None = Field(default=None, min_length=1)
    """Take the answer from the first group of this regular expression's last match."""

    answer_format: AnswerFormat | None = None
    """The format that the instruction asks for. By default, it is read from the instruction."""

    solution: str | None = None
    """A column with a worked answer."""

    meta: Texts = ()
    """Columns to keep in `extra_info.meta`."""

    data_source: str | None = Field(default=None, min_length=1)
    """The key that verl groups metrics by. By default, the Hub id or the name."""

    ability: str | None = Field(default=None, min_length=1)

    test_share: float | None = Field(default=None, gt=0, lt=1)
    """Hold out this share of the training rows as `test`. A row's side never changes."""

    seed: int = Field(default=0, ge=0, lt=1 << 63)

    encoding: Annotated[str, AfterValidator(encoding_name)] | None = None
    """The encoding of text files that are neither UTF-8 nor UTF-16, such as cp1252."""

    sheet: str | None = None
    """The sheet of an xlsx file, where several have the columns."""

    @model_validator(mode="after")
    def _maps_columns_once(self) -> Self:
        finders = self.given("answer_in_box", "answer_after", "answer_pattern")
        if len(finders) > 1:
            raise ValueError(f"'{finders[0]}' and '{finders[1]}' each find the answer: give one")
        mapping = self.given("options", "images", "answer", "answer_is", "solution", "meta")
        if self.dataset and (keys := self.given("question") + mapping + finders):
            raise ValueError(f"{keys[0]!r} maps your own columns, so it can't go with 'dataset'")
        if not self.question and (keys := mapping + finders):
            raise ValueError(f"{keys[0]!r} needs the key 'question'")
        if self.answer_is and not self.options:
            raise ValueError("'answer_is' needs the key 'options'")
        return self

    @property
    def ref(self) -> DatasetRef:
        return parse_dataset(self.dataset, self.from_)

    def anchored(self, folder: Path) -> Self:
        """A copy whose relative paths start from this folder."""
        paths = {"from_": anchored(self.from_, folder)} if self.from_ else {}
        if isinstance(self.ref, SourceFile | RecipeFile):
            paths["dataset"] = anchored(self.dataset, folder)
        file, _, function = (self.scorer or "").rpartition(":")
        if file:
            paths["scorer"] = f"{anchored(file, folder)}:{function}"
        return self.model_copy(update=paths)


class MixMember(DatasetSpec):
    """One dataset in a mix. Its `dataset` may also be a recipe, or a release as NAME@VERSION."""

    name: Annotated[str, AfterValidator(release_name)] | None = None
    """What to call files that are mapped here."""

    weight: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Its share of the rows that members with a count leave."""

    rows: int | None = Field(default=None, gt=0)
    """Exactly this many of its rows."""

    repeat: bool = False
    """Repeat its rows if it has too few."""

    @model_validator(mode="after")
    def _has_data_and_one_size(self) -> Self:
        if not (self.dataset or self.from_):
            raise ValueError(_NO_DATA)
        if self.weight and self.rows:
            raise ValueError("give 'weight' or 'rows', not both")
        return self


class Recipe(DatasetSpec, BuildOptions):
    """A dataset, or a mix of several, with its options."""

    mix: tuple[MixMember, ...] = ()
    """The datasets to combine."""

    rows: int | None = Field(default=None, gt=0)
    """The training rows in the mix. By default, as many as its weights allow."""

    schedule: str | None = None
    """When `rlprep serve` builds this, as a cron line."""

    timezone: Annotated[str, AfterValidator(time_zone)] = "UTC"
    """The schedule's time zone, such as Europe/Oslo."""

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not (self.dataset or self.from_ or self.mix):
            raise ValueError(_NO_DATA)
        if self.rows and not self.mix:
            raise ValueError("'rows' needs 'mix'. A mix may have one member")
        shared = ("sample", "system", "instruction", "seed")
        if self.mix and (
            keys := self.given(*(k for k in DatasetSpec.model_fields if k not in shared))
        ):
            raise ValueError(f"{keys[0]!r} belongs to a member of the mix")
        return self

    @model_validator(mode="after")
    def _has_a_tokenizer(self) -> Self:
        keys = self.given("max_prompt_tokens", "template_options", "tools", "tokens_per_image")
        if keys and not self.tokenizer:
            raise ValueError(f"{keys[0]!r} needs 'tokenizer'")
        return self

    @model_validator(mode="after")
    def _sizes_add_up(self) -> Self:
        counted, rest = sum(m.rows or 0 for m in self.mix), [m for m in self.mix if not m.rows]
        if len({member.weight is None for member in rest}) > 1:
            raise ValueError("if one member has a 'weight', each needs 'weight' or 'rows'")
        if self.rows and (counted >= self.rows if rest else counted != self.rows):
            raise ValueError(f"the members' own 'rows' add up to {counted:,}, of {self.rows:,}")
        return self

    @model_validator(mode="after")
    def _has_rollouts_and_a_band(self) -> Self:
        keys = self.given("min_pass_rate", "max_pass_rate", "min_rollouts", "easy_first")
        if keys and not self.rollouts:
            raise ValueError(f"{keys[0]!r} needs 'rollouts'")
        if self.min_pass_rate > self.max_pass_rate:
            raise ValueError("'min_pass_rate' is above 'max_pass_rate'")
        return self

    def anchored(self, folder: Path) -> Self:
        store = {"store": anchored(self.store, folder, may_be_hub_id=False)} if self.store else {}
        mix = {"mix": tuple(member.anchored(folder) for member in self.mix)} if self.mix else {}
        return super().anchored(folder).model_copy(update=store | mix | self.anchored_paths(folder))

    def overridden(self, options: Mapping[str, object]) -> Self:
        """A copy with these options. One that chooses the input replaces all the keys that do."""
        own = self.model_dump(exclude_unset=True)
        if options.keys() & _INPUT_KEYS and (self.dataset or "from" in options):
            own = {key: value for key, value in own.items() if key not in _INPUT_KEYS}
        return self.model_validate(own | dict(options))
