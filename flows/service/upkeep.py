"""The flow that keeps stores in order: it clears leftovers, and verifies what `latest` names."""

from functools import partial

from prefect import State, flow, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed

from rlprep.flows.build import FLOW_OPTIONS
from rlprep.flows.hooks import failed
from rlprep.flows.markdown import block
from rlprep.flows.tasks import TaskRunner
from rlprep.pipelines.errors import DataError, RlprepError
from rlprep.pipelines.releases.gc import collect
from rlprep.pipelines.releases.verify import verify
from rlprep.pipelines.runner import no_progress, worker_count
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.pipelines.store.release import open_histories
from rlprep.schemas.names import LATEST


@flow(name="upkeep", flow_run_name="upkeep", **FLOW_OPTIONS)
def upkeep(stores: list[str], delete: bool = True) -> State[None]:
    """Clear old files that no manifest names, and check the latest releases against checksums.

    Args:
        stores: Folders or fsspec URLs.
        delete: Delete the leftovers. Without it, only count them.
    """
    try:
        lines, errors = [], []
        for store in stores:
            try:
                lines.append(_maintain(store, delete))
            except RlprepError as error:  # The other stores are still maintained.
                errors.append(str(error))
        summary = f"{len(lines)} of {len(stores)} stores are in order."
        create_markdown_artifact(block("\n".join(lines + errors)), "upkeep", description=summary)
        if errors:
            raise DataError("\n".join(errors))
        return Completed(message=" ".join(lines))
    except Exception as error:
        return failed(error)


def _maintain(store: str, delete: bool) -> str:
    runner = TaskRunner(no_progress, worker_count())
    histories = open_histories(store, None)
    cleared = runner.run("gc", partial(collect, histories, delete=delete))
    for warning in cleared.warnings:
        get_run_logger().warning("%s", warning)
    errors: list[str] = []
    latest = []
    for history in histories:
        try:
            if version := _latest(history):
                latest.append((history, version))
        except DataError as error:
            errors.append(str(error))
    checked = verify(latest, runner)
    if errors := errors + checked.faults:
        raise DataError("\n".join(errors))
    return (
        f"{store}: verified {checked.files:,} files of {len(checked.versions):,} releases; "
        f"{'deleted' if delete else 'found'} {len(cleared.files):,} leftovers "
        f"({cleared.bytes / 1e6:,.1f} MB)."
    )


def _latest(history: ReleaseHistory) -> str | None:
    entry = history.ref(LATEST)
    if entry and history.manifest(entry.version) is None:
        raise DataError(f"{history.name}@{LATEST} points to {entry.version}, which is gone.")
    return entry.version if entry else None
