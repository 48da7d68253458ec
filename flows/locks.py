"""Lets one run at a time build a name. The store is safe without this, but work would repeat.

Runs that share a Prefect folder queue on a file lock, which the kernel frees when its holder dies.
Runs on other machines queue on the server's concurrency limit, whose lease expires.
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

_LEASE_SECONDS = 60  # Prefect grants no shorter lease.
_POLL_SECONDS = 1


def limit_name(name: str) -> str:
    return f"rlprep:{name.replace('/', ':')}"


@contextmanager
def build_lock(name: str) -> Iterator[None]:
    # Earlier releases lock in this folder too, so its name must stay.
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
def _slot(name: str, lease_file: Path) -> Iterator[None]:
    """The lease's id is kept in a file, so that the next run frees a killed run's slot at once."""
    with get_client(sync_client=True) as client:
        _release(client, lease_file)
        lease = _acquire(client, limit_name(name))
        lease_file.write_text(str(lease))
        done = threading.Event()
        threading.Thread(target=_renew, args=(client, lease, done), daemon=True).start()
        try:
            yield
        finally:
            done.set()
            _release(client, lease_file)


def _acquire(client: SyncPrefectClient, limit: str) -> UUID:
    """Wait for the slot. Prefect's `concurrency()` would not reveal the lease's id."""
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


def _release(client: SyncPrefectClient, lease_file: Path) -> None:
    with suppress(Exception):  # The file may be missing, and an unreleased lease expires anyway.
        client.release_concurrency_slots_with_lease(UUID(lease_file.read_text()))
        lease_file.unlink()
