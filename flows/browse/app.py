"""The site as an application: its routes, its guard, and a page for each kind of failure."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from rlprep.api.browsing import NotFoundError
from rlprep.flows.browse.access import HEADERS, refusal
from rlprep.flows.browse.pages import render
from rlprep.flows.browse.routes import router
from rlprep.pipelines.errors import (
    RlprepError,
    ServiceError,
    UsageError,
    unexpected,
)


def create_app(store: str | None, *, auth: str | None) -> FastAPI:
    """The site over a store. `auth` is the `user:password` that every request must then give."""
    app = FastAPI(openapi_url=None)
    app.state.store = store
    # No owner can be called `~`, so the site's own paths hide no dataset.
    app.mount("/~/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.include_router(router)
    for error in RlprepError, RequestValidationError, HTTPException, Exception:
        app.add_exception_handler(error, _error_page)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = refusal(request, auth) or await answer(request)
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    return app


def _error_page(request: Request, error: Exception) -> Response:
    status, title, cause = _explain(error)
    page = render(request, "error", title=title, cause=cause)
    page.status_code = status
    page.headers.update(HEADERS)  # The page of an unexpected error doesn't pass the guard.
    return page


def _explain(error: Exception) -> tuple[int, str, str]:
    match error:
        case NotFoundError():
            return 404, "Not found", str(error)
        case UsageError():
            return 400, "That can't be used", str(error)
        case ServiceError():
            return 503, "The store can't be reached", str(error)
        case RlprepError():
            return 502, "The store can't be read", str(error)
        case RequestValidationError() if (first := error.errors()[0])["loc"][0] != "path":
            cause = f"{first['loc'][-1]}: {first['msg']}. Correct it, and try again."
            return 400, "That can't be used", cause
        case HTTPException(status_code=status) if status != 404:
            return status, error.detail, "The site only reads the store. Follow its links."
        case HTTPException() | RequestValidationError():
            return 404, "Not found", "No page has this address. A dataset is at /OWNER/NAME."
    return 500, "Something went wrong", f"{unexpected(error)} The server's output shows where."
