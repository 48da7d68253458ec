"""A pull in a process of its own, which can get SIGKILL just before a chosen change."""

import multiprocessing
import os
import signal
import sys
from itertools import count
from pathlib import Path
from unittest.mock import patch

from rlprep.pipelines.releases.pull import pull
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.store.release import open_release
from tests.support.stores import GSM8K, PATIENCE

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["rlprep.pipelines.build", "rlprep.schemas.contract"])


def pull_at_once(store: Path, folder: Path, start, downloads) -> None:
    release = open_release(str(store), GSM8K)
    start.wait(PATIENCE)
    downloads.put(pull(release, folder, ThreadRunner(), single=True).downloaded)


def pull_until(store: Path, folder: Path, step: int) -> None:
    steps = count()

    def watch(event: str, arguments: tuple) -> None:
        is_change = event in ("os.rename", "os.remove") and str(folder) in str(arguments)
        if is_change and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    with patch("rlprep.pipelines.runner.worker_count", return_value=1):
        pull(open_release(str(store), GSM8K), folder, ThreadRunner(), single=True)
