"""What the supervisor tells the runner. No secret is among it: it goes on a command line."""

from pathlib import Path

from pydantic import BaseModel

UPKEEP = "30 4 * * 0"


class Settings(BaseModel, frozen=True):
    recipes: Path
    store: str
    upkeep: str | None
    """A cron line in UTC."""
    ray: str | None = None
    """The address of the cluster that builds run on."""
    owns_server: bool = True
    """If not, some of the server's deployments may be another service's."""
