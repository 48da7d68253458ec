"""The built-in sources: each module defines one as `SOURCE`. A helper's name begins with `_`."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from rlprep.pipelines.errors import UsageError, suggestion
from rlprep.pipelines.source import Source
from rlprep.schemas.values import has_file_suffix


@cache
def _by_module() -> dict[str, Source]:
    names = sorted(m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_"))
    return {name: importlib.import_module(f"{__name__}.{name}").SOURCE for name in names}


def all_sources() -> list[Source]:
    return list(_by_module().values())


def find_source(dataset: str) -> Source:
    """The source with this name or Hub id. Like the Hub, this ignores case."""
    by_repo = {source.repo.casefold(): source for source in all_sources()}
    by_name = {source.name.casefold(): source for source in all_sources()}
    if source := (by_repo | by_name).get(dataset.casefold()):
        return source
    if has_file_suffix(dataset):
        raise UsageError(
            f"{dataset!r} names a data file, but a source or a recipe is needed here. "
            "`rlprep new dataset FILE` writes a recipe for it."
        )
    known = [name for source in all_sources() for name in (source.repo, source.name)]
    raise UsageError(
        f"No source is called {dataset!r}.{suggestion(dataset, known)} `rlprep sources` lists "
        "them, and `rlprep new dataset` writes a recipe for any other."
    )


def sample_folder(source: Source) -> Path:
    """Return the folder of a few sample rows in the upstream format, written for this project."""
    # A variant shares the samples of its base source, whose module name sorts first.
    module = next(name for name, known in _by_module().items() if known.repo == source.repo)
    return Path(__file__).with_name("samples") / module
