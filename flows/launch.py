"""Starting a build from this process: directly, or as a flow on a Prefect server.

Imports are late here on purpose. Prefect takes seconds to load, which a direct build must not pay,
and which an embedded server should spend starting.
"""

import os
import signal
from typing import TYPE_CHECKING, Literal

from flows.server.configured import configured_api_url
from flows.server.embedded import embedded_server
from pipelines.errors import ServiceError, first_line, redacted
from schemas.recipe import Recipe

if TYPE_CHECKING:
    from collections.abc import Callable

    from flows.summary import Summary
    from pipelines.runner import Progress

Engine = Literal["prefect", "direct"]

_QUIET = {
    "DO_NOT_TRACK": "1",
    # Prefect would repeat each state change, and each error with its traceback, on the terminal.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    # The Hub's client would draw bars over ours, and log each retry with its signed URL.
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
}


def launch(
    recipe: Recipe, engine: Engine | None, progress: "Progress", announce: "Callable[[str], None]"
) -> "Summary":
    """With no engine chosen, use Prefect only if a server is at hand."""
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    api_url = None if engine == "direct" else configured_api_url()
    if api_url:
        announce(f"Running the Prefect flow on {redacted(api_url)}")
        recipe = _checked(recipe)
        _check_server(api_url)
        return _run_flow(recipe, progress)
    if engine == "prefect":
        announce("Running the Prefect flow on an embedded server")
        with embedded_server() as server:
            recipe = _checked(recipe)
            import flows.build  # noqa: F401

            with server.connect():
                return _run_flow(recipe, progress)
    announce("Running directly" + ("" if engine else ", as no Prefect server is configured"))
    return _run_directly(recipe, progress)


def _run_directly(recipe: Recipe, progress: "Progress") -> "Summary":
    from flows.summary import summarise
    from pipelines.build import build
    from pipelines.runner import ThreadRunner

    _let_ctrl_c_end_waits()
    outcome = build(recipe, ThreadRunner(progress))
    return summarise(outcome)


def _run_flow(recipe: Recipe, progress: "Progress") -> "Summary":
    from flows import build

    build.progress.set(progress)
    _let_ctrl_c_end_waits()
    return build.build_flow(recipe)


def _let_ctrl_c_end_waits() -> None:
    """Importing polars makes a wait resume after SIGINT, so Python would hear it only later."""
    signal.siginterrupt(signal.SIGINT, True)


def _checked(recipe: Recipe) -> Recipe:
    """Refuse wrong usage before it becomes a failed run, and let the run record its store."""
    from pipelines.stages.resolve import target
    from pipelines.store.objects import store_location

    target(recipe)
    return recipe.model_copy(update={"store": store_location(recipe.store)})


def _check_server(api_url: str) -> None:
    from prefect.client.orchestration import get_client
    from prefect.settings import temporary_settings

    impatient = temporary_settings({"client.max_retries": 1, "api.request_timeout": 5})
    try:
        with impatient, get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except Exception as error:
        cause = first_line(error.__cause__ or error)
        raise ServiceError(
            f"The Prefect server at {api_url} can't be used: {cause}. Start it, check "
            "PREFECT_API_URL and PREFECT_API_AUTH_STRING, or build with --direct."
        ) from error
