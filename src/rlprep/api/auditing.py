"""`rlprep.audit`."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from rlprep.api.release import Location, Release, as_texts, stored
from rlprep.pipelines.audit.sources import SourceAudit, audit_sources
from rlprep.pipelines.audit.suspects import Suspect, Suspects, find_suspects
from rlprep.pipelines.dataset.filters.edits_table import write_edits
from rlprep.pipelines.errors import UsageError, local_only
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.staging import scratch_folder


class AuditResult(BaseModel):
    """What `rlprep audit --json` prints."""

    release: str
    splits: list[str]
    blind: dict[str, float]
    """For each response that solves nothing, the share of the scored rows that reward it."""
    unfit: dict[str, int]
    sources: list[SourceAudit]
    suspects: list[Suspect]
    edits: str | None
    warnings: list[str]


def audit(
    release: Release | str,
    *,
    rollouts: Location | Iterable[Location] = (),
    edits: Location | None = None,
    scorer: str | Iterable[str] = (),
    split: str | None = None,
    sample: int | None = None,
    save: bool = False,
    store: Location | None = None,
) -> AuditResult:
    """Look for reward that needs no solving, for unfit rows and, with `rollouts`, for wrong labels.

    `edits` is a new CSV file for the suspects. `scorer` names your own scorers, as
    FILE.py:FUNCTION. The training splits are audited unless `split` names another, and `sample` is
    the number of rows to score from each data source. The release is never changed: `save` keeps
    the result beside it in the store, where the browser shows it.
    """
    places = as_texts(rollouts)
    table = None if edits is None else local_only(Path(edits)).expanduser()
    if sample is not None and not 0 < sample < 2**31:
        raise UsageError(f"The sample is a number of rows from 1 to {2**31 - 1:,}, not {sample}.")
    if table:
        _check_new(table, has_rollouts=bool(places))
    opened = stored(release, store)
    training = [name for name in opened.train_splits if opened.split(name).published]
    splits = [split] if split else training or list(opened.manifest.splits)
    scoring = RowScorer(opened, as_texts(scorer))
    found = Suspects(suspects=[], warnings=[])
    if places:
        with scratch_folder() as scratch:
            found = find_suspects(opened, places, scoring, scratch)
    sources = audit_sources(opened, splits, scoring, sample)
    if table:
        _write(table, found.suspects)
    scored = sum(source.rows for source in sources if source.blind)
    paid: dict[str, float] = {}
    for source in sources:
        for name, earned in source.blind.items():
            paid[name] = paid.get(name, 0) + earned.share * source.rows
    unused = "No row was built with {}, so it scored nothing. Build with that scorer to audit it."
    result = AuditResult(
        release=opened.label,
        splits=splits,
        blind={
            name: round(paid[name] / scored, 6) for name in sorted(paid, key=lambda n: -paid[n])
        },
        unfit=dict(sum((Counter(source.unfit) for source in sources), Counter[str]())),
        sources=sources,
        suspects=found.suspects,
        edits=None if table is None else str(table),
        warnings=[*map(unused.format, scoring.unused), *found.warnings],
    )
    if save:
        opened.history.record_audit(
            opened.manifest.version, result.model_copy(update={"edits": None})
        )
    return result


def _check_new(table: Path, *, has_rollouts: bool) -> None:
    if not has_rollouts:
        raise UsageError(
            "The table of edits lists the suspects that rollouts show. Add --rollouts."
        )
    if os.path.lexists(table):
        raise UsageError(f"{table} exists, and may hold a review. Give --edits a new file.")
    if table.suffix.lower() != ".csv" or not os.path.isdir(table.parent):  # noqa: PTH112
        raise UsageError(f"Give --edits a .csv file in a local folder that exists, not {table}.")


def _write(table: Path, suspects: Sequence[Suspect]) -> None:
    """A row gets one line, since a build refuses two lines that disagree."""
    by_row: dict[str, list[Suspect]] = {}
    for suspect in suspects:
        by_row.setdefault(suspect.row_id, []).append(suspect)
    lines = []
    for row_id, each in by_row.items():
        answer = next((suspect.proposed for suspect in each if suspect.proposed), None)
        edit = {"row_id": row_id, "action": "fix" if answer else "ban", "answer": answer}
        note = {"note": " ".join(s.evidence for s in each), "kind": ", ".join(s.kind for s in each)}
        lines.append(edit | note | each[0].model_dump(include={"question", "ground_truth"}))
    try:
        table.touch(exist_ok=False)
        write_edits(table, lines)
    except OSError as error:
        raise UsageError(f"Can't write {table}: {error.strerror}. Choose another file.") from None
