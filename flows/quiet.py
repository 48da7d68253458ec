"""Settings that keep libraries from printing or reporting. Libraries read them on import."""

import os

QUIET = {
    "DO_NOT_TRACK": "1",
    # Prefect would repeat each state change, and each error with its traceback, on the terminal.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


def keep_quiet() -> None:
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
