"""A build in a process that gets SIGKILL just before a chosen change to a local store."""

import multiprocessing
import os
import signal
import sys
from itertools import count
from pathlib import Path
from unittest.mock import patch

from tests.support.stores import PATIENCE, publish

_CHANGES = ("open", "os.mkdir", "os.link", "os.rename", "os.remove")

# Each child is forked from one process that has done the imports.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["rlprep.pipelines.build", "rlprep.schemas.contract"])


def killed_build(copy: Path, store: Path, *, step: int, mentioning: str = "", **options) -> bool:
    """Die at this step, from 0, of those that mention a text. False if the build ended first."""
    process = _processes.Process(
        target=_build, args=(copy, store, step, mentioning, options), daemon=True
    )
    process.start()
    process.join(PATIENCE)
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def _build(copy: Path, store: Path, step: int, mentioning: str, options: dict) -> None:
    steps = count()

    def watch(event: str, arguments: tuple) -> None:
        text = str(arguments) if event in _CHANGES else ""
        if str(store) in text and mentioning in f"{event} {text}" and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    # With one worker, a step's number means the same moment in every run.
    with patch("rlprep.pipelines.runner.worker_count", return_value=1):
        publish(copy, store, **options)
