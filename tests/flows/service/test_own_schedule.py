"""Which of a deployment's schedules the service may replace."""

from datetime import UTC, datetime, timedelta

import pytest
from prefect.client.schemas.objects import DeploymentSchedule
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule

from rlprep.flows.service.own_schedule import SLUG, VERSION, own_schedule

MADE = datetime(2026, 1, 1, tzinfo=UTC)
LAST_START = MADE + timedelta(days=7)
NIGHTLY, WEEKLY = CronSchedule(cron="0 3 * * *"), CronSchedule(cron="0 3 * * 0")


def schedule(created, slug=None):
    return DeploymentSchedule(schedule=NIGHTLY, created=created, slug=slug)


def deployment(version, *schedules):
    return DeploymentResponse.model_construct(version=version, created=MADE, schedules=schedules)


def test_on_a_current_deployment_only_the_slug_counts():
    users, ours = schedule(MADE), schedule(LAST_START, SLUG)
    assert own_schedule(deployment(VERSION, users, ours), NIGHTLY, LAST_START) is ours
    assert own_schedule(deployment(VERSION, users), NIGHTLY, LAST_START) is None


@pytest.mark.parametrize(
    ("created", "wanted", "is_ours"),
    [
        pytest.param(MADE, None, True, id="made with the deployment"),
        pytest.param(LAST_START - timedelta(seconds=5), WEEKLY, True, id="made at startup"),
        pytest.param(MADE + timedelta(days=1), NIGHTLY, True, id="the recipe's"),
        pytest.param(MADE + timedelta(days=1), WEEKLY, False, id="added before the last start"),
        pytest.param(LAST_START + timedelta(seconds=5), None, False, id="added after it"),
    ],
)
def test_on_an_older_deployment_only_the_oldest_schedule_may_be_ours(created, wanted, is_ours):
    oldest, later = schedule(created), schedule(created + timedelta(seconds=2))
    found = own_schedule(deployment("0123abcd", later, oldest), wanted, LAST_START)
    assert found is (oldest if is_ours else None)
