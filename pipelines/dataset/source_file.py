"""A user's own source file: a `SOURCE` like ours, or a `process_fn` as in verl's scripts."""

import importlib
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl

from rlprep.pipelines.dataset.old_imports import allow_old_imports
from rlprep.pipelines.dataset.script.source import guarded, script_source
from rlprep.pipelines.dataset.script.trace import trace
from rlprep.pipelines.errors import UsageError, suggestion
from rlprep.pipelines.source import Source, Transform
from rlprep.schemas.dataset_spec import DatasetSpec

# The modules that earlier source files imported in this process, and the folders of those files.
_imported: set[str] = set()
_folders: list[str] = []


def load_source(path: Path, data: DatasetSpec | None = None) -> Source:
    """Runs the file, which may import the modules beside it.

    `data` tells whether the recipe chooses the input, or leaves that to a script's own lines.
    """
    file = path.expanduser().absolute()
    _prepare_imports(file.parent)
    before = set(sys.modules)
    try:
        run = trace(file)
        if not isinstance(source := run.names.get("SOURCE"), Source):
            return script_source(file, run, data)
    finally:
        _imported.update(name for name in sys.modules.keys() - before if _is_beside(name, file))
    if mistake := _mistake(source):
        raise UsageError(f"{path}: {mistake}")
    if isinstance(function := source.transform, Transform):
        return source
    return replace(source, transform=guarded(function, lambda _: function, file))


def _mistake(source: Source) -> str | None:
    """Finds a mistake in the declaration that would otherwise fail far from its cause."""
    if wrong := [r for r in source.splits.values() if r not in ("training", "evaluation")]:
        return f"a split is for 'training' or 'evaluation', not {wrong[0]!r}."
    if not isinstance(transform := source.transform, Transform):
        if not callable(transform):
            return "transform is neither a Transform nor a function (example, index, split)."
        return "a function writes its own instruction." if source.instruction else None
    given = {key: value for key, value in vars(transform).items() if key not in ("meta", "tools")}
    for group, members in ("meta", transform.meta), ("tools", transform.tools):
        given |= {f"{group}[{key!r}]": value for key, value in members.items()}
    for key, value in given.items():
        if value is not None and not isinstance(value, pl.Expr):
            return f'{key} must be a polars expression, such as pl.col("name").'
        for column in [] if value is None else value.meta.root_names():
            if column and column not in source.columns:
                hint = suggestion(column, source.columns)
                return f"{key} reads {column!r}, which `columns` doesn't declare.{hint}"
    return None


def _prepare_imports(folder: Path) -> None:
    # A long-lived process must see every edit. Bytecode files hide a second one within a second.
    while _imported:
        sys.modules.pop(_imported.pop(), None)
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    # The folder goes after installed packages, which it must not shadow, but before the folders
    # of other source files, whose modules may have the same names.
    installed = [entry for entry in sys.path if entry not in _folders]
    _folders[:] = [f for f in dict.fromkeys([str(folder), *_folders]) if f not in installed]
    sys.path[:] = installed + _folders
    allow_old_imports(set(_folders) - {str(folder)})


def _is_beside(module: str, path: Path) -> bool:
    package = module.partition(".")[0]
    top = sys.modules.get(package)
    places = [getattr(top, "__file__", None), *getattr(top, "__path__", ())]
    is_ours = package in ("rlprep", "rlprep_verl")
    return not is_ours and any(place and Path(place).parent == path.parent for place in places)
