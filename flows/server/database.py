"""Brings Prefect's database up to date, even while other processes do the same."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from prefect.settings import get_current_settings
from sqlalchemy import make_url

from rlprep.flows.prefect_internals import upgrade_database

_BUSY_SECONDS = 60


def migrate_database() -> None:
    """Create or upgrade the database that Prefect's settings name. Call it outside an event loop.

    A server started afterwards should have `PREFECT_SERVER_DATABASE_MIGRATE_ON_START=false`.
    """
    file = _sqlite_file()
    # The kernel releases this lock when its holder dies, so a killed run blocks nobody.
    with FileLock(f"{file or get_current_settings().home / 'database'}.migration-lock"):
        if file and _is_empty(file):
            _create(file)
        else:
            asyncio.run(upgrade_database())


def _sqlite_file() -> Path | None:
    setting = get_current_settings().server.database.connection_url
    url = make_url(setting.get_secret_value() if setting else "sqlite://")
    if url.get_backend_name() != "sqlite" or url.database == ":memory:" or "uri" in url.query:
        return None
    return Path(url.database) if url.database else None


def _is_empty(file: Path) -> bool:
    with closing(sqlite3.connect(file, timeout=_BUSY_SECONDS)) as database:
        return database.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _create(file: Path) -> None:
    """Migrate a temporary database, then copy it into place in one transaction.

    Some of Prefect's early migrations commit half way, and fail for good if killed there.
    Those since Prefect 3.0 can be run again after a kill, so upgrades are done in place.
    """
    folder = Path(f"{file}.draft")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    copy = folder / file.name
    asyncio.run(upgrade_database(copy))
    with (
        closing(sqlite3.connect(copy)) as source,
        closing(sqlite3.connect(file, timeout=_BUSY_SECONDS)) as target,
    ):
        source.backup(target)
    shutil.rmtree(folder)
