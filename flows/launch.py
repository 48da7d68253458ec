"""Starting a build from this process: directly, or as a flow on a Prefect server.

Imports are late here because Prefect takes seconds to load. A direct build never loads it, and an
embedded server starts while it loads.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, cast

from rlprep.flows.quiet import keep_quiet
from rlprep.flows.ray.address import check_reachable, check_usable
from rlprep.flows.server.configured import configured_api_url
from rlprep.flows.server.embedded import embedded_server
from rlprep.flows.server.embedded_environment import client_environment
from rlprep.flows.server.marker import Address, served_address
from rlprep.flows.server.reachable import what_to_check, why_unusable
from rlprep.flows.terminal import say, say_warning
from rlprep.pipelines.errors import ServiceError, redacted
from rlprep.pipelines.runner import Progress, ThreadRunner
from rlprep.schemas.recipe import Recipe

if TYPE_CHECKING:
    from rlprep.pipelines.releases.summary import Summary

Engine = Literal["prefect", "direct"]


def launch(recipe: Recipe, engine: Engine | None, progress: Progress, ray: str | None) -> "Summary":
    """With no engine chosen, use Prefect only if a server is at hand. Ray always needs it."""
    if ray:
        check_usable(ray)
        check_reachable(ray)
        engine = "prefect"
    keep_quiet()
    api_url = None if engine == "direct" else configured_api_url()
    if api_url:
        _announce(f"Running the Prefect flow on {api_url}")
        recipe = _checked(recipe)
        if cause := why_unusable():
            raise ServiceError(
                f"The Prefect server at {api_url} can't be used: {cause}. "
                f"{what_to_check(api_url)}, or build with --direct."
            )
        return _run_flow(recipe, progress, ray)
    if engine != "direct" and (served := served_address()):
        recipe = _checked(recipe)
        with _connected(served):
            if not (cause := why_unusable()):
                _announce(f"Running the Prefect flow on `rlprep serve`, {served.api_url}")
                return _run_flow(recipe, progress, ray)
        # The user asked for no server, so one that is in trouble must not fail the build.
        _announce(f"`rlprep serve` can't be used: {cause}")
    if engine == "prefect":
        _announce("Running the Prefect flow on an embedded server")
        with embedded_server() as server:
            recipe = _checked(recipe)
            import rlprep.flows.build  # noqa: F401  # This loads while the server starts.

            with server.connect():
                return _run_flow(recipe, progress, ray)
    _announce("Running directly" + ("" if engine else ", as no Prefect server is configured"))
    return _run_directly(recipe, progress)


def _announce(line: str) -> None:
    say((redacted(line), "dim"), stderr=True)


@contextmanager
def _connected(address: Address) -> Iterator[None]:
    with client_environment():
        from prefect.settings import temporary_settings

        with temporary_settings(
            {"api.url": address.api_url, "api.auth_string": address.auth, "ui_url": address.ui_url}
        ):
            yield


def _run_directly(recipe: Recipe, progress: Progress) -> "Summary":
    from rlprep.api.building import publish

    _let_ctrl_c_end_waits()
    return publish(recipe, ThreadRunner(progress, say_warning)).summary


def _run_flow(recipe: Recipe, progress: Progress, ray: str | None) -> "Summary":
    from rlprep.flows import build

    build.progress.set(progress)
    _let_ctrl_c_end_waits()
    # Calling a flow gives the result that its state holds, or raises the state's error.
    return cast("Summary", build.build_flow(recipe, ray))


def _let_ctrl_c_end_waits() -> None:
    """Importing polars makes a wait resume after SIGINT, so Python would hear it only later."""
    signal.siginterrupt(signal.SIGINT, True)


def _checked(recipe: Recipe) -> Recipe:
    """Refuse wrong usage before it becomes a failed run, and let the run record its store."""
    from rlprep.pipelines.stages.resolve import target
    from rlprep.pipelines.store.objects import store_location

    target(recipe)
    return recipe.model_copy(update={"store": store_location(recipe.store)})
