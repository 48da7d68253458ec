"""The JSON documents in a store. Users keep them for good, so fields are only ever added."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, model_validator

from rlprep.schemas.findings import CurationFindings

FORMAT = 2
"""The newest format of a manifest that this rlprep reads."""

Role = Literal["training", "evaluation"]


class Reason(StrEnum):
    """Why a row was not published."""

    INVALID = "invalid"
    UNSCORABLE = "unscorable"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    NEAR_DUPLICATE = "near_duplicate"
    CONTAMINATED = "contaminated"
    TOO_LONG = "too_long"
    PASS_RATE = "pass_rate"
    NOT_SAMPLED = "not_sampled"
    FILTERED = "filtered"
    UNFIT = "unfit"
    BANNED = "banned"


StoredReason = Annotated[Reason | str, Field(union_mode="left_to_right")]
"""A later rlprep may give a reason that this one doesn't know, which stays a string."""

_FORMAT_1_REASONS = {
    *("invalid", "unscorable", "duplicate", "conflict", "near_duplicate"),
    *("contaminated", "too_long", "pass_rate", "not_sampled"),
}


def format_for(reasons: Iterable[str]) -> int:
    """The oldest format that can hold these reasons. Format 1 takes any other for damage."""
    return 1 if _FORMAT_1_REASONS.issuperset(reasons) else 2


class Document(BaseModel):
    model_config = ConfigDict(frozen=True)

    def to_bytes(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()


class FlowRun(Document):
    id: str
    name: str
    deployment: str | None = None


class Actor(Document):
    """Who or what made a version or moved a ref, by its own account."""

    user: str | None = None
    host: str | None = None
    flow_run: FlowRun | None = None

    def __str__(self) -> str:
        account = f"{self.user or 'an unnamed user'} on {self.host or 'an unnamed host'}"
        if not (run := self.flow_run):
            return account
        deployment = f" of the deployment {run.deployment}" if run.deployment else ""
        return f"the flow run {run.name} ({run.id}){deployment}, as {account}"


class InputFile(Document):
    path: str
    split: str
    bytes: int
    sha256: str | None
    """The Hub gives none for small text files. The commit pins those."""


class Input(Document):
    """One upstream dataset, pinned."""

    dataset: str
    config: str
    kind: Literal["hub", "local", "sample", "release"]
    location: str | None = None
    commit: str | None = None
    license: str | None = None
    files: tuple[InputFile, ...]


class DataFile(Document):
    """A file beside the manifest."""

    name: str = Field(pattern=r"^\w[\w.-]*$")
    rows: int
    bytes: int
    sha256: str


class Split(Document):
    role: Role
    read: int
    published: int
    rejected: dict[StoredReason, int]
    shards: tuple[DataFile, ...]
    rejected_files: tuple[DataFile, ...]

    @model_validator(mode="after")
    def _accounts_for_every_row(self) -> Self:
        rejected = sum(self.rejected.values())
        if self.read != self.published + rejected:
            raise ValueError(f"{self.read} read, {self.published} published, {rejected} rejected")
        for count, files in (self.published, self.shards), (rejected, self.rejected_files):
            if count != (held := sum(file.rows for file in files)):
                raise ValueError(f"{count} rows are counted, but their files hold {held}")
        return self


class OwnScorer(Document):
    """A user's scorer, as a build found it. One that is read from a store is never run."""

    name: str
    """The name by which rows refer to it."""
    file: str | None = None
    """Its path on the machine of the build. None for a scorer from an installed package."""
    function: str | None = None
    sha256: str | None = None
    """The digest of the file and of the modules beside it that it imports."""
    score_range: tuple[float, float] | None = None


class Findings(Document):
    """What a build measured. Options that change no row can change these, but not the version."""

    model_config = ConfigDict(extra="allow")

    curation: CurationFindings = CurationFindings()
    longest_prompts: dict[str, int] = {}
    """The longest prompt's tokens, for each split whose prompts were all counted."""
    warnings: tuple[str, ...] = ()
    own_scorers: tuple[OwnScorer, ...] = ()


class Manifest(Document):
    """The description of one version. Creating this file commits the version."""

    format: int = 1
    name: str
    version: str
    resolved_at: AwareDatetime
    rlprep_version: str
    made_by: Actor | None = None
    recipe: dict[str, JsonValue]
    """This is not a `Recipe`, so that it still loads if a later rlprep has other options."""
    inputs: tuple[Input, ...]
    scorers: dict[str, str]
    """The scorers of each `data_source` in the release, joined by commas."""
    features: tuple[str, ...] = ()
    """The optional groups of columns that the rows have: `images`, `tools`."""
    splits: dict[str, Split]
    findings: Findings = Findings()
    report: DataFile | None = None

    @property
    def scorer_names(self) -> list[str]:
        return sorted({name for names in self.scorers.values() for name in names.split(",")})

    def rows(self, role: str | None = None) -> int:
        return sum(split.published for split in self.splits.values() if role in (None, split.role))

    @property
    def all_files(self) -> list[DataFile]:
        return [*self.files, self.report] if self.report else self.files

    @property
    def files(self) -> list[DataFile]:
        """The files that hold rows, which is all but the report."""
        return [f for split in self.splits.values() for f in split.shards + split.rejected_files]


class BuildRecord(Document):
    """The version that a build gave, stored under the fingerprint of its inputs and code."""

    version: str
    inputs: tuple[Input, ...]
    findings: Findings = Findings()
    resolved_at: AwareDatetime | None = None


class RefEntry(Document):
    """One move of a ref."""

    version: str
    kind: Literal["build", "rollback", "tag"]
    fingerprint: str | None
    resolved_at: AwareDatetime
    rolled_back: tuple[str, ...] = ()
    """Versions that no build may move this ref to. Each entry hands them on to the next."""
    made_by: Actor | None = None
