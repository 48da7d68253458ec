"""What a curation step is. It only decides, and says why: shared code counts, saves and reports.

`keys` frames have one row for each row read, in order of `position`, with these columns:

    position    its place among all rows of the build, by which it is taken from the staged parts
    member      the number of its dataset in the mix
    split, row  where it is published, and its number upstream
    place       its split as a message names it
    is_sound    whether it is neither invalid nor unscorable
    problem, answer, leak    64-bit hashes, from `rlprep.pipelines.rows.identity`

and those that the steps' own `row_keys` add.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import polars as pl
from pydantic import JsonValue

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.staging import Part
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
    """Those of every evaluation row, also if it is invalid or isn't published."""
    parts: Sequence[Part]


@dataclass(frozen=True)
class Decision:
    rejected: pl.DataFrame
    """The `position` of each training row that must go, and a `detail` that a person can act on."""
    facts: dict[str, JsonValue] = field(default_factory=dict)
    """For the manifest."""
    warnings: tuple[str, ...] = ()
    arrange: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    """Reorders or repeats the keys of a training split's final rows. Later steps go first."""


class Step:
    name: ClassVar[str]
    reason: ClassVar[Reason]
    spares_held_out: ClassVar[bool] = False
    """Whether rows that `test_share` holds out count as evaluation rows here."""

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        """The step with its inputs pinned, or None if the recipe doesn't want it. This is cheap."""
        return cls()

    def inputs(self) -> dict[str, JsonValue]:
        """Its inputs, for the fingerprint and the manifest."""
        return {}

    def load(self) -> None:
        """Heavy preparation, which an unchanged build never reaches.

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
        """Compact columns for one batch (`rlprep.pipelines.rows.draft`), which may hold invalid rows.

        Batches come from several threads, and each must give the same columns.
        """
        return {}

    def decide(self, candidates: Candidates) -> Decision:
        raise NotImplementedError
