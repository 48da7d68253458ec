"""How a dataset is declared. `pipelines/sources/` holds the built-in declarations."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl
from polars.datatypes import DataTypeClass

from schemas.manifest import Role

ColumnType = pl.DataType | DataTypeClass
Columns = Mapping[str, ColumnType]


@dataclass(frozen=True, kw_only=True)
class Transform:
    """Expressions over the upstream columns. One that gives null marks its row as invalid."""

    question: pl.Expr
    """The bare problem, without options or instruction."""
    ground_truth: pl.Expr
    """What the scorer compares a response with. For a choice, the letter."""
    solution: pl.Expr | None = None
    """The source's own worked answer."""
    options: pl.Expr | None = None
    """The texts of a choice's options, without their labels."""
    shown: pl.Expr | None = None
    """The problem as the model sees it, where that is more than the question."""
    meta: Mapping[str, pl.Expr] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    """Our name for the dataset, and its `data_source`."""
    about: str
    hub_id: str | None = None
    """The Hub repository, where it is not called `name`."""
    config: str = "default"
    splits: Mapping[str, Role]
    columns: Columns
    """The upstream columns that the transform reads. No others are loaded."""
    transform: Transform
    system: str | None = None
    instruction: str | None = None
    """Follows the problem, after a space."""
    ability: str = "math"
    scorer: str

    @property
    def repo(self) -> str:
        return self.hub_id or self.name
