"""Gives cancelled runs their true ending, where Prefect's runner would not."""

from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from prefect import State
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Cancelled, Cancelling

from rlprep.flows.prefect_internals import runs_held_by

STOP_TIME = timedelta(seconds=60)
"""Prefect kills a cancelled run after 30 s, so one that is cancelling this long has no process."""


async def runs_in_state(
    client: PrefectClient, deployments: Collection[UUID], *types: str
) -> list[FlowRun]:
    """The runs of these deployments whose state has one of these types."""
    if not deployments:
        return []
    wanted = {"deployment_id": {"any_": list(deployments)}, "state": {"type": {"any_": types}}}
    return await client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(wanted))


async def cancel_unfinished(client: PrefectClient, runner: Runner) -> None:
    """Say that runs are cancelled before they are stopped, so that the server refuses a crash.

    A process that is still loading dies of the runner's SIGTERM, which Prefect takes for a crash.
    """
    for run_id in runs_held_by(runner):
        # The state is not forced, so a run that has just ended keeps its ending.
        with suppress(ObjectNotFound):  # The user may have deleted the run.
            await client.set_flow_run_state(run_id, Cancelling(message="The service is stopping."))


async def settle_cancelling(
    client: PrefectClient, deployments: Collection[UUID], patience: timedelta | None = None
) -> None:
    """End the runs that are `Cancelling` with no process to stop.

    The UI forces that state even on a run that has ended, which gets its ending back at once. Any
    other run is `Cancelled` once it has waited for `patience`, or at once if none is given.
    """
    for run in await runs_in_state(client, deployments, "CANCELLING"):
        states = sorted(await client.read_flow_run_states(run.id), key=lambda each: each.timestamp)
        if not states[-1].is_cancelling():
            continue  # The runner has ended it meanwhile.
        before = [state for state in states if not state.is_cancelling()]
        if before and before[-1].is_final():
            await client.set_flow_run_state(run.id, before[-1], force=True)
        elif patience is None or datetime.now(UTC) - states[-1].timestamp > patience:
            cancelled: State[Any] = Cancelled(message="The run was cancelled.")
            await client.set_flow_run_state(run.id, cancelled, force=True)
