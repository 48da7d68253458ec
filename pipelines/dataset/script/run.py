"""The record of one run of a script: what it loaded, what it saved and what was left out."""

import inspect
import io
import traceback
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

from rlprep.pipelines.dataset.script.rows import Rows
from rlprep.pipelines.dataset.script.snapshot import Snapshot
from rlprep.pipelines.dataset.script.unknown import Refusal, known_end

_RANDOM = {"random", "shuffle", "choice", "choices", "sample", "randint", "randrange", "uniform"}


class Save(NamedTuple):
    rows: Rows
    how: str
    stem: str
    line: int


class Finished(Refusal):
    """The script exits after it has saved its rows."""


class Output(io.StringIO):
    """A file that the script writes to. Nothing reaches the disk."""

    path: object = None


@dataclass(eq=False, repr=False)
class Run:
    names: dict[str, Any]
    """The script's globals."""
    splits: tuple[str, ...]
    tables: Collection[int]
    """The lines that load something other than the input, and so are run."""
    reads_by_hand: bool
    """Whether a JSON file that is opened under `__main__` stands for the input."""

    has_main: bool = False
    is_main: bool = False
    """Whether the script has reached its `__main__` block."""
    is_tracing: bool = True
    """False while rows are made, when every call is run as it was written."""
    lists_splits: bool = False

    # These are line numbers, or 0 if there is no such line.
    line: int = 0
    """The latest call."""
    seeded_on: int = 0
    saves_on: int = 0
    """A line that saves rows, whether or not it was reached."""
    writes_on: int = 0
    """A line that would have written a file in some other way."""
    loads_above: set[int] = field(default_factory=set)

    made: list[Rows] = field(default_factory=list)
    saves: list[Save] = field(default_factory=list)
    shared: list[tuple[int, str, Any]] = field(default_factory=list)
    """The line, name and value of each global that a snapshot couldn't copy."""
    refusal: Refusal | None = None
    left_out: Refusal | None = None
    """The first thing that was left out and could change any rows that are saved after it."""
    skipped_in: dict[str, Refusal] = field(default_factory=dict)
    """For each package, the first of its calls that was left out."""

    def is_own(self, callee: Any) -> bool:
        callee = callee.func if isinstance(callee, partial) else callee
        return bool(getattr(callee, "__module__", None) == self.names["__name__"])

    def here(self) -> int:
        """The line that the script is on. `line` is that of its latest call."""
        frames = traceback.walk_stack(inspect.currentframe())
        return next((line for frame, line in frames if frame.f_globals is self.names), self.line)

    def split_names(self) -> tuple[str, ...]:
        self.lists_splits = True
        return self.splits

    def snapshot(self, value: Any) -> Any:
        taken = (snapshot := Snapshot(self.names)).take(value)
        if self.seeded_on and snapshot.words & _RANDOM:
            raise Refusal(
                self.seeded_on,
                "seeds one stream of random numbers for all rows, which rlprep makes in any "
                "order. Delete it, and use `random.Random(idx)` inside the function",
            )
        # A call that was left out may have changed the state of its package.
        for package in sorted(snapshot.packages & self.skipped_in.keys()):
            raise self.skipped_in[package]
        self.shared += [(self.line, name, held) for name, held in snapshot.shared.items()]
        return taken

    def save(self, rows: Rows, how: str, path: object) -> None:
        if self.left_out:
            raise Refusal(self.left_out.line, self.left_out.why)
        path = known_end(path.path if isinstance(path, Output) else path)
        stem = PurePath(path).stem if isinstance(path, str | PurePath) else ""
        self.saves += [Save(part, how, name, self.line) for name, part in rows.parts.items()]
        if not rows.is_closed:
            self.saves.append(Save(rows, how, stem if rows.split else "", self.line))
