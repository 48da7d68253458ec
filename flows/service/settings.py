"""What the supervisor tells the runner. It goes on a command line, so it holds no secret."""

from pathlib import Path

from pydantic import BaseModel

UPKEEP = "30 4 * * 0"


class Settings(BaseModel, frozen=True):
    recipes: Path
    store: str
    upkeep: str | None
    """When the upkeep flow runs, as a cron line in UTC."""
    ray: str | None = None
    """The address of the cluster that builds run on."""
    owns_server: bool = True
    """Whether the service started the server. A shared one may hold others' deployments."""
