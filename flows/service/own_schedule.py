"""Tells the schedule that the service keeps on a deployment from those added on the server."""

from datetime import UTC, datetime, timedelta
from importlib.metadata import version

from prefect.client.schemas.objects import DeploymentSchedule
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule

SLUG = "rlprep"
VERSION = f"{SLUG} {version('rlprep')}"
"""The version of our deployments. One with a version of another form has no slug on ours."""

_START_TIME = timedelta(minutes=1)


def own_schedule(
    deployment: DeploymentResponse, wanted: CronSchedule | None, last_start: datetime | None
) -> DeploymentSchedule | None:
    """Our schedule on the deployment, if it has one.

    Without a slug, ours is the oldest, because an older service replaced all of a deployment's
    schedules with its own. It must also be the recipe's, or have been made as that service
    started or made the deployment: a recipe with no schedule leaves the user's the oldest.
    """
    if (deployment.version or "").startswith(f"{SLUG} "):
        return next((each for each in deployment.schedules if each.slug == SLUG), None)
    if not ((oldest := oldest_unnamed(deployment)) and oldest.created):
        return None
    at_start = last_start and timedelta() <= last_start - oldest.created < _START_TIME
    with_it = deployment.created and oldest.created - deployment.created < timedelta(seconds=1)
    return oldest if oldest.schedule == wanted or at_start or with_it else None


def oldest_unnamed(deployment: DeploymentResponse) -> DeploymentSchedule | None:
    unnamed = (each for each in deployment.schedules if not each.slug)
    return min(unnamed, key=lambda each: each.created or datetime.now(UTC), default=None)
