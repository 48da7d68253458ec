"""Confines every test to loopback, and loads the fixtures in `tests/support`."""

import gc
import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.environment import loopback_only

# On import, because Prefect and huggingface_hub read their settings when they are first imported.
_confinement = ExitStack()
_confinement.enter_context(loopback_only())

pytest_plugins = [
    "tests.support.parts",  # first: pytest warns about a plugin that another has imported
    "tests.support.browser",
    "tests.support.command",
    "tests.support.hub_fixtures",
    "tests.support.in_process",
    "tests.support.interpreters",
    "tests.support.llama_server",
    "tests.support.object_stores",
    "tests.support.prefect_server",
    "tests.support.samples",
]


def pytest_itemcollected(item: pytest.Item) -> None:
    if Path(__file__).with_name("real") in item.path.parents:
        item.add_marker("slow")


def pytest_configure(config: pytest.Config) -> None:
    config.add_cleanup(_confinement.close)


def pytest_collection_finish() -> None:
    # The modules and tests that are loaded by now stay alive, so collecting among them is wasted.
    gc.freeze()
    gc.set_threshold(50_000)


# No test cuts the power, so none needs to wait for the disk. A bad descriptor still raises.
os.fsync = os.fstat

# A shell's background job ignores Ctrl-C, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)
