"""The folder of recipes, read so that a broken one affects no other."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prefect.client.schemas.schedules import CronSchedule

from rlprep.flows.service.schedule import cron_schedule
from rlprep.pipelines.dataset.recipe_file import load_recipe
from rlprep.pipelines.errors import RlprepError, unexpected
from rlprep.pipelines.stages.resolve import target
from rlprep.pipelines.store.objects import store_location
from rlprep.schemas.dataset_ref import RecipeFile, parse_dataset


@dataclass(frozen=True)
class ValidRecipe:
    path: Path
    release_name: str
    store: str
    schedule: CronSchedule | None


@dataclass(frozen=True)
class BrokenRecipe:
    path: Path
    error: str


Entry = ValidRecipe | BrokenRecipe


def read_folder(folder: Path) -> dict[str, Entry]:
    """Each recipe, by the name of its deployment."""
    entries: dict[str, Entry] = {}
    for path in _recipe_files(folder):
        # Prefect bars some characters from a name, and cuts `.py` off it.
        name = re.sub(r"[^\w.-]|\.(?=py$)", "-", path.stem)
        while name in entries:
            name += path.suffix
        entries[name] = _read(path)
    return entries


def snapshot(folder: Path) -> dict[Path, tuple[int, int]]:
    """A value that changes when a recipe is added, edited or removed."""
    files = {}
    for path in _recipe_files(folder):
        with suppress(OSError):
            status = path.stat()
            files[path] = status.st_ctime_ns, status.st_size
    return files


def _recipe_files(folder: Path) -> list[Path]:
    """Hidden files are skipped, because editors keep their locks and backups in them."""
    paths = folder.glob("[!.]*")
    return sorted(path for path in paths if isinstance(parse_dataset(path.name), RecipeFile))


def _read(path: Path) -> Entry:
    try:
        recipe = load_recipe(path)
        cron = recipe.schedule
        schedule = None if cron is None else cron_schedule(cron, recipe.timezone, "schedule")
        return ValidRecipe(path, target(recipe)[1], store_location(recipe.store), schedule)
    except RlprepError as error:
        message = str(error)
    except Exception as error:
        message = unexpected(error)
    return BrokenRecipe(path, message if str(path) in message else f"{path}: {message}")
