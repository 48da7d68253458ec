"""What to build. The options of `rlprep build` and the flow's parameters are one model."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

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


def _anchored(path: str, folder: Path) -> str:
    return path if re.match(r"~|[a-zA-Z0-9]{2,}:", path) else str(folder / path)


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is no time zone; use a name such as Europe/Oslo") from None
    return name


def _several(value: object) -> object:
    return [value] if isinstance(value, str) else value


Texts = Annotated[tuple[str, ...], BeforeValidator(_several)]

_INPUT_KEYS = {"from", "revision", "sample"}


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

    split: Texts = ()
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

    schedule: str | None = None
    """When `rlprep serve` builds this, as a cron line."""

    timezone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    """The schedule's time zone, such as Europe/Oslo."""

    def anchored(self, folder: Path) -> Self:
        """With its relative paths taken from this folder."""
        paths = {"from_": self.from_, "store": self.store}
        return self.model_copy(update={k: _anchored(v, folder) for k, v in paths.items() if v})

    def overridden(self, options: Mapping[str, object]) -> Self:
        """With these options in place of its own. One that chooses the input replaces all such."""
        own = self.model_dump(exclude_unset=True)
        if options.keys() & _INPUT_KEYS:
            own = {key: value for key, value in own.items() if key not in _INPUT_KEYS}
        return self.model_validate(own | dict(options))
