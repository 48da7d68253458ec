"""Whether the server in Prefect's settings can be used, known in seconds."""

from rlprep.pipelines.errors import first_line


def why_unusable() -> str | None:
    from prefect.client.orchestration import get_client
    from prefect.settings import temporary_settings

    impatient = temporary_settings({"client.max_retries": 1, "api.request_timeout": 5})
    try:
        with impatient, get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except Exception as error:
        return first_line(error.__cause__ or error)
    return None
