"""`rlprep.check`."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import get_args

from pydantic import BaseModel

from rlprep.api.release import Location, as_texts
from rlprep.pipelines.check.faults import Stage
from rlprep.pipelines.check.files import check_files
from rlprep.pipelines.check.scoring import Reward
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.own_scorers.pin import pin_flag
from rlprep.pipelines.own_scorers.trial import check_loads


class CheckedFile(BaseModel):
    file: str
    rows: int
    loads: bool


class ScoredSource(BaseModel):
    data_source: str
    scored_by: str
    scorer: str
    rows: int


class CheckFinding(BaseModel):
    file: str
    code: str
    breaks: Stage | None
    """Where verl would fail, or None for something that is only unusual."""
    column: str | None
    message: str
    remedy: str
    count: int
    """How many rows have the fault, or 0 if it belongs to the whole file."""
    rows: tuple[int, ...]
    """The first few of those rows, counted from 0."""


class CheckResult(BaseModel):
    """What `rlprep check --json` prints. The result is true if nothing would break training."""

    ok: bool
    load_together: bool
    files: list[CheckedFile]
    data_sources: list[ScoredSource]
    findings: list[CheckFinding]

    def __bool__(self) -> bool:
        return self.ok


def check(
    files: Location | Iterable[Location],
    *,
    reward: Reward = "rlprep_verl",
    scorer: str | Iterable[str] = (),
) -> CheckResult:
    """Find out whether verl would load and score these parquet files, given as one list.

    `files` are paths, globs or fsspec URLs. `reward` is the run's reward function: `rlprep_verl`,
    verl's own `stock`, or a `custom` one that takes every row. `scorer` names your own scorers, as
    FILE.py:FUNCTION. A fault in the files is a finding, and raises no error.
    """
    places = as_texts(files)
    if not places:
        raise UsageError("Name the parquet files to check.")
    if reward not in get_args(Reward):
        raise UsageError(f"'reward' is one of {', '.join(get_args(Reward))}, not {reward!r}.")
    scorers = list(map(pin_flag, as_texts(scorer)))
    check_loads(scorers)
    report = check_files(places, reward, {each.name for each in scorers})
    return CheckResult(
        ok=not report.breaking,
        load_together=report.load_together,
        files=[CheckedFile(file=f.file, rows=f.rows, loads=f.loads) for f in report.files],
        data_sources=[ScoredSource(**r._asdict(), rows=n) for r, n in report.routes.items()],
        findings=[
            CheckFinding(file=each.file, **asdict(each.fault), count=each.count, rows=each.rows)
            for each in report.findings
        ],
    )
