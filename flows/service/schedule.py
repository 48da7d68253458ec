"""Cron lines, checked before the server sees them."""

from prefect.client.schemas.schedules import CronSchedule

from rlprep.flows.prefect_internals import check_cron_fires
from rlprep.pipelines.errors import UsageError


def cron_schedule(cron: str, timezone: str, origin: str) -> CronSchedule:
    try:
        schedule = CronSchedule(cron=cron, timezone=timezone)
        check_cron_fires(cron)
    except ValueError:
        raise UsageError(
            f"{origin}: {cron!r} is no cron line that ever fires. Give minute, hour, "
            'day, month and weekday, as in "0 3 * * *".'
        ) from None
    return schedule
