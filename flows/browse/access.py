"""Who may read the site, and what its pages may do in a browser."""

from base64 import b64decode
from secrets import compare_digest

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from rlprep.flows.server.origins import is_foreign

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With `no-referrer`, our own forms would name no origin.
    "X-Content-Type-Options": "nosniff",
}


def refusal(request: Request, auth: str | None) -> Response | None:
    """The answer to a request that may not pass. It tells nothing of the store."""
    if is_foreign(request.headers, has_password=bool(auth)):
        return PlainTextResponse(
            "Foreign origins are refused. Use the URL that was printed.\n", 403
        )
    if auth and not compare_digest(_credentials(request), auth.encode(errors="surrogateescape")):
        challenge = {"WWW-Authenticate": 'Basic realm="rlprep", charset="UTF-8"'}
        return PlainTextResponse("Give the server's user name and password.\n", 401, challenge)
    return None


def _credentials(request: Request) -> bytes:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    try:
        return b64decode(token) if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
