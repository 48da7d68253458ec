"""The built-in sources: every module here defines one, as `SOURCE`."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from pipelines.errors import UsageError, suggestion
from pipelines.source import Source


@cache
def _by_module() -> dict[str, Source]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return {name: importlib.import_module(f"{__name__}.{name}").SOURCE for name in names}


def all_sources() -> list[Source]:
    return list(_by_module().values())


def find_source(dataset: str) -> Source:
    """The source with this name or Hub id. Like the Hub, this ignores case."""
    for source in all_sources():
        if dataset.casefold() in (source.name.casefold(), source.repo.casefold()):
            return source
    known = [name for source in all_sources() for name in (source.repo, source.name)]
    raise UsageError(
        f"No source is called {dataset!r}.{suggestion(dataset, known)} `rlprep sources` lists them."
    )


def sample_folder(source: Source) -> Path:
    """A few rows in the upstream's shape, written for this project."""
    module = next(name for name, known in _by_module().items() if known.name == source.name)
    return Path(__file__).with_name("samples") / module
