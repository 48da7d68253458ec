"""Reports how a run ended: in its state, in the service's output, and to the webhook."""

import traceback
from contextlib import suppress
from typing import Any

from prefect import Flow, State, get_client, get_run_logger
from prefect.client.schemas.objects import FlowRun
from prefect.logging.loggers import flow_run_logger
from prefect.settings import get_current_settings
from prefect.states import Failed

from rlprep.flows import webhook
from rlprep.flows.remedies import for_this_run
from rlprep.flows.terminal import say
from rlprep.pipelines.errors import RlprepError, redacted, unexpected


def failed(error: Exception) -> State[Any]:
    """A failed state that shows only our message. The flow's caller still gets the error."""
    if isinstance(error, RlprepError):
        message = details = for_this_run(str(error))
    else:
        message = unexpected(error)
        details = redacted("".join(traceback.format_exception(error)))
    get_run_logger().error("%s", details)
    return Failed(message=message, data=error)


def log_ending(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    """Print a line for `rlprep serve`. `rlprep build` prints its own summary."""
    if flow_run.deployment_id:
        when = f"{state.timestamp:%Y-%m-%d %H:%M:%S} UTC"
        say(f"{when}  {_name(flow_run, state)}  [{state.name}]  {state.message}", stderr=True)


def notify(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    ui_url = get_current_settings().ui_url
    notice = webhook.Notice(
        event="crashed" if state.is_crashed() else "failed",
        name=_name(flow_run, state),
        message=redacted(state.message or ""),
        url=redacted(f"{ui_url}/runs/flow-run/{flow_run.id}") if ui_url else None,
    )
    if failure := webhook.send(notice):
        flow_run_logger(flow_run, flow).warning("%s", failure)


def _name(flow_run: FlowRun, state: State[Any]) -> str:
    """The run's name. The runner, which reports crashes, only knows the name it began with."""
    if state.is_crashed():
        with suppress(Exception), get_client(sync_client=True) as client:
            return client.read_flow_run(flow_run.id).name
    return flow_run.name
