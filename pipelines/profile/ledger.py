"""What each row has and lacks. It is a temporary database on disk, so memory stays flat.

Each run fills it from the release and the folder, and it is deleted afterwards.
"""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

from rlprep.pipelines.profile.folder import ARRIVED, FAILURES, RESPONSE_KEYS, ROLLOUTS, Folder, Line
from rlprep.pipelines.rollouts.read import PASS_MARK
from rlprep.pipelines.source import Record

_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE rows (row_id PRIMARY KEY, rank, scorer, uses_tools, seen DEFAULT 0) WITHOUT ROWID;
CREATE TABLE scored (row_id, sample, digest, acc, finish_reason, PRIMARY KEY (row_id, sample))
    WITHOUT ROWID;
CREATE TABLE kept (row_id, sample, response, finish_reason, PRIMARY KEY (row_id, sample));
CREATE TABLE failed_before (row_id PRIMARY KEY);
CREATE TABLE queue (id INTEGER PRIMARY KEY, work);
"""


def digest(*parts: object) -> int:
    """A stable number of 56 bits."""
    text = "\n".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=7).digest())


class Totals(NamedTuple):
    """Counts of the scored responses to the chosen rows."""

    responses: int
    passed: int
    cut_off: int
    cut_off_passed: int
    wanted: int
    """The responses that the run asks for. An earlier run may have asked for more samples."""
    rows_alike: int
    """The rows with several responses that are all the same."""


class Ledger:
    def __init__(self) -> None:
        # One thread plans and another samples, but never both at once.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_TABLES)
        self.close = self._db.close

    def _one(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()

    def choose(
        self, rows: Iterable[tuple[str, str, bool]], seed: int, limit: int | None
    ) -> list[tuple[str, bool, int]]:
        """Keep the ids that rank first, and count them by scorer and by use of tools."""
        ranked = ((row_id, digest(seed, row_id), *rest) for row_id, *rest in rows)
        self._db.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?, 0)", ranked)
        if limit:
            rest = "SELECT row_id FROM rows ORDER BY rank LIMIT -1 OFFSET ?"
            self._db.execute(f"DELETE FROM rows WHERE row_id IN ({rest})", (limit,))
        counts = "SELECT scorer, uses_tools, count(*) FROM rows GROUP BY 1, 2"
        return self._db.execute(counts).fetchall()

    def resume(self, folder: Folder) -> None:
        self.add_scored(folder.read(ROLLOUTS, *RESPONSE_KEYS, "acc"))
        self._db.executemany(
            "INSERT OR IGNORE INTO kept SELECT :row_id, :sample, :response, :finish_reason WHERE "
            "NOT EXISTS (SELECT 1 FROM scored WHERE row_id = :row_id AND sample = :sample)",
            folder.read(ARRIVED, *RESPONSE_KEYS),
        )
        failed = folder.read(FAILURES, "row_id")
        self._db.executemany("INSERT OR IGNORE INTO failed_before VALUES (:row_id)", failed)

    def add_scored(self, lines: Iterable[Line]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO scored VALUES (:row_id, :sample, :digest, :acc, :finish_reason)",
            (line | {"digest": digest(line["response"])} for line in lines),
        )

    def claim(self, row_id: str) -> tuple[set[int], list[Line]] | None:
        """A row's samples, and those with no score. None if it is not chosen, or a repeat."""
        mark = "UPDATE rows SET seen = 1 WHERE row_id = ? AND NOT seen"
        if not self._db.execute(mark, (row_id,)).rowcount:
            return None
        kept = self._db.execute("SELECT * FROM kept WHERE row_id = ?", (row_id,)).fetchall()
        scored = self._db.execute("SELECT sample FROM scored WHERE row_id = ?", (row_id,))
        samples = {sample for (sample,) in scored} | {line[1] for line in kept}
        return samples, [dict(zip(RESPONSE_KEYS, line, strict=True)) for line in kept]

    def failed_before(self, row_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM failed_before WHERE row_id = ?", row_id))

    def push(self, row: Record, lines: list[Line]) -> None:
        """Responses wait here for their scores, so a slow scorer never holds up the server."""
        self._db.execute("INSERT INTO queue VALUES (NULL, ?)", (pickle.dumps((row, lines)),))

    def pop(self) -> tuple[Record, list[Line]]:
        place, work = self._one("SELECT * FROM queue ORDER BY id LIMIT 1")
        self._db.execute("DELETE FROM queue WHERE id = ?", (place,))
        row, lines = pickle.loads(work)
        return row, lines

    def unscored_from_before(self) -> int:
        query = "SELECT count(*) FROM kept LEFT JOIN scored USING (row_id, sample)"
        return int(self._one(f"{query} WHERE digest IS NULL")[0])

    def totals(self, samples: int) -> Totals:
        sums = self._one(
            """SELECT total(n), total(passed), total(cut), total(both), total(min(n, ?1)),
                total(alike) FROM (
                SELECT count(*) AS n, sum(acc > ?2) AS passed,
                    sum(finish_reason = 'length') AS cut,
                    sum(acc > ?2 AND finish_reason = 'length') AS both,
                    count(*) > 1 AND min(digest) = max(digest) AS alike
                FROM scored JOIN rows USING (row_id) GROUP BY row_id)""",
            samples,
            PASS_MARK,
        )
        return Totals(*map(int, sums))
