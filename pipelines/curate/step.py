"""The interface of a curation step. `duplicates.py` is the shortest example.

A step only decides which training rows to reject, and says why. Shared code counts, saves and
reports them. A step works on keys, which are a few compact values for each row that was read.
They come in order of `position`, with these columns:

    position    the row's number among all rows of the build; `staging.take` finds it by this
    member      the number of its dataset in the mix
    split, row  the split that it is published in, and its row number upstream
    place       the name that messages use for its split
    is_sound    whether it passed the row filters and validation
    problem, answer, leak    64-bit hashes, from `rlprep.pipelines.rows.identity`
    context, details         only if `stages/tell_apart.py` found rows that share a question

A step adds columns of its own with `row_keys`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import polars as pl

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.staging import Part
from rlprep.schemas.findings import Finding
from rlprep.schemas.manifest import Reason
from rlprep.schemas.recipe import Recipe


@dataclass(frozen=True)
class StepContext:
    recipe: Recipe
    members: Sequence[Member]
    scratch: Path


@dataclass(frozen=True)
class Candidates:
    training: pl.DataFrame
    """The keys of the training rows that earlier steps have left."""
    evaluation: pl.DataFrame
    """The keys of every evaluation row, even one that is rejected or isn't published, and of the
    held-out rows that a filter removed."""
    parts: Sequence[Part]
    """The whole rows on disk, for a step that needs more than their keys."""


@dataclass(frozen=True)
class Decision:
    rejected: pl.DataFrame
    """The `position` of each training row that must go, and a `detail` that a person can act on.

    It may also give what each row matched: as `match`, the position of a row of this build, or as
    `match_origin`, `match_question` and `match_ground_truth`, for a text from elsewhere. A
    `reason` takes the place of the step's.
    """
    findings: Finding | None = None
    """The step's inputs and results. The manifest stores them under the step's name."""
    warnings: tuple[str, ...] = ()
    arrange: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    """Reorders or repeats the keys of a training split's final rows. Later steps go first."""
    rates: pl.DataFrame | None = None
    """The `position` of each row whose `meta` changes, and its `RATE_FIELDS`, which may be null."""


class Step:
    name: ClassVar[str]
    reason: ClassVar[Reason]
    spares_held_out: ClassVar[bool] = False
    """Whether rows that a share holds out count as evaluation rows here."""

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        """Pin the step's inputs, or return None if the recipe doesn't ask for it. Keep it cheap."""
        return cls()

    def inputs(self) -> Finding | None:
        """Return the pinned inputs that it reads besides the rows. They enter the fingerprint."""
        return None

    def load(self) -> None:
        """Do the slow preparation of a step that has inputs. An unchanged build skips this.

        A cluster's workers then get the step by pickle. What can't be pickled, such as a
        tokenizer, belongs in a `cached_property`, which each worker computes for itself.
        """

    def __getstate__(self) -> dict[str, object]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        """Compute extra keys for one batch of drafts (`rows/draft.py`), which may be invalid.

        Batches come from several threads, and each must give the same columns.
        """
        return {}

    def decide(self, candidates: Candidates) -> Decision:
        """Choose the training rows to reject. This is called once, with the keys of all rows."""
        raise NotImplementedError
