"""Links from a run to the release browser of a running `rlprep serve`."""

import os
from urllib.parse import quote

from rlprep.flows.server.marker import served_address


def store_identity(location: str) -> str:
    """A text that is the same for each spelling of a store, and differs between S3 servers."""
    scheme, is_url, rest = location.partition("://")
    if not is_url:
        return os.path.realpath(location)
    if scheme not in ("s3", "s3a"):
        return location.rstrip("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL", "")
    return f"s3://{rest.rstrip('/')} {endpoint.rstrip('/')}"


def release_url(store: str, name: str, version: str) -> str | None:
    """A release's page in the service's browser, if that serves this store."""
    served = served_address()
    if not (served and served.browse_url and served.store == store_identity(store)):
        return None
    return f"{served.browse_url}/{quote(name)}/{version}"
