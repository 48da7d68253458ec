"""What a check reports."""

from dataclasses import dataclass, field, replace
from typing import Literal

Stage = Literal["load", "read", "rollout", "reward"]
"""Where verl fails: as it opens the files, takes a row, generates from it, or scores that."""

EXAMPLES = 5
REBUILD = "Convert the file with rlprep: `rlprep new dataset FILE` writes the recipe."


@dataclass(frozen=True)
class Fault:
    code: str
    breaks: Stage | None
    """None if the row or file is only unusual, and training still runs."""
    column: str | None
    message: str
    remedy: str


@dataclass(frozen=True)
class FaultReport:
    file: str
    fault: Fault
    count: int = 0
    """The rows that have the fault, or 0 if it is the whole file's."""
    rows: tuple[int, ...] = ()
    """The first of them, counted from 0."""


@dataclass
class FaultCounts:
    """Keeps one report for each kind of fault in a file, with the message of its first row."""

    file: str
    reports: dict[tuple[object, ...], FaultReport] = field(default_factory=dict)
    _last_rows: dict[tuple[object, ...], int] = field(default_factory=dict)

    def add(self, fault: Fault, row: int) -> None:
        """Rows come in order. One counts once, even if two rules find the same kind of fault."""
        kind = (fault.code, fault.column, fault.breaks)
        if self._last_rows.get(kind) != row:
            self._last_rows[kind] = row
            seen = self.reports.get(kind) or FaultReport(self.file, fault)
            rows = (*seen.rows, row)[:EXAMPLES]
            self.reports[kind] = replace(seen, count=seen.count + 1, rows=rows)
