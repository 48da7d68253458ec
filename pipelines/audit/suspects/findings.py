"""A scored sample, and what an audit reports about its row."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from rlprep.pipelines.errors import excerpt, visible
from rlprep.pipelines.source import Record

SuspectKind = Literal["label", "paid_everywhere", "reward"]


class Suspect(BaseModel):
    row_id: str
    kind: SuspectKind
    evidence: str
    question: str
    ground_truth: str
    proposed: str | None = None
    """For a doubted label, the answer that the samples agree on."""


class Suspects(BaseModel):
    suspects: list[Suspect]
    warnings: list[str]


@dataclass(frozen=True)
class Sample:
    response: str
    is_cut_off: bool
    recorded: float | None
    """The run's `acc` if `is_accuracy`, and else its reward."""
    is_accuracy: bool
    file: str
    ours: dict[str, Any] | None
    """What `compute_score` gave, or None if the response could not be scored here."""

    @property
    def is_right(self) -> bool:
        return self.ours is not None and self.ours["acc"] == 1

    @property
    def answer(self) -> str:
        return str(self.ours["pred"]).strip() if self.ours else ""


def truth_of(row: Record) -> str:
    return row["reward_model"]["ground_truth"] or ""


def suspect(row: Record, kind: SuspectKind, evidence: str, proposed: str | None = None) -> Suspect:
    info = row["extra_info"]
    return Suspect(
        row_id=info["row_id"],
        kind=kind,
        evidence=visible(evidence),
        question=info["question"] or "",
        ground_truth=truth_of(row),
        proposed=proposed,
    )


def quoted(text: str) -> str:
    return f'"{excerpt(text, 60)}"'


def ending(response: str, width: int = 160) -> str:
    """The end of a response, where its answer stands, on one line."""
    line = " ".join(response.rstrip()[-width * 10 :].split())
    return f'"{line}"' if len(line) <= width else f'"…{line[-width:]}"'
