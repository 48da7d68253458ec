"""Showing the stages of a build as they run, in a terminal or a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rlprep.pipelines.runner import Progress, no_progress

_Show = Callable[[str, bool], None]
"""Takes a stage's line, and whether the stage has finished."""


def is_watched() -> bool:
    return _is_in_notebook() or bool(sys.stderr and sys.stderr.isatty())


def chosen_progress(progress: bool | Progress | None) -> AbstractContextManager[Progress]:
    """The progress that the argument `progress` of `build` and `profile` asks for."""
    if progress is True or (progress is None and is_watched()):
        return shown_progress()
    return nullcontext(progress if callable(progress) else no_progress)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A line for each finished stage. A terminal or a notebook also shows the running one."""
    started: dict[str, float] = {}
    with _notebook_output() if _is_in_notebook() else _standard_error() as show:

        def report(stage: str, done: int, total: int) -> None:
            seconds = time.monotonic() - started.setdefault(stage, time.monotonic())
            count = f"{done} of {total}" if total > 1 else ""
            show(f"  {stage:<8}{seconds:5.1f} s  {count}".rstrip(), done == total)

        yield report


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _standard_error() -> Iterator[_Show]:
    from rich.console import Console

    console = Console(stderr=True)
    with console.status("starting") as status:

        def show(line: str, is_finished: bool) -> None:
            status.update(line.strip())
            if is_finished:
                console.print(line, style="dim", highlight=False)

        yield show


@contextmanager
def _notebook_output() -> Iterator[_Show]:
    """One output that is rewritten in place. rich would need a widget extension for that."""
    display = sys.modules["IPython"].display.display
    output = display({"text/plain": "starting"}, raw=True, display_id=True)
    finished: list[str] = []

    def show(line: str, is_finished: bool) -> None:
        output.update({"text/plain": "\n".join([*finished, line])}, raw=True)
        if is_finished:
            finished.append(line)

    yield show
