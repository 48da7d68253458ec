"""How a dataset is declared. `pipelines/sources/` holds the built-in declarations.

`Source`, `Transform`, `Skip`, `IfPresent`, `ANY`, `IMAGES` and `MESSAGES` are public: users' own
source files import them.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
from polars.datatypes import DataTypeClass

from rlprep.schemas.dataset_spec import AnswerFormat, DatasetSpec
from rlprep.schemas.manifest import Role

ColumnType = pl.DataType | DataTypeClass

ANY = pl.Object
"""Declares a column of any type. The transform gets each value as JSON text."""

IMAGES = pl.List(pl.Struct({"bytes": pl.Binary, "path": pl.String}))
MESSAGES = pl.List(pl.Struct({"role": pl.String, "content": pl.String}))


@dataclass(frozen=True)
class IfPresent:
    """Declares a column that a file may lack. Its values are then null."""

    dtype: ColumnType


Columns = Mapping[str, ColumnType | IfPresent]
"""The type of each column, by its name. A name with dots selects a field of a struct."""

Record = dict[str, Any]


@dataclass(frozen=True)
class Skip:
    """What a row function returns to leave a row out on purpose. None does so without a reason."""

    reason: str
    row: Record | None = None
    """The row that it would have made. With it, an evaluation row still shows leaks."""


RowFunction = Callable[[Record, int, str], Record | Skip | None]
"""Takes an upstream row, its number and its split, and returns a row in verl's format."""


@dataclass(frozen=True, kw_only=True)
class Transform:
    """Polars expressions that make a problem from the upstream columns. A null makes it invalid."""

    question: pl.Expr
    """The bare problem, without options or instruction."""
    ground_truth: pl.Expr
    """What the scorer compares a response with. For a choice, the letter."""
    solution: pl.Expr | None = None
    """The source's own worked answer."""
    options: pl.Expr | None = None
    """The texts of a choice's options, without their labels."""
    images: pl.Expr | None = None
    """The images, of type `IMAGES`. The question has one `<image>` for each."""
    shown: pl.Expr | None = None
    """The problem as the model sees it. By default, the question and its lettered options."""
    messages: pl.Expr | None = None
    """The whole prompt, as `MESSAGES`, where upstream has one that must be kept."""
    data_source: pl.Expr | None = None
    """Each row's `data_source`, if it differs from row to row."""
    style: pl.Expr | None = None
    """`reward_model.style`, where upstream has one that must be kept."""
    tools: Mapping[str, pl.Expr | None] = field(default_factory=dict)
    """For each tool that verl's tool agent may call, the struct that it is created with, if any."""
    tool_schemas: pl.Expr | None = None
    """The JSON text of a list of tools that the prompt offers. The model only writes the calls."""
    meta: Mapping[str, pl.Expr] = field(default_factory=dict)
    """Values to keep in `extra_info.meta`. A column that was read as `ANY` is kept as JSON."""
    fault: pl.Expr | None = None
    """Why a row is invalid, or null if it isn't. Use it where the usual message wouldn't help."""
    skip: pl.Expr | None = None
    """True, or a reason as text, for a row to leave out on purpose. False or null keeps it."""
    unfit: pl.Expr | None = None
    """For known dirt, a text such as `proof: it has no answer`, or else null. Such a row is unfit.

    It sees the upstream columns, and `ground_truth` as it stands after the recipe's `edits`.
    """


@dataclass(frozen=True)
class Making:
    """What a source makes its rows from."""

    data: DatasetSpec
    parts: list[str]
    """The names in `config`, which commas separate."""
    paths: list[str]
    """The files of the pinned repository."""
    open: Callable[[str], Path]
    scratch: Path


@dataclass(frozen=True)
class Maker:
    """Makes the upstream rows, where no file holds them as they are needed."""

    rows: Callable[[Making], Iterable[tuple[str, Record]]]
    """Yields each row with its split. Where it yields none, `from` holds rows already made."""
    package: str | None = None
    """The `name==version` that generates the rows, for a source that has no repository."""
    license: str | None = None


@dataclass(frozen=True, kw_only=True)
class Source:
    """How one upstream dataset maps to problems. `sources/gsm8k.py` is a short example."""

    name: str
    """The name that rlprep publishes the dataset under."""
    about: str = ""
    hub_id: str | None = None
    """The Hub repository, where it is not called `name`."""
    data_source: str | None = None
    """The key by which verl groups metrics and picks a stock scorer, where it is not `name`."""
    config: str | None = None
    """The Hub config to read. Without it, the dataset card's default is read."""
    joins: tuple[str, ...] = ()
    """Several upstream configs to read as one, under the name that `config` gives."""
    splits: Mapping[str, Role] = field(default_factory=dict)
    """Each split's role. By default all are read, and those with `train` are for training."""
    upstream_splits: Mapping[str, str] = field(default_factory=dict)
    """Upstream's name for each split that is published under another name."""
    columns: Columns = field(default_factory=dict)
    """The upstream columns that the transform reads. No others are loaded."""
    maker: Maker | None = None
    transform: Transform | RowFunction
    shuffle_options: bool = False
    """Whether a choice's options have no order upstream, so that they are always shuffled."""
    system: str | None = None
    instruction: str | None = None
    """This follows the problem after a space, or after an empty line if it has options."""
    answer_format: AnswerFormat | None = None
    """The format that the prompt asks for. By default, it is read from the prompt."""
    ability: str | None = None
    """verl's `ability` column. By default it follows from the scorer: `math` or `general`."""
    scorer: str | None = None
    """The scorer's name. A row function may leave it out, and `data_source` then chooses one."""

    @property
    def repo(self) -> str:
        return self.hub_id or self.name
