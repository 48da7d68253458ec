"""The flow that samples a model on a release's rows, from a form."""

import math
import os
import time
from contextlib import suppress
from typing import Any, cast
from uuid import UUID

from prefect import State, flow, get_run_logger
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    update_progress_artifact,
)
from prefect.states import Completed

from rlprep.api.profiling import IncompleteProfileError, profile
from rlprep.flows.build import FLOW_OPTIONS, name_run
from rlprep.flows.hooks import failed
from rlprep.flows.markdown import block
from rlprep.flows.service import form
from rlprep.pipelines.errors import UsageError, counted, first_line, redacted
from rlprep.schemas.profile import KEY, ProfileOptions, ProfileSummary

ENDPOINTS = "RLPREP_PROFILE_ENDPOINTS"
FORM = form.Form(ProfileOptions, "release", "A release, as NAME, NAME@VERSION or NAME@REF.")
_REPORT_SECONDS = 10


# Prefect's validation would quote the values, and one may hold a secret.
@flow(name="profile", validate_parameters=False, **FLOW_OPTIONS)
@FORM.with_fields
def from_form(release: str, **options: Any) -> State[ProfileSummary]:
    """Sample a model on a release's rows. The fields are those of `rlprep profile`."""
    try:
        name_run(f"profile {release.strip()}")
        given = FORM.filled(options)
        if isinstance(endpoint := given.get("endpoint"), str):
            given["endpoint"] = _allowed(endpoint.strip())
        summary = profile(release.strip(), progress=_ProgressArtifact(), **given)
        return Completed(name="Profiled", message=_record(summary), data=summary)
    except Exception as error:
        if isinstance(error, IncompleteProfileError):
            _record(error.summary)
        return failed(error)


def schema() -> dict[str, Any]:
    """The server refuses a URL with a password or a query before it stores a run's parameters."""
    found = FORM.schema()
    found["properties"]["endpoint"]["pattern"] = "^[^@?#]*$"
    return found | {"additionalProperties": False}


def _allowed(endpoint: str) -> str:
    listed = {url.rstrip("/") for url in os.environ.get(ENDPOINTS, "").replace(",", " ").split()}
    if (listed or os.environ.get(KEY, "").strip()) and endpoint.rstrip("/") not in listed:
        raise UsageError(
            f"This endpoint is not in the service's ${ENDPOINTS}, so it was sent nothing. A "
            f"service that has ${KEY} needs that list. Add the URL and restart the service, or "
            "run `rlprep profile` yourself."
        )
    return endpoint


class _ProgressArtifact:
    def __init__(self) -> None:
        self._id: UUID | None = None
        self._shown_at = -math.inf
        self._done: int | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        is_due = done == total or time.monotonic() - self._shown_at >= _REPORT_SECONDS
        if done == self._done or not is_due:
            return
        self._done, self._shown_at = done, time.monotonic()
        percent, text = 100 * done / max(total, 1), f"{done:,} of {total:,} responses are scored."
        with suppress(Exception):  # Sampling must outlast a Prefect server that is in trouble.
            if self._id:
                update_progress_artifact(self._id, percent, text)
            else:
                self._id = cast(UUID, create_progress_artifact(percent, "profile-progress", text))


def _record(summary: ProfileSummary) -> str:
    """Log the warnings and create the summary's artifact. Returns the headline."""
    headline = (
        f"{'Incomplete: ' * bool(summary.error)}{summary.responses:,} responses to "
        f"{counted(summary.rows, 'row')}: {summary.passed:,} passed, {summary.wrong:,} wrong, "
        f"{summary.cut_off:,} cut off."
    )
    for warning in summary.warnings:
        get_run_logger().warning("%s", warning)
    try:
        page = block(summary.model_dump_json(indent=2))
        create_markdown_artifact(page, "profile-summary", description=headline)
    except Exception as error:  # The rollouts are written already, so the run must not fail.
        get_run_logger().warning("The summary is missing: %s.", redacted(first_line(error)))
    return headline
