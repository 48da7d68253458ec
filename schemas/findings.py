"""What each curation step was given and what it found, as the manifest stores it."""

from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    SerializerFunctionWrapHandler,
    model_serializer,
)


class Finding(BaseModel):
    """Written back as it was read: unknown fields are kept, and absent ones stay absent."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True, serialize_by_alias=True)

    @model_serializer(mode="wrap")
    def _without_unset(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        unset = {fields[name].alias or name for name in fields.keys() - self.model_fields_set}
        return {name: value for name, value in dump(self).items() if name not in unset}


class PinnedBenchmark(Finding):
    """The fields of a manifest's `Input`, and the recipe keys that say how it was read."""

    dataset: str
    config: str
    kind: str
    location: str | None
    commit: str | None
    license: str | None
    files: tuple[dict[str, JsonValue], ...]
    recipe_keys: dict[str, JsonValue] = Field(default={}, alias="keys")
    """`dict(model)`, which Prefect calls on a flow's result, fails on a field called `keys`."""
    problems_sha256: str | None = None
    """Present if a user's code made the problems, since its files then don't pin them."""


class DecontaminationInputs(Finding):
    benchmarks: tuple[PinnedBenchmark, ...]


class DecontaminationFindings(DecontaminationInputs):
    problems: int
    problems_found: int
    """How many of the benchmarks' problems have a copy among the training rows."""
    copies: int
    look_alikes: int


class PinnedTokenizer(Finding):
    name: str
    commit: str | None
    digest: str
    files: dict[str, str]


class LengthInputs(Finding):
    tokenizer: PinnedTokenizer
    template_options: dict[str, JsonValue]
    tools: list[Any] | None
    tokens_per_image: int | None
    max_prompt_tokens: int | None


class TokenCounts(Finding):
    """The prompt lengths of one split. The statistics are None if no prompt could be counted."""

    counted: int
    uncounted: int
    min: int | None
    mean: float | None
    p50: int | None
    p90: int | None
    p99: int | None
    max: int | None


class LongPrompt(Finding):
    place: str
    row: int
    tokens: int


class LongPrompts(Finding):
    rows: int
    longest: tuple[LongPrompt, ...]


class LengthFindings(LengthInputs):
    lengths: dict[str, TokenCounts]
    evaluation_over_limit: dict[str, LongPrompts]
    opens_think: bool = False
    """Whether the chat template ends the prompt inside a `<think>` block."""
    image_patch_size: int | None = None
    """The patch size of the processor beside the tokenizer, if it is one of Qwen's."""


class PinnedDump(Finding):
    path: str
    bytes: int
    sha256: str


class DifficultyInputs(Finding):
    files: tuple[PinnedDump, ...]


class RatedRows(Finding):
    rated: int
    unknown: int


class DifficultyFindings(DifficultyInputs):
    rollouts: dict[str, int]
    """How many rollouts matched a row, and how many were left out for each cause."""
    rows: RatedRows
    rows_by_tenth: tuple[int, ...]
    band: tuple[int | float, int | float]
    easy_first: bool
    model: str | None = None
    cut_off: int = 0
    """How many of the rollouts ended at the limit on a response's length."""


class MixShare(Finding):
    dataset: str
    available: int
    rows: int
    repeated: int


class MixFindings(Finding):
    members: tuple[MixShare, ...]


class UnfitEstimate(Finding):
    """What `drop` would still find among the training rows that were kept."""

    rows: int
    sampled: int
    found: dict[str, int]
    """For each kind that was sought, its rows in the sample. A row counts as its first kind."""

    def scaled(self, count: int) -> int:
        """A count in the sample as one of all rows, to two digits unless all were sampled."""
        if self.sampled == self.rows:
            return count
        return round(float(f"{count * self.rows / self.sampled:.2g}"))


class SolutionInputs(Finding):
    min_tests: int


class SolutionFindings(SolutionInputs):
    """Each training row of code counts once, under the first of these that applies."""

    too_few_tests: int
    tests_in_prompt: int
    without_solution: int
    """These rows stay, although nothing has shown that their tests can be passed."""
    failed: int
    passed: int


class CurationFindings(Finding):
    """Each field has the name of its step, and is None if the build didn't take that step."""

    decontaminate: DecontaminationFindings | None = None
    length: LengthFindings | None = None
    solutions: SolutionFindings | None = None
    difficulty: DifficultyFindings | None = None
    mix: MixFindings | None = None
    unfit_estimate: UnfitEstimate | None = None
