"""What to build. The options of `rlprep build` and a recipe's keys are one model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from rlprep.schemas.curation import Curation
from rlprep.schemas.dataset_spec import DatasetSpec, InputOptions
from rlprep.schemas.names import release_name
from rlprep.schemas.values import (
    Location,
    anchored,
    time_zone,
)

_INPUT_KEYS = {"from", "revision", "sample"}
SHARED_WITH_MEMBERS = (
    *("sample", "system", "instruction", "max_unpacked_bytes"),
    *("where", "drop", "edits", "examples", "validation_share"),
)
"""The keys of a mix that apply to each of its members."""

_NO_DATA = "give 'dataset', for a built-in source, or 'from', for your own data"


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

    max_changed: float = Field(default=0.5, ge=0, le=1)
    """Leave `latest` alone if more than this share of its problems would get another answer."""

    shard_bytes: int = Field(default=128 << 20, ge=1 << 10, le=1 << 30)
    """The most uncompressed bytes in one shard."""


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
        shared = (*SHARED_WITH_MEMBERS, "seed", "limit")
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
        if (keys := keys or self.given("rollouts_model")) and not self.rollouts:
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
