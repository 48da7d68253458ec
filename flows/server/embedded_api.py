"""Serves Prefect's API inside the embedded server's process, and stops without losing events."""

import asyncio
import socket
import threading
from collections.abc import Callable

import httpx
import uvicorn
from fastapi import FastAPI
from prefect.server.api.server import create_app
from prefect.server.utilities.messaging.memory import METRICS
from prefect.settings import get_current_settings

from rlprep.flows.server.origins import same_origin_only


async def serve(
    listener: socket.socket, announce: Callable[[], None], stop: threading.Event, *, full: bool
) -> None:
    """Call `announce` once requests can be answered, and return when all of them are recorded."""
    app = create_app(ephemeral=not full)
    has_password = get_current_settings().server.api.auth_string is not None
    # The lifespan is ours, not uvicorn's, so that the recorders outlive the last connection.
    config = uvicorn.Config(
        same_origin_only(app, has_password=has_password) if full else app,
        lifespan="off",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=5 if full else None,  # A browser may hold a connection open.
    )
    server = uvicorn.Server(config)

    def stop_when_told() -> None:
        stop.wait()
        server.should_exit = True

    threading.Thread(target=stop_when_told, daemon=True).start()
    async with app.router.lifespan_context(app):
        await _build_routes(app)
        announce()
        await server.serve([listener])
        await _wait_for_recorders()


async def _build_routes(app: FastAPI) -> None:
    """FastAPI builds routes on first use. Have it do so while the parent is still importing."""
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
        await client.get("http://127.0.0.1/api/health")


async def _wait_for_recorders() -> None:
    """Task runs arrive as events, and Prefect's shutdown drops those that are still queued."""
    events = METRICS["events"]
    while events["consumed"] < events["published"]:
        await asyncio.sleep(0.01)
