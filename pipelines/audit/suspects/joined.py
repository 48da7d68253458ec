"""Gathering each row's rollouts. They wait on disk, since a run scatters them over its files."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from rlprep.pipelines.audit.suspects.findings import Sample, truth_of
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.rollouts.dumps import Dump, pin_dumps
from rlprep.pipelines.rollouts.pass_rates import chat_templates
from rlprep.pipelines.rollouts.prompt_index import Match
from rlprep.pipelines.rollouts.read import Unreadable, read_rollouts
from rlprep.pipelines.rollouts.staged_rows import StagedRows
from rlprep.pipelines.source import Record
from rlprep.pipelines.staging import Part, spill
from rlprep.pipelines.store.frames import parquet_files
from rlprep.pipelines.store.release import Release
from rlprep.schemas.row import ROW

_UNMATCHED = "that matched no row. Check that the run used this release."


class JoinedRollouts:
    def __init__(
        self, release: Release, places: Sequence[str], db: sqlite3.Connection, scratch: Path
    ) -> None:
        self.left_out: Counter[str] = Counter()
        """The rollouts that can't be used, by the clause that says why."""
        self._db, self._dumps = db, pin_dumps(places, scratch)
        self.rows = StagedRows(list(_staged(release, scratch)))
        db.execute(
            "CREATE TABLE rollouts (problem, file, wrapper, call UNIQUE,"
            " truth, is_cut_off, recorded, is_accuracy, response)"
        )
        self._templates = [self._read(n, dump) for n, dump in enumerate(self._dumps)]
        if not self.left_out and not db.execute("SELECT 1 FROM rollouts").fetchone():
            raise DataError(
                f"{', '.join(places)} holds no rollout. Give the output of `rlprep profile`, "
                "verl's trainer.rollout_data_dir, or Weave calls exported with all their columns."
            )
        db.execute("CREATE INDEX by_problem ON rollouts (problem)")

    def by_row(self) -> Iterator[tuple[int, Record, Iterator[Sample]]]:
        """Each row's position, the row, and its samples, which are not scored yet."""
        found = self._db.execute("SELECT * FROM rollouts ORDER BY problem, rowid")
        for position, records in groupby(found, itemgetter(0)):
            row = self.rows.row(position)
            yield position, row, self._samples(row, records)

    def _samples(self, row: Record, records: Iterator[sqlite3.Row]) -> Iterator[Sample]:
        has_options = kind_for(row["extra_info"]["scorer"]).has_options
        for _, file, wrapper, _, truth, is_cut_off, recorded, is_accuracy, response in records:
            if wrapper not in self._templates[file]:
                self.left_out[_UNMATCHED] += 1
            elif has_options and truth not in ("", "null", truth_of(row)):
                self.left_out["whose row had its right option in another place in the run."] += 1
            else:
                name = self._dumps[file].name
                yield Sample(response, bool(is_cut_off), recorded, bool(is_accuracy), name, None)

    def _read(self, file: int, dump: Dump) -> set[int | None]:
        """Return the file's chat templates, which are known only once all of it is read."""
        matches: set[Match] = set()
        for each, match in self.rows.joined(read_rollouts(dump), retries_by_prompt=True):
            if isinstance(each, Unreadable):
                self.left_out["whose line is not JSON."] += 1
            elif match is None:
                self.left_out[_UNMATCHED] += 1
            elif len(match.positions) > 1:
                self.left_out["whose prompt fits several rows. Record each one's row_id."] += 1
            elif each.response is None:
                self.left_out["with no response."] += 1
            else:
                matches.add(match)
                # Two exports of one project may hold the same call, which must vote once.
                call = hash(each.call_id) if each.call_id else None
                place = (match.positions[0], file, match.wrapper, call, _utf8(each.ground_truth))
                outcome = (each.finish_reason == "length", each.score, each.is_accuracy)
                self._db.execute(
                    "INSERT OR IGNORE INTO rollouts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (*place, *outcome, _utf8(each.response)),
                )
        return chat_templates(matches)


def _utf8(text: str | None) -> str:
    """JSON can hold a lone surrogate, and SQLite can't."""
    return (text or "").encode(errors="replace").decode()


def _staged(release: Release, scratch: Path) -> Iterator[Part]:
    shards = [shard for split in release.manifest.splits.values() for shard in split.shards]
    for file in parquet_files(release, shards):
        for group in range(file.num_row_groups):
            if rows := file.read_row_group(group, ROW.names):
                yield spill(scratch, rows)
