"""What a scorer is given, and what it gives back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


class ScorerError(RuntimeError):
    """A scorer is missing or broken. Scoring 0 instead would train on noise without a sign."""


class BrokenTestError(ScorerError):
    """A row's test is at fault, and not the sandbox that ran it."""


@dataclass(frozen=True)
class Grade:
    score: float
    """From 0 to 1, or within the `score_range` of a user's scorer."""
    format_ok: bool = True
    """Whether the answer stood where the prompt asked for it."""
    answer: str = ""
    """What the response was taken to say."""


@dataclass(frozen=True)
class Task:
    """One row, as a built-in scorer sees it."""

    reference: Any
    answer_format: str
    meta: Mapping[str, Any]
    timeout: float
    question: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The other keywords of `compute_score`, such as the address of a judge or a sandbox."""

    @property
    def options(self) -> Sequence[str]:
        options = self.meta.get("options")
        if isinstance(options, str | dict) or not isinstance(options, Iterable):
            return []
        return list(map(str, options))
