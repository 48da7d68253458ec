"""Commands in processes of their own, forked from one that has done the slow imports.

rlprep is imported late here, because its libraries read their settings on import.
"""

import importlib
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from rlprep import pipelines

_PRELOADED = (
    "rlprep.api.exporting",
    "rlprep.api.profiling",
    "rlprep.flows.build",
    "rlprep.flows.launch",
    "pandera.strategies.base_strategies",
    "rlprep.pipelines.store.s3",
    "s3fs",
    "rlprep.schemas.contract",
)
_WATCHED = {
    "build": ("store", "stages", "staging.py"),
    "export": ("export",),
    "profile": ("profile/folder.py", "profile/sampling.py"),
}
_PATIENCE = 180


@dataclass(frozen=True)
class Job:
    options: Mapping[str, object]
    """A build's recipe, or the keywords of another command."""
    scratch: Path
    """For staged rows and the Hub's cache."""
    command: Literal["build", "export", "profile"] = "build"
    engine: Literal["direct", "prefect"] = "direct"
    env: Mapping[str, str] = field(default_factory=dict)
    tag: str | None = None
    file_limit: int | None = None
    moment: int | None = None
    """A count of lines run in the command's own modules, at which one of the next two happens."""
    kill_after: float | None = None
    """Seconds. A short delay lands the signal inside a write or a request."""
    meanwhile: Callable[[], object] | None = None


@dataclass(frozen=True)
class Ending:
    status: Literal["published", "unchanged", "done", "failed", "killed", "crashed"]
    """A build that `failed` said why. One that `crashed` did not."""
    version: str = ""
    promoted: bool = False
    message: str = ""
    lines: int = 0


Builds = Callable[[Sequence[Job]], list[Ending]]


@contextmanager
def forking_builds(env: Mapping[str, str]) -> Iterator[Builds]:
    """A function that runs jobs all at once."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, initializer=_preload, initargs=(env,)) as parent:
        yield lambda jobs: parent.submit(_fork, jobs).result()


def _preload(env: Mapping[str, str]) -> None:
    os.environ.update(env, PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL")
    from rlprep.pipelines import runner

    runner.RETRY_DELAYS = (0.0,) * len(runner.RETRY_DELAYS)
    for module in _PRELOADED:
        importlib.import_module(module)


def _fork(jobs: Sequence[Job]) -> list[Ending]:
    fork = multiprocessing.get_context("fork")
    running = []
    for job in jobs:
        answer, sender = fork.Pipe(duplex=False)
        with sender:
            process = fork.Process(target=_report, args=(job, sender))
            process.start()
        running.append((process, answer))
    return [_ending(*each) for each in running]


def _ending(process: multiprocessing.Process, answer: Connection) -> Ending:
    try:
        return answer.recv() if answer.poll(_PATIENCE) else Ending("crashed", message="It hung.")
    except EOFError:
        process.join()
        status = "killed" if process.exitcode == -signal.SIGKILL else "crashed"
        return Ending(status, message=f"exit code {process.exitcode}")
    finally:
        answer.close()
        process.kill()
        process.join()


def _report(job: Job, sender: Connection) -> None:
    from rlprep.pipelines.errors import RlprepError

    try:
        sender.send(_run(job))
    except RlprepError as error:
        sender.send(Ending("failed", message=str(error)))
    except Exception:
        sender.send(Ending("crashed", message=traceback.format_exc()))


def _run(job: Job) -> Ending:
    from huggingface_hub import constants

    import rlprep

    os.environ.update(job.env)
    tempfile.tempdir = str(job.scratch)
    constants.HF_HUB_CACHE = str(job.scratch / "hub")
    if job.file_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (job.file_limit, job.file_limit))
    if job.command == "build":
        return _build(job)
    lines = _watch(job)
    getattr(rlprep, job.command)(**job.options)
    return Ending("done", lines=next(lines))


def _build(job: Job) -> Ending:
    from rlprep.flows.launch import launch
    from rlprep.pipelines.runner import with_retries
    from rlprep.pipelines.store import refs
    from rlprep.schemas.recipe import Recipe
    from tests.support.stores import history_of

    recipe = Recipe.model_validate(job.options)
    lines = _watch(job)
    built = launch(recipe, job.engine, lambda *_: None, None)
    ending = Ending(
        built.status, built.version, built.promoted, " ".join(built.warnings), next(lines)
    )
    if tag := job.tag:
        with_retries(lambda: refs.tag(history_of(str(recipe.store)), tag, built.version))
    return ending


def _watch(job: Job) -> Iterator[int]:
    lines = count()
    watched = tuple(f"{pipelines.__path__[0]}/{part}" for part in _WATCHED[job.command])

    def on_line(frame, event, argument):
        if event == "line" and next(lines) == job.moment:
            _strike(job)
        return on_line

    def on_call(frame, event, argument):
        return on_line if frame.f_code.co_filename.startswith(watched) else None

    if job.moment is not None:
        threading.settrace(on_call)
        sys.settrace(on_call)
    return lines


def _strike(job: Job) -> None:
    kill = (os.getpid(), signal.SIGKILL)
    if job.meanwhile:
        job.meanwhile()
    elif job.kill_after:
        threading.Timer(job.kill_after, os.kill, kill).start()
    else:
        os.kill(*kill)
