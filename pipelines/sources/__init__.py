"""The built-in sources: each module defines one as `SOURCE`. A helper's name begins with `_`."""

import importlib
import os
import pkgutil
from functools import cache
from pathlib import Path

from rlprep.pipelines.errors import UsageError, suggestion
from rlprep.pipelines.read.formats.suffixes import FORMATS, suffix_of
from rlprep.pipelines.source import Source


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
    known = [name for source in all_sources() for name in (source.repo, source.name)]
    is_folder = os.path.isdir(os.path.expanduser(dataset))  # noqa: PTH111, PTH112
    if is_folder or suffix_of(dataset) in FORMATS or "://" in dataset:
        raise UsageError(
            f"{dataset!r} is the path of data, where a built-in source or a recipe is needed. "
            "Run `rlprep new dataset` on it, and build the recipe that this writes. If it is a "
            "copy of a source's files, name that source and give the path to --from."
            + (suggestion(dataset, known) if is_folder else "")
        )
    raise UsageError(
        f"No source is called {dataset!r}.{suggestion(dataset, known)} `rlprep sources` lists "
        "them, and `rlprep new dataset` writes a recipe for any other."
    )


def sample_folder(source: Source) -> Path:
    """Return the folder of a few sample rows in the upstream format, written for this project."""
    # A variant shares the samples of its base source, whose module name sorts first.
    module = next(name for name, known in _by_module().items() if known.repo == source.repo)
    return Path(__file__).with_name("samples") / module
