"""What the browser's pages read. This is for our own callers, and is not public.

Any argument may come from a URL. `NotFoundError` means that it names nothing, `UsageError` that it
can't be used, and any other `RlprepError` that the store is damaged or out of reach.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from rlprep.api.auditing import AuditResult
from rlprep.pipelines.browse import changes, rows, trying
from rlprep.pipelines.browse.catalogue import (
    Dataset,
    list_datasets,
    open_history,
    open_version,
    remembered,
)
from rlprep.pipelines.browse.trying import Trial
from rlprep.pipelines.browse.views import PAGE_ROWS, Change, Image, NotFoundError, Page, Query, Row
from rlprep.pipelines.dataset.filters.edits_table import reviewed_csv
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.export.verl.overrides import Launch, plan_launch
from rlprep.pipelines.releases.diff import Diff
from rlprep.pipelines.releases.listing import Move, Name, list_moves, list_name
from rlprep.pipelines.releases.summary import Summary, summarise
from rlprep.pipelines.store.release import Outcome, Release

__all__ = [
    "Change",
    "Dataset",
    "Image",
    "NotFoundError",
    "Page",
    "Query",
    "Release",
    "Row",
    "Trial",
]

_launch = remembered(lambda release: plan_launch([release]))  # It reads all rows that have tools.


def datasets(store: str | None) -> list[Dataset]:
    """Each has `name`, `version`, `is_latest`, `rows` by split, `resolved_at`, `checked_at`,
    `versions` (a count), `tags` (tag to version), and an `error` if it is damaged."""
    return list_datasets(store)


def versions(store: str | None, name: str) -> Name:
    """The versions of OWNER/NAME, the newest first."""
    return list_name(open_history(store, name))


def moves(store: str | None, name: str) -> list[Move]:
    """Each move of the name's `latest` and tags."""
    return list_moves(open_history(store, name))


def release(store: str | None, name: str, pin: str) -> Release:
    """The release that a version, a tag or `latest` means now. The functions below take it."""
    return open_version(store, name, pin)


def summary(release: Release) -> Summary:
    """Its splits, inputs and `findings`, with the build's `warnings`."""
    warnings = tuple(dict.fromkeys(release.manifest.findings.warnings + release.findings.warnings))
    return summarise(Outcome(release, "published", release.manifest.inputs, warnings))


def report(release: Release) -> Mapping[str, Any]:
    """The context of the report's templates."""
    return dict(_report(release))


@remembered
def _report(release: Release) -> Mapping[str, Any]:
    from rlprep.pipelines.report.page import context_for  # Slow to import.

    return context_for(release)


def verl_lines(release: Release) -> Launch:
    """The `overrides` and `notes` of `rlprep verl-args`. If it would refuse, a note says why."""
    try:
        return _launch(release)
    except (UsageError, DataError) as error:
        return Launch(notes=[str(error)])


def audit(release: Release) -> AuditResult | None:
    """What the newest `rlprep audit --save` of this version found.

    Every release also has `summary(release).findings.curation.unfit_estimate`, unless it is old.
    """
    with suppress(DataError):  # A damaged audit must not hide a sound release.
        return release.history.newest_audit(release.manifest.version, AuditResult)
    return None


def sources(release: Release) -> list[str]:
    """The choices for `Query.source`."""
    return sorted(release.manifest.scorers)


def reasons(release: Release) -> dict[str, int]:
    """The choices for `Query.reason`, each with its number of rows."""
    return rows.reasons(release)


def page(release: Release, query: Query, number: int = 1, size: int = PAGE_ROWS) -> Page[Row]:
    """A page of the published rows that meet the query."""
    return rows.page(release, query, number, size, rejected=False)


def rejected_page(
    release: Release, query: Query, number: int = 1, size: int = PAGE_ROWS
) -> Page[Row]:
    """A page of rejected rows. One that matched another has that row's texts as `match_*`."""
    return rows.page(release, query, number, size, rejected=True)


def row(release: Release, split: str, position: int) -> Row:
    return rows.one(release, split, position, rejected=False)


def rejected_row(release: Release, split: str, position: int) -> Row:
    return rows.one(release, split, position, rejected=True)


def image(release: Release, split: str, position: int, number: int) -> Image:
    """The `data` and `media_type` of a row's image, counted from 0."""
    return rows.image(release, split, position, number)


def difference(before: Release, after: Release) -> Diff:
    """The counts for each split, and the settings and inputs that differ."""
    return changes.difference(before, after)


def changed_page(
    before: Release,
    after: Release,
    split: str | None = None,
    kind: str | None = None,
    number: int = 1,
    size: int = PAGE_ROWS,
) -> Page[Change]:
    """A page of the rows that differ. `kind` is changed, added or removed."""
    return changes.page(before, after, split, kind, number, size)


def why_not_tried(row: Row) -> str | None:
    """Why no response to this published row can be tried here, or None if one can."""
    return trying.why_not(row)


def try_response(row: Row, response: str) -> Trial:
    """The `score`, `answer`, `format_ok` and `timed_out` of a response, or else a `refusal`."""
    return trying.try_response(row, response)


def edits_csv(lines: Iterable[Mapping[str, object]]) -> str:
    """The table for the key `edits`, to be sent as UTF-8.

    Each line has `row_id` and `action` (ban or fix), and may have `answer`, `note` and other keys.
    """
    return reviewed_csv(lines)
