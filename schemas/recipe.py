"""What to build. The options of `rlprep build` and the flow's parameters are one model."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from schemas.names import release_name


def location(text: str) -> str:
    """A path or URL that is safe to write into a manifest, a log or a flow run."""
    if not text.strip():
        raise ValueError("the location is empty")
    if re.search(r"://(?:[^/]*:.*@|.*\?)|https?://[^/]*@", text):
        raise ValueError(
            "a URL may hold no password and no query, because it is printed and stored; "
            "put credentials in the environment"
        )
    return text


Location = Annotated[str, AfterValidator(location)]


class Options(BaseModel):
    """Where to read a dataset, and how to publish it."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    from_: Location | None = Field(default=None, alias="from")
    """Read a local copy of the dataset's repository, not the Hub."""

    revision: str | None = Field(default=None, min_length=1)
    """The Hub branch, tag or commit to read. By default, the newest commit."""

    config: str | None = Field(default=None, min_length=1)
    """The dataset's config. One other than the source's default becomes part of the name."""

    split: tuple[str, ...] = ()
    """Publish only this split. Repeat it for several."""

    sample: bool = False
    """Read the source's bundled sample rows, and publish them as NAME.sample."""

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

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        inputs = {"from": self.from_, "revision": self.revision, "sample": self.sample}
        if len(given := [key for key, value in inputs.items() if value]) > 1:
            raise ValueError(f"'{given[0]}' and '{given[1]}' each choose the input: give one")
        return self


class Recipe(Options):
    """A dataset with its options."""

    dataset: str
    """A built-in source, such as openai/gsm8k."""
