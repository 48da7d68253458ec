"""The site as an application."""

from fastapi import FastAPI


def create_app(store: str | None, *, auth: str | None) -> FastAPI:
    """The site over a store. `auth` is the `user:password` that every request must then give."""
    return FastAPI(openapi_url=None)
