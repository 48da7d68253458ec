"""Checking files: each alone, a batch of rows at a time, and then all together."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from rlprep.pipelines.check.columns import column_faults, joint_findings
from rlprep.pipelines.check.duplicates import digests, repeats
from rlprep.pipelines.check.faults import Fault, FaultCounts, FaultReport
from rlprep.pipelines.check.hf_types import IMAGE, JSON, Features, decoded, features_of, leaves
from rlprep.pipelines.check.places import expand, opened
from rlprep.pipelines.check.rows import DROP, row_faults, uses_tools
from rlprep.pipelines.check.scoring import (
    Reward,
    Route,
    mixed_scorers,
    refusals,
    route_faults,
    route_of,
)
from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.read.formats import parquet
from rlprep.pipelines.read.formats.batch import Span
from rlprep.pipelines.source import Record

MAX_GROUP_BYTES = 2 << 30
_BAD_JSON = "A value of the JSON type isn't JSON."


@dataclass
class Examined:
    file: str
    rows: int = 0
    features: Features | None = None
    """None if the file can't be opened."""
    has_tools: bool = False
    routes: Counter[Route] = field(default_factory=Counter)
    digests: bytearray = field(default_factory=bytearray)
    findings: list[FaultReport] = field(default_factory=list)

    def note(self, fault: Fault) -> None:
        self.findings.append(FaultReport(self.file, fault))

    @property
    def loads(self) -> bool:
        return all(finding.fault.breaks != "load" for finding in self.findings)


@dataclass(frozen=True)
class Report:
    files: list[Examined]
    findings: list[FaultReport]
    """The findings that break training come first."""

    @property
    def breaking(self) -> int:
        return sum(finding.fault.breaks is not None for finding in self.findings)

    @property
    def load_together(self) -> bool:
        return all(finding.fault.breaks != "load" for finding in self.findings)

    @property
    def routes(self) -> Counter[Route]:
        return sum((file.routes for file in self.files), Counter())


def check_files(
    places: Sequence[str], reward: Reward = "rlprep_verl", own: Collection[str] = ()
) -> Report:
    """Checks the files as if they were one list, such as `data.train_files`."""
    listed = Counter(file for place in places for file in expand(place))
    files = [_examine(file, reward, own) for file in listed]
    for each in files:
        if listed[each.file] > 1:
            message = f"It is listed {listed[each.file]} times, and so are its rows."
            each.note(Fault("listed_twice", None, None, message, "List it once, unless meant."))
    schemas = {each.file: each.features for each in files if each.features and each.loads}
    findings = [
        *(finding for each in files for finding in each.findings),
        *joint_findings(schemas, {each.file for each in files if each.has_tools}),
        *mixed_scorers({each.file: each.routes for each in files}, reward),
        *repeats({each.file: each.digests for each in files if each.digests}),
    ]
    return Report(files, sorted(findings, key=lambda finding: finding.fault.breaks is None))


def _examine(place: str, reward: Reward, own: Collection[str]) -> Examined:
    result = Examined(place)
    if not place.endswith(".parquet"):
        message = "verl takes only names that end in .parquet, and no folder or prefix."
        result.note(Fault("wrong_name", "load", None, message, "List the files, or rename this."))
        return result
    try:
        with opened(place) as file:
            footer = pq.ParquetFile(file)
            result.rows = footer.metadata.num_rows
            result.features = features_of(footer.schema_arrow)
            for fault in column_faults(result.features):
                result.note(fault)
            if not result.rows:
                result.note(Fault("no_rows", "load", None, "It has no rows.", "Leave it out."))
            _read_rows(result, file, footer.metadata, _RowCheck(result, reward, own))
    except (DataError, pa.ArrowException, OSError) as error:
        cause = (
            error if isinstance(error, DataError) else f"it is not parquet ({first_line(error)})"
        )
        remedy = "Check the path and your access, or copy the file again."
        result.note(Fault("unreadable", "load", None, f"Can't read it: {cause}.", remedy))
    return result


def _read_rows(
    result: Examined, file: IO[bytes], footer: pq.FileMetaData, check: "_RowCheck"
) -> None:
    for number in range(footer.num_row_groups):
        group, size = footer.row_group(number), 0
        for batch in parquet.records(file, Span(number, number + 1, group.num_rows)):
            # The footer's size leaves out repeats of a value, which take room once loaded.
            size += _size(batch)
            check([row for row in batch if isinstance(row, dict)])
        is_first = all(finding.fault.code != "huge_row_group" for finding in result.findings)
        if (size := max(size, group.total_byte_size)) > MAX_GROUP_BYTES and is_first:
            message = (
                f"Row group {number} is {size / 2**30:.1f} GiB uncompressed, and over 2 fails."
            )
            remedy = "Write it again with a smaller row_group_size: about 100 MiB a group."
            result.note(Fault("huge_row_group", "load", None, message, remedy))
    result.findings += check.findings()


class _RowCheck:
    """Takes a file's rows in order, and keeps only counts, examples and digests."""

    def __init__(self, result: Examined, reward: Reward, own: Collection[str]) -> None:
        self._own = own
        self._result, self._reward, self._number = result, reward, 0
        self._counts = FaultCounts(result.file)
        self._by_route: dict[Route, tuple[list[Fault], FaultCounts]] = {}
        features = result.features or {}
        # A column of the wrong type has its finding, and needs none for each row.
        wrong = {f.fault.column for f in result.findings if f.fault.code == "wrong_type"}
        self._columns = {name: kind for name, kind in features.items() if name not in wrong}
        kinds = list(leaves(self._columns))
        self._has_json = any(kind == JSON for _, kind in kinds)
        self._decodes_images = ("images", IMAGE) in kinds

    def __call__(self, batch: Sequence[Record]) -> None:
        decoded_rows = list(map(self._decoded, batch))
        rows = [row or {} for row in decoded_rows]
        faults = row_faults(rows, decodes_images=self._decodes_images)
        for place, row in enumerate(rows):
            if decoded_rows[place] is None:
                self._add(Fault("bad_json", "read", None, _BAD_JSON, DROP))
            for fault in faults.get(place, ()):
                self._add(fault)
            if route := route_of(row):
                self._check_scoring(route, row)
            self._result.has_tools |= uses_tools(row)
            self._result.digests += digests(row)
            self._number += 1

    def _decoded(self, stored: Record) -> Record | None:
        row = {name: stored[name] for name in self._columns}
        try:
            return decoded(row, self._columns) if self._has_json else row
        except (ValueError, RecursionError):
            return None

    def _add(self, fault: Fault) -> None:
        self._counts.add(fault, self._number)

    def _check_scoring(self, route: Route, row: Record) -> None:
        self._result.routes[route] += 1
        if route not in self._by_route:
            faults = list(route_faults(route, self._reward, self._own))
            self._by_route[route] = faults, FaultCounts(self._result.file)
        faults, counts = self._by_route[route]
        for fault in faults:
            counts.add(fault, self._number)
        for fault in refusals(row, route, self._reward):
            self._add(fault)

    def findings(self) -> list[FaultReport]:
        all_counts = [self._counts, *(counts for _, counts in self._by_route.values())]
        return [report for counts in all_counts for report in counts.reports.values()]


def _size(value: object) -> int:
    if isinstance(value, str):
        return len(value) if value.isascii() else len(value.encode())
    if isinstance(value, dict | list):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, bytes) else 0
