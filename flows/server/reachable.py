"""Finds out within seconds whether the server in Prefect's settings can be used."""

from rlprep.pipelines.errors import first_line


def why_unusable() -> str | None:
    from prefect.client.orchestration import get_client
    from prefect.settings import temporary_settings

    short_timeouts = temporary_settings({"client.max_retries": 1, "api.request_timeout": 5})
    try:
        with short_timeouts, get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except Exception as error:
        return first_line(error.__cause__ or error)
    return None
