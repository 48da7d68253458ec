"""What a build gives back."""

from dataclasses import dataclass
from typing import Literal

from pipelines.store.release import Release
from schemas.manifest import Findings, Input

Status = Literal["published", "unchanged"]


@dataclass(frozen=True)
class Outcome:
    release: Release
    status: Status
    inputs: tuple[Input, ...]
    """This build's. The manifest has those of the first build that gave the same rows."""
    warnings: tuple[str, ...] = ()
    findings: Findings | None = None
    """This build's, likewise. None if the release was only opened."""
