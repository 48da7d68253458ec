"""Finds out within seconds whether the server in Prefect's settings can be used."""

from rlprep.flows.server.marker import is_cloud
from rlprep.pipelines.errors import first_line

_PASSWORD = "PREFECT_API_AUTH_STRING"


def why_unusable() -> str | None:
    from prefect.client.orchestration import get_client
    from prefect.settings import temporary_settings

    short_timeouts = temporary_settings({"client.max_retries": 1, "api.request_timeout": 5})
    try:
        with short_timeouts, get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except Exception as error:
        cause = error.__cause__ or error
        # The library's own message would quote the header, and so the key.
        if isinstance(cause, UnicodeEncodeError) or "Illegal header value" in str(cause):
            return "PREFECT_API_KEY holds a character that no key has"
        return first_line(cause)
    return None


def what_to_check(api_url: str) -> str:
    """The start of the remedy for a server that can't be used."""
    from prefect.settings import get_current_settings

    api = get_current_settings().api
    if not is_cloud(api_url):
        credential = "PREFECT_API_KEY" if api.key and not api.auth_string else _PASSWORD
        return f"Start it, check PREFECT_API_URL and {credential}"
    unset = f", unset {_PASSWORD}, which is sent in place of the key" if api.auth_string else ""
    return f"Check PREFECT_API_URL and PREFECT_API_KEY{unset}"
