"""Keeps other web pages away from the server.

CORS alone only hides responses from them. Their plain POSTs and WebSockets would still arrive.
"""

from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Receive, Scope, Send


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_foreign(headers: Mapping[str, str], *, has_password: bool) -> bool:
    host = headers.get("host", "").lower()
    try:
        if "origin" in headers and urlsplit(headers["origin"]).netloc.lower() != host:
            return True
        # A page can point its own name at 127.0.0.1, and is then of the same origin.
        return not (has_password or is_loopback(urlsplit(f"//{host}").hostname or ""))
    except ValueError:
        return True


def same_origin_only(app: ASGIApp, *, has_password: bool) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = {k.decode("latin-1"): v.decode("latin-1") for k, v in scope["headers"]}
        if not is_foreign(headers, has_password=has_password):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await send({"type": "http.response.start", "status": 403})
            await send({"type": "http.response.body", "body": b"Foreign origins are refused.\n"})

    return guarded
