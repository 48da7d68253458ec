"""Cron lines, checked before the server sees them."""

from prefect._vendor.croniter.croniter import croniter
from prefect.client.schemas.schedules import CronSchedule

from rlprep.pipelines.errors import UsageError


def cron_schedule(cron: str, timezone: str, origin: str) -> CronSchedule:
    try:
        schedule = CronSchedule(cron=cron, timezone=timezone)
        # Prefect takes February 30, and its scheduler then fails to find the date.
        croniter(cron).get_next()  # type: ignore[no-untyped-call]
    except ValueError:
        raise UsageError(
            f"{origin}: {cron!r} is no cron line that ever fires. Give minute, hour, "
            'day, month and weekday, as in "0 3 * * *".'
        ) from None
    return schedule
