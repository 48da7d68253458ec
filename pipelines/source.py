"""How a dataset is declared. `pipelines/sources/` holds the built-in declarations.

`Source`, `Transform`, `IfPresent`, `ANY`, `IMAGES` and `MESSAGES` are public: users' own source
files import them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from polars.datatypes import DataTypeClass

from rlprep.schemas.manifest import Role
from rlprep.schemas.recipe import AnswerFormat

ColumnType = pl.DataType | DataTypeClass

ANY = pl.Object
"""For a column of any type. The transform gets each value as JSON text."""

IMAGES = pl.List(pl.Struct({"bytes": pl.Binary, "path": pl.String}))
MESSAGES = pl.List(pl.Struct({"role": pl.String, "content": pl.String}))


@dataclass(frozen=True)
class IfPresent:
    """For a column that a file may lack. It is then null."""

    dtype: ColumnType


Columns = Mapping[str, ColumnType | IfPresent]
"""By name. A name with dots reaches into a struct."""

Record = dict[str, Any]
RowFunction = Callable[[Record, int, str], Record]
"""From an upstream row, its number and its split to a row in verl's format."""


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
    images: pl.Expr | None = None
    """As `IMAGES`. The question has one `<image>` for each."""
    shown: pl.Expr | None = None
    """The problem as the model sees it. By default, the question and its lettered options."""
    messages: pl.Expr | None = None
    """The whole prompt, as `MESSAGES`, where upstream has one that must be kept."""
    data_source: pl.Expr | None = None
    """Where it differs from row to row."""
    style: pl.Expr | None = None
    """`reward_model.style`, where upstream has one that must be kept."""
    tools: Mapping[str, pl.Expr | None] = field(default_factory=dict)
    """For each tool that verl's tool agent may call, the struct that it is created with, if any."""
    meta: Mapping[str, pl.Expr] = field(default_factory=dict)
    """A column that was read as `ANY` stays the JSON that it was."""
    fault: pl.Expr | None = None
    """Why a row is invalid, where the contract's own words wouldn't help; otherwise null."""


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    """Our name for the dataset."""
    about: str = ""
    hub_id: str | None = None
    """The Hub repository, where it is not called `name`."""
    data_source: str | None = None
    """The key by which verl groups metrics and picks a stock scorer, where it is not `name`."""
    config: str | None = None
    """By default, the one that the dataset card makes the default."""
    joins: tuple[str, ...] = ()
    """The upstream configs that `config` stands for, where it is ours."""
    splits: Mapping[str, Role] = field(default_factory=dict)
    """By default, all that upstream has: for training if `train` is in the name."""
    upstream_splits: Mapping[str, str] = field(default_factory=dict)
    """Upstream's name for a split, where ours differs."""
    columns: Columns = field(default_factory=dict)
    """The upstream columns that the transform reads. No others are loaded."""
    transform: Transform | RowFunction
    system: str | None = None
    instruction: str | None = None
    """Follows the problem: after a space, or after an empty line if it has options."""
    answer_format: AnswerFormat | None = None
    """The format that the prompt asks for. By default, it is read from the prompt."""
    ability: str | None = None
    """By default `math` for the scorers `number` and `math`, and otherwise `general`."""
    scorer: str | None = None
    """Only a row function may leave it out. Its rows' `data_source` then decides."""

    @property
    def repo(self) -> str:
        return self.hub_id or self.name
