"""The environment variables of the embedded server, and of the process that talks to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

LOOPBACK = "127.0.0.1"

EVERY_SERVER = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_API_BASE_PATH": "/api",
    "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "",
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",  # database.py migrates, under a lock.
}
"""The settings that the embedded server and the server of `rlprep serve` share."""

_ONE_YEAR = str(365 * 24 * 3600)
_SERVER_SETTINGS = EVERY_SERVER | {
    "PREFECT_SERVER_CSRF_PROTECTION_ENABLED": "false",  # The password already prevents CSRF.
    # Recording a run needs none of these.
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
    # By default each task event is written alone, which a run of many tasks then waits for.
    # The timers are off because events can be lost when shutdown interrupts a timed write.
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": _ONE_YEAR,
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": _ONE_YEAR,
    # A server that lives for seconds must not take work from queues that it shares with others.
    "PREFECT_SERVER_DOCKET_URL": "memory://",
    "PREFECT_SERVER_EVENTS_MESSAGING_BROKER": "prefect.server.utilities.messaging.memory",
    "PREFECT_SERVER_EVENTS_MESSAGING_CACHE": "prefect.server.utilities.messaging.memory",
}


def server_environment(auth: str) -> dict[str, str]:
    """The password keeps other local users and web pages out of the user's run history."""
    return {**os.environ, **_SERVER_SETTINGS, "PREFECT_SERVER_API_AUTH_STRING": auth}


@contextmanager
def client_environment() -> Iterator[None]:
    """Turn off Prefect's analytics, which start on import, and keep loopback clear of proxies."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if exempt != "*":
        exempt = f"{exempt},{LOOPBACK}" if exempt else LOOPBACK
    changes = {"DO_NOT_TRACK": "1", "no_proxy": exempt, "NO_PROXY": exempt}
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            os.environ.pop(name, None)
        os.environ.update(before)
