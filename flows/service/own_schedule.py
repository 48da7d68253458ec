"""Tells the schedule that the service keeps on a deployment from those added on the server."""

from datetime import UTC, datetime, timedelta
from importlib.metadata import version

from prefect.client.schemas.objects import DeploymentSchedule
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule

SLUG = "rlprep"
VERSION = f"{SLUG} {version('rlprep')}"
"""The version of our deployments. Its prefix shows that the service's schedule has the slug."""

# An older service made all its schedules within this time of starting.
_STARTUP = timedelta(minutes=1)
# The server makes a deployment and its first schedule in one request.
_ONE_REQUEST = timedelta(seconds=1)


def own_schedule(
    deployment: DeploymentResponse, wanted: CronSchedule | None, last_start: datetime | None
) -> DeploymentSchedule | None:
    """The service's schedule on the deployment, if it has one.

    An older service set no slug, and replaced all of a deployment's schedules with its own, so
    only the oldest can be the service's. But if the recipe had no schedule, the oldest is the
    user's. So it must also be the one that the recipe wants now, or have been made with the
    deployment, or shortly before `last_start`, when that service last finished starting.
    """
    if (deployment.version or "").startswith(f"{SLUG} "):
        return next((each for each in deployment.schedules if each.slug == SLUG), None)
    oldest = oldest_without_slug(deployment)
    if oldest is None or oldest.created is None:
        return None
    made_at_startup = last_start and timedelta() <= last_start - oldest.created < _STARTUP
    made_with_deployment = deployment.created and oldest.created - deployment.created < _ONE_REQUEST
    return oldest if oldest.schedule == wanted or made_at_startup or made_with_deployment else None


def oldest_without_slug(deployment: DeploymentResponse) -> DeploymentSchedule | None:
    schedules = (each for each in deployment.schedules if not each.slug)
    return min(schedules, key=lambda each: each.created or datetime.now(UTC), default=None)
