"""Every use of Prefect that its public API does not cover, each with its reason.

Check these when Prefect's version is raised. Imports are late, because Prefect takes seconds to
load and only a server's process needs `prefect.server`.
"""

import logging
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

if TYPE_CHECKING:
    from fastapi import FastAPI


def server_app(*, ephemeral: bool) -> "FastAPI":
    """Prefect's ASGI app. `prefect server start` can't take our socket or our origin check."""
    from prefect.server.api.server import create_app

    return create_app(ephemeral=ephemeral)


def has_unrecorded_events() -> bool:
    """Whether this server has events queued. Prefect's own shutdown would drop them."""
    from prefect.server.utilities.messaging.memory import METRICS

    return METRICS["events"]["consumed"] < METRICS["events"]["published"]


async def upgrade_database(sqlite_file: Path | None = None) -> None:
    """Migrate this file, or else the configured database. Prefect's command takes seconds more."""
    from prefect.server.database import provide_database_interface
    from prefect.server.database.configurations import AioSqliteConfiguration
    from prefect.server.database.dependencies import temporary_database_config

    config = sqlite_file and AioSqliteConfiguration(f"sqlite+aiosqlite:///{sqlite_file}")
    with temporary_database_config(config) if config else nullcontext():
        database = provide_database_interface()
        try:
            await database.create_db()
        finally:
            await (await database.engine()).dispose()


def flush_logs_and_events(timeout: float) -> None:
    """Send what this process has queued. The public flush skips events and waits only 5 s."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # A backlog is expected here, so the worker's "Still processing items" would only alarm.
    logging.getLogger(EventsWorker.__name__).setLevel(logging.ERROR)
    APILogWorker.drain_all(timeout=timeout)
    EventsWorker.drain_all(timeout=timeout)


def runs_held_by(runner: Any) -> set[UUID]:
    """The runs that a `Runner` is starting or running. The server doesn't know whose a run is."""
    return set(runner._scheduled_run_poller._submitting_flow_run_ids)


def check_cron_fires(cron: str) -> None:
    """Raise ValueError for a date such as February 30, which `CronSchedule` accepts."""
    from prefect._vendor.croniter.croniter import croniter  # The scheduler uses this parser.

    croniter(cron).get_next()  # type: ignore[no-untyped-call]
