"""Serves Prefect's API in a server's process, and stops without losing events."""

import asyncio
import socket
import threading
from collections.abc import Callable

import httpx
import uvicorn
from prefect.settings import get_current_settings

from rlprep.flows.prefect_internals import has_unrecorded_events, server_app
from rlprep.flows.server.origins import same_origin_only


async def serve(
    listener: socket.socket, announce: Callable[[], None], stop: threading.Event, *, full: bool
) -> None:
    """Call `announce` once requests can be answered, and return when all of them are recorded."""
    app = server_app(ephemeral=not full)
    has_password = get_current_settings().server.api.auth_string is not None
    # The lifespan is run below, not by uvicorn, so that recording outlasts the last connection.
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
        # FastAPI builds its routes on first use. It can do so while the parent is still importing.
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            await client.get("http://127.0.0.1/api/health")
        announce()
        await server.serve([listener])
        while has_unrecorded_events():  # Task runs reach the database as events.
            await asyncio.sleep(0.01)
