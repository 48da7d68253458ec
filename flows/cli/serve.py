from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rlprep.flows.cli.options import PortOption, StoreOption
from rlprep.flows.ray import address
from rlprep.flows.server.browser import BrowseOptions
from rlprep.flows.service.settings import UPKEEP, Settings
from rlprep.flows.service.supervisor import supervise
from rlprep.flows.webhook import VARIABLE, checked
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.store.objects import store_location


def serve(
    *,
    recipes: Annotated[Path | None, Parameter(env_var="RLPREP_RECIPES")] = None,
    host: Annotated[str | None, Parameter(env_var="RLPREP_HOST")] = None,
    port: Annotated[PortOption, Parameter(env_var="RLPREP_PORT")] = None,
    store: StoreOption = None,
    webhook: Annotated[str | None, Parameter(env_var=VARIABLE)] = None,
    upkeep: Annotated[str, Parameter(env_var="RLPREP_UPKEEP")] = UPKEEP,
    ray: Annotated[str | None, Parameter(env_var=address.VARIABLE)] = None,
    browse_host: Annotated[str | None, Parameter(env_var="RLPREP_BROWSE_HOST")] = None,
    browse_port: Annotated[PortOption, Parameter(env_var="RLPREP_BROWSE_PORT")] = None,
    browse_url: Annotated[str | None, Parameter(env_var="RLPREP_BROWSE_URL")] = None,
) -> None:
    """
    Parameters
    ----------
    recipes
        The folder of recipes, which is watched for changes. By default ./recipes.
    host
        The address to listen on. By default 127.0.0.1. One beyond loopback needs
        PREFECT_SERVER_API_AUTH_STRING=user:password.
    port
        By default 4200. 0 takes any free port.
    webhook
        Post failures to this URL. Prefer the variable, as other users can see a command line.
    upkeep
        When to clear leftovers and verify the latest releases: a cron line in UTC, or `off`.
    ray
        Scan and write on the Ray cluster with this HOST:PORT.
    browse_host
        The address that the release browser listens on. By default that of --host.
    browse_port
        The release browser's port. By default 4280, or a free one if that is taken or --port is 0.
    browse_url
        Where people reach the release browser, as through a proxy. Runs link to it.
    """
    if recipes and not recipes.expanduser().is_dir():
        raise UsageError(f"{recipes} is no folder. --recipes takes a folder of RECIPE.yaml files.")
    if ray:
        address.check_usable(ray)  # It need not be up yet: each run connects for itself.
    settings = Settings(
        recipes=(recipes or Path("recipes")).expanduser().absolute(),
        store=store_location(store),
        upkeep=None if upkeep == "off" else upkeep,
        ray=ray or None,
    )
    if port == 0 and browse_port is None:
        browse_port = 0
    browse = BrowseOptions(browse_host, browse_port, browse_url)
    supervise(settings, host, port, checked(webhook) if webhook else None, browse)
