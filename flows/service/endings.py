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


async def runs_in(client: PrefectClient, ids: Collection[UUID], *types: str) -> list[FlowRun]:
    """The runs of these deployments whose state has one of these types."""
    wanted = {"deployment_id": {"any_": list(ids)}, "state": {"type": {"any_": types}}}
    runs = FlowRunFilter.model_validate(wanted)
    return await client.read_flow_runs(flow_run_filter=runs) if ids else []


async def cancel_unfinished(client: PrefectClient, runner: Runner) -> None:
    """Say that runs are cancelled before they are stopped, so that the server refuses a crash.

    A process that is still loading dies of the runner's SIGTERM, which Prefect takes for a crash.
    """
    for run_id in runs_held_by(runner):
        with suppress(ObjectNotFound):  # The server refuses the state for a run that has ended.
            await client.set_flow_run_state(run_id, Cancelling(message="The service is stopping."))


async def settle_cancelling(
    client: PrefectClient, ids: Collection[UUID], patience: timedelta = timedelta()
) -> None:
    """End the runs that are `Cancelling` with no process to stop.

    The UI forces that state even on a run that has ended, which gets its ending back at once. Any
    other run is `Cancelled` once it has waited for `patience`.
    """
    for run in await runs_in(client, ids, "CANCELLING"):
        states = sorted(await client.read_flow_run_states(run.id), key=lambda each: each.timestamp)
        if not states[-1].is_cancelling():
            continue
        before = [state for state in states if not state.is_cancelling()]
        if before and before[-1].is_final():
            await client.set_flow_run_state(run.id, before[-1], force=True)
        elif not patience or datetime.now(UTC) - states[-1].timestamp > patience:
            cancelled: State[Any] = Cancelled(message="The run was cancelled.")
            await client.set_flow_run_state(run.id, cancelled, force=True)
