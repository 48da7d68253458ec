"""One run at a time for each name. The store is safe without this; it saves work done twice.

Runs that share a Prefect folder queue on a file lock, which the kernel frees when its holder dies.
Runs on other machines queue on the server's concurrency limit, whose lease runs out.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from http import HTTPStatus
from pathlib import Path
from uuid import UUID

from filelock import FileLock, Timeout
from prefect import get_client, get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.exceptions import ObjectAlreadyExists, PrefectHTTPStatusError
from prefect.settings import get_current_settings

from rlprep.flows.server import embedded

_LEASE_SECONDS = 60  # The shortest that Prefect grants.
_POLL_SECONDS = 1


def limit_name(name: str) -> str:
    return f"rlprep:{name.replace('/', ':')}"


@contextmanager
def turn(name: str) -> Iterator[None]:
    folder = get_current_settings().home / "rlprep-turns" / name
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        get_run_logger().info("Waiting for another run of %s to end.", name)
        lock.acquire()
    try:
        # An embedded server's leases end with it, and would leave the slot taken for good.
        with nullcontext() if embedded.in_use.get() else _slot(name, folder / "lease"):
            yield
    finally:
        lock.release()


@contextmanager
def _slot(name: str, note: Path) -> Iterator[None]:
    """The note names the lease, so that the next run here frees a killed one's slot at once."""
    with get_client(sync_client=True) as client:
        _release(client, note)
        lease = _acquire(client, limit_name(name))
        note.write_text(str(lease))
        done = threading.Event()
        threading.Thread(target=_renew, args=(client, lease, done), daemon=True).start()
        try:
            yield
        finally:
            done.set()
            _release(client, note)


def _acquire(client: SyncPrefectClient, limit: str) -> UUID:
    # Prefect grants any request for a limit that was never created.
    with suppress(ObjectAlreadyExists):
        client.upsert_global_concurrency_limit_by_name(limit, 1)
    if not (lease := _try_to_acquire(client, limit)):
        get_run_logger().info(
            "Waiting for the concurrency limit %s. If no run holds it, reset it in the UI.", limit
        )
    while not lease:
        time.sleep(_POLL_SECONDS)
        lease = _try_to_acquire(client, limit)
    return lease


def _try_to_acquire(client: SyncPrefectClient, limit: str) -> UUID | None:
    try:
        answer = client.increment_concurrency_slots_with_lease(
            [limit], 1, "concurrency", _LEASE_SECONDS
        )
    except PrefectHTTPStatusError as error:
        if error.response.status_code == HTTPStatus.LOCKED:
            return None
        raise
    return UUID(answer.json()["lease_id"])


def _renew(client: SyncPrefectClient, lease: UUID, done: threading.Event) -> None:
    while not done.wait(_LEASE_SECONDS / 4):
        with suppress(Exception):  # A lost lease is no reason to stop a build.
            client.renew_concurrency_lease(lease, _LEASE_SECONDS)


def _release(client: SyncPrefectClient, note: Path) -> None:
    with suppress(Exception):  # There may be no note. And a lease that stays runs out.
        client.release_concurrency_slots_with_lease(UUID(note.read_text()))
        note.unlink()
